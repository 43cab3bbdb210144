from random import Random

import numpy as np

from pipelines.downstream.detection import augmentation
from pipelines.downstream.detection.config import DEFAULT_INPUT_SIZE
from pipelines.downstream.detection.images import build_labelled_image
from schemas.roles import ROLES


def build_page(box, size=(850, 1100)):
    pixels = np.full(size[::-1], 255, np.uint8)
    pixels[box[1] : box[3], box[0] : box[2]] = 0
    return build_labelled_image(pixels, np.array([box], float), ["table"], ROLES)


def compute_ink_hull(pixels):
    rows, columns = np.nonzero(pixels < 128)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


def test_build_training_example_moves_boxes_with_the_pixels(monkeypatch):
    monkeypatch.setattr(augmentation, "_degrade_pixels", lambda pixels, rng: pixels)
    monkeypatch.setattr(augmentation, "_BACKGROUND_SHARE", 0)
    examples = [
        augmentation.build_training_example(build_page([100, 200, 600, 420]), DEFAULT_INPUT_SIZE, Random(seed))
        for seed in range(120)
    ]
    assert len({int(example.quarter_turns) for example in examples}) > 2
    for example in examples:
        np.testing.assert_allclose(example.boxes[0], compute_ink_hull(example.pixels.numpy()), atol=1.5)


def test_splice_images_never_cuts_a_region():
    upper, lower = build_page([100, 200, 600, 520]), build_page([200, 500, 700, 900], (827, 1169))
    for seed in range(30):
        page = augmentation.splice_images(upper, lower, Random(seed))
        assert {round(y1 - y0) for _, y0, _, y1 in page.tables} <= {320, 400}
        labelled_area = sum((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in page.tables)
        assert abs((page.pixels < 128).sum() - labelled_area) < 1000
