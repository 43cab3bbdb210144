"""Fits the sampling biases, so that a trained network's pages have the statistics of its corpus.

A partly sampled page has gaps that no real page has, which an uncalibrated network fills with more and smaller boxes.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from generators.config import ModelConfig
from generators.layout_arrays import LayoutArrays
from generators.learn.fine_tuning import TOKEN_DECODER_COST_RATIO
from generators.networks.base import LayoutNetwork
from generators.request import Request
from generators.sampler import sample_batch
from schemas.boxes import compute_areas
from schemas.layout import Layout

SAMPLE_COUNT = 512
MIN_SAMPLE_COUNT = 4
ITERATIONS = 4
MAX_CORPUS_PAGES = 20_000
PLAUSIBILITY_PERCENTILE = 2
MIN_PAGES_FOR_PLAUSIBILITY = 1000
END_BIAS_GAIN = 10  # per unit of log ratio between the region counts
SIZE_BIAS_GAIN = 4  # per unit of difference in page coverage
MAX_END_BIAS = 2.0
MAX_SIZE_BIAS = 0.5


def calibrate_network(network: LayoutNetwork, layouts: Sequence[Layout]) -> Sequence[Layout]:
    """Set the biases and plausibility limits in `network.config`, and return faithful samples that use them.

    The paper presets get neither.
    """
    network.config = replace(network.config, end_bias=0.0, size_bias=0.0, min_plausibility=[])
    if network.config.preset == "paper":
        return _sample_faithfully(network, seed=0)
    corpus = LayoutArrays.from_layouts(layouts[:MAX_CORPUS_PAGES])
    if len(corpus) >= MIN_PAGES_FOR_PLAUSIBILITY:
        limits = np.percentile(corpus.compute_plausibility(), PLAUSIBILITY_PERCENTILE, axis=0)
        network.config = replace(network.config, min_plausibility=limits.round(4).tolist())
    for iteration in range(ITERATIONS):
        network.config = _update_biases(network.config, _sample_faithfully(network, seed=iteration), corpus)
    return _sample_faithfully(network, seed=ITERATIONS)


def _sample_faithfully(network: LayoutNetwork, seed: int) -> LayoutArrays:
    count = SAMPLE_COUNT
    if network.config.is_token_decoder:
        count = max(MIN_SAMPLE_COUNT, count // TOKEN_DECODER_COST_RATIO)
    samples = sample_batch(network, range(count), Request(varied=False), np.random.default_rng(seed))
    return LayoutArrays.from_layouts(samples.layouts)


def _update_biases(config: ModelConfig, samples: LayoutArrays, corpus: LayoutArrays) -> ModelConfig:
    """Move the biases towards those at which `samples` match `corpus` in region count and coverage."""
    region_count_ratio = samples.region_counts.mean() / corpus.region_counts.mean()
    end_bias = config.end_bias + END_BIAS_GAIN * np.log(region_count_ratio)
    config = replace(config, end_bias=round(float(np.clip(end_bias, 0, MAX_END_BIAS)), 2))
    if config.generator != "graph":  # biased sizes would cost the action model its exact copies, and so its alignment
        return config
    size_bias = config.size_bias + SIZE_BIAS_GAIN * (_compute_mean_coverage(corpus) - _compute_mean_coverage(samples))
    return replace(config, size_bias=round(float(np.clip(size_bias, 0, MAX_SIZE_BIAS)), 2))


def _compute_mean_coverage(layouts: LayoutArrays) -> float:
    return float(compute_areas(layouts.fractions).sum() / len(layouts))
