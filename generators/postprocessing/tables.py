"""Edits that make the tables of an article or report page more useful for training a detector."""

from collections.abc import Sequence

import numpy as np

from generators.layout_arrays import LayoutArrays
from generators.postprocessing.step import StepContext
from schemas.boxes import Array, find_intersecting, rescale_boxes, unite_boxes
from schemas.layout import Layout
from schemas.roles import TABLE

# Probabilities per page.
WIDENING_PROBABILITY = 0.6
FULL_EXTENSION_PROBABILITY = 0.35  # that tables absorb all the text below them
MARGIN_PROBABILITY = 0.6

MAX_COLUMN_WIDTH_RATIO = 0.55  # to the width of the page's content
MAX_EXTENSION_WIDTH_RATIO = 1.2  # to the table's width before it absorbs a region

# Lengths are shares of the page height.
MIN_REGION_SIZE = 0.007
MIN_TABLE_WIDTH = 0.04
MIN_TABLE_HEIGHT = 0.014
MAX_STACKING_GAP = 0.022  # between a region and one that counts as directly below it
SHORT_TABLE_HEIGHT_RANGE = (0.02, 0.1)
TABLE_MARGIN_RANGE = (0.008, 0.025)
MIN_HEIGHT_INSIDE_MARGINS = 0.04

BODY_TEXT_ROLES = ("paragraph", "list", "heading", "title")


def find_undersized_tables(pages: LayoutArrays) -> Array:
    """Return [regions] whether each region is a table too small to hold one row."""
    sizes = pages.boxes[:, 2:] - pages.boxes[:, :2]
    return pages.has_role(TABLE) & (sizes < (MIN_TABLE_WIDTH, MIN_TABLE_HEIGHT)).any(1)


def remove_thin_regions(layouts: Sequence[Layout], context: StepContext) -> LayoutArrays:
    """Remove the regions too thin to hold text, which a model samples in leftover gaps. A page is never emptied."""
    pages = LayoutArrays.from_layouts(layouts)
    sizes = pages.boxes[:, 2:] - pages.boxes[:, :2]
    is_thin = ((sizes <= MIN_REGION_SIZE).any(1) & ~pages.has_role("rule")) | find_undersized_tables(pages)
    is_page_all_thin = pages.reduce_pages(np.logical_and, is_thin)
    return pages.select_regions(~is_thin | is_page_all_thin[pages.page_indices])


def widen_table_column(layouts: Sequence[Layout], context: StepContext) -> LayoutArrays:
    """Stretch a column that holds a table across the page, as most real tables are, and remove what it covers."""
    pages = LayoutArrays.from_layouts(layouts)
    boxes = pages.boxes.copy()
    content = pages.compute_hulls(boxes)[pages.page_indices]
    is_narrow = boxes[:, 2] - boxes[:, 0] < MAX_COLUMN_WIDTH_RATIO * (content[:, 2] - content[:, 0])
    is_candidate = is_narrow & pages.has_role(TABLE) & pages.sample_page_mask(WIDENING_PROBABILITY, context.rng)
    tables = pages.find_first_regions(context.rng.permutation(np.flatnonzero(is_candidate)))

    # A table's column consists of the narrow regions whose centres are within its horizontal extent.
    owners, neighbours = pages.list_neighbours(tables)
    centres = (boxes[neighbours, 0] + boxes[neighbours, 2]) / 2
    is_within_table = (boxes[tables[owners], 0] < centres) & (centres < boxes[tables[owners], 2])
    is_in_column = np.zeros(len(boxes), bool)
    is_in_column[np.r_[tables, neighbours[is_within_table & is_narrow[neighbours]]]] = True
    column = pages.compute_hulls(boxes, is_in_column)[pages.page_indices]
    widened = np.flatnonzero(is_in_column)
    boxes[widened, ::2] = rescale_boxes(boxes[widened, None], column[widened], content[widened])[:, 0, ::2]

    is_removed = is_narrow & (column[:, 1] < boxes[:, 3]) & (boxes[:, 1] < column[:, 3])
    owners, neighbours = pages.list_neighbours(widened)
    is_removed[neighbours[find_intersecting(boxes[widened[owners]], boxes[neighbours])]] = True
    return pages.replace_boxes(boxes).select_regions(is_in_column | ~is_removed)


