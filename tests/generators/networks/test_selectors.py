import numpy as np
import pytest
import torch

from generators.networks.selectors import UNKNOWN, RandomSelector
from generators.request import Request


def build_selector(page_count, **request):
    return RandomSelector(Request(**request), page_count, np.random.default_rng(0), torch.device("cpu"))


@pytest.mark.parametrize(
    ("request_fields", "expected_values"),
    [({}, {0, 1, 2, 3}), ({"top_k": 2}, {0, 1}), ({"top_p": 0.8}, {0, 1, 2}), ({"temperature": 0.01}, {0})],
)
def test_select_values_applies_mask_temperature_top_k_and_top_p(request_fields, expected_values):
    logits = torch.tensor([0.4, 0.3, 0.2, 0.1, 5]).log().expand(500, -1)
    allowed = torch.arange(5).expand(500, -1) < 4
    values = build_selector(500, **request_fields).select_values(logits, allowed, torch.full((500,), UNKNOWN))
    assert set(values.tolist()) == expected_values


def test_select_values_fails_only_unknown_values_without_an_allowed_option():
    selector = build_selector(3)
    allowed = torch.tensor([[False, True], [False, False], [False, False]])
    values = selector.select_values(torch.zeros(3, 2), allowed, torch.tensor([UNKNOWN, 0, UNKNOWN]))
    assert values[:2].tolist() == [1, 0]
    assert selector.has_failed.tolist() == [False, False, True]
