"""The presets of the graph generator. This module can be imported without torch."""

from typing import TYPE_CHECKING

from generators.networks.preset import Architecture, Preset, Schedule

if TYPE_CHECKING:
    from generators.config import ModelConfig
    from generators.networks.base import LayoutNetwork


def _build_graph_network(config: ModelConfig) -> LayoutNetwork:
    from generators.graph.network import GraphNetwork

    return GraphNetwork(config)


PRESETS = {
    "fast": Preset(
        _build_graph_network,
        Architecture(bins=256, width=128, layers=4, heads=0, dropout=0.1),
        Schedule(learning_rate=3e-3, batch_size=64, weight_decay=0.15, epochs=80, min_steps=6000),
    ),
    # Section 4.3 of the paper, which does not give the number of epochs.
    "paper": Preset(
        _build_graph_network,
        Architecture(bins=256, width=128, layers=4, heads=0, dropout=0.0),
        Schedule(
            learning_rate=1e-3,
            batch_size=32,
            weight_decay=0.0,
            epochs=300,
            betas=(0.9, 0.999),
            warm_up_fraction=0.0,
            decay_epochs=100,
            decay_factor=0.2,
            max_gradient_norm=None,
            averaging_steps=1,
            early_stopping=False,
        ),
        augments=False,
    ),
}
