"""Data augmentation for small corpora. Lengths are page fractions."""

from collections.abc import Sequence

import numpy as np

from generators.networks.examples import Example
from generators.warping import warp_boxes
from schemas.boxes import Array, compute_hull, rescale_boxes

DISTORTION_PROBABILITY = 0.55

# Values at strength 1, which scale with the strength.
SPLICE_PROBABILITY = 0.8
WARP_PROBABILITY = 4.0  # so every page is warped from strength 0.25 on
WARP_SHIFT = 0.02
WARP_STRETCH = 0.17
LOG_FILL_NOISE = 0.15
MIRROR_PROBABILITY = 0.5
ELEMENT_DROP_PROBABILITY = 0.6

# Added for a distorted page at any strength.
DISTORTED_SHIFT = 0.02
DISTORTED_STRETCH = 0.12
DISTORTED_MIRROR_PROBABILITY = 0.1

EDGE_NOISE = 0.003
MAX_EDGE_NOISE_SHARE = 1 / 8  # of the box's size
LOG_ASPECT_NOISE = 0.005
MIN_ELEMENTS_AFTER_DROP = 3

SPLICE_CANDIDATES = 12
HULL_TOLERANCE = 0.12  # between two spliced pages
DISTORTED_HULL_TOLERANCE = 0.3
ASPECT_TOLERANCE = 0.1
SPLICE_HEIGHT_RATIO_RANGE = (0.7, 1.4)  # of the inserted part to the replaced one


def augment_example(example: Example, corpus: Sequence[Example], strength: float, rng: np.random.Generator) -> Example:
    """Return a page that `corpus` might have contained, or a distorted one, which trains the network on geometry.

    `strength` is between 0 and 1.
    """
    is_distorted = rng.random() < DISTORTION_PROBABILITY
    for _ in range(2 if is_distorted else 1):
        if rng.random() < SPLICE_PROBABILITY * strength:
            example = _splice_pages(example, corpus, DISTORTED_HULL_TOLERANCE if is_distorted else HULL_TOLERANCE, rng)
    shift = WARP_SHIFT * strength + (DISTORTED_SHIFT if is_distorted else 0)
    stretch = WARP_STRETCH * strength + (DISTORTED_STRETCH if is_distorted else 0)
    if is_distorted or rng.random() < WARP_PROBABILITY * strength:
        page_indices = np.zeros(len(example.boxes), int)
        boxes = warp_boxes(example.boxes, page_indices, compute_hull(example.boxes)[None], shift, stretch, rng)
        example = example._replace(boxes=boxes)
    if rng.random() < strength**2:
        example = _jitter_edges(example, rng)
    fill_factors = np.exp(rng.normal(0, LOG_FILL_NOISE * strength, example.fills.shape))
    example = example._replace(fills=example.fills * fill_factors, is_distorted=is_distorted)
    return _distort_structure(example, strength, rng) if is_distorted else example


def _jitter_edges(example: Example, rng: np.random.Generator) -> Example:
    """Move about half of the edges inwards, which creates no overlap, and perturb the aspect ratio."""
    boxes = example.boxes
    insets = abs(rng.normal(0, EDGE_NOISE, boxes.shape)) * (rng.random(boxes.shape) < 0.5)
    max_insets = np.tile(boxes[:, 2:] - boxes[:, :2], 2) * MAX_EDGE_NOISE_SHARE
    boxes = boxes + np.minimum(insets, max_insets) * (1, 1, -1, -1)
    return example._replace(boxes=boxes, aspect=example.aspect * np.exp(rng.normal(0, LOG_ASPECT_NOISE)))


def _distort_structure(example: Example, strength: float, rng: np.random.Generator) -> Example:
    """Mirror the page and drop one element, each at random."""
    if rng.random() < MIRROR_PROBABILITY * strength + DISTORTED_MIRROR_PROBABILITY:
        mirrored = example.boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (1, 0, 1, 0)
        example = example._replace(boxes=mirrored).sort_by_reading_order()
    element_count = len(example.labels)
    if element_count > MIN_ELEMENTS_AFTER_DROP and rng.random() < ELEMENT_DROP_PROBABILITY * strength:
        example = example.select_elements(np.arange(element_count) != rng.integers(element_count))
    return example


def _splice_pages(page: Example, corpus: Sequence[Example], hull_tolerance: float, rng: np.random.Generator) -> Example:
    """Replace the bottom of `page` with that of a similar page, cutting both above an element of the same label."""
    cuts = _find_horizontal_cuts(page.boxes)
    if not len(cuts):
        return page
    cut = cuts[rng.integers(len(cuts))]
    hull = compute_hull(page.boxes)
    target = np.array([hull[0], page.boxes[cut, 1], hull[2], hull[3]])
    min_ratio, max_ratio = SPLICE_HEIGHT_RATIO_RANGE
    for index in rng.integers(len(corpus), size=SPLICE_CANDIDATES):
        donor = corpus[index]
        source = compute_hull(donor.boxes)
        if abs(source - hull).max() > hull_tolerance or abs(donor.aspect - page.aspect) > ASPECT_TOLERANCE:
            continue
        for donor_cut in _find_horizontal_cuts(donor.boxes):
            source[1] = donor.boxes[donor_cut, 1]
            height_ratio = (source[3] - source[1]) / (target[3] - target[1])
            if min_ratio < height_ratio < max_ratio and donor.labels[donor_cut] == page.labels[cut]:
                return _replace_bottom(page, target, donor, source)
    return page


def _replace_bottom(page: Example, target: Array, donor: Example, source: Array) -> Example:
    """Replace the elements of `page` in the box `target` with those of `donor` in the box `source`."""
    top = page.select_elements(page.boxes[:, 1] < target[1])
    bottom = donor.select_elements(donor.boxes[:, 1] >= source[1])
    boxes = np.r_[top.boxes, rescale_boxes(bottom.boxes, source, target)]
    spliced = Example(page.aspect, np.r_[top.labels, bottom.labels], boxes, np.r_[top.fills, bottom.fills])
    return spliced.sort_by_reading_order()


def _find_horizontal_cuts(boxes: Array) -> Array:
    """Return the indices of the boxes whose top edge has boxes above it and, extended across the page, crosses none."""
    starts_above = boxes[None, :, 1] < boxes[:, None, 1]
    is_crossed = starts_above & (boxes[None, :, 3] > boxes[:, None, 1])
    return np.flatnonzero(starts_above.any(1) & ~is_crossed.any(1))
