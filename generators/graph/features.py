"""The geometric input features of the graph network."""

import torch
from torch import Tensor
from torch.nn import functional

from generators.graph.constraints import LINK_COUNT, measure_clearances
from generators.networks.free_space import FreeSpace

ADJACENCY_LOOK_BACK = 12  # entries of a node's adjacency vector that the graph-level GRU reads
ADJACENCY_FEATURE_COUNT = ADJACENCY_LOOK_BACK * LINK_COUNT
COVERAGE_COLUMNS = 4
COVERAGE_ROWS = 8
COVERAGE_FEATURE_COUNT = COVERAGE_COLUMNS * COVERAGE_ROWS
PARTNER_FEATURE_COUNT = 19
_NARROW_CLEARANCE = 6  # bins


def encode_adjacency(links: Tensor, positions: Tensor) -> Tensor:
    """Return [..., ADJACENCY_FEATURE_COUNT] one-hot links to the preceding nodes, nearest first.

    `links` holds the [..., n] links of the nodes at [...] `positions`.
    """
    partners = positions[..., None] - 1 - torch.arange(ADJACENCY_LOOK_BACK, device=links.device)
    one_hot = functional.one_hot(links.gather(-1, partners.clamp(min=0)).clamp(min=0), LINK_COUNT)
    return (one_hot * (partners >= 0)[..., None]).flatten(-2).float()


def compute_coverage(space: FreeSpace) -> Tensor:
    """Return [rows, COVERAGE_FEATURE_COUNT] twice the covered share of each part of a grid over the hull."""
    column_shares = _compute_interval_shares(space, 0, COVERAGE_COLUMNS) * space.is_earlier[..., None]
    row_shares = _compute_interval_shares(space, 1, COVERAGE_ROWS)
    return 2 * (column_shares.transpose(1, 2) @ row_shares).flatten(1)


def _compute_interval_shares(space: FreeSpace, axis: int, interval_count: int) -> Tensor:
    """Return [rows, n, interval_count] the share that each box covers of equal intervals of the hull on `axis`."""
    hull_start = space.hull[:, axis, None, None]
    hull_size = (space.hull[:, axis + 2, None, None] - hull_start).clamp(min=1)
    starts, ends = ((space.boxes[..., axis::2] - hull_start) / hull_size * interval_count).chunk(2, -1)
    intervals = torch.arange(interval_count, device=starts.device)
    return (ends - intervals).clamp(0, 1) - (starts - intervals).clamp(0, 1)


def compute_partner_features(space: FreeSpace, positions: Tensor) -> Tensor:
    """Return [rows, n, PARTNER_FEATURE_COUNT] the clearances, box and position of each earlier node."""
    clearances, faced_shares = measure_clearances(space.boxes, space.is_earlier, space.hull)
    partners = torch.arange(space.boxes.shape[1], device=positions.device).expand(len(positions), -1)
    distances = (positions[:, None] - partners).clamp(min=1)
    order_features = torch.stack([distances.log(), partners.log1p(), partners == 0], -1)
    standardised_boxes = 4 * space.boxes / (space.bins - 1) - 2
    return torch.cat(
        [clearances.log1p() / 2, clearances < _NARROW_CLEARANCE, faced_shares, standardised_boxes, order_features], -1
    )


def compute_slack(bounds: Tensor, boxes: Tensor) -> Tensor:
    """Return [rows, 8] the distances from [rows, 4] `boxes` to the new node's `bounds`, on a signed log scale."""
    return ((bounds.abs() - boxes.repeat(1, 2)) / 4).asinh() / 2
