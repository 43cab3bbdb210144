import numpy as np
import pytest

from generators.metrics.geometry import compute_action_rates, compute_alignment, compute_max_iou, compute_overlap
from tests.builders import build_layout

PAGE = build_layout(("a", 0, 0, 40, 40), ("b", 10, 20, 50, 100), width=100, height=100)


def test_compute_overlap_averages_the_covered_shares():
    assert compute_overlap(PAGE) == pytest.approx(100 * (600 / 1600 + 600 / 3200) / 2)


def test_compute_alignment_uses_the_nearest_edge():
    assert compute_alignment(PAGE) == pytest.approx(-100 * np.log(0.9))


def test_compute_max_iou_matches_only_layouts_with_the_same_labels():
    changed = build_layout(("b", 10, 20, 50, 100), ("a", 0, 0, 40, 20), width=100, height=100)
    assert compute_max_iou([PAGE], [changed, build_layout(("a", 0, 0, 9, 9))]) == pytest.approx(0.75)


def test_compute_action_rates_counts_margins_among_position_slots():
    page = build_layout(("b", 50, 110, 150, 150), ("a", 50, 40, 150, 100), width=255, height=255)
    assert compute_action_rates([page]) == {"generate": 62.5, "copy": 25, "margin": 25, "grammar": 100}
