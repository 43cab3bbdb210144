"""A source document is on one side of every split, however its layouts reach a dataset."""

import json
from collections import defaultdict

import pytest

from pipelines.exporters.planning import list_data_files
from pipelines.exporters.registry import EXPORTERS
from pipelines.folders import Stored
from pipelines.stages.generate import GenerateSettings, generate
from pipelines.stages.ingest import ingest
from render.settings import RenderSettings
from tests.builders import write_coco

DOCUMENT_COUNT = 6
PAGES_PER_DOCUMENT = 2
PAGE_COUNT = DOCUMENT_COUNT * PAGES_PER_DOCUMENT


@pytest.fixture(scope="module")
def reused_layouts(tmp_path_factory):
    """Two passes over a corpus, in which every page has become a document of its own."""
    directory = tmp_path_factory.mktemp("reused")
    path = write_coco(directory / "layouts.json", PAGE_COUNT)
    coco = json.loads(path.read_text())
    for index, image in enumerate(coco["images"]):
        document_index, page_index = divmod(index, PAGES_PER_DOCUMENT)
        image["file_name"] = f"lease{document_index}_page_{page_index + 1}.png"
    path.write_text(json.dumps(coco))
    ingest([path], directory / "corpus")
    settings = GenerateSettings(
        2 * PAGE_COUNT, layouts=str(directory / "corpus"), layouts_only=True, max_document_pages=1
    )
    generate(settings, directory / "layouts")
    return str(directory / "layouts")


def assert_one_split_per_source_document(data_files):
    splits_by_document = defaultdict(set)
    for data_file in data_files:
        for table in data_file.read_tables([]):
            for page_id, split in zip(table["id"].to_pylist(), data_file.assign_splits(table), strict=True):
                source_row = int(page_id.rpartition("-")[2]) % PAGE_COUNT
                splits_by_document[source_row // PAGES_PER_DOCUMENT].add(split)
    assert [len(splits) for splits in splits_by_document.values()] == [1] * DOCUMENT_COUNT
    assert len(set().union(*splits_by_document.values())) == 2


def test_generate_splits_a_dataset_of_reused_layouts_by_source_document(reused_layouts, tmp_path):
    generate(GenerateSettings(layouts=reused_layouts, layouts_only=True, splits={"train": 1, "test": 1}), tmp_path)
    assert_one_split_per_source_document(list_data_files(Stored(tmp_path, "dataset"), EXPORTERS["coco"]))


def test_list_data_files_holds_out_whole_source_documents(reused_layouts, tmp_path):
    generate(GenerateSettings(layouts=reused_layouts, render=RenderSettings(dpi=36, scan=0)), tmp_path)
    assert_one_split_per_source_document(list_data_files(Stored(tmp_path, "dataset"), EXPORTERS["yolo"]))
