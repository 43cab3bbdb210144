"""The shipped detector on generated pages."""

import json
import shutil

import numpy as np
import onnxruntime
import pytest
import torch
from PIL import Image

from pipelines.downstream.detection.checkpoint import get_detector_directory, read_detector
from pipelines.downstream.detection.config import CLASSES
from pipelines.downstream.detection.images import build_labelled_image, resize_to_input
from pipelines.downstream.detection.inference import detect_tables, load_detector
from pipelines.downstream.detection.onnx_export import export_onnx
from pipelines.torch_dataset import GenerateSettings, PageDataset
from render.settings import RenderSettings
from schemas.errors import InputError
from schemas.roles import ROLES


@pytest.fixture(scope="module")
def pages():
    settings = GenerateSettings(16, {"invoice-modern": 1, "report": 1}, render=RenderSettings(colour=False))
    return [
        build_labelled_image(page.pixels, page.layout.boxes, [region.role for region in page.layout.regions], ROLES)
        for _, page in PageDataset(settings).iterate_pages()
    ]


@pytest.fixture(scope="module")
def table_page(pages):
    """The page whose only table is detected with the highest score."""
    candidates = [page for page in pages[:8] if len(page.tables) == 1]
    return max(candidates, key=lambda page: sum(table.score for table in detect_tables(page.pixels)[:1]))


def test_shipped_detector_finds_generated_tables(pages):
    assert load_detector().score_pages(pages)["AP50"] > 80


def test_detect_tables_reads_arrays_and_transparent_images_alike(table_page):
    transparent = Image.merge(
        "LA", [Image.new("L", table_page.pixels.shape[::-1]), Image.fromarray(255 - table_page.pixels)]
    )
    [expected] = detect_tables(table_page.pixels)
    for image in (np.dstack([table_page.pixels] * 3), transparent):
        [table] = detect_tables(image)
        np.testing.assert_allclose(table.box, expected.box, atol=0.5)


@pytest.mark.parametrize("quarter_turns", range(4))
def test_detect_upright_undoes_a_rotation(table_page, quarter_turns):
    result = load_detector().detect_upright(np.rot90(table_page.pixels, quarter_turns))
    assert result == (load_detector().detect_classes(table_page.pixels), -quarter_turns % 4)


def test_export_onnx_gives_the_boxes_of_the_stored_network(table_page):
    session = onnxruntime.InferenceSession(export_onnx("tables"))
    pixels = resize_to_input(table_page.pixels, load_detector().network.input_size)[0][None]
    with torch.no_grad():
        expected = [
            tensor.numpy() for tensor in read_detector("tables").load_network().eval()(torch.from_numpy(pixels))
        ]
    boxes, scores, classes, _ = session.run(None, {"pixels": pixels})
    is_confident = expected[1] > 0.3
    assert is_confident.sum() > 1
    np.testing.assert_allclose(boxes[is_confident], expected[0][is_confident], atol=0.1)
    np.testing.assert_allclose(scores[is_confident], expected[1][is_confident], atol=1e-3)
    assert (classes == expected[2])[is_confident].all()
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == list(CLASSES)


def test_load_detector_reads_replaced_weights_again(tmp_path):
    directory = shutil.copytree(get_detector_directory("tables"), tmp_path / "detector")
    assert load_detector(str(directory)) is load_detector(str(directory))
    (directory / "model.safetensors").write_bytes(b"replaced")
    with pytest.raises(InputError, match="does not hold a detector's weights"):
        load_detector(str(directory))
