import json
import shutil

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from pipelines import detector
from pipelines.downstream.detection.checkpoint import get_detector_directory
from pipelines.downstream.detection.coco_pages import read_coco_pages
from pipelines.stages.ingest import ingest
from pipelines.stages.predict import PredictSettings, predict
from schemas.errors import InputError
from tests.builders import build_invoice_pdf, read_file_tree


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    directory = tmp_path_factory.mktemp("predict")
    inputs = directory / "inputs"
    (inputs / "other").mkdir(parents=True)
    (inputs / "invoice.pdf").write_bytes(build_invoice_pdf(ruled=True))
    (inputs / "broken.png").write_bytes(b"not an image")
    blank = Image.new("L", (300, 400), 255)
    blank.save(inputs / "fax.tif", save_all=True, append_images=[blank])
    for name in ("other/invoice.png", "preview.png", "photo.jpg"):
        blank.save(inputs / name)
    detector.main(["predict", str(inputs), "--output", str(directory / "output"), "--direct_num_workers=1"])
    return directory / "output"


def test_predict_keeps_stems_and_lets_no_image_replace_another(output):
    images = COCO(output / "predictions.json").dataset["images"]
    expected = {"invoice.png", "2/invoice.png", "2/preview.png", "photo.jpg", "fax_page_1.png", "fax_page_2.png"}
    assert {image["file_name"] for image in images} == expected
    for image in images:
        assert Image.open(output / image["file_name"]).size == (image["width"], image["height"])
    [skipped] = json.loads((output / "manifest.json").read_text())["skipped"]
    assert skipped["file"].endswith("broken.png")


def test_predict_writes_the_same_boxes_for_coco_and_label_studio(output):
    [annotation] = COCO(output / "predictions.json").dataset["annotations"]
    tasks = json.loads((output / "label_studio.json").read_text())
    [result] = [result for task in tasks for result in task["predictions"][0]["result"]]
    percentages = [result["value"][key] for key in ("x", "y", "width", "height")]
    size = [result["original_width"], result["original_height"]] * 2
    np.testing.assert_allclose(np.multiply(percentages, size) / 100, annotation["bbox"], atol=0.01)
    assert result["score"] == annotation["score"] >= 0.4


@pytest.mark.parametrize("name", ["predictions.json", ""], ids=["file", "directory"])
def test_ingest_reads_each_predicted_page_once(output, tmp_path, name):
    counts = ingest([output / name], tmp_path).counts
    assert (counts["pages"], counts["regions/table"]) == (6, 1)


def test_read_coco_pages_reads_predictions(output):
    assert sum(len(page.tables) for page in read_coco_pages(str(output / "predictions.json"))) == 1


def test_predict_keeps_earlier_predictions_if_nothing_is_readable(output):
    files = read_file_tree(output)
    with pytest.raises(InputError, match=r"broken\.png"):
        predict([output.parent / "inputs/broken.png"], output, overwrite=True)
    assert read_file_tree(output) == files


def test_predict_refuses_an_input_inside_its_output(output):
    files = read_file_tree(output)
    with pytest.raises(InputError, match="is or holds the input"):
        predict([output / "photo.jpg", output.parent / "inputs/invoice.pdf"], output, overwrite=True)
    assert read_file_tree(output) == files


def test_predict_keeps_earlier_predictions_if_a_page_image_would_replace_an_added_file(output, tmp_path):
    copy = shutil.copytree(output, tmp_path / "output")
    for directory in (copy, tmp_path):
        shutil.copy(output / "photo.jpg", directory / "added.jpg")
    files = read_file_tree(copy)
    with pytest.raises(InputError, match=r"added\.jpg was edited or added"):
        predict([tmp_path / "added.jpg"], copy, overwrite=True)
    assert read_file_tree(copy) == files


def test_predict_keeps_earlier_predictions_if_the_detector_is_damaged(output, tmp_path):
    model = shutil.copytree(get_detector_directory("tables"), tmp_path / "detector")
    (model / "model.safetensors").write_bytes(b"damaged")
    files = read_file_tree(output)
    with pytest.raises(InputError, match="does not hold a detector's weights"):
        predict([output.parent / "inputs/photo.jpg"], output, PredictSettings(str(model)), overwrite=True)
    assert read_file_tree(output) == files
