import numpy as np
import pytest
import yaml


def read_labels(directory, page_id):
    [path] = directory.glob(f"labels/*/{page_id}.txt")
    return np.loadtxt(path, ndmin=2)


def test_yolo_boxes_match_the_regions_and_stay_inside_the_page(export_once, stored_rows):
    directory = export_once("yolo")
    config = yaml.safe_load((directory / "data.yaml").read_text())
    assert (config["train"], config["val"]) == ("images/train", "images/val")
    for page_id, row in stored_rows.items():
        class_ids, centres, sizes = np.hsplit(read_labels(directory, page_id), [1, 3])
        boxes = np.hstack([centres - sizes / 2, centres + sizes / 2])
        assert boxes.min() >= 0 and boxes.max() <= 1
        assert [config["names"][index] for index in class_ids.flat] == [region["role"] for region in row["regions"]]
        expected = np.array([region["box"] for region in row["regions"]])
        assert boxes * ([row["width"], row["height"]] * 2) == pytest.approx(expected, abs=0.01)


def test_yolo_oriented_boxes_are_the_stored_corners(export_once, stored_rows):
    directory = export_once("yolo", boxes="oriented")
    assert any(row["photographed"] for row in stored_rows.values())
    for page_id, row in stored_rows.items():
        expected = np.array([region["corners"] for region in row["regions"]]) / ([row["width"], row["height"]] * 4)
        assert read_labels(directory, page_id)[:, 1:] == pytest.approx(expected.clip(0, 1), abs=1e-5)
