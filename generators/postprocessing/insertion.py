"""Inserts figures and tables in place of body text."""

from collections.abc import Sequence

import numpy as np

from generators.layout_arrays import LayoutArrays
from generators.postprocessing.step import StepContext
from generators.postprocessing.tables import BODY_TEXT_ROLES, MAX_STACKING_GAP, MIN_REGION_SIZE
from schemas.boxes import Array, find_intersecting
from schemas.layout import Layout
from schemas.roles import TABLE

# Probabilities per page.
FIGURE_INSERTION_PROBABILITY = 0.12
TABLE_INSERTION_PROBABILITY = 0.3

# Lengths are shares of the page height.
INSERTED_FIGURE_HEIGHT_RANGE = (0.1, 0.3)
INSERTED_TABLE_HEIGHT_RANGE = (0.06, 0.22)
MIN_INSERTION_WIDTH = 0.2
INSERTION_BOTTOM_LIMIT = 0.9  # unless the page's text ends lower
SPACE_ABOVE_INSERTION_RANGE = (0.003, 0.015)
SPACE_BELOW_INSERTION_RANGE = (0.01, 0.03)


def insert_figure(layouts: Sequence[Layout], context: StepContext) -> Sequence[Layout]:
    return replace_text(layouts, context, "figure", FIGURE_INSERTION_PROBABILITY, INSERTED_FIGURE_HEIGHT_RANGE)


def insert_table(layouts: Sequence[Layout], context: StepContext) -> Sequence[Layout]:
    return replace_text(layouts, context, TABLE, TABLE_INSERTION_PROBABILITY, INSERTED_TABLE_HEIGHT_RANGE)


def replace_text(
    layouts: Sequence[Layout], context: StepContext, role: str, probability: float, height_range: tuple[float, float]
) -> Sequence[Layout]:
    """On each page, with `probability`, replace body text with a region of `role` if there is enough of it.

    The region starts at the top of a paragraph, and text that it partly covers is shortened. Nothing changes if the
    model has no label with `role`.
    """
    label_index = context.config.find_role_index(role)
    if label_index is None:
        return layouts
    rng = context.rng
    pages = LayoutArrays.from_layouts(layouts)
    new_boxes = pages.boxes.copy()  # the box that would be inserted at each region
    new_boxes[:, 3] = new_boxes[:, 1] + rng.uniform(*height_range, len(pages))[pages.page_indices]
    candidates = _find_candidates(pages, new_boxes, pages.sample_page_mask(probability, rng))
    anchors = pages.find_first_regions(rng.permutation(candidates))

    cleared_areas = np.zeros((len(pages), 4))
    cleared_areas[pages.page_indices[anchors]] = new_boxes[anchors]
    cleared_areas[pages.page_indices[anchors], 3] += rng.uniform(*SPACE_BELOW_INSERTION_RANGE, len(anchors))
    pages, row_counts = _clear_text(pages, cleared_areas[pages.page_indices])

    # Each anchor gets an extra row, which becomes the new region.
    row_counts[anchors] += 1
    new_rows = (row_counts.cumsum() - row_counts)[anchors]
    pages = pages.select_regions(np.repeat(np.arange(len(row_counts)), row_counts))
    pages.boxes[new_rows] = new_boxes[anchors]
    pages.boxes[new_rows, 1] += rng.uniform(*SPACE_ABOVE_INSERTION_RANGE, len(anchors))
    return pages.relabel_regions(new_rows, context.config.labels[label_index], role)


def _find_candidates(pages: LayoutArrays, new_boxes: Array, is_selected: Array) -> Array:
    """Return the selected paragraphs whose entry in `new_boxes` fits the page and covers only body text."""
    is_paragraph = pages.has_role("paragraph") & (pages.boxes[:, 2] - pages.boxes[:, 0] > MIN_INSERTION_WIDTH)
    max_bottoms = pages.compute_hulls(pages.boxes, is_paragraph)[:, 3].clip(min=INSERTION_BOTTOM_LIMIT)
    candidates = np.flatnonzero(is_selected & is_paragraph & (new_boxes[:, 3] < max_bottoms[pages.page_indices]))
    owners, neighbours = pages.list_neighbours(candidates)
    padded_boxes = new_boxes[candidates[owners]] + (0, -MAX_STACKING_GAP, 0, MAX_STACKING_GAP)
    is_obstacle = ~pages.has_role(*BODY_TEXT_ROLES)[neighbours]
    is_blocked = is_obstacle & find_intersecting(padded_boxes, pages.boxes[neighbours])
    return np.delete(candidates, owners[is_blocked])


def _clear_text(pages: LayoutArrays, areas: Array) -> tuple[LayoutArrays, Array]:
    """Move the top of body text below its [regions, 4] `areas`; also return 1 for each region that remains, else 0."""
    is_covered = pages.has_role(*BODY_TEXT_ROLES) & find_intersecting(pages.boxes, areas)
    boxes = pages.boxes.copy()
    boxes[is_covered, 1] = areas[is_covered, 3]
    remains = ~is_covered | (boxes[:, 3] - boxes[:, 1] > 2 * MIN_REGION_SIZE)
    return pages.replace_boxes(boxes), remains.astype(int)
