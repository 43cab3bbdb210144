import numpy as np
import pytest

from pipelines.downstream.detection.metrics import ScoredBoxes, score_detections


def test_score_detections_counts_misses_and_false_alarms():
    expected = [np.array([[0.0, 0, 10, 10], [20, 20, 30, 30]]), np.zeros((0, 4))]
    detections = [ScoredBoxes(expected[0][:1], np.array([0.9])), ScoredBoxes(expected[0][:1], np.array([0.5]))]
    scores = score_detections(detections, expected)
    assert scores == pytest.approx({"AP": 50.5, "AP50": 50.5, "F1": 50, "false alarms": 1}, abs=0.01)
