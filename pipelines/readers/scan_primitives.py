"""Find the words, rules and pictures in a page image. Lengths are in points unless a name says pixels."""

from dataclasses import replace

import cv2
import numpy as np

from pipelines.analysis.primitives import Primitives, label_touching_boxes
from pipelines.readers.limits import MAX_CHARACTERS_PER_PAGE, check_limit
from render.pixels import build_kernel, measure_components
from schemas.boxes import Array, compute_group_hulls, find_contained_centres

PAGE_LONG_SIDE = 792  # points; a scan is assumed to be as long as a Letter page
_WORD_MATCH_MARGINS = (-2, -2, 2, 2)

_THRESHOLD_WINDOW_PIXELS, _THRESHOLD_OFFSET = 51, 40
_MAX_DARK_SHARE = 0.7  # of the paper's grey level
_BAND_KERNEL_PIXELS = (5, 81)  # rows and columns of the dark margin round a header row's light text
_MAX_BAND_SHARE = 0.25  # of the page's area; a larger dark area is the background of a photograph
_MIN_BAND_HEIGHT_PIXELS, _MIN_BAND_FILL = 16, 0.6
_MAX_SOLID_GREY = 100
_MIN_SOLID_PIXELS, _SOLID_MARGIN_PIXELS = 13, 21  # kernels that remove punch holes and dark scan borders
_MIN_RULE_PIXELS = 55

_PAGE_MARGIN = 3
_MIN_GLYPH_WIDTH, _MIN_GLYPH_HEIGHT, _MAX_GLYPH_HEIGHT = 0.6, 2.6, 32
_MIN_GLYPH_INK_AREA, _MIN_PICTURE_INK_AREA = 2.5, 150
_GLYPH_MARGINS = (-0.3, 0.3, 0.3, -0.3)  # shares of the glyph height; glyphs that then touch form a word
_MAX_MARGIN_GLYPH_HEIGHT = 14
_MIN_WORD_WIDTH, _MIN_WORD_HEIGHT, _MIN_WORD_AREA = 2.5, 3.4, 22


def invert_dark_bands(grey: Array) -> tuple[Array, Array]:
    """Return the page with light text on dark bands made dark on light, and the [bands, 4] boxes in pixels."""
    paper = np.percentile(grey[::8, ::8], 75)
    is_dark = (grey < _MAX_DARK_SHARE * paper).astype(np.uint8)
    margins = cv2.morphologyEx(is_dark, cv2.MORPH_OPEN, build_kernel(*_BAND_KERNEL_PIXELS))
    pixels, bands = grey.copy(), []
    contours = cv2.findContours(cv2.dilate(margins, build_kernel(25, 1)), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    for left, top, width, height in map(cv2.boundingRect, contours):
        rows = top + np.flatnonzero(margins[top : top + height, left : left + width].any(1))
        if len(rows) < 2 or rows[-1] - rows[0] < _MIN_BAND_HEIGHT_PIXELS:
            continue
        window = np.s_[rows[0] : rows[-1] + 1, left : left + width]
        if is_dark[window].size < _MAX_BAND_SHARE * grey.size and is_dark[window].mean() > _MIN_BAND_FILL:
            fill = np.median(grey[window])
            pixels[window] = (paper * (1 - (grey[window] - fill) / max(1, paper - fill))).clip(0, paper)
            bands.append((left, rows[0], left + width, rows[-1] + 1))
    return pixels, np.reshape(bands, (-1, 4))


def attach_texts(primitives: Primitives, boxes: Array, texts: list[str]) -> Primitives:
    """Give each word of `primitives` the `texts` whose [texts, 4] `boxes` are centred in it."""
    is_inside = find_contained_centres(boxes, primitives.words + _WORD_MATCH_MARGINS)
    word_texts = [" ".join(texts[index] for index in np.flatnonzero(row)) for row in is_inside]
    return replace(primitives, texts=word_texts, has_text=True)


def find_primitives(grey: Array, bands: Array) -> Primitives:
    """Return the boxes of words, rules and pictures from connected components, without recognising text.

    The arguments are the results of `invert_dark_bands`.
    """
    scale = PAGE_LONG_SIDE / max(grey.shape)
    width, height = grey.shape[1] * scale, grey.shape[0] * scale
    foreground = _binarise_page(grey)
    horizontal = cv2.morphologyEx(foreground, cv2.MORPH_OPEN, build_kernel(1, _MIN_RULE_PIXELS))
    vertical = cv2.morphologyEx(foreground, cv2.MORPH_OPEN, build_kernel(_MIN_RULE_PIXELS, 1))
    rules = scale * np.concatenate([_find_outlines(horizontal), _find_outlines(vertical)])
    rule_mask: Array = cv2.dilate(cv2.bitwise_or(horizontal, vertical), build_kernel(3, 3))
    pixel_boxes, pixel_counts = measure_components(foreground & (1 - rule_mask))
    boxes, ink_areas = pixel_boxes * scale, pixel_counts * scale**2

    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    is_inside = (boxes[:, :2] > _PAGE_MARGIN).all(1)
    is_inside &= (boxes[:, 2:] < (width - _PAGE_MARGIN, height - _PAGE_MARGIN)).all(1)
    is_tall = heights > _MAX_GLYPH_HEIGHT
    is_glyph = (heights > _MIN_GLYPH_HEIGHT) & (widths > _MIN_GLYPH_WIDTH) & (ink_areas > _MIN_GLYPH_INK_AREA)
    words = _merge_glyphs(boxes[is_inside & is_glyph & ~is_tall])
    pictures = boxes[is_inside & is_tall & (ink_areas > _MIN_PICTURE_INK_AREA)]
    placeholder_texts = ["x"] * len(words)
    is_bold = np.zeros(len(words), bool)
    return Primitives(
        width,
        height,
        words,
        placeholder_texts,
        is_bold,
        rules,
        bands * scale,
        pictures,
        is_scanned=True,
        has_text=False,
    )


def _binarise_page(grey: Array) -> Array:
    """Return 1 for ink and 0 for paper and for large solid areas."""
    foreground: Array = cv2.adaptiveThreshold(
        grey, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, _THRESHOLD_WINDOW_PIXELS, _THRESHOLD_OFFSET
    )
    solid = cv2.erode((grey < _MAX_SOLID_GREY).astype(np.uint8), build_kernel(_MIN_SOLID_PIXELS, _MIN_SOLID_PIXELS))
    solid_mask: Array = cv2.dilate(solid, build_kernel(_SOLID_MARGIN_PIXELS, _SOLID_MARGIN_PIXELS))
    return foreground & (1 - solid_mask)


def _find_outlines(mask: Array) -> Array:
    """Return the [shapes, 4] boxes in pixels. For a nearly empty mask, tracing is ten times as fast as labelling."""
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return np.reshape(
        [(x, y, x + width, y + height) for x, y, width, height in map(cv2.boundingRect, contours)], (-1, 4)
    )


def _merge_glyphs(glyphs: Array) -> Array:
    check_limit(len(glyphs), MAX_CHARACTERS_PER_PAGE, "characters on a page")
    glyph_heights = np.minimum(glyphs[:, 3:] - glyphs[:, 1:2], _MAX_MARGIN_GLYPH_HEIGHT)
    words = compute_group_hulls(glyphs, label_touching_boxes(glyphs + glyph_heights * _GLYPH_MARGINS))
    widths, heights = (words[:, 2:] - words[:, :2]).T
    return words[(heights > _MIN_WORD_HEIGHT) & (widths > _MIN_WORD_WIDTH) & (widths * heights > _MIN_WORD_AREA)]
