"""Statistics of the text in a region, which are all that is kept of a source's words."""

from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from schemas.boxes import Array, compute_hull, find_contained_centres


class TextStatistics(NamedTuple):
    """Statistics of a region's words, stored as its `fill`. They are all zero for a region without words.

    Attributes:
        digits: Share of the characters that are digits.
        letters: Share that are letters.
        symbols: Share that are neither.
        lines: Number of text lines.
        text_height: Median word height, as a share of the page height.
        pad_left: Distance from the frame to the words, as a share of the frame's size; likewise for the other sides.
        coverage: Share of the lines' total length that words cover.
    """

    digits: float = 0.0
    letters: float = 0.0
    symbols: float = 0.0
    lines: float = 0.0
    text_height: float = 0.0
    pad_left: float = 0.0
    pad_top: float = 0.0
    pad_right: float = 0.0
    pad_bottom: float = 0.0
    coverage: float = 0.0


MISSING_TEXT_STATISTICS = (np.nan,) * len(TextStatistics._fields)  # represents None in an array


def compute_text_statistics(
    frames: Array, boxes: Array, texts: Sequence[str], page_height: float
) -> list[TextStatistics]:
    """Return the statistics of each of [n, 4] `frames`, from the words whose box's centre lies in it."""
    statistics = []
    for frame, is_inside in zip(frames, find_contained_centres(boxes, frames), strict=True):
        text = "".join(texts[index] for index in np.flatnonzero(is_inside).tolist())
        text = normalize("NFC", text).replace(" ", "")
        statistics.append(_measure_words(frame, boxes[is_inside], text, page_height) if text else TextStatistics())
    return statistics


def _measure_words(frame: Array, boxes: Array, text: str, page_height: float) -> TextStatistics:
    digits = sum(map(str.isdigit, text)) / len(text)
    letters = sum(map(str.isalpha, text)) / len(text)
    symbols = max(0.0, 1 - digits - letters)
    word_height = float(np.median(boxes[:, 3] - boxes[:, 1]))
    centre_gaps = np.diff(np.sort(boxes[:, 1] + boxes[:, 3])) / 2
    line_count = 1 + int((centre_gaps > word_height / 2).sum())
    hull = compute_hull(boxes)
    frame_size = np.maximum(frame[2:] - frame[:2], 1e-9)
    padding = ((hull - frame) * [1, 1, -1, -1] / np.tile(frame_size, 2)).clip(0, 1)
    coverage = (boxes[:, 2] - boxes[:, 0]).sum() / max(line_count * (hull[2] - hull[0]), 1e-9)
    return TextStatistics._make(
        [digits, letters, symbols, line_count, word_height / page_height, *padding.tolist(), min(1.0, coverage)]
    )
