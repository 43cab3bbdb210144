import io
import pickle
import re
import shutil
from dataclasses import replace

import apache_beam as beam
import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image

from generators.request import Request
from pipelines.folders import Stored
from pipelines.generation.page_generator import PageGenerator
from pipelines.generation.plan import resolve_settings
from pipelines.stages.generate import GenerateDataset, GenerateSettings, estimate, generate
from render.settings import RenderSettings
from schemas.errors import InputError
from tests.builders import ROOT, read_file_tree, read_pages_by_id, read_rows, run_command

SETTINGS = GenerateSettings(10, {"invoice": 1}, render=RenderSettings(dpi=40), shard_size=4)


def read_modification_times(directory):
    return {path.name: path.stat().st_mtime_ns for path in directory.iterdir()}


def assert_same_frames(layouts, expected_layouts):
    for layout, expected in zip(layouts, expected_layouts, strict=True):
        assert layout.fractions == pytest.approx(expected.fractions)


def test_generate_equals_the_plain_functions(dataset):
    generator = PageGenerator(resolve_settings(GenerateSettings(30, {"invoice": 1, "report": 1})).plan)
    pages = generator.render_pages(generator.list_documents(range(30)), range(30)).pages
    rows = sorted(read_rows(dataset), key=lambda row: row["id"])
    for row, page in zip(rows, pages, strict=True):
        assert np.array_equal(Image.open(io.BytesIO(row["image"]["bytes"])), page.pixels)
        assert [word["text"] for word in row["words"]] == list(page.words.texts)


def test_generate_points_each_row_at_its_pdf_page(dataset):
    rows = sorted(read_rows(dataset), key=lambda row: row["id"])
    expected = [(f"pdf/{index // 12 * 12:09d}.pdf", index % 12) for index in range(30)]
    assert [(row["pdf"], row["pdf_page"]) for row in rows] == expected


def test_generate_layouts_only_writes_the_frames_that_are_rendered(tmp_path):
    settings = replace(SETTINGS, render=RenderSettings(dpi=40, scan=0), models={"invoice-graph": 1, "report": 2})
    settings = replace(settings, request=Request(varied=False))
    generate(settings, tmp_path / "pages")
    generate(replace(settings, layouts_only=True), tmp_path / "layouts")
    assert_same_frames(
        Stored(tmp_path / "pages", "dataset").layouts(), Stored(tmp_path / "layouts", "dataset").layouts()
    )
    expected_columns = ["id", "width", "height", "regions", "kind", "document", "page", "split_key", "model_index"]
    assert list(read_rows(tmp_path / "layouts")[0]) == expected_columns


