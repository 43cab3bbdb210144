"""The skew, shift and slight perspective of a scanner."""

import math
from collections.abc import Iterable
from random import Random

import cv2
import numpy as np

from render.pixels import find_runs
from schemas.boxes import Array, build_translation, compute_hull, transform_boxes

USUAL_SKEW_DEGREES, LARGE_SKEW_DEGREES = 0.35, 1.4  # standard deviations
LARGE_SKEW_PROBABILITY = 0.12
PERSPECTIVE_PROBABILITY, PERSPECTIVE_DEVIATION = 0.08, 0.015
SHIFT_DEVIATION = 0.006  # as a fraction of the page's side
INK_MARGIN_PIXELS = 4  # covers interpolation, and the radius of a later blur
MIN_SKIPPED_ROW_COUNT = 8  # a narrower gap between inked areas saves less than another call to OpenCV costs
_WHITE = (255, 255, 255)

type ImageArea = tuple[slice, slice]  # rows and columns


def sample_scan_matrix(rng: Random, frames: Array, width: int, height: int) -> Array:
    """Return a [3, 3] map of pixels that keeps the [n, 4] `frames` inside the image."""
    is_large = rng.random() < LARGE_SKEW_PROBABILITY
    angle = math.radians(rng.gauss(0, LARGE_SKEW_DEGREES if is_large else USUAL_SKEW_DEGREES))
    cos, sin = math.cos(angle), math.sin(angle)
    perspective = [0.0, 0.0]
    if rng.random() < PERSPECTIVE_PROBABILITY:
        perspective = [rng.gauss(0, PERSPECTIVE_DEVIATION) / side for side in (width, height)]
    rotation = np.array([[cos, -sin, 0], [sin, cos, 0], [*perspective, 1]])
    matrix = build_translation(width / 2, height / 2) @ rotation @ build_translation(-width / 2, -height / 2)
    if not len(frames):
        return matrix / matrix[2, 2]
    shift = rng.gauss(0, SHIFT_DEVIATION) * width, rng.gauss(0, SHIFT_DEVIATION) * height
    matrix = fit_inside_image(compute_hull(transform_boxes(frames, matrix)), shift, width, height) @ matrix
    return matrix / matrix[2, 2]


def fit_inside_image(hull: Array, shift: tuple[float, float], width: int, height: int) -> Array:
    """Return the [3, 3] map nearest to a translation by `shift` that puts the box `hull` inside the image."""
    x0, y0, x1, y1 = hull.tolist()
    scale = min(1.0, (width - 1) / (x1 - x0 + 1e-9), (height - 1) / (y1 - y0 + 1e-9))
    dx = min(max(shift[0], -x0 * scale), width - x1 * scale)
    dy = min(max(shift[1], -y0 * scale), height - y1 * scale)
    return np.array([[scale, 0, dx], [0, scale, dy], [0, 0, 1]])


def find_warped_ink_areas(pixels: Array, matrix: Array) -> list[ImageArea]:
    """Return disjoint areas, each with a white margin, outside which the [3, 3] map leaves the page white."""
    height, width = pixels.shape[:2]
    rows = pixels.reshape(height, -1)
    channel_count = rows.shape[1] // width
    ink_boxes = []
    for top, bottom in find_runs(rows.min(1) < 255).tolist():
        is_inked = (rows[top:bottom].min(0) < 255).tobytes()
        ink_boxes.append((is_inked.find(1) // channel_count, top, is_inked.rfind(1) // channel_count + 1, bottom))
    margins = np.array([-1, -1, 1, 1]) * INK_MARGIN_PIXELS
    boxes = transform_boxes(np.array(ink_boxes).reshape(-1, 4), matrix) + margins
    boxes = boxes.round().clip(0, (width, height) * 2).astype(int)
    bands: list[list[int]] = []
    for x0, y0, x1, y1 in boxes[boxes[:, 1].argsort()].tolist():
        if bands and y0 < bands[-1][3] + MIN_SKIPPED_ROW_COUNT:
            left, top, right, bottom = bands[-1]
            bands[-1] = [min(left, x0), top, max(right, x1), max(bottom, y1)]
        else:
            bands.append([x0, y0, x1, y1])
    return [(slice(y0, y1), slice(x0, x1)) for x0, y0, x1, y1 in bands if x0 < x1 and y0 < y1]


def warp_page(pixels: Array, matrix: Array, areas: Iterable[ImageArea]) -> Array:
    """Apply a [3, 3] map to a page on white. Only `areas` of the result are computed."""
    warped = np.full_like(pixels, 255)
    is_projective = matrix[2, :2].any()
    # Labels count from a pixel's corner and OpenCV from its centre.
    from_centres = matrix @ build_translation(0.5, 0.5)
    for rows, columns in areas:
        area_matrix = build_translation(-0.5 - columns.start, -0.5 - rows.start) @ from_centres
        view = warped[rows, columns]
        if is_projective:
            cv2.warpPerspective(pixels, area_matrix, view.shape[1::-1], view, borderValue=_WHITE)
        else:
            cv2.warpAffine(pixels, area_matrix[:2], view.shape[1::-1], view, borderValue=_WHITE)
    return warped
