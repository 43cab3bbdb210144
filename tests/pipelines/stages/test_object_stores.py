"""The stages against the GCS and S3 emulators."""

import json
from dataclasses import replace

import pytest

from generators.learn import Recipe
from pipelines import storage
from pipelines.exporters.registry import EXPORTERS
from pipelines.folders import Stored
from pipelines.stages.export import ExportSettings, export
from pipelines.stages.generate import GenerateDataset, GenerateSettings, generate
from pipelines.stages.ingest import ingest
from pipelines.stages.train import train
from render.settings import RenderSettings
from tests.builders import build_coco, build_layout, write_coco

RENDER = RenderSettings(dpi=40)


def read_output(path):
    names = [name for name, _ in storage.list_files(str(path)) if not name.startswith(".pagefoundry/")]
    return {name: storage.read_bytes(f"{path}/{name}") for name in names}


@pytest.fixture(scope="module")
def small_dataset(tmp_path_factory):
    """One page with a table and one without, whose label file is empty when only tables are exported."""
    directory = tmp_path_factory.mktemp("small")
    layouts = [build_layout((label, 50, 50, 550, 400)) for label in ("table", "text")]
    (directory / "layouts.json").write_text(json.dumps(build_coco(layouts)))
    ingest([directory / "layouts.json"], directory / "corpus")
    generate(GenerateSettings(layouts=str(directory / "corpus"), render=RENDER), directory / "dataset")
    return directory / "dataset"


def test_every_stage_reads_and_writes_an_object_store(remote_location, tmp_path, quick_training):
    root, flags = remote_location
    storage.write_bytes(f"{root}/source/a.json", write_coco(tmp_path / "a.json").read_bytes())
    ingest([f"{root}/source"], f"{root}/corpus", beam_flags=flags)
    train(f"{root}/corpus", f"{root}/model", Recipe(steps=1), base="article", storage_flags=flags)
    settings = GenerateSettings(2, {f"{root}/model": 1}, render=RENDER)
    generate(settings, f"{root}/dataset", beam_flags=flags)
    pdf_path = f"{root}/dataset/pdf/000000000.pdf"
    pdf = storage.read_bytes(pdf_path)
    storage.write_bytes(pdf_path, pdf[:100])
    generate(settings, f"{root}/dataset", beam_flags=flags)
    assert storage.read_bytes(pdf_path) == pdf
    assert export(f"{root}/dataset", f"{root}/coco", ExportSettings("coco"), beam_flags=flags).counts["pages"] == 2


@pytest.mark.parametrize("format_name", EXPORTERS)
def test_export_writes_the_same_files_as_locally(remote_location, small_dataset, tmp_path, format_name):
    settings = ExportSettings(format_name, classes=("table",) if EXPORTERS[format_name].box_kinds else ())
    export(small_dataset, tmp_path, settings)
    export(small_dataset, remote_location.path, settings, beam_flags=remote_location.flags)
    local_files = read_output(tmp_path)
    remote_files = read_output(remote_location.path)
    assert remote_files.keys() == local_files.keys() > {"manifest.json"}
    for name, data in local_files.items():
        assert name.endswith(".pdf") or remote_files[name] == data  # pdfium gives each PDF a random id
    if format_name == "yolo":
        assert b"" in remote_files.values()


def test_planning_from_stored_layouts_sends_as_many_requests_for_2_files_as_for_12(
    remote_location, corpus, tmp_path, http_requests
):
    settings = GenerateSettings(layouts=str(corpus), layouts_only=True, shard_size=1)
    request_counts = []
    for file_count in (2, 12):
        path = f"{remote_location.path}/{file_count}"
        generate(replace(settings, count=file_count), path, beam_flags=remote_location.flags)
        assert len(Stored(path, "dataset").files) == file_count
        http_requests.clear()
        assert GenerateDataset(GenerateSettings(layouts=path), tmp_path).plan.settings["count"] == file_count
        request_counts.append(len(http_requests))
    assert 0 < request_counts[0] == request_counts[1] < 10
