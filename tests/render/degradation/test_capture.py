from functools import cache
from random import Random

import cv2
import numpy as np
import pytest

from render.backend.canvas import GridCell, Stroke
from render.degradation import scan
from render.degradation.camera_geometry import compute_inverse_grid, sample_camera_pose, warp_onto_background
from render.degradation.capture import capture_page
from render.labels import PageRecord
from schemas.boxes import Box
from tests.text_samples import (
    SAMPLE_TEXTS,
    build_box_mask,
    build_style,
    create_canvas,
    draw_paragraph,
    rasterise_canvases,
)

MODES = ("digital", "office_scan", "archive_scan", "camera")
PAGE_SIZE = (306, 396)
FRAMES = np.array([[8.0, 8, 298, 388]])


@cache
def build_text_page(dpi=100, colour=False):
    canvas = create_canvas(*PAGE_SIZE)
    draw_paragraph(canvas, " ".join([SAMPLE_TEXTS["Latn"]] * 12), build_style(size=9), margin=8, leading=2)
    return rasterise_canvases([canvas], dpi, colour)[0], PageRecord(canvas, 1)


def capture_text_page(mode, seed, dpi=100, colour=False, frames=FRAMES):
    pixels, record = build_text_page(dpi, colour)
    return capture_page(pixels.copy(), record, frames, mode, Random(seed), np.random.default_rng(seed))


def warp_on_white(pixels, pose):
    warped = np.full_like(pixels, 255)
    warp_onto_background(pixels, PAGE_SIZE, pose, compute_inverse_grid(pose, *pixels.shape[1::-1]), warped)
    return warped


@pytest.mark.parametrize("mode", MODES[1:])
def test_capture_page_hides_no_word(mode):
    for seed in range(40):
        pixels, _, labels = capture_text_page(mode, seed)
        for x0, y0, x1, y1 in np.rint(labels.words.boxes).astype(int):
            crop = pixels[y0:y1, x0:x1]
            assert crop.min() < 0.8 * crop.max(), seed


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("dpi", "colour"), [(36, False), (100, True), (200, False)])
def test_capture_page_is_repeatable_and_keeps_frames_inside(mode, dpi, colour):
    for seed in range(4):
        pixels, mapping, _ = capture_text_page(mode, seed, dpi, colour)
        assert pixels.shape == build_text_page(dpi, colour)[0].shape
        assert np.array_equal(pixels, capture_text_page(mode, seed, dpi, colour).pixels)
        [(x0, y0, x1, y1)] = mapping.map_boxes(FRAMES)[1]
        assert min(x0, y0, pixels.shape[1] - x1, pixels.shape[0] - y1) > -1e-6


@pytest.mark.parametrize("mode", MODES)
def test_capture_page_accepts_blank_page(mode):
    record = PageRecord(create_canvas(*PAGE_SIZE), 0)
    pixels = np.full((550, 425), 255, np.uint8)
    captured = capture_page(pixels, record, np.zeros((0, 4)), mode, Random(0), np.random.default_rng(0))
    assert captured.labels.words.texts == []


def test_scan_geometry_moves_ink_with_word_boxes(monkeypatch):
    monkeypatch.setitem(scan.SCAN_PROFILES, "office_scan", ())
    total_ink = (255 - build_text_page()[0]).sum()
    for seed in range(20):
        pixels, _, labels = capture_text_page("office_scan", seed, frames=np.zeros((0, 4)))
        assert not (pixels < 128)[~build_box_mask(pixels.shape, labels.words.boxes)].any()
        assert (255 - pixels).sum() > 0.9 * total_ink


def test_office_scans_are_milder_than_archive_scans():
    def count_stray_pixels(mode):
        pages = [capture_text_page(mode, seed) for seed in range(30)]
        return sum(
            (page.pixels < 128)[~build_box_mask(page.pixels.shape, page.labels.words.boxes, 2)].sum() for page in pages
        )

    assert count_stray_pixels("office_scan") * 3 < count_stray_pixels("archive_scan")


def test_camera_geometry_moves_ink_with_word_boxes():
    pixels, record = build_text_page(200)
    stray_count_without_curl = 0
    for seed in range(15):
        pose = sample_camera_pose(Random(seed), PAGE_SIZE, FRAMES, *pixels.shape[::-1])
        ink = warp_on_white(pixels, pose) < 128
        boxes = record.build_labels(pose.mapping, *pixels.shape[::-1]).words.boxes
        assert not ink[~build_box_mask(ink.shape, boxes)].any()
        flat_boxes = record.build_labels(pose.mapping._replace(curl=None), *pixels.shape[::-1]).words.boxes
        stray_count_without_curl += ink[~build_box_mask(ink.shape, flat_boxes)].sum()
    assert stray_count_without_curl > 0


@pytest.mark.parametrize("colour", [False, True])
def test_warp_onto_background_loses_no_isolated_mark(colour):
    pixels = np.full((1100, 850, 3) if colour else (1100, 850), 255, np.uint8)
    corners = [(x, y) for x in range(30, 820, 97) for y in range(30, 1070, 101)]
    for x, y in corners:
        pixels[y : y + 3, x : x + 3] = 0
    for seed in range(15):
        warped = warp_on_white(pixels, sample_camera_pose(Random(seed), PAGE_SIZE, FRAMES, 850, 1100))
        ink = (warped.reshape(1100, 850, -1)[..., 0] < 128).astype(np.uint8)
        assert cv2.connectedComponents(ink)[0] - 1 == len(corners)


def test_table_box_holds_edges_bent_by_curl():
    canvas = create_canvas(*PAGE_SIZE)
    box = Box(20, 40, 286, 360)
    canvas.draw_rectangle(box.inset(0.5, 0.5), Stroke(1))
    canvas.add_table(0, box[::2], box[1::2], [GridCell(0, 0, 1, 1, False, "")])
    [pixels] = rasterise_canvases([canvas], dpi=200)
    for seed in range(15):
        pose = sample_camera_pose(Random(seed), PAGE_SIZE, FRAMES, *pixels.shape[::-1])
        ys, xs = np.nonzero(warp_on_white(pixels, pose) < 128)
        [table] = PageRecord(canvas, 1).build_labels(pose.mapping, *pixels.shape[::-1]).tables
        assert table.boxes[0] == pytest.approx([xs.min(), ys.min(), xs.max() + 1, ys.max() + 1], abs=1.5)
