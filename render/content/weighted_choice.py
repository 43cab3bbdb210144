"""Samples from a mapping of weights."""

from collections.abc import Mapping
from random import Random


def sample_weighted_key[T](weights: Mapping[T, float], rng: Random) -> T:
    return rng.choices(list(weights), list(weights.values()))[0]
