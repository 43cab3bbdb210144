"""A causal Transformer with a key-value cache."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from generators.config import ModelConfig
from generators.device import autocast_bfloat16, round_up_row_count
from generators.networks.layers import build_feed_forward

COMPACTION_THRESHOLD = 0.8  # Compaction copies the cache, so it runs only below this ratio of active rows.
MIN_CAPACITY_GROWTH = 6  # positions
FEED_FORWARD_RATIO = 4


class KeyValueCache:
    """The keys and values of the pages being decoded, as one [2, capacity, heads, head size, rows] tensor per layer.

    With rows last, attention from one position is a few long vector operations instead of thousands of tiny products.

    Attributes:
        pages: Sorted indices of the active pages.
        rows: The cache row of each of them. Other rows are computed and ignored.
        row_count: Number of cache rows.
        length: Number of cached positions.
    """

    def __init__(self, pages: Tensor) -> None:
        self.pages = pages
        self.rows = torch.arange(len(pages), device=pages.device)
        self.row_count = round_up_row_count(len(pages))
        self.length = 0
        self._layers: dict[int, Tensor] = {}

    def retain_pages(self, pages: Tensor) -> None:
        """Drop all but `pages`, a sorted subset of the active pages."""
        self.rows = self.rows[torch.searchsorted(self.pages, pages)]
        self.pages = pages
        row_count = round_up_row_count(len(pages))
        if row_count < COMPACTION_THRESHOLD * self.row_count:
            padded_rows = functional.pad(self.rows, (0, row_count - len(pages)))
            for layer, cached in self._layers.items():
                self._layers[layer] = cached[:, : self.length].index_select(4, padded_rows)
            self.rows = torch.arange(len(pages), device=pages.device)
            self.row_count = row_count

    def compute_attention(self, layer: int, projections: Tensor) -> Tensor:
        """Append one position and return its [rows, heads, 1, head size] attention output.

        `projections` holds its queries, keys and values, as [3, rows, heads, 1, head size].
        """
        projections = projections[:, :, :, 0].permute(0, 2, 3, 1).contiguous()
        queries = projections[0]
        keys, values = self._append_position(layer, projections[1:])
        scale = queries.shape[1] ** -0.5
        weights = ((keys * queries).sum(2, keepdim=True) * scale).softmax(0).to(values.dtype)
        return (weights * values).sum(0).permute(2, 0, 1)[:, :, None].contiguous()

    def _append_position(self, layer: int, keys_and_values: Tensor) -> Tensor:
        """Store [2, heads, head size, rows] `keys_and_values`; return the layer's cache up to and including them."""
        cached = self._layers.get(layer)
        if cached is None or cached.shape[1] == self.length:
            capacity = self.length + max(MIN_CAPACITY_GROWTH, self.length // 2)
            grown = keys_and_values.new_empty(2, capacity, *keys_and_values.shape[1:])
            if cached is not None:
                grown[:, : self.length] = cached
            cached = self._layers[layer] = grown
        cached[:, self.length] = keys_and_values
        return cached[:, : self.length + 1]


class Transformer(nn.Module):
    """A pre-norm decoder with learned positions. Attribute names are keys in `model.safetensors`."""

    def __init__(self, config: ModelConfig, max_length: int) -> None:
        super().__init__()
        width = config.width
        layers = range(config.layers)
        self.head_count = config.heads
        self.positions = nn.Parameter(0.02 * torch.randn(max_length, width))
        self.project = nn.ModuleList(nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width)) for _ in layers)
        self.merge = nn.ModuleList(nn.Sequential(nn.Linear(width, width), nn.Dropout(config.dropout)) for _ in layers)
        self.mix = nn.ModuleList(
            build_feed_forward(width, FEED_FORWARD_RATIO * width, width, config.dropout) for _ in layers
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, inputs: Tensor) -> Tensor:
        """Return the states of complete [pages, length, width] sequences."""
        return self.norm(self._run_layers(inputs + self.positions[: inputs.shape[1]], None))

    def decode_position(self, inputs: Tensor, cache: KeyValueCache) -> Tensor:
        """Append [active pages, width] `inputs` to `cache` and return their states."""
        states = inputs.new_zeros(cache.row_count, inputs.shape[1])
        states.index_copy_(0, cache.rows, inputs + self.positions[cache.length])
        with autocast_bfloat16(inputs.device):
            states = self._run_layers(states[:, None], cache)[:, 0]
        cache.length += 1
        return self.norm(states.index_select(0, cache.rows))

    def _run_layers(self, states: Tensor, cache: KeyValueCache | None) -> Tensor:
        for layer, (project, merge, mix) in enumerate(zip(self.project, self.merge, self.mix, strict=True)):
            projections = project(states).unflatten(2, (3, self.head_count, -1)).permute(2, 0, 3, 1, 4)
            if cache:
                attended = cache.compute_attention(layer, projections)
            else:
                queries, keys, values = projections
                attended = functional.scaled_dot_product_attention(queries, keys, values, is_causal=True)
            states = states + merge(attended.transpose(1, 2).flatten(2))
            states = states + mix(states)
        return states
