"""Rotate and scale a page image so that its text lines are horizontal and of a usual size."""

from typing import NamedTuple

import cv2
import numpy as np

from render.pixels import build_kernel, estimate_skew
from schemas.boxes import Array, build_translation

_THRESHOLD_WINDOW_PIXELS, _THRESHOLD_OFFSET = 25, 30
_MIN_BLOB_PIXELS = 3
_MIN_BLOB_COUNT = 10
_MAX_TEXT_PIXELS, _USUAL_TEXT_PIXELS = 14, 7  # at half resolution; larger text means that the image is a crop
_MIN_WORD_ASPECT = 2.5
_MIN_SIDEWAYS_RATIO = 2  # of the total lengths of vertical and horizontal words
_SKEW_DEGREES = np.linspace(-10, 10, 101)
_MIN_SKEW_DEGREES = 0.3
_MIN_SKEW_GAIN = 1.05  # of the projection's sharpness over that of the unrotated page
_PAGE_ASPECT = 612 / 792


class StraightenedImage(NamedTuple):
    """Grey `pixels`, and the 3x3 matrix `to_source` from their coordinates to those of the source image."""

    pixels: Array
    to_source: Array

    def rotate(self, quarter_turns: int) -> StraightenedImage:
        """Return the image after anticlockwise `quarter_turns`."""
        pixels, to_source = self
        for _ in range(quarter_turns % 4):
            to_source = to_source @ np.array([[0, -1, pixels.shape[1]], [1, 0, 0], [0, 0, 1]])
            pixels = np.rot90(pixels)
        return StraightenedImage(np.ascontiguousarray(pixels), to_source)


def straighten_image(grey: Array) -> StraightenedImage:
    """Return the page with horizontal lines, possibly upside down. A crop is placed on a page of the same long side."""
    image = StraightenedImage(grey, np.eye(3))
    sizes, text_mask = _find_text_blobs(grey)
    if len(sizes) < _MIN_BLOB_COUNT:
        return image
    if (text_pixels := np.median(sizes.min(1))) > _MAX_TEXT_PIXELS:
        image = _paste_crop_on_page(grey, _USUAL_TEXT_PIXELS / text_pixels)
        sizes, text_mask = _find_text_blobs(image.pixels)
    horizontal, vertical = (sizes * (sizes > _MIN_WORD_ASPECT * sizes[:, ::-1])).sum(0)
    if vertical > _MIN_SIDEWAYS_RATIO * horizontal:
        image = image.rotate(1)
        text_mask = np.rot90(text_mask)
    ys, xs = np.nonzero(text_mask)
    skew = estimate_skew(xs, ys, _SKEW_DEGREES, _MIN_SKEW_GAIN)
    if abs(skew) < _MIN_SKEW_DEGREES:
        return image
    height, width = image.pixels.shape
    matrix = np.vstack([cv2.getRotationMatrix2D((width / 2, height / 2), skew, 1), (0, 0, 1)])
    pixels = cv2.warpAffine(image.pixels, matrix[:2], (width, height), borderMode=cv2.BORDER_REPLICATE)
    return StraightenedImage(pixels, image.to_source @ np.linalg.inv(matrix))


def _find_text_blobs(grey: Array) -> tuple[Array, Array]:
    """Return the [blobs, 2] widths and heights of word-like blobs, and their mask, at half resolution."""
    reduced = cv2.pyrDown(grey)
    ink = cv2.adaptiveThreshold(
        reduced, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, _THRESHOLD_WINDOW_PIXELS, _THRESHOLD_OFFSET
    )
    closed = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, build_kernel(2, 2))
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(closed)
    sizes = statistics[:, 2:4]
    is_text = (sizes.min(1) > _MIN_BLOB_PIXELS) & (sizes.max(1) < max(reduced.shape) / 5)
    is_text[0] = False  # the background
    return sizes[is_text], is_text[labels]


def _paste_crop_on_page(grey: Array, scale: float) -> StraightenedImage:
    page_height = max(grey.shape)
    page_width = round(page_height * _PAGE_ASPECT)
    size = np.rint(np.multiply(grey.shape[::-1], scale)).astype(int).clip(1)
    left, top = (page_width - size[0]) // 2, (page_height - size[1]) // 3
    page = np.full((page_height, page_width), np.median(grey), np.uint8)
    page[top : top + size[1], left : left + size[0]] = cv2.resize(grey, size.tolist(), interpolation=cv2.INTER_AREA)
    return StraightenedImage(page, np.diag([1 / scale, 1 / scale, 1]) @ build_translation(-left, -top))
