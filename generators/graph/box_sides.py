"""The masks and landmarks for each side of a node's box, given its links. Sides 0 to 3 are x0, y0, x1 and y1."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from generators.graph.constraints import NO_LINK, split_bounds
from generators.networks.free_space import MIN_BOX_SIZE, FreeSpace

LANDMARK_COUNT = 5


class _SideLimits(NamedTuple):
    """[rows, bins] masks of the free values and of those within the links' bounds, and three [rows] landmarks."""

    is_free: Tensor
    is_in_bounds: Tensor
    landmarks: list[Tensor]


def constrain_next_side(
    space: FreeSpace, links: Tensor, bounds: Tensor, sides: Sequence[Tensor]
) -> tuple[Tensor, Tensor]:
    """Return the [rows, bins] mask and [rows, LANDMARK_COUNT] landmarks of the side that follows `sides`.

    The mask allows only free values, and of those only the ones within `bounds` if there are any.
    """
    side = len(sides)
    limits = _limit_start(space, links, bounds, sides) if side < 2 else _limit_end(space, bounds, sides)
    is_preferred = limits.is_free & limits.is_in_bounds
    allowed = torch.where(is_preferred.any(1, keepdim=True), is_preferred, limits.is_free)
    landmarks = [*limits.landmarks, _find_aligned_value(space, links, side), space.hull[:, side]]
    return allowed, torch.stack(landmarks, 1)


def _limit_start(space: FreeSpace, links: Tensor, bounds: Tensor, sides: Sequence[Tensor]) -> _SideLimits:
    axis = len(sides)
    minima, maxima = split_bounds(bounds)
    is_unlinked_before = space.is_earlier & (space.boxes[..., axis + 2] <= maxima[:, axis, None]) & (links == NO_LINK)
    if axis == 0:
        is_free = space.build_x_mask()
    else:
        x0 = sides[0]
        is_free = space.build_y_mask(x0)
        is_unlinked_before &= space.find_boxes_in_band(0, x0, minima[:, 2].maximum(x0 + MIN_BOX_SIZE))
    max_start = torch.minimum(maxima[:, axis], maxima[:, axis + 2] - MIN_BOX_SIZE)
    landmarks = [minima[:, axis], maxima[:, axis + 2], space.find_max_end(axis, is_unlinked_before)]
    return _SideLimits(is_free, space.build_range_mask(minima[:, axis], max_start), landmarks)


def _limit_end(space: FreeSpace, bounds: Tensor, sides: Sequence[Tensor]) -> _SideLimits:
    side = len(sides)
    axis = side - 2
    minima, maxima = split_bounds(bounds)
    start = sides[axis]
    if axis == 0:
        _, gap_end = space.find_gap(axis, start, sides[1], minima[:, 3].maximum(sides[1] + MIN_BOX_SIZE))
    else:
        _, gap_end = space.find_gap(axis, start, sides[0], sides[2])
    is_free = space.build_range_mask(start + MIN_BOX_SIZE, gap_end if space.steer else space.hull[:, side])
    is_in_bounds = space.build_range_mask(minima[:, side], maxima[:, side])
    return _SideLimits(is_free, is_in_bounds, [start, maxima[:, side], gap_end])


def _find_aligned_value(space: FreeSpace, links: Tensor, side: int) -> Tensor:
    """Return [rows] the outermost same side of the neighbours along the other axis, or the hull's if there are none."""
    axis = side % 2
    is_neighbour = (links != NO_LINK) & (links % 2 == axis)
    if side < 2:
        outermost = torch.where(is_neighbour, space.boxes[..., side], space.hull[:, axis + 2, None]).amin(1)
    else:
        outermost = space.find_max_end(axis, is_neighbour)
    return torch.where(is_neighbour.any(1), outermost, space.hull[:, side])
