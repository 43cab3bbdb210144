"""The unoccupied area of partly decoded pages, from which decoding derives its masks."""

from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor

MIN_BOX_SIZE = 2  # bins


@cache
def _build_suffix_masks(bins: int, device: torch.device) -> Tensor:
    """Return [bins + 1, bins] masks; row k is true from index k on."""
    return torch.ones(bins + 1, bins, dtype=torch.bool, device=device).triu()


@dataclass
class FreeSpace:
    """The earlier boxes of each element being predicted. Coordinates are bins; axis 0 is x and axis 1 is y.

    Attributes:
        boxes: [rows, n, 4] boxes of the element's page.
        is_earlier: [rows, n] whether the box precedes the element.
        hull: [rows, 4] the box that contains all the page's elements.
        bins: Quantisation levels of a coordinate.
        steer: Whether earlier boxes are obstacles.
    """

    boxes: Tensor
    is_earlier: Tensor
    hull: Tensor
    bins: int
    steer: bool

    def build_range_mask(self, low: Tensor, high: Tensor) -> Tensor:
        """Return [rows, bins] masks that are true from `low` to `high` inclusive."""
        suffix_masks = _build_suffix_masks(self.bins, low.device)
        start = low.clamp(0, self.bins)
        stop = low.maximum(high + 1).clamp(0, self.bins)
        return suffix_masks.index_select(0, start) ^ suffix_masks.index_select(0, stop)

    def find_boxes_in_band(self, axis: int, low: Tensor, high: Tensor) -> Tensor:
        """Return [rows, n] whether each earlier box overlaps the interval from `low` to `high` on `axis`."""
        return self.is_earlier & (self.boxes[..., axis] < high[:, None]) & (self.boxes[..., axis + 2] > low[:, None])

    def build_x_mask(self) -> Tensor:
        """Return [rows, bins] the x at which a box may start."""
        return self.build_range_mask(self.hull[:, 0], self.hull[:, 2] - MIN_BOX_SIZE)

    def build_y_mask(self, x: Tensor) -> Tensor:
        """Return [rows, bins] the y at which a box that starts at `x` may start."""
        is_in_hull = self.build_range_mask(self.hull[:, 1], self.hull[:, 3] - MIN_BOX_SIZE)
        if not self.steer:
            return is_in_hull
        is_obstacle = self.find_boxes_in_band(0, x, x + MIN_BOX_SIZE).short()
        depth_changes = torch.zeros(len(x), self.bins, dtype=torch.int16, device=x.device)
        depth_changes.scatter_add_(1, (self.boxes[..., 1] - MIN_BOX_SIZE + 1).clamp(min=0), is_obstacle)
        depth_changes.scatter_add_(1, self.boxes[..., 3].clamp(min=0), -is_obstacle)
        return is_in_hull & (depth_changes.cumsum(1, dtype=torch.int16) == 0)

    def find_gap(self, axis: int, point: Tensor, low: Tensor, high: Tensor) -> tuple[Tensor, Tensor]:
        """Return the ends of the free interval around `point` on `axis`, between `low` and `high` on the other axis."""
        is_in_band = self.find_boxes_in_band(1 - axis, low, high)
        starts = self.boxes[..., axis]
        ends = self.boxes[..., axis + 2]
        ends_before = torch.where(is_in_band & (ends <= point[:, None]), ends, self.hull[:, axis, None])
        starts_after = torch.where(is_in_band & (starts > point[:, None]), starts, self.hull[:, axis + 2, None])
        return ends_before.amax(1), starts_after.amin(1)

    def find_max_end(self, axis: int, mask: Tensor) -> Tensor:
        """Return [rows] the largest end on `axis` of the boxes in [rows, n] `mask`, or the hull's start if none."""
        return torch.where(mask, self.boxes[..., axis + 2], self.hull[:, axis, None]).amax(1)
