import torch

from generators.actions.transformer import KeyValueCache
from tests.generators.builders import build_untrained_network


def test_decode_position_equals_forward_while_pages_are_dropped(monkeypatch):
    monkeypatch.setattr("torch.cpu._is_avx512_bf16_supported", lambda: False)
    transformer = build_untrained_network("actions", "fast").backbone
    inputs = torch.randn(3, 12, 32)
    expected = transformer(inputs)
    pages = torch.arange(3)
    cache = KeyValueCache(pages)
    for position in range(12):
        active_pages = pages if position < 5 else pages[1:]
        cache.retain_pages(active_pages)
        states = transformer.decode_position(inputs[active_pages, position], cache)
        torch.testing.assert_close(states, expected[active_pages, position])
