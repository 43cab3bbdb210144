"""Pins the sampled layouts, so that a refactoring cannot change them unnoticed.

After an intended change, rewrite the expected values with `python -m tests.generators.test_golden_layouts`.
"""

import json
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from tests.generators.builders import get_shipped_network, sample_pages

GOLDEN_PATH = Path(__file__).with_name("golden_layouts.json")
MODELS = ["invoice-actions", "invoice-graph", "article", "report"]
PAGE_COUNT = 10
MIN_MATCHING_PAGES = 8  # another processor's rounding can flip a random draw, which changes the rest of that page


def summarise_pages(name):
    """Return each page's region count and summed box. bfloat16 is disabled, since only some processors have it."""
    with mock.patch("torch.cpu._is_avx512_bf16_supported", return_value=False):
        layouts = sample_pages(get_shipped_network(name), PAGE_COUNT, varied=False)
    return [[len(layout.regions), *layout.boxes.sum(0).round(3).tolist()] for layout in layouts]


@pytest.mark.parametrize("name", MODELS)
def test_sample_reproduces_the_golden_layouts(name):
    expected = json.loads(GOLDEN_PATH.read_text())[name]
    assert np.isclose(summarise_pages(name), expected, atol=0.002).all(1).sum() >= MIN_MATCHING_PAGES


if __name__ == "__main__":
    GOLDEN_PATH.write_text(json.dumps({name: summarise_pages(name) for name in MODELS}) + "\n")
