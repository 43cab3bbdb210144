"""The action paper's scores that need no network: Overlap, Alignment, Max IoU, action rates and grammar."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from schemas.actions import SLOT_COUNT, TOKENS_PER_ELEMENT, actions_to_cells, layout_to_actions
from schemas.boxes import Array, compute_areas, compute_intersection_areas, compute_ious
from schemas.layout import Layout

MATCHING_BLOCK_SIZE = 32  # layouts per side of one assignment, which keeps Max IoU linear in the number of samples
_PAGE_TOLERANCE = 1e-6  # page fractions


def compute_overlap(layout: Layout) -> float:
    """Return 100 times the mean share of a box that other boxes cover."""
    boxes = layout.fractions
    intersections = compute_intersection_areas(boxes, boxes)
    np.fill_diagonal(intersections, 0)
    return float(100 * (intersections.sum(1) / np.maximum(compute_areas(boxes), 1e-9)).mean())


def compute_alignment(layout: Layout) -> float:
    """Return 100 times the mean of -log(1 - d), where d is a box's least edge or centre distance to another box."""
    boxes = layout.fractions
    if len(boxes) < 2:
        return 0.0
    coordinates = np.c_[boxes, (boxes[:, :2] + boxes[:, 2:]) / 2]
    distances = np.abs(coordinates[:, None] - coordinates).min(2)
    np.fill_diagonal(distances, 0.999)
    return float(-100 * np.log1p(-distances.min(1)).mean())


def compute_max_iou(real: Sequence[Layout], generated: Sequence[Layout]) -> float:
    """Return the mean IoU under the optimal matching of layouts that have the same labels, and of their boxes."""
    generated_groups = _group_by_labels(generated)
    scores: list[float] = []
    for labels, real_boxes in _group_by_labels(real).items():
        generated_boxes = generated_groups.get(labels, [])
        has_same_label = np.equal.outer(labels, labels)
        for start in range(0, min(len(real_boxes), len(generated_boxes)), MATCHING_BLOCK_SIZE):
            block = slice(start, start + MATCHING_BLOCK_SIZE)
            ious = compute_ious(np.array(real_boxes[block])[:, None], np.array(generated_boxes[block])[None])
            layout_scores = [[_match_pairs(pair).mean() for pair in row] for row in ious * has_same_label]
            scores += _match_pairs(np.array(layout_scores)).tolist()
    return float(np.mean(scores)) if scores else 0.0


def _group_by_labels(layouts: Sequence[Layout]) -> dict[tuple[str, ...], list[Array]]:
    """Return the layouts' boxes, sorted by label, under their sorted labels."""
    groups = defaultdict(list)
    for layout in layouts:
        groups[tuple(sorted(layout.labels))].append(layout.fractions[np.argsort(layout.labels)])
    return groups


def _match_pairs(scores: Array) -> Array:
    """Return the entries of the matrix `scores` on its maximum-weight matching."""
    from scipy.optimize import linear_sum_assignment

    return scores[linear_sum_assignment(scores, maximize=True)]


def compute_action_rates(layouts: Sequence[Layout]) -> dict[str, float]:
    """Return percentages under the paper's codec.

    `generate` and `copy` are of all slots, `margin` of the x and y slots, and `grammar` of layouts that are valid.
    """
    action_counts: Counter[str] = Counter()
    valid_count = 0
    for layout in layouts:
        tokens = layout_to_actions(layout)
        for slot in range(SLOT_COUNT):
            action_counts.update(tokens[2 + 3 * slot : -1 : TOKENS_PER_ELEMENT])
        _, decoded_boxes = actions_to_cells(tokens)
        valid_count += len(decoded_boxes) == len(layout.regions) and _has_valid_boxes(layout)
    slot_count = action_counts.total()
    return {
        "generate": 100 * action_counts["generate"] / slot_count,
        "copy": 100 * action_counts["copy"] / slot_count,
        "margin": 100 * action_counts["margin"] / (slot_count / 2),
        "grammar": 100 * valid_count / len(layouts),
    }


def _has_valid_boxes(layout: Layout) -> bool:
    boxes = layout.fractions
    is_on_page = (boxes > -_PAGE_TOLERANCE).all() and (boxes < 1 + _PAGE_TOLERANCE).all()
    return bool(is_on_page and (compute_areas(boxes) > 0).all())
