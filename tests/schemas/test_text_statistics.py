import numpy as np
import pytest

from schemas.text_statistics import TextStatistics, compute_text_statistics


def test_compute_text_statistics_counts_characters_lines_and_padding():
    frames = np.array([[0, 0, 100, 100], [200, 0, 300, 100]])
    word_boxes = np.array([[10, 20, 40, 30], [50, 20, 80, 30], [10, 40, 40, 50]])
    with_words, without_words = compute_text_statistics(frames, word_boxes, ["ab", "12", "c$12"], 1000)
    assert with_words == pytest.approx((4 / 8, 3 / 8, 1 / 8, 2, 0.01, 0.1, 0.2, 0.2, 0.5, 90 / 140))
    assert without_words == TextStatistics()