def extend_tables(layouts: Sequence[Layout], context: StepContext) -> LayoutArrays:
    """Merge stacked tables, which would train a detector to split long ones, and extend short tables over text.

    The regions are returned from top to bottom.
    """
    pages = LayoutArrays.from_layouts(layouts)
    sort_keys = 2 * pages.page_indices + pages.boxes[:, 1]  # y0 is at most 1; one key sorts faster than two
    pages = pages.select_regions(np.argsort(sort_keys, kind="stable"))
    min_heights = context.rng.uniform(*SHORT_TABLE_HEIGHT_RANGE, len(pages))[pages.page_indices]
    min_heights[pages.sample_page_mask(FULL_EXTENSION_PROBABILITY, context.rng)] = np.inf
    is_kept = np.ones(len(pages.boxes), bool)
    is_pending = pages.has_role(TABLE)
    while is_pending.any():
        # One table of each page at a time, so that two merges cannot claim the same space.
        tables = pages.find_first_regions(np.flatnonzero(is_pending))
        is_pending[tables] = False
        tables, absorbed = _find_merges(pages, tables, is_kept, min_heights)
        pages.boxes[tables] = unite_boxes(pages.boxes[tables], pages.boxes[absorbed])
        is_pending[tables] = True
        is_pending[absorbed] = False
        is_kept[absorbed] = False
    return pages.select_regions(is_kept)


def _find_merges(pages: LayoutArrays, tables: Array, is_kept: Array, min_heights: Array) -> tuple[Array, Array]:
    """Return those of `tables`, at most one a page, that can absorb the region directly below, and those regions."""
    boxes = pages.boxes
    owners, neighbours = pages.list_neighbours(tables)
    search_areas = boxes[tables[owners]] + (0, 0, 0, MAX_STACKING_GAP)
    is_below = (neighbours > tables[owners]) & is_kept[neighbours] & find_intersecting(search_areas, boxes[neighbours])
    owners, first_pairs = np.unique(owners[is_below], return_index=True)
    tables = tables[owners]
    below = neighbours[is_below][first_pairs]

    widths, heights = (boxes[tables, 2:] - boxes[tables, :2]).T
    is_absorbable_text = pages.has_role(*BODY_TEXT_ROLES)[below] & (heights < min_heights[tables])
    can_merge = pages.has_role(TABLE)[below] | is_absorbable_text
    merged = unite_boxes(boxes[tables], boxes[below])
    can_merge &= merged[:, 2] - merged[:, 0] <= MAX_EXTENSION_WIDTH_RATIO * widths
    owners, neighbours = pages.list_neighbours(tables)
    is_obstacle = is_kept[neighbours] & (neighbours != below[owners])
    can_merge[owners[is_obstacle & find_intersecting(merged[owners], boxes[neighbours])]] = False
    return tables[can_merge], below[can_merge]


def add_table_margins(layouts: Sequence[Layout], context: StepContext) -> LayoutArrays:
    """Move the tops and bottoms of some pages' tables inwards, until they are a margin away from other regions.

    Journals set text closer to tables than other documents do.
    """
    pages = LayoutArrays.from_layouts(layouts)
    margins = context.rng.uniform(*TABLE_MARGIN_RANGE, len(pages))[pages.page_indices]
    is_tall = pages.boxes[:, 3] - pages.boxes[:, 1] > MIN_HEIGHT_INSIDE_MARGINS + 2 * margins
    tables = np.flatnonzero(pages.has_role(TABLE) & is_tall & pages.sample_page_mask(MARGIN_PROBABILITY, context.rng))
    owners, neighbours = pages.list_neighbours(tables)
    tables = tables[owners]
    table_boxes = pages.boxes[tables]
    other_boxes = pages.boxes[neighbours]
    is_near = find_intersecting(table_boxes + margins[tables, None] * (0, -1, 0, 1), other_boxes)
    is_above = is_near & (other_boxes[:, 3] <= table_boxes[:, 1])
    is_below = is_near & (other_boxes[:, 1] >= table_boxes[:, 3])
    boxes = pages.boxes.copy()
    np.maximum.at(boxes[:, 1], tables[is_above], (other_boxes[:, 3] + margins[tables])[is_above])
    np.minimum.at(boxes[:, 3], tables[is_below], (other_boxes[:, 1] - margins[tables])[is_below])
    return pages.replace_boxes(boxes)
