"""Gives the tables of a batch the same padding between frame and text.

A model learns how far each real frame is from its table's text. Nothing on a page predicts that distance, so it is
label noise to a detector. The typical padding is wide for a loosely labelled corpus and zero for a tight one.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from generators.layout_arrays import LayoutArrays
from generators.postprocessing.step import StepContext
from schemas.boxes import Array, clip_boxes, find_intersecting, unite_boxes
from schemas.layout import Layout
from schemas.roles import TABLE
from schemas.text_statistics import TextStatistics

# Below the median, because text statistics measure the distance to the words and not to rules or other ink.
PADDING_QUANTILE = 0.4
MAX_PADDING_SHARE = 0.25  # of the frame's size

# Horizontal and vertical, as shares of the page height.
MAX_TRIM = (0.1, 0.03)
MIN_TEXT_SIZE = (0.12, 0.014)

# Shares of the page width.
PRINTABLE_LEFT_RANGE = (0.04, 0.1)
PRINTABLE_RIGHT_RANGE = (0.875, 0.96)

_LINES = TextStatistics._fields.index("lines")
_PADDING = slice(TextStatistics._fields.index("pad_left"), TextStatistics._fields.index("pad_bottom") + 1)
_INWARDS = np.array([1, 1, -1, -1])


def normalise_table_padding(layouts: Sequence[Layout], context: StepContext) -> Sequence[Layout]:
    """Give each table that has text the typical padding. Where there is space, the frame moves and the text stays."""
    pages = LayoutArrays.from_layouts(layouts)
    tables = np.flatnonzero(pages.has_role(TABLE) & (pages.fills[:, _LINES] > 0))
    if not len(tables):
        return layouts
    frames = pages.boxes[tables]
    paddings = pages.fills[tables, _PADDING] * np.tile(_compute_sizes(frames), 2)
    typical_padding = np.tile(np.quantile(paddings.reshape(-1, 2), PADDING_QUANTILE, axis=0), 2)

    # The blank rows at the bottom of a pre-printed form are part of its table.
    is_sparse = np.array([region.is_sparse_table(1.0) for region in pages.build_regions(tables)])
    blank_heights = np.where(is_sparse, paddings[:, 3], 0)
    paddings[:, 3] -= blank_heights

    text_boxes = _limit_text_boxes(frames + paddings * _INWARDS, pages, tables, context.rng)
    is_changed = (_compute_sizes(text_boxes) >= MIN_TEXT_SIZE).all(1)
    tables = tables[is_changed]
    boxes = pages.boxes.copy()
    boxes[tables] = _fit_frames(text_boxes[is_changed] - typical_padding * _INWARDS, pages, tables)
    fills = pages.fills.copy()
    fills[tables, _PADDING] = _compute_padding_shares(boxes[tables], typical_padding, blank_heights[is_changed])
    return replace(pages, boxes=boxes, fills=fills)


def _compute_sizes(boxes: Array) -> Array:
    return boxes[:, 2:] - boxes[:, :2]


def _limit_text_boxes(text_boxes: Array, pages: LayoutArrays, tables: Array, rng: np.random.Generator) -> Array:
    """Extend the text of `tables` to within MAX_TRIM of their frames, and clip it to a random printable area."""
    cores = pages.boxes[tables] + np.tile(MAX_TRIM, 2) * _INWARDS
    printable_areas = np.tile([0.0, 0, 0, 1], (len(pages), 1))
    printable_areas[:, 0] = pages.widths * rng.uniform(*PRINTABLE_LEFT_RANGE, len(pages))
    printable_areas[:, 2] = pages.widths * rng.uniform(*PRINTABLE_RIGHT_RANGE, len(pages))
    return clip_boxes(unite_boxes(text_boxes, cores), printable_areas[pages.page_indices[tables]])


def _fit_frames(frames: Array, pages: LayoutArrays, tables: Array) -> Array:
    """Clip the new `frames` of `tables` to the page and their old rows, or to their old frames on a collision."""
    old_frames = pages.boxes[tables]
    rows = old_frames.copy()
    rows[:, 0] = 0
    rows[:, 2] = pages.widths[pages.page_indices[tables]]
    frames = clip_boxes(frames, rows)
    obstacles = pages.boxes.copy()
    obstacles[tables] = unite_boxes(frames, old_frames)  # another table may end up with either
    owners, neighbours = pages.list_neighbours(tables)
    colliding = owners[find_intersecting(frames[owners], obstacles[neighbours])]
    frames[colliding] = clip_boxes(frames[colliding], old_frames[colliding])
    return frames


def _compute_padding_shares(frames: Array, padding: Array, blank_heights: Array) -> Array:
    """Return [tables, 4] `padding` as shares of each frame's size, with at least `blank_heights` at the bottom."""
    sizes = _compute_sizes(frames)
    shares = np.minimum(padding / np.tile(sizes, 2), MAX_PADDING_SHARE)
    top_shares = shares[:, 1]
    shares[:, 3] = (blank_heights / sizes[:, 1]).clip(top_shares, 1 - top_shares)
    return shares
