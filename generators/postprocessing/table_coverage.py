"""Edits that give articles and reports two kinds of page that models seldom sample: no table, and only a table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from generators.layout_arrays import LayoutArrays
from generators.postprocessing.step import StepContext
from schemas.boxes import find_intersecting
from schemas.layout import Layout
from schemas.roles import TABLE

# Probabilities per page.
FULL_PAGE_TABLE_PROBABILITY = 0.04
TABLE_REPLACEMENT_PROBABILITY = 0.05

_MARGIN_ROLES = ("page_header", "page_footer")
_REPLACEMENT_WEIGHTS = {"paragraph": 0.55, "list": 0.3, "figure": 0.15}


def fill_page_with_table(layouts: Sequence[Layout], context: StepContext) -> LayoutArrays:
    """Replace the body of some pages that have a table with one table."""
    pages = LayoutArrays.from_layouts(layouts)
    is_candidate = pages.has_role(TABLE) & pages.sample_page_mask(FULL_PAGE_TABLE_PROBABILITY, context.rng)
    tables = pages.find_first_regions(np.flatnonzero(is_candidate))
    is_body = ~pages.has_role(*_MARGIN_ROLES)
    boxes = pages.boxes.copy()
    boxes[tables] = pages.compute_hulls(boxes, is_body)[pages.page_indices[tables]]
    fills = pages.fills.copy()
    fills[tables] = np.nan
    owners, neighbours = pages.list_neighbours(tables)
    is_kept = np.ones(len(boxes), bool)
    is_kept[neighbours] = ~(is_body[neighbours] | find_intersecting(boxes[tables[owners]], boxes[neighbours]))
    return replace(pages, boxes=boxes, fills=fills).select_regions(is_kept)


def replace_tables(layouts: Sequence[Layout], context: StepContext) -> Sequence[Layout]:
    """Replace every table of some pages with text, a list or a figure, if the model has a label for running text."""
    config = context.config
    paragraph_index = config.find_role_index("paragraph")
    if paragraph_index is None:
        return layouts
    pages = LayoutArrays.from_layouts(layouts)
    tables = np.flatnonzero(pages.has_role(TABLE) & pages.sample_page_mask(TABLE_REPLACEMENT_PROBABILITY, context.rng))
    roles = context.rng.choice(list(_REPLACEMENT_WEIGHTS), len(tables), p=list(_REPLACEMENT_WEIGHTS.values()))
    for role in _REPLACEMENT_WEIGHTS:
        label_index = config.find_role_index(role)
        label = config.labels[paragraph_index if label_index is None else label_index]
        pages = pages.relabel_regions(tables[roles == role], label, config.roles[label])
    return pages
