"""Moves each edge of a detected box to the pixel where the region ends.

Regression from a region's centre is off by several pixels, which strict IoU thresholds punish. The refiner averages
high-resolution features along each edge and classifies the edge's position within a window across it.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from pipelines.downstream.detection.config import CLASS_GROUPS, SLOT_COUNT

EDGE_CHANNELS = 24
_STRIDE = 4  # input pixels per feature
_WINDOW_LENGTH = 16  # features across an edge
_HIDDEN_CHANNELS = 32
_SPAN_MARGIN = 2.0  # pixels by which the averaged span exceeds the box
_SHARPNESS = 2.0  # scales the logits before the expectation, so that the best of two candidate positions dominates


class EdgePrediction(NamedTuple):
    """`logits` over the pixel coordinates `positions`; both are [pages, slots, 4 edges, window pixels]."""

    logits: Tensor
    positions: Tensor


class EdgeRefiner(nn.Module):
    slot_groups: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.feature_projection = nn.Linear(EDGE_CHANNELS, _HIDDEN_CHANNELS)
        self.geometry_projection = nn.Linear(4, _HIDDEN_CHANNELS)
        self.edge_embedding = nn.Parameter(torch.zeros(len(CLASS_GROUPS), 4, 1, _HIDDEN_CHANNELS))
        self.classifier = nn.Sequential(
            nn.ReLU(),
            nn.Conv2d(_HIDDEN_CHANNELS, _HIDDEN_CHANNELS, (1, 5), padding=(0, 2)),
            nn.ReLU(),
            nn.Conv2d(_HIDDEN_CHANNELS, _HIDDEN_CHANNELS, (1, 5), padding=(0, 4), dilation=(1, 2)),
            nn.ReLU(),
            nn.Conv2d(_HIDDEN_CHANNELS, _STRIDE, 1),
        )
        slot_groups = [index for index, group in enumerate(CLASS_GROUPS) for _ in range(group.slot_count)]
        self.register_buffer("slot_groups", torch.tensor(slot_groups), persistent=False)

    def forward(self, features: Tensor, boxes: Tensor) -> EdgePrediction:
        """Predict the edges of [pages, SLOT_COUNT, 4] `boxes` from [pages, EDGE_CHANNELS, rows, columns] `features`."""
        steps = torch.arange(_WINDOW_LENGTH, device=boxes.device)
        indices = (boxes / _STRIDE).round().long()[..., None] + steps - _WINDOW_LENGTH // 2
        windows = _pool_windows(features, boxes, indices)
        hidden = self.feature_projection(windows) + self.geometry_projection(_describe_geometry(boxes, indices))
        hidden = hidden + self.edge_embedding[self.slot_groups]
        logits = self.classifier(hidden.flatten(1, 2).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        positions = indices[..., :1] * _STRIDE + torch.arange(_WINDOW_LENGTH * _STRIDE, device=boxes.device) + 0.5
        return EdgePrediction(logits.reshape(-1, SLOT_COUNT, 4, _WINDOW_LENGTH * _STRIDE).float(), positions)

    def refine_boxes(self, features: Tensor, boxes: Tensor) -> Tensor:
        """Return `boxes` with each edge at its expected position."""
        logits, positions = self(features, boxes)
        return ((_SHARPNESS * logits).softmax(-1) * positions).sum(-1)


def _pool_windows(features: Tensor, boxes: Tensor, indices: Tensor) -> Tensor:
    """Return [pages, slots, 4, window, channels] features at `indices` across each edge, averaged along the edge."""
    by_row = features.permute(0, 2, 3, 1)
    windows = []
    for axis, axis_features in enumerate((by_row, by_row.transpose(1, 2))):
        _, along_count, across_count, channel_count = axis_features.shape
        span = _build_span_weights(boxes[..., 1 - axis], boxes[..., 3 - axis], along_count)
        profiles = (span.to(features.dtype) @ axis_features.flatten(2)).unflatten(2, (across_count, channel_count))
        axis_indices = indices[:, :, axis::2].flatten(2).clamp(0, across_count - 1)
        pooled = profiles.gather(2, axis_indices[..., None].expand(-1, -1, -1, channel_count))
        windows.append(pooled.unflatten(2, (2, _WINDOW_LENGTH)))
    return torch.stack(windows, 3).flatten(2, 3)


def _build_span_weights(starts: Tensor, ends: Tensor, feature_count: int) -> Tensor:
    """Return [pages, slots, feature_count] weights that average the features between `starts` and `ends`."""
    centres = (torch.arange(feature_count, device=starts.device) + 0.5) * _STRIDE
    is_inside = (centres >= starts[..., None] - _SPAN_MARGIN) & (centres <= ends[..., None] + _SPAN_MARGIN)
    weights = is_inside.float()
    return weights / weights.sum(-1, keepdim=True).clamp(min=1)


def _describe_geometry(boxes: Tensor, indices: Tensor) -> Tensor:
    """Return [pages, slots, 4, window, 4] values that locate each window position relative to its box."""
    offsets = (indices + 0.5) * _STRIDE - boxes[..., None]
    sizes = (boxes[..., 2:] - boxes[..., :2]).clamp(min=1).repeat(1, 1, 2)[..., None]
    window_share = offsets / (_WINDOW_LENGTH * _STRIDE / 4)
    log_sizes = (sizes / (_WINDOW_LENGTH * _STRIDE)).log().expand_as(offsets)
    return torch.stack([window_share, window_share.abs(), (offsets / sizes).clamp(-2, 2), log_sizes], -1)
