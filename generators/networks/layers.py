"""Layers for quantised values, whose neighbouring bins should have similar embeddings and logits.

The attribute names of parameters and submodules are keys in `model.safetensors`, so they must not change.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from generators.networks.selectors import Selector

_COARSEST_KNOT_COUNT = 4
_RANDOMLY_INITIALISED_KNOTS = 20  # the two coarsest grids; finer ones start at zero
_BUCKETS_PER_LOG_DISTANCE = 5
_LINEAR_BUCKET_RANGE = 4  # bins; beyond it, bucket widths grow in proportion to the distance


def build_feed_forward(input_size: int, hidden_size: int, output_size: int, dropout: float = 0.0) -> nn.Sequential:
    return nn.Sequential(
        nn.LayerNorm(input_size),
        nn.Linear(input_size, hidden_size),
        nn.ReLU(),
        nn.Linear(hidden_size, output_size),
        nn.Dropout(dropout),
    )


class MultiResolutionEmbedding(nn.Module):
    """A vector for each bin of several fields, interpolated from coarse and fine grids so that few pages train all."""

    interpolation: Tensor  # [bins, knots]

    def __init__(self, field_count: int, bins: int, width: int, max_knots: int) -> None:
        super().__init__()
        grids = []
        knot_counts = {_COARSEST_KNOT_COUNT, min(16, max_knots), min(64, max_knots, bins), min(max_knots, bins)}
        for knot_count in sorted(knot_counts):
            distances = (torch.linspace(0, knot_count - 1, bins)[:, None] - torch.arange(knot_count)).abs()
            grid_weight = (knot_count / _COARSEST_KNOT_COUNT) ** -0.25
            grids.append((1 - distances).clamp(min=0) * grid_weight)
        self.register_buffer("interpolation", torch.cat(grids, 1), persistent=False)
        self.knots = nn.Parameter(torch.zeros(field_count, self.interpolation.shape[1], width))
        nn.init.normal_(self.knots[:, :_RANDOMLY_INITIALISED_KNOTS], std=0.05)
        self.bins = bins
        self._cached_tables: Tensor | None = None

    def train(self, mode: bool = True) -> MultiResolutionEmbedding:
        self._cached_tables = None
        return super().train(mode)

    def forward(self, values: Tensor, first_field: int = 0) -> Tensor:
        """Return [..., width] the summed vectors of [..., k] values, which are `k` fields from `first_field` on."""
        field_count = values.shape[-1]
        indices = values.clamp(0, self.bins - 1) + self.bins * torch.arange(field_count, device=values.device)
        table = self._compute_tables(slice(first_field, first_field + field_count)).flatten(0, 1)
        vectors = functional.embedding_bag(indices.reshape(-1, field_count), table, mode="sum")
        return vectors.view(*values.shape[:-1], table.shape[-1])

    def compute_logits(self, state: Tensor, field: int) -> Tensor:
        """Return [rows, bins] the products of [rows, width] `state` with the vectors of `field`."""
        return state @ self._compute_tables(field).T

    def _compute_tables(self, fields: int | slice) -> Tensor:
        """Return the [bins, width] table of each of `fields`. Evaluation mode caches the tables."""
        if self.training:
            return self.interpolation @ self.knots[fields]
        if self._cached_tables is None:
            self._cached_tables = self.interpolation @ self.knots.detach()
        return self._cached_tables[fields]


class OffsetLogits(nn.Module):
    """Logits of a value by its offsets from landmarks such as a margin, in buckets that widen with the offset."""

    buckets: Tensor  # the bucket of each offset from -2 * bins to 2 * bins
    bucket_starts: Tensor  # the least offset of each bucket but the first

    def __init__(self, width: int, landmark_count: int, bins: int) -> None:
        super().__init__()
        offsets = torch.arange(-2 * bins, 2 * bins + 1)
        levels = (_BUCKETS_PER_LOG_DISTANCE * (offsets.abs() / _LINEAR_BUCKET_RANGE).asinh()).round()
        _, buckets = (offsets.sign() * levels).long().unique(return_inverse=True)
        self.register_buffer("buckets", buckets, persistent=False)
        self.register_buffer("bucket_starts", offsets[1:][buckets.diff() > 0], persistent=False)
        self.weights = nn.Linear(width, landmark_count * (int(buckets.max()) + 1))
        nn.init.zeros_(self.weights.weight)
        self.landmark_count = landmark_count
        self.bins = bins

    def forward(self, state: Tensor, landmarks: Tensor, values: Tensor | None = None) -> Tensor:
        """Return the logits of [rows, k] `values`, or of every bin, given [rows, landmarks] positions."""
        weights = self.weights(state).unflatten(1, (self.landmark_count, -1))
        landmarks = landmarks.clamp(-self.bins, self.bins)[..., None]
        if values is None and state.is_cpu:
            return self._integrate_bucket_steps(weights, landmarks)
        if values is None:
            values = torch.arange(self.bins, device=state.device)[None]
        offset_indices = values[:, None].clamp(0, self.bins - 1) + 2 * self.bins - landmarks
        return weights.gather(2, self.buckets[offset_indices]).sum(1)

    def _integrate_bucket_steps(self, weights: Tensor, landmarks: Tensor) -> Tensor:
        """Return [rows, bins] logits as a running sum of the differences between consecutive buckets.

        There are far fewer buckets than bins, so this is faster than a lookup per bin. On a GPU its float additions
        would be in no fixed order, and sampling would not be reproducible.
        """
        steps = weights.new_zeros(len(weights), self.bins + 1)
        steps[:, 0] = weights[..., 0].sum(1)
        step_bins = (landmarks + self.bucket_starts).clamp(0, self.bins)
        steps.scatter_add_(1, step_bins.flatten(1), weights.diff().flatten(1))
        return steps[:, :-1].cumsum(1)


class AutoregressiveHead(nn.Module):
    """Predicts several quantised fields, each from a context and the fields before it."""

    def __init__(self, field_count: int, bins: int, context_size: int, width: int, dropout: float) -> None:
        super().__init__()
        self.enter = nn.Linear(context_size, width)
        self.embed = MultiResolutionEmbedding(field_count, bins, width, max_knots=bins)
        self.out = MultiResolutionEmbedding(field_count, bins, width, max_knots=bins)
        self.turn = nn.Parameter(0.1 * torch.randn(field_count, width))  # identifies the field being predicted
        self.mix = build_feed_forward(width, width, width, dropout)

    def forward(self, context: Tensor, known: Tensor, selector: Selector, allowed: Tensor | None = None) -> Tensor:
        """Return [rows, fields] values, given [rows, fields] `known` ones and a [rows, fields, bins] mask."""
        state = self.enter(context)
        values = []
        for field in range(known.shape[1]):
            logits = self.out.compute_logits(self.mix(state + self.turn[field]), field)
            field_mask = None if allowed is None else allowed[:, field]
            values.append(selector.select_values(logits, field_mask, known[:, field]))
            state = state + self.embed(values[-1][:, None], field)
        return torch.stack(values, 1)
