"""Separates a page image into background, rules and text. Lengths are in pixels at WORKING_SIZE."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from render.pixels import build_kernel, convert_to_grey, estimate_skew, find_components
from schemas.appearance import CoarseColour, quantise_colour
from schemas.boxes import Array

WORKING_SIZE = 1200  # pixels along the longer side
MIN_TEXT_CONTRAST = 45  # grey levels from the background
MIN_RULE_CONTRAST = 14
MIN_FILL_CONTRAST = 7

_BACKGROUND_SCALE = 2
_BACKGROUND_WINDOW = 9  # at 1 / _BACKGROUND_SCALE of the resolution
_MAX_DARK_FILL_LEVEL = 140
_MIN_HORIZONTAL_RULE = 51
_MIN_VERTICAL_RULE = 25
_MAX_RULE_THICKNESS = 7
_RULE_RESIDUE_FACTOR = 1.6  # a pixel beside a rule is text only if it is this much darker than the rule
_GLYPH_HEIGHT_RANGE = (4, 70)
_WORD_GAP = 1.25  # glyph heights; words that are nearer form a phrase
_MIN_PHRASE_ASPECT = 1.3
_WHITE, _LIGHTEST_FILL = 0xFFF, 0xEEE

_SKEW_ANGLES = np.array(sorted(np.arange(-3, 3.01, 0.1).round(1), key=abs))  # degrees
_MIN_SKEW_GAIN = 1.03  # in the sharpness of the row profile
_MIN_SKEW = 0.15  # degrees


@dataclass(frozen=True)
class PageLayers:
    """Images of one size, with text lines horizontal.

    Attributes:
        colour: [rows, columns, 3] BGR.
        background: The grey level of the paper or fill.
        contrast: The absolute difference of each pixel from `background`.
        horizontal_rules: The contrast of horizontal rules, and 0 elsewhere. `vertical_rules` likewise.
        text: 1 at ink other than rules.
        phrases: [phrases, 4] boxes of words on one line without a wide gap.
        skew: The angle in degrees by which the image was straightened.
    """

    colour: Array
    background: Array
    contrast: Array
    horizontal_rules: Array
    vertical_rules: Array
    text: Array
    phrases: Array
    skew: float

    @cached_property
    def paper_level(self) -> float:
        """The grey level of blank paper."""
        return max(1.0, float(np.quantile(self.background[::16, ::16], 0.75)))

    @cached_property
    def is_filled(self) -> Array:
        """Whether the background of each pixel is darker than the paper."""
        return self.background < self.paper_level - MIN_FILL_CONTRAST

    def measure_fill_colour(self, ys: Array, xs: Array) -> CoarseColour:
        """Return the colour behind the text at one or more positions, as it would be on white paper."""
        clearest = np.argsort(self.contrast[ys, xs], kind="stable")[: 1 + len(ys) // 3]
        rgb = np.median(self.colour[ys, xs][clearest], axis=0)[::-1] / self.paper_level
        colour = quantise_colour(rgb.clip(0, 1))
        return _LIGHTEST_FILL if colour == _WHITE else colour


def separate_layers(colour: Array) -> PageLayers:
    """Return the layers of a BGR image whose longer side is about WORKING_SIZE."""
    grey = convert_to_grey(colour)
    skew = _estimate_skew(grey)
    if skew:
        height, width = grey.shape
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), skew, 1)
        colour = cv2.warpAffine(colour, matrix, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        grey = convert_to_grey(colour)
    background = _estimate_background(grey)
    contrast = cv2.absdiff(grey, background)
    horizontal = _find_rules(255 - grey, (1, _MIN_HORIZONTAL_RULE), (_MAX_RULE_THICKNESS, 1))
    vertical = _find_rules(255 - grey, (_MIN_VERTICAL_RULE, 1), (1, _MAX_RULE_THICKNESS))
    rules = cv2.dilate(cv2.max(horizontal, vertical), build_kernel(3, 3))
    threshold = cv2.max(cv2.convertScaleAbs(rules, alpha=_RULE_RESIDUE_FACTOR), np.full_like(grey, MIN_TEXT_CONTRAST))
    text = (contrast > threshold).astype(np.uint8)
    return PageLayers(colour, background, contrast, horizontal, vertical, text, _find_phrases(text), skew)


def compute_weighted_median(values: Array, weights: Array) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def _estimate_background(grey: Array) -> Array:
    """Use the median on dark fills, where text may be light. Elsewhere dense text would darken it."""
    small = grey[::_BACKGROUND_SCALE, ::_BACKGROUND_SCALE]
    median = cv2.medianBlur(small, _BACKGROUND_WINDOW)
    closed = cv2.morphologyEx(small, cv2.MORPH_CLOSE, build_kernel(_BACKGROUND_WINDOW - 4, _BACKGROUND_WINDOW - 4))
    background = np.where(median < _MAX_DARK_FILL_LEVEL, median, closed)
    return cv2.resize(background, grey.shape[::-1], interpolation=cv2.INTER_NEAREST)


def _find_rules(darkness: Array, length: tuple[int, int], thickness: tuple[int, int]) -> Array:
    long_shapes = cv2.morphologyEx(darkness, cv2.MORPH_OPEN, build_kernel(*length))
    thin_shapes = cv2.morphologyEx(long_shapes, cv2.MORPH_TOPHAT, build_kernel(*thickness))
    return cv2.threshold(thin_shapes, MIN_RULE_CONTRAST, 0, cv2.THRESH_TOZERO)[1]


def _find_phrases(text: Array) -> Array:
    def select_by_height(boxes: Array) -> Array:
        heights = boxes[:, 3] - boxes[:, 1]
        return boxes[(heights >= _GLYPH_HEIGHT_RANGE[0]) & (heights <= _GLYPH_HEIGHT_RANGE[1])]

    glyphs = select_by_height(find_components(text))
    if not len(glyphs):
        return glyphs
    gap = int(_WORD_GAP * np.median(glyphs[:, 3] - glyphs[:, 1])) | 1
    phrases = select_by_height(find_components(cv2.morphologyEx(text, cv2.MORPH_CLOSE, build_kernel(1, gap))))
    widths, heights = (phrases[:, 2:] - phrases[:, :2]).T
    return phrases[widths >= _MIN_PHRASE_ASPECT * heights]


def _estimate_skew(grey: Array) -> float:
    """Return the angle at which the top edges of ink fall on the fewest rows, or 0 if the page is straight."""
    ys, xs = np.nonzero(cv2.subtract(grey[:-2, ::4], grey[2:, ::4]) > MIN_TEXT_CONTRAST)
    skew = estimate_skew(4 * xs, ys, _SKEW_ANGLES, _MIN_SKEW_GAIN)
    return skew if abs(skew) >= _MIN_SKEW else 0.0
