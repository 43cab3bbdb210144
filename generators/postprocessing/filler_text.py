"""Adds text regions to the pages of a model that has only tables, since tables on blank pages train a poor detector."""

from collections.abc import Iterator, Sequence

import numpy as np

from generators.postprocessing.step import StepContext
from schemas.boxes import Array, Box
from schemas.layout import Layout, Region

HEADING_PROBABILITY = 0.25
SIDE_MARGIN_RANGE = (0.08, 0.16)  # shares of the page width
HEADING_WIDTH_RANGE = (0.25, 0.8)  # shares of the column width

# Lengths are shares of the page height.
TEXT_TOP_RANGE = (0.05, 0.1)
TEXT_BOTTOM_RANGE = (0.75, 0.94)
HALF_GUTTER = 0.01
MIN_FILLED_GAP = 0.03
HEADING_HEIGHT = 0.014
PARAGRAPH_HEIGHT_RANGE = (0.025, 0.16)
PARAGRAPH_SPACING_RANGE = (0.006, 0.018)
SPACE_ABOVE_TABLE_RANGE = (0.008, 0.016)
SPACE_BELOW_TABLE_RANGE = (0.01, 0.025)


def add_filler_text(layouts: Sequence[Layout], context: StepContext) -> Sequence[Layout]:
    """Fill the gaps above, between and below the regions with headings and paragraphs, if the model needs them."""
    if not context.config.needs_filler_text:
        return layouts
    return [_fill_page(layout, context.rng) for layout in layouts]


def _fill_page(layout: Layout, rng: np.random.Generator) -> Layout:
    boxes = layout.boxes
    left = min(boxes[:, 0].min(), layout.width * rng.uniform(*SIDE_MARGIN_RANGE))
    right = max(boxes[:, 2].max(), layout.width - left)
    text_top = rng.uniform(*TEXT_TOP_RANGE)
    text_bottom = rng.uniform(*TEXT_BOTTOM_RANGE)
    regions = list(layout.regions)
    for x0, x1 in _split_columns(boxes, left, right):
        is_in_column = (boxes[:, 0] < x1) & (boxes[:, 2] > x0)
        occupied_spans = sorted(boxes[is_in_column][:, 1::2].tolist())
        top = text_top
        for span_top, span_bottom in [*occupied_spans, (text_bottom, 1)]:
            for region, next_top in _sample_text_regions(Box(x0, top, x1, span_top), rng):
                regions.append(region)
                top = next_top
            top = max(top, span_bottom + rng.uniform(*SPACE_BELOW_TABLE_RANGE))
    return layout.replace_regions(regions)


def _split_columns(boxes: Array, left: float, right: float) -> list[tuple[float, float]]:
    """Return the horizontal extents of two columns if every box is narrow enough, otherwise of one."""
    if (boxes[:, 2] - boxes[:, 0]).max() >= (right - left) / 2:
        return [(left, right)]
    centre = (left + right) / 2
    return [(left, centre - HALF_GUTTER), (centre + HALF_GUTTER, right)]


def _sample_text_regions(gap: Box, rng: np.random.Generator) -> Iterator[tuple[Region, float]]:
    """Yield regions that fill `gap` from the top, each with the y at which the next region may start."""
    top = gap.y0
    while gap.y1 - top > MIN_FILLED_GAP:
        is_heading = rng.random() < HEADING_PROBABILITY
        max_bottom = gap.y1 - rng.uniform(*SPACE_ABOVE_TABLE_RANGE)
        if is_heading:
            role, height, width = "heading", HEADING_HEIGHT, gap.width * rng.uniform(*HEADING_WIDTH_RANGE)
        else:
            role, height, width = "paragraph", rng.uniform(*PARAGRAPH_HEIGHT_RANGE), gap.width
        box = Box(gap.x0, top, gap.x0 + width, min(max_bottom, top + height))
        top = box.y1 + rng.uniform(*PARAGRAPH_SPACING_RANGE)
        yield Region(role, role, box), top
