import sys
from pathlib import Path

import pytest

from pipelines.exporters.planning import check_requirements, list_data_files, select_objects
from pipelines.exporters.registry import EXPORTERS
from pipelines.folders import Stored
from pipelines.stages.export import ExportSettings, export
from pipelines.stages.generate import GenerateSettings, generate
from schemas.errors import InputError

FORMAT_1_DATASET = Path(__file__).parents[2] / "released" / "1" / "dataset"


@pytest.mark.parametrize("format_name", ["yolo", "pubtabnet", "donut"])
def test_export_holds_out_whole_documents(export_once, stored_rows, format_name):
    documents = {"train": set(), "val": set()}
    for path in export_once(format_name).rglob("*.png"):
        row = stored_rows[path.stem.partition("_")[0]]
        documents["train" if path.parent.name == "train" else "val"].add(row["document"])
    assert 0 < len(documents["val"]) < len(documents["train"])
    assert documents["train"].isdisjoint(documents["val"])


def test_list_data_files_keeps_an_existing_validation_split(dataset):
    data_files = list_data_files(Stored(dataset, "dataset"), EXPORTERS["yolo"])
    assert {(data_file.split, data_file.holdout) for data_file in data_files} == {("train", None), ("validation", None)}


def test_select_objects_names_classes_by_role_or_label(dataset):
    stored = Stored(dataset, "dataset")
    roles = select_objects(stored, ExportSettings("coco")).classes
    assert "table" in roles and "positions" not in roles
    assert {"Table", "positions"} < set(select_objects(stored, ExportSettings("coco", "label")).classes)
    with pytest.raises(InputError, match="no role 'tabel'"):
        select_objects(stored, ExportSettings("coco", classes=("tabel",)))
    with pytest.raises(InputError, match="--totals-in-table needs a class of tables"):
        select_objects(stored, ExportSettings("coco", classes=("totals",), totals_in_table=True))


def test_check_requirements_names_the_image_column_of_a_layouts_only_dataset(tmp_path):
    generate(GenerateSettings(2, {"article": 1}, layouts_only=True), tmp_path)
    for format_name in EXPORTERS:
        with pytest.raises(InputError, match="holds layouts only and has no column image"):
            check_requirements(Stored(tmp_path, "dataset"), ExportSettings(format_name))


@pytest.mark.parametrize(
    ("settings", "column"),
    [
        (ExportSettings("markdown"), "lines.ending"),
        (ExportSettings("docling"), "lines.ending"),
        (ExportSettings("donut"), "fields.row"),
        (ExportSettings("layoutlm"), "words.field"),
        (ExportSettings("yolo", boxes="oriented"), "regions.corners"),
    ],
)
def test_check_requirements_names_the_column_that_format_1_lacks(settings, column):
    with pytest.raises(InputError, match=f"has no column {column},"):
        check_requirements(Stored(FORMAT_1_DATASET, "dataset"), settings)


@pytest.mark.parametrize("format_name", ["coco", "files", "webdataset"])
def test_export_reads_format_1(tmp_path, format_name):
    assert export(FORMAT_1_DATASET, tmp_path, ExportSettings(format_name)).counts == {"pages": 1, "pages/train": 1}


def test_check_requirements_names_a_missing_extra(dataset, monkeypatch):
    monkeypatch.delitem(sys.modules, "pipelines.exporters.docling", raising=False)
    monkeypatch.setitem(sys.modules, "docling_core.types.doc", None)
    with pytest.raises(InputError, match=r"install pagefoundry\[docling\]"):
        check_requirements(Stored(dataset, "dataset"), ExportSettings("docling"))