def test_generate_renders_stored_layouts_in_order_without_torch(tmp_path):
    generate(replace(SETTINGS, layouts_only=True, request=Request(labels={"table": 1})), tmp_path / "layouts")
    flags = "--layouts", tmp_path / "layouts", "--count", 13, "--dpi", 40, "--scan", 0, "--output", tmp_path / "pages"
    status, _, import_log = run_command("generate", *flags, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert status == 0 and "pypdfium2" in import_log
    assert not re.search(r"\| +torch$", import_log, re.MULTILINE)
    stored_layouts = Stored(tmp_path / "layouts", "dataset").layouts()
    rendered_layouts = Stored(tmp_path / "pages", "dataset").layouts()
    assert_same_frames(rendered_layouts, (stored_layouts * 2)[:13])


@pytest.mark.parametrize("kind", ["corpus", "dataset"])
def test_generate_renders_layouts_of_format_version_1(tmp_path, kind):
    stored = Stored(shutil.copytree(ROOT / "tests" / "released" / "1" / kind, tmp_path / kind), kind)
    manifest = generate(GenerateSettings(layouts=stored.path, render=SETTINGS.render), tmp_path / "pages")
    assert manifest.counts["pages"] == len(stored.layouts()) == stored.manifest.counts["pages"]


def test_generate_again_rewrites_only_incomplete_shards_and_extends(tmp_path):
    grown = tmp_path / "grown"
    generate(SETTINGS, grown)
    truncated = grown / "data" / "train-000000004.parquet"
    truncated.write_bytes(truncated.read_bytes()[:100])
    before = read_modification_times(grown / "data")
    generate(replace(SETTINGS, count=14), grown)
    after = read_modification_times(grown / "data")
    assert [name for name in before if before[name] == after[name]] == ["train-000000000.parquet"]
    generate(replace(SETTINGS, count=14, shard_size=5), tmp_path / "fresh")
    assert read_pages_by_id(grown) == read_pages_by_id(tmp_path / "fresh")
    assert list(Stored(grown, "dataset").row_counts.values()) == [4, 4, 4, 2]


def test_generate_assigns_splits_independently_of_the_count(tmp_path):
    def generate_splits(count):
        settings = replace(SETTINGS, count=count, layouts_only=True, shard_size=64, splits={"train": 3, "test": 1})
        generate(settings, tmp_path / str(count))
        paths = (tmp_path / str(count)).glob("data/*")
        return {key: path.name.partition("-")[0] for path in paths for key in pq.read_table(path)["id"].to_pylist()}

    small_splits = generate_splits(20)
    large_splits = generate_splits(64)
    assert small_splits.items() < large_splits.items()
    assert 8 < list(large_splits.values()).count("test") < 26


def test_generate_refuses_other_settings_without_overwrite(tmp_path, monkeypatch):
    generate(SETTINGS, tmp_path)
    before = read_file_tree(tmp_path)
    for name, value in {"seed": 1, "models": {"report": 1}, "count": 5}.items():
        with pytest.raises(InputError, match=name):
            generate(replace(SETTINGS, **{name: value}), tmp_path)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="with pagefoundry"):
        patch.setattr("pipelines.stages.generate.__version__", "9")
        generate(SETTINGS, tmp_path)
    assert read_file_tree(tmp_path) == before
    generate(replace(SETTINGS, count=3, seed=1), tmp_path, overwrite=True)
    assert len(read_rows(tmp_path)) == 3


def test_estimate_is_near_the_real_size(tmp_path, monkeypatch):
    monkeypatch.setattr("pipelines.stages.generate.MAX_FULL_SHARD_DPI", 0)  # selects the smaller sample
    settings = replace(SETTINGS, count=60, shard_size=60)
    assert estimate(settings).bytes == pytest.approx(generate(settings, tmp_path).counts["bytes"], rel=0.5)


def test_generate_dataset_runs_in_the_callers_pipeline_and_releases_the_lock(corpus, tmp_path):
    transform = GenerateDataset(GenerateSettings(layouts=str(corpus), layouts_only=True), tmp_path)
    transform.claim()
    with beam.Pipeline("FnApiRunner") as pipeline:
        _ = pipeline | transform
    assert Stored(tmp_path, "dataset").manifest.counts["pages"] == 12
    assert not transform.output.lock.is_held


def test_generate_dataset_graph_does_not_grow_with_the_count(tmp_path):
    def measure_graph_bytes(count):
        pipeline = beam.Pipeline("FnApiRunner")
        _ = pipeline | GenerateDataset(GenerateSettings(count, {"invoice": 1}), tmp_path)
        return pipeline.to_runner_api().ByteSize()

    assert measure_graph_bytes(100_000_000) < measure_graph_bytes(1_000_000) + 1000


def test_plan_does_not_grow_with_the_files_of_stored_layouts(corpus, tmp_path):
    def measure_plan_bytes(file_count):
        path = tmp_path / f"{file_count:02d}"
        generate(GenerateSettings(file_count, layouts=str(corpus), layouts_only=True, shard_size=1), path)
        return len(pickle.dumps(GenerateDataset(GenerateSettings(layouts=str(path)), tmp_path / "pages").job.page_plan))

    assert measure_plan_bytes(12) < measure_plan_bytes(2) + 20


def test_generate_writes_every_shard_when_workers_expand_the_tasks(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("pipelines.stages.job.MAX_GRAPH_ELEMENTS", 2)
    generate(GenerateSettings(9, layouts=str(corpus), layouts_only=True, shard_size=2), tmp_path)
    assert [int(row["id"][-9:]) for row in read_rows(tmp_path)] == list(range(9))
