import numpy as np
import pytest
import torch

from generators.metrics.fid import FeatureExtractor, add_gaussian_noise, compute_frechet_distance, shuffle_regions
from tests.generators.builders import sample_corpus


def test_compute_frechet_distance_of_a_shift_and_a_scaling():
    points = np.random.default_rng(0).normal(size=(200, 3))
    points -= points.mean(0)
    assert compute_frechet_distance(points, points + 2) == pytest.approx(12)
    assert compute_frechet_distance(points, 2 * points) == pytest.approx(np.cov(points.T).trace())


def test_feature_extractor_puts_real_and_noisy_layouts_nearer_than_shuffled_ones():
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    reference = sample_corpus(64)
    real = sample_corpus(64, seed=1)
    extractor = FeatureExtractor(["table", "text", "title"], 32, torch.device("cpu"))
    extractor.fit_weights(reference, 12, rng)
    reference_features = extractor.extract_features(reference)
    real_distance, noisy_distance, shuffled_distance = (
        compute_frechet_distance(extractor.extract_features(layouts), reference_features)
        for layouts in (real, add_gaussian_noise(real, rng), shuffle_regions(real, rng))
    )
    assert 2 * max(real_distance, noisy_distance) < shuffled_distance
