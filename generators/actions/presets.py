"""The presets of the action generator. This module can be imported without torch."""

from typing import TYPE_CHECKING

from generators.networks.preset import Architecture, Preset, Schedule

if TYPE_CHECKING:
    from generators.config import ModelConfig
    from generators.networks.base import LayoutNetwork


def _build_element_decoder(config: ModelConfig) -> LayoutNetwork:
    from generators.actions.element_decoder import ElementDecoder

    return ElementDecoder(config)


def _build_token_decoder(config: ModelConfig) -> LayoutNetwork:
    from generators.actions.token_decoder import TokenDecoder

    return TokenDecoder(config)


PRESETS = {
    "fast": Preset(
        _build_element_decoder,
        Architecture(bins=512, width=128, layers=3, heads=4, dropout=0.1),
        Schedule(learning_rate=2e-3, batch_size=64, weight_decay=0.1, epochs=80, min_steps=3000),
    ),
    # Section 4.3 of the paper, which gives neither the clipping limit nor the decay after the warm-up.
    "paper": Preset(
        _build_token_decoder,
        Architecture(bins=256, width=512, layers=6, heads=8, dropout=0.1),
        Schedule(learning_rate=3e-4, batch_size=64, weight_decay=5e-4, epochs=50, averaging_steps=1),
        augments=False,
        gpu_batch_size=4096,
    ),
}
