"""The detector's real pages read the same however their COCO file was saved."""

import json

import numpy as np
import pytest
from PIL import Image

from pipelines.downstream.detection.coco_pages import read_coco_pages
from schemas.errors import InputError

TABLE = [[50, 100, 512, 300]]


def write_coco_page(directory, file="train.json", image="a.png", size=(512, 640), record=(), annotations=({},)):
    for name in (file, image):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", size, 200).save(directory / image)
    box = {"image_id": 1, "category_id": 1, "bbox": [50, 100, 462, 200]}
    coco = {
        "images": [{"id": 1, "file_name": "a.png", "width": 512, "height": 640} | dict(record)],
        "categories": [{"id": 1, "name": "Table"}, {"id": 2, "name": "Table caption"}],
        "annotations": [box | changes for changes in annotations],
    }
    (directory / file).write_text(json.dumps(coco))
    return str(directory / file)


@pytest.mark.parametrize(
    "variant",
    [
        {},
        {"image": "train/a.png"},
        {"file": "annotations/instances_default.json", "image": "images/a.png"},
        {"file": "annotations/instances_default.json", "image": "images/default/a.png"},
        {"file": "annotations/instances_val2017.json", "image": "val2017/a.png"},
        {"image": "scans/a.png", "record": {"file_name": "scans\\a.png"}},
        {"size": (1024, 1280)},
        {"record": {"width": 0, "height": 0}},
        {"record": {"width": "512", "height": "640"}},
        {"annotations": [{"image_id": "1", "category_id": "1"}]},
        {"annotations": [{"bbox": [512, 300, -462, -200]}]},
        {"annotations": [{"bbox": [50, 100, 900, 200]}]},
        {"annotations": [{}, {"bbox": []}, {"bbox": [9, 9, 0, 0]}, {"category_id": 2}]},
    ],
    ids=str,
)
def test_read_coco_pages_gives_the_same_page_for_each_variant(tmp_path, variant):
    (page,) = read_coco_pages(write_coco_page(tmp_path, **variant))
    assert (page.pixels == 200).all()
    np.testing.assert_allclose(page.tables * 512 / page.pixels.shape[1], TABLE)


def test_read_coco_pages_rejects_a_directory(tmp_path):
    with pytest.raises(InputError, match="is a directory, not a file"):
        read_coco_pages(str(tmp_path))


def test_read_coco_pages_prefers_the_image_beside_the_file(tmp_path):
    path = write_coco_page(tmp_path, image="images/a.png")
    Image.new("L", (512, 640), 7).save(tmp_path / "a.png")
    assert (read_coco_pages(path)[0].pixels == 7).all()


@pytest.mark.parametrize(
    ("variant", "cause"),
    [
        ({"image": "elsewhere/a.png"}, "a.png, which is in none of"),
        ({"size": (640, 512)}, "a.png is 640 by 512 pixels"),
        ({"annotations": [{"category_id": 2}]}, "no box of a category named like a table"),
    ],
    ids=str,
)
def test_read_coco_pages_names_the_file_and_the_cause(tmp_path, variant, cause):
    path = write_coco_page(tmp_path, **variant)
    with pytest.raises(InputError, match=cause) as error:
        read_coco_pages(path)
    assert path in str(error.value)
