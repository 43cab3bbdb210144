"""Varies the margins and proportions of sampled pages beyond those of the corpus."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from generators.layout_arrays import LayoutArrays
from generators.postprocessing.step import StepContext
from generators.warping import warp_boxes
from schemas.boxes import Array
from schemas.layout import Layout

SHRINK_SCALE_RANGE = (0.8, 1.0)
SHRINK_AXIS_SCALE_RANGE = (0.95, 1.0)  # a further factor for each axis
NARROWING_PROBABILITY = 0.4
NARROWING_SCALE_RANGE = (0.7, 1.0)

# Shares of the freed space that go to the left margin and to the top margin.
SHRINK_OFFSET_RANGE = ((0.2, 0.0), (0.8, 0.7))
NARROWING_OFFSET_RANGE = (0.15, 0.7)


class MarginVariation(NamedTuple):
    """The `shift` and `stretch` of `warp_boxes`, and the probability that a page gets wide margins on all sides."""

    shift: float
    stretch: float
    shrink_probability: float


def vary_margins(layouts: Sequence[Layout], context: StepContext, variation: MarginVariation) -> LayoutArrays:
    """Move the margins and stretch the content between them. Alignments are preserved."""
    rng = context.rng
    pages = LayoutArrays.from_layouts(layouts)
    boxes = pages.fractions
    boxes = warp_boxes(boxes, pages.page_indices, pages.compute_hulls(boxes), variation.shift, variation.stretch, rng)
    scales = rng.uniform(*SHRINK_SCALE_RANGE, (len(pages), 1)) * rng.uniform(*SHRINK_AXIS_SCALE_RANGE, (len(pages), 2))
    scales[rng.random(len(pages)) >= variation.shrink_probability] = 1
    return _scale_content(pages, boxes, scales, rng.uniform(*SHRINK_OFFSET_RANGE, scales.shape))


def narrow_content(layouts: Sequence[Layout], context: StepContext) -> LayoutArrays:
    """Scale some pages' content horizontally, so that a detector cannot assume that a table spans its page."""
    rng = context.rng
    pages = LayoutArrays.from_layouts(layouts)
    scales = np.ones((len(pages), 2))
    is_narrowed = rng.random(len(pages)) < NARROWING_PROBABILITY
    scales[is_narrowed, 0] = rng.uniform(*NARROWING_SCALE_RANGE, is_narrowed.sum())
    return _scale_content(pages, pages.fractions, scales, rng.uniform(*NARROWING_OFFSET_RANGE, (len(pages), 1)))


def _scale_content(pages: LayoutArrays, fractions: Array, scales: Array, offset_shares: Array) -> LayoutArrays:
    """Return `pages` with the boxes `fractions` scaled by [pages, 2] `scales` and moved into the freed space."""
    page_sizes = np.c_[pages.widths, np.ones(len(pages))]
    factors = np.tile(scales * page_sizes, 2).repeat(pages.region_counts, 0)
    offsets = np.tile((1 - scales) * offset_shares * page_sizes, 2).repeat(pages.region_counts, 0)
    return pages.replace_boxes(fractions * factors + offsets)
