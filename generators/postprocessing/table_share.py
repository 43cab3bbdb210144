"""Gives sampled pages the share of tables that a model's corpus has, or that the user requests."""

from collections.abc import Sequence

import numpy as np

from generators.layout_arrays import LayoutArrays
from generators.postprocessing.step import Step, StepContext
from schemas.layout import Layout
from schemas.roles import TABLE


def skip_if_table_share(step: Step) -> Step:
    """Return a step that runs `step`, which removes tables, only if `apply_table_share` does not decide that."""

    def apply_step(layouts: Sequence[Layout], context: StepContext) -> Sequence[Layout]:
        return step(layouts, context) if context.table_share is None else layouts

    return apply_step


def apply_table_share(layouts: Sequence[Layout], context: StepContext) -> Sequence[Layout]:
    """Turn the tables of some pages into text, so that `context.table_share` of the pages keep theirs."""
    if context.table_share is None:
        return layouts
    pages = LayoutArrays.from_layouts(layouts)
    is_table = pages.has_role(TABLE)
    current_share = len(np.unique(pages.page_indices[is_table])) / len(pages)
    probability = 1 - context.table_share / current_share if current_share else 0.0
    tables = np.flatnonzero(is_table & pages.sample_page_mask(probability, context.rng))
    roles = context.config.roles | context.config.added_labels
    text_labels = (label for role in ("paragraph", "other") for label in roles if roles[label] == role)
    label = next(text_labels, "paragraph")
    return pages.relabel_regions(tables, label, roles.get(label, label))
