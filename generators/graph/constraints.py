"""The bounds that a node's edges put on its box.

A link is NO_LINK, or 1 plus the side of the new box that faces its neighbour: left, top, right, bottom. Bounds are
[..., 8] tensors of the minimum x0, y0, x1 and y1, then their negated maxima, so that `torch.maximum` intersects them.
"""

import torch
from torch import Tensor

from generators.networks.free_space import MIN_BOX_SIZE

NO_LINK = 0
SIDE_COUNT = 4
LINK_COUNT = SIDE_COUNT + 1
BOUND_COUNT = 2 * SIDE_COUNT
_UNBOUNDED = -10_000


def compute_hull_bounds(hull: Tensor) -> Tensor:
    """Return the [rows, 8] bounds of a box that lies in `hull`."""
    start, end = hull.chunk(2, 1)
    return torch.cat([start, start + MIN_BOX_SIZE, MIN_BOX_SIZE - end, -end], 1)


def compute_link_bounds(boxes: Tensor, max_edge_lengths: Tensor) -> Tensor:
    """Return the [..., LINK_COUNT, 8] bounds that each link to [..., 4] `boxes` sets.

    `max_edge_lengths` is [..., 2] the longest horizontal and vertical edge, in bins.
    """
    x0, y0, x1, y1 = boxes.unbind(-1)
    max_dx, max_dy = max_edge_lengths.unbind(-1)
    free = torch.full_like(x0, _UNBOUNDED)
    bounds_by_link = [
        [free] * BOUND_COUNT,
        [x1, free, free, y0 + 1, -x1 - max_dx, 1 - y1, free, free],
        [free, y1, x0 + 1, free, 1 - x1, -y1 - max_dy, free, free],
        [free, free, x0 - max_dx, y0 + 1, free, 1 - y1, -x0, free],
        [free, free, x0 + 1, y0 - max_dy, 1 - x1, free, free, -y0],
    ]
    stacked = torch.stack([bound for bounds in bounds_by_link for bound in bounds], -1)
    return stacked.unflatten(-1, (LINK_COUNT, BOUND_COUNT))


def split_bounds(bounds: Tensor) -> tuple[Tensor, Tensor]:
    """Return the [..., 4] minima and maxima of x0, y0, x1 and y1."""
    return bounds[..., :SIDE_COUNT], -bounds[..., SIDE_COUNT:]


def is_feasible(bounds: Tensor) -> Tensor:
    """Return whether some box satisfies `bounds`."""
    minima, maxima = split_bounds(bounds)
    return (minima <= maxima).all(-1) & (minima[..., :2] + MIN_BOX_SIZE <= maxima[..., 2:]).all(-1)


def measure_clearances(boxes: Tensor, is_present: Tensor, hull: Tensor) -> tuple[Tensor, Tensor]:
    """Measure the four sides of [rows, n, 4] `boxes` against the boxes marked in [rows, n] `is_present`.

    Returns:
        [rows, n, 4] distances to the nearest box or hull edge that faces each side, and [rows, n, 4] the largest share
        of the side that one box faces.
    """
    own = boxes[:, :, None]
    other = boxes[:, None]
    overlaps = torch.minimum(own[..., 2:], other[..., 2:]) - torch.maximum(own[..., :2], other[..., :2])
    overlap_shares = overlaps.clamp(min=0) / (own[..., 2:] - own[..., :2]).clamp(min=1)
    side_shares = overlap_shares.flip(-1).tile(2)  # the left and right sides extend along y
    gaps = torch.cat([own[..., :2] - other[..., 2:], other[..., :2] - own[..., 2:]], -1)
    is_facing = (side_shares > 0) & (gaps >= 0) & is_present[:, None, :, None]
    hull_distances = (boxes - hull[:, None]).abs()
    distances = torch.where(is_facing, gaps, hull_distances[:, :, None]).amin(2)
    return distances, (side_shares * is_facing).amax(2)
