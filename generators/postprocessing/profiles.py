"""The sampling constants and post-processing steps of each document kind, which varied sampling applies."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from generators.config import ModelConfig
from generators.postprocessing import (
    filler_text,
    insertion,
    layout_bank,
    margins,
    table_coverage,
    table_padding,
    tables,
)
from generators.postprocessing.step import Step, StepContext, skip_if_constrained
from generators.postprocessing.table_share import apply_table_share, skip_if_table_share
from schemas.boxes import Array
from schemas.document_kind import DocumentKind
from schemas.layout import Layout
from schemas.roles import TABLE

# Required tables displace figures, and charts are a table detector's main false positives.
FIGURE_PROBABILITY = 0.3  # of requiring a figure on a page that requires fewer than two tables


@dataclass(frozen=True)
class Profile:
    """How varied sampling treats one document kind.

    Attributes:
        temperature_scale: Multiplies the requested temperature. The tails of the model's distribution are mostly
            errors, so sampling below 1 and varying the result trains better detectors.
        table_count_probabilities: Probabilities of requiring at least 0, 1, 2, ... tables on a page.
        soft_constraints: Whether a page that is full may omit those tables, instead of being resampled.
        steps: The post-processing steps, in order.
    """

    temperature_scale: float
    table_count_probabilities: tuple[float, ...]
    soft_constraints: bool
    steps: tuple[Step, ...]

    def sample_label_counts(self, config: ModelConfig, page_count: int, rng: np.random.Generator) -> Array:
        """Return [pages, labels] minimum region counts."""
        counts = np.zeros((page_count, len(config.roles)), int)
        table_index = config.find_role_index(TABLE)
        if table_index is None:
            return counts
        probabilities = self.table_count_probabilities
        counts[:, table_index] = rng.choice(len(probabilities), page_count, p=probabilities)
        figure_index = config.find_role_index("figure")
        if figure_index is not None:
            counts[:, figure_index] = (counts[:, table_index] < 2) & (rng.random(page_count) < FIGURE_PROBABILITY)
        return counts

    def apply_steps(self, layouts: Sequence[Layout], context: StepContext) -> Sequence[Layout]:
        for step in self.steps:
            layouts = step(layouts, context)
        return layouts


_FORM_MARGINS = margins.MarginVariation(shift=0.025, stretch=0.12, shrink_probability=0.08)
_PROSE_MARGINS = margins.MarginVariation(shift=0.014, stretch=0.06, shrink_probability=0.25)

_FORM_STEPS = (
    layout_bank.add_text_statistics,
    layout_bank.add_inherited_regions,
    partial(margins.vary_margins, variation=_FORM_MARGINS),
    margins.narrow_content,
    table_padding.normalise_table_padding,
    skip_if_table_share(skip_if_constrained(layout_bank.mix_in_tableless_pages)),
    apply_table_share,
)
_PROSE_STEPS = (
    skip_if_constrained(tables.remove_thin_regions),
    skip_if_constrained(tables.widen_table_column),
    skip_if_constrained(tables.extend_tables),
    skip_if_constrained(insertion.insert_figure),
    skip_if_constrained(insertion.insert_table),
    skip_if_constrained(tables.add_table_margins),
    skip_if_constrained(table_coverage.fill_page_with_table),
    skip_if_table_share(skip_if_constrained(table_coverage.replace_tables)),
    layout_bank.add_text_statistics,
    layout_bank.add_inherited_regions,
    partial(margins.vary_margins, variation=_PROSE_MARGINS),
    filler_text.add_filler_text,
    skip_if_table_share(skip_if_constrained(layout_bank.mix_in_tableless_pages)),
    apply_table_share,
)

PROFILES: dict[DocumentKind, Profile] = {
    "invoice": Profile(
        temperature_scale=0.7,
        table_count_probabilities=(0.6, 0.4),
        soft_constraints=False,
        steps=_FORM_STEPS,
    ),
    "statement": Profile(
        temperature_scale=0.7,
        table_count_probabilities=(0.0, 1.0),
        soft_constraints=False,
        steps=_FORM_STEPS,
    ),
    "article": Profile(
        temperature_scale=0.85,
        table_count_probabilities=(0.03, 0.37, 0.37, 0.23),
        soft_constraints=True,
        steps=_PROSE_STEPS,
    ),
    "report": Profile(
        temperature_scale=0.85,
        table_count_probabilities=(0.03, 0.37, 0.37, 0.23),
        soft_constraints=True,
        steps=_PROSE_STEPS,
    ),
}
