"""No stage loses a user's file, an input, or an earlier output that it cannot replace."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from generators.learn import Recipe
from pipelines import generate as generate_command
from pipelines.folders import Stored
from pipelines.stages.export import ExportSettings, export
from pipelines.stages.generate import GenerateDataset, GenerateSettings, generate
from pipelines.stages.ingest import ingest
from pipelines.stages.train import train
from render.settings import RenderSettings
from schemas.errors import InputError
from tests.builders import ROOT, read_file_tree, read_rows, write_coco


@pytest.fixture(scope="module")
def settings(corpus):
    return GenerateSettings(4, layouts=str(corpus), render=RenderSettings(dpi=40), shard_size=2)


@pytest.fixture(scope="module")
def original_pages(settings, tmp_path_factory):
    directory = tmp_path_factory.mktemp("pages")
    generate(settings, directory)
    return directory


@pytest.fixture
def pages(original_pages, tmp_path):
    """A dataset that the test may change."""
    return shutil.copytree(original_pages, tmp_path / "pages")


def add_files(directory, *names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(b"mine")
    return dict.fromkeys(names, b"mine")


def assert_refused(directory, message, function, *args, **kwargs):
    before = read_file_tree(directory)
    with pytest.raises((InputError, OSError), match=message):
        function(*args, **kwargs)
    assert read_file_tree(directory) == before


@pytest.mark.parametrize("overwrite", [False, True])
def test_export_again_keeps_added_files(pages, tmp_path, overwrite):
    output = tmp_path / "yolo"
    export(pages, output, ExportSettings("yolo"))
    [image, *_] = sorted(output.glob("images/train/*"))
    added = add_files(output, "test.json", f"reviewed/{image.name}", "labels/train/0123456789ab-000000000.txt")
    image.unlink()
    export(pages, output, ExportSettings("yolo"), overwrite=overwrite)
    assert added.items() < read_file_tree(output).items()
    assert image.exists()


def test_export_keeps_a_corrected_label(pages, tmp_path):
    output = tmp_path / "yolo"
    export(pages, output, ExportSettings("yolo"))
    label_file = next(output.glob("labels/train/*"))
    label_file.write_text(label_file.read_text() + "0 0.5 0.5 0.1 0.1\n")
    before = read_file_tree(output)
    export(pages, output, ExportSettings("yolo"))
    assert read_file_tree(output) == before
    assert_refused(output, label_file.name, export, pages, output, ExportSettings("yolo"), overwrite=True)


def test_export_refuses_to_replace_an_added_index_file(pages, tmp_path):
    output = tmp_path / "export"
    export(pages, output, ExportSettings("webdataset"))
    add_files(output, "train.json")
    assert_refused(output, "train.json", export, pages, output, ExportSettings("coco"), overwrite=True)


def test_export_keeps_the_old_output_if_the_dataset_is_damaged(pages, tmp_path):
    output = tmp_path / "coco"
    export(pages, output, ExportSettings("coco"))
    add_files(pages, "data/train-000000002.parquet")
    assert_refused(output, "is damaged", export, pages, output, ExportSettings("coco"), overwrite=True)


def test_export_again_follows_a_grown_dataset(pages, settings, tmp_path):
    export(pages, tmp_path / "coco", ExportSettings("coco"))
    generate(replace(settings, count=5), pages)
    export(pages, tmp_path / "coco", ExportSettings("coco"))
    assert len(json.loads((tmp_path / "coco" / "train.json").read_text())["images"]) == 5


@pytest.mark.parametrize("overwrite", [False, True])
def test_generate_again_keeps_added_files_and_an_edited_card(pages, settings, overwrite):
    added = add_files(pages, "pdf/20240117.pdf", "data/real-2024.parquet", "README.md")
    generate(settings, pages, overwrite=overwrite)
    assert added.items() < read_file_tree(pages).items()
    assert len(Stored(pages, "dataset").layouts()) == 4


def test_generate_refuses_to_replace_an_added_shard(pages, settings):
    add_files(pages, "pdf/000000004.pdf")
    assert_refused(pages, "000000004.pdf", generate, replace(settings, count=6), pages)


def test_generate_overwrite_removes_stale_shards_behind_a_link(pages, settings, tmp_path):
    (pages / "data").rename(tmp_path / "disk")
    (pages / "data").symlink_to(tmp_path / "disk")
    generate(replace(settings, count=2, seed=1), pages, overwrite=True)
    assert (pages / "data").is_symlink()
    assert [path.name for path in (tmp_path / "disk").iterdir()] == ["train-000000000.parquet"]


def test_generate_refuses_an_output_that_is_its_input(pages, settings):
    assert_refused(pages, "holds the input", generate, replace(settings, layouts=str(pages)), pages, overwrite=True)
    flags = ["--model", "report", "--count", "1", "--complete", str(pages), "--output", str(pages), "--overwrite"]
    assert_refused(pages, "holds the input", generate_command.main, flags)


def test_generate_keeps_the_old_output_if_the_model_cannot_load(pages, tmp_path):
    model = shutil.copytree(ROOT / "generators" / "pretrained" / "article", tmp_path / "model")
    add_files(model, "model.safetensors")
    assert_refused(pages, "model", generate, GenerateSettings(2, {str(model): 1}), pages, overwrite=True)


def test_generate_keeps_the_old_output_if_the_runner_is_unusable(pages, settings):
    flags = ["--runner=DaskRunner"]
    assert_refused(pages, "--dask_client_address", generate, settings, pages, overwrite=True, beam_flags=flags)


def test_generate_refuses_a_second_concurrent_run(location, settings):
    first_run = GenerateDataset(replace(settings, seed=1), location.path)
    first_run.claim()
    with ThreadPoolExecutor(1) as executor, pytest.raises(InputError, match="in use by another run"):
        executor.submit(generate, replace(settings, seed=2), location.path, beam_flags=location.flags).result()
    first_run.output.lock.verify()
    first_run.output.release_lock()


@pytest.mark.parametrize("overwrite", [False, True])
def test_generate_refuses_to_replace_a_format_1_dataset(settings, tmp_path, overwrite):
    output = shutil.copytree(ROOT / "tests" / "released" / "1" / "dataset", tmp_path / "dataset")
    assert_refused(output, "delete the directory", generate, settings, output, overwrite=overwrite)


def test_ingest_replaces_a_corpus_only_when_it_has_new_pages(corpus, tmp_path):
    output = shutil.copytree(corpus, tmp_path / "corpus")
    added = add_files(output, "data/real-2024.parquet")
    add_files(tmp_path, "broken.pdf")
    assert_refused(output, "broken.pdf", ingest, [tmp_path / "broken.pdf"], output, overwrite=True)
    ingest([write_coco(tmp_path / "new.json", 3)], output, overwrite=True)
    assert len(Stored(output, "corpus").layouts()) == 3
    assert added.items() < read_file_tree(output).items()


def test_ingest_failure_leaves_no_directory(tmp_path):
    add_files(tmp_path, "broken.pdf")
    with pytest.raises(InputError, match=r"broken\.pdf"):
        ingest([tmp_path / "broken.pdf"], tmp_path / "corpus")
    assert not (tmp_path / "corpus").exists()


def test_ingest_accepts_an_output_inside_its_input_directory(tmp_path):
    write_coco(tmp_path / "layouts.json", 3)
    for _ in range(2):
        ingest([tmp_path], tmp_path / "corpus", overwrite=True)
    assert len(read_rows(tmp_path / "corpus")) == 3


def test_train_refuses_to_replace_its_base_or_an_edited_config(corpus, tmp_path, quick_training):
    model = tmp_path / "model"
    train(corpus, model, Recipe(steps=1), base="article")
    assert_refused(model, "holds the input", train, corpus, model, Recipe(steps=1), base=str(model), overwrite=True)
    assert_refused(model, "device|gpu", train, corpus, model, Recipe(steps=1, device="gpu"), overwrite=True)
    (model / "config.json").write_text((model / "config.json").read_text().replace("paragraph", "heading"))
    assert_refused(model, "config.json was edited", train, corpus, model, Recipe(steps=1), overwrite=True)


def test_export_refuses_to_return_the_export_of_another_release_s_pages(corpus, tmp_path, monkeypatch):
    settings = GenerateSettings(2, layouts=str(corpus), render=RenderSettings(dpi=36, scan=0))
    generate(settings, tmp_path / "dataset")
    export(tmp_path / "dataset", tmp_path / "coco", ExportSettings("coco"))
    monkeypatch.setattr("pipelines.stages.generate.__version__", "9")
    generate(settings, tmp_path / "dataset", overwrite=True)
    with pytest.raises(InputError, match="was written with dataset"):
        export(tmp_path / "dataset", tmp_path / "coco", ExportSettings("coco"))
