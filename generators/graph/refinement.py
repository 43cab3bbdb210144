"""Trims sampled boxes so that the page's visibility graph agrees with the sampled edges."""

import numpy as np

from schemas.boxes import Array
from schemas.visibility import find_visible_pairs

MAX_ITERATIONS = 6
MAX_TRIM_PAGE_SHARE = 0.1
MAX_TRIM_BOX_SHARE = 0.3
MISSING_EDGE_COST = 2  # an extra edge costs 1
MISSING_EDGE_PRIORITY = 4  # divides the cost of a trim that would restore a sampled edge
_TRANSPOSED = [1, 0, 3, 2]


def compute_links(boxes: Array, aspects: Array, bins: int) -> Array:
    """Return the [pages, n, n] links, as `constraints` defines them, from each row's box to each column's.

    `boxes` is [pages, n, 4] in bins; boxes without area are padding.
    """
    scaled = boxes.astype(float)
    scaled[..., ::2] *= aspects[:, None, None]
    pages, sources, targets, axes = find_visible_pairs(scaled, np.full(len(boxes), bins - 1)).T
    links = np.zeros((*boxes.shape[:2], boxes.shape[1]), np.int8)
    links[pages, targets, sources] = 1 + axes  # the target's left or top side
    links[pages, sources, targets] = 3 + axes  # the source's right or bottom side
    return links


def refine_boxes(boxes: Array, links: Array, aspects: Array, bins: int) -> Array:
    """Return `boxes` trimmed to open the lines of sight of the lower-triangular `links` and to close others.

    Each iteration tries each page's cheapest untried trim, and keeps it if the page's graph comes closer to `links`.
    Boxes only shrink, so a valid page stays valid.
    """
    boxes = boxes.copy()
    is_tried = np.zeros(links.shape, bool)
    actual_links = np.tril(compute_links(boxes, aspects, bins))
    for _ in range(MAX_ITERATIONS):
        mismatches = np.nonzero(((actual_links > 0) != (links > 0)) & ~is_tried)
        pages, first, second = mismatches
        is_missing = links[mismatches] > 0
        is_vertical = (links[mismatches] | actual_links[mismatches]) % 2 == 0
        trimmed, costs = _propose_trims(boxes[pages], first, second, is_vertical, is_missing)
        is_too_costly = costs > MAX_TRIM_PAGE_SHARE * bins
        is_tried[mismatches] = is_too_costly
        candidates = np.flatnonzero(~is_too_costly)
        if not len(candidates):
            break
        weighted_costs = np.where(is_missing, costs / MISSING_EDGE_PRIORITY, costs)
        candidates = candidates[np.argsort(weighted_costs[candidates], kind="stable")]
        pages, first_occurrences = np.unique(pages[candidates], return_index=True)
        chosen = candidates[first_occurrences]
        is_tried[pages, first[chosen], second[chosen]] = True
        new_links = np.tril(compute_links(trimmed[chosen], aspects[pages], bins))
        is_better = _score_mismatches(new_links, links[pages]) < _score_mismatches(actual_links[pages], links[pages])
        boxes[pages[is_better]] = trimmed[chosen[is_better]]
        actual_links[pages[is_better]] = new_links[is_better]
    return boxes


def _score_mismatches(actual_links: Array, sampled_links: Array) -> Array:
    missing_counts = ((sampled_links > 0) & (actual_links == 0)).sum((1, 2))
    extra_counts = ((sampled_links == 0) & (actual_links > 0)).sum((1, 2))
    return MISSING_EDGE_COST * missing_counts + extra_counts


def _propose_trims(
    boxes: Array, first: Array, second: Array, is_vertical: Array, is_missing: Array
) -> tuple[Array, Array]:
    """Return, for each pair of boxes, its page's [pairs, n, 4] boxes after the cheaper trim, and the bins trimmed.

    A trim opens the pair's line of sight if `is_missing`, and otherwise closes it, at either end of their overlap.
    """
    is_vertical = is_vertical[:, None, None]
    boxes = np.where(is_vertical, boxes, boxes[..., _TRANSPOSED])  # every line of sight is now vertical
    left_trimmed, left_costs = _trim_left_sides(boxes, first, second, is_missing)
    mirrored, right_costs = _trim_left_sides(_mirror_boxes(boxes), first, second, is_missing)
    boxes = np.where((left_costs <= right_costs)[:, None, None], left_trimmed, _mirror_boxes(mirrored))
    return np.where(is_vertical, boxes, boxes[..., _TRANSPOSED]), np.minimum(left_costs, right_costs)


def _mirror_boxes(boxes: Array) -> Array:
    return boxes[..., [2, 1, 0, 3]] * (-1, 1, -1, 1)


def _trim_left_sides(boxes: Array, first: Array, second: Array, is_missing: Array) -> tuple[Array, Array]:
    """Do `_propose_trims` for vertical lines of sight by moving left sides only. An invalid trim has infinite cost."""
    pairs = np.arange(len(boxes))
    x0, y0, x1, y1 = np.moveaxis(boxes, -1, 0)
    left = np.maximum(x0[pairs, first], x0[pairs, second])[:, None]
    right = np.minimum(x1[pairs, first], x1[pairs, second])[:, None]
    top = np.minimum(y1[pairs, first], y1[pairs, second])[:, None]
    bottom = np.maximum(y0[pairs, first], y0[pairs, second])[:, None]
    is_between = (y0 >= top) & (y1 <= bottom) & (x1 > left) & (x0 < right)

    # Opening moves the boxes in between; closing moves the inner box of the pair behind them.
    opened_x0 = np.where(is_between, np.maximum(x0, left + 1), x0)
    closed_x0 = x0.copy()
    inner = np.where(x0[pairs, first] == left[:, 0], first, second)
    closed_x0[pairs, inner] = np.maximum(left[:, 0], np.where(is_between, x0, right).min(1))

    trimmed = boxes.copy()
    trimmed[..., 0] = np.where(is_missing[:, None], opened_x0, closed_x0)
    trims = trimmed[..., 0] - x0
    costs = trims.max(1)
    is_invalid = (trims > MAX_TRIM_BOX_SHARE * (x1 - x0)).any(1) | (costs == 0) | (right <= left)[:, 0]
    return trimmed, np.where(is_invalid, np.inf, costs)
