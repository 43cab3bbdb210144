"""The interface of a post-processing step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from generators.config import ModelConfig
from schemas.layout import Layout

if TYPE_CHECKING:
    from generators.postprocessing.layout_bank import LayoutBank


@dataclass(frozen=True)
class StepContext:
    """The inputs of a step besides the layouts.

    Attributes:
        config: The config of the model that sampled the layouts.
        rng: The only source of randomness.
        layout_bank: The model's layout bank, if it has one.
        is_unconstrained: Whether the user required no labels, so that a step may remove or relabel regions.
        table_share: The share of the pages that keep a table, or None for that which the profile gives.
    """

    config: ModelConfig
    rng: np.random.Generator
    layout_bank: LayoutBank | None = None
    is_unconstrained: bool = True
    table_share: float | None = None


# Layouts are one unit high, so lengths are shares of the page height. A step keeps their number, order and kind.
# A step that takes and returns `LayoutArrays` builds no Python objects, which matters for the batches of a GPU.
type Step = Callable[[Sequence[Layout], StepContext], Sequence[Layout]]


def skip_if_constrained(step: Step) -> Step:
    """Return a step that runs `step` only if the user required no labels."""

    def apply_step(layouts: Sequence[Layout], context: StepContext) -> Sequence[Layout]:
        return step(layouts, context) if context.is_unconstrained else layouts

    return apply_step
