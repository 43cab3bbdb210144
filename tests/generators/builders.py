"""Networks, contexts and assertions that the generators' tests share."""

from dataclasses import replace
from functools import cache
from importlib import resources

import numpy as np
import torch

from generators.checkpoint import build_network, bytes_to_network
from generators.config import ModelConfig
from generators.metrics.geometry import compute_overlap
from generators.postprocessing.step import StepContext
from generators.request import Request
from generators.sampler import sample
from schemas.boxes import compute_areas
from tests.builders import build_layout, sample_layout

PRETRAINED = resources.files("generators") / "pretrained"
SHIPPED_MODELS = sorted(path.name for path in PRETRAINED.iterdir() if (path / "config.json").is_file())


def read_network(directory):
    config = ModelConfig.from_json((directory / "config.json").read_bytes())
    return bytes_to_network(config, (directory / "model.safetensors").read_bytes())


@cache
def get_shipped_network(name):
    return read_network(PRETRAINED / name)


def build_untrained_network(generator, preset, **fields):
    torch.manual_seed(0)
    config = ModelConfig.from_preset(generator, preset, {"a": "paragraph", "b": "figure"})
    if generator == "actions":
        config = replace(config, width=32, layers=1)
    return build_network(replace(config, **fields)).eval()


def sample_pages(network, count=24, **request):
    return [one.layout for one in sample(network, range(count), Request(**request), np.random.default_rng(0))]


def sample_corpus(page_count, seed=0, **options):
    rng = np.random.default_rng(seed)
    return [sample_layout(rng, **options) for _ in range(page_count)]


def build_unit_page(*regions, width=0.7):
    return build_layout(*regions, width=width, height=1)


def build_context(seed=0, roles=None):
    config = ModelConfig.from_preset("actions", "fast", roles or {"table": "table", "text": "paragraph"})
    return StepContext(config, np.random.default_rng(seed))


def assert_valid_layouts(layouts):
    assert len(layouts)
    for layout in layouts:
        assert layout.regions
        assert layout.fractions.min() >= 0 and layout.fractions.max() <= 1 + 1e-9
        assert (compute_areas(layout.fractions) > 0).all()
        assert compute_overlap(layout) < 1e-6
