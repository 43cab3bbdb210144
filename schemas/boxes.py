"""Axis-aligned boxes, `[x0, y0, x1, y1]` with the origin top left: one at a time and as arrays."""

from collections.abc import Collection, Container
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_CORNERS = np.array([[0, 1], [2, 1], [2, 3], [0, 3]])


class Box(NamedTuple):
    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def width(self) -> float:
        return self.x1 - self.x0

    @property
    def height(self) -> float:
        return self.y1 - self.y0

    @property
    def area(self) -> float:
        return self.width * self.height

    def inset(self, dx: float, dy: float) -> Box:
        return Box(self.x0 + dx, self.y0 + dy, self.x1 - dx, self.y1 - dy)

    def crop_fraction(self, left: float, top: float, right: float, bottom: float) -> Box:
        """Return the part between these fractions of the box's own width and height."""
        x, y, w, h = self.x0, self.y0, self.width, self.height
        return Box(x + left * w, y + top * h, x + right * w, y + bottom * h)

    def union(self, other: Box) -> Box:
        return Box(min(self.x0, other.x0), min(self.y0, other.y0), max(self.x1, other.x1), max(self.y1, other.y1))

    def clip(self, other: Box) -> Box:
        """Return the intersection, whose width or height is negative if the boxes are disjoint."""
        return Box(max(self.x0, other.x0), max(self.y0, other.y0), min(self.x1, other.x1), min(self.y1, other.y1))

    def intersects(self, other: Box) -> bool:
        return self.x0 < other.x1 and other.x0 < self.x1 and self.y0 < other.y1 and other.y0 < self.y1


def compute_horizontal_extent(boxes: Collection[Box]) -> tuple[float, float]:
    """Return x0 and x1 of the boxes' hull without building an array, or (0, 0) if there are no boxes."""
    return min((box.x0 for box in boxes), default=0), max((box.x1 for box in boxes), default=0)


def compute_areas(boxes: Array) -> Array:
    """Return the [...] areas of [..., 4] boxes."""
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def compute_intersection_areas(first: Array, second: Array) -> Array:
    """Return the [..., n, m] intersection areas of [..., n, 4] and [..., m, 4] boxes."""
    first = first[..., :, None, :]
    second = second[..., None, :, :]
    widths = np.minimum(first[..., 2], second[..., 2]) - np.maximum(first[..., 0], second[..., 0])
    heights = np.minimum(first[..., 3], second[..., 3]) - np.maximum(first[..., 1], second[..., 1])
    return np.maximum(widths, 0) * np.maximum(heights, 0)


def compute_ious(first: Array, second: Array) -> Array:
    """Return the [..., n, m] intersections over union of [..., n, 4] and [..., m, 4] boxes."""
    intersections = compute_intersection_areas(first, second)
    unions = compute_areas(first)[..., :, None] + compute_areas(second)[..., None, :] - intersections
    return intersections / np.maximum(unions, 1e-12)


def compute_hull(boxes: Array) -> Array:
    """Return the smallest [..., 4] box that contains [..., n, 4] boxes."""
    return np.concatenate([boxes[..., :2].min(-2), boxes[..., 2:].max(-2)], -1)


def clip_boxes(boxes: Array, limits: Array) -> Array:
    """Return `Box.clip` of each of [..., 4] boxes by the corresponding limit."""
    starts = np.maximum(boxes[..., :2], limits[..., :2])
    return np.concatenate([starts, np.minimum(boxes[..., 2:], limits[..., 2:])], -1)


def unite_boxes(first: Array, second: Array) -> Array:
    """Return `Box.union` of corresponding [..., 4] boxes."""
    starts = np.minimum(first[..., :2], second[..., :2])
    return np.concatenate([starts, np.maximum(first[..., 2:], second[..., 2:])], -1)


def find_intersecting(first: Array, second: Array) -> Array:
    """Return `Box.intersects` of corresponding [..., 4] boxes."""
    overlaps_on_x = (first[..., 0] < second[..., 2]) & (second[..., 0] < first[..., 2])
    return overlaps_on_x & (first[..., 1] < second[..., 3]) & (second[..., 1] < first[..., 3])


def compute_group_hulls(boxes: Array, groups: Array, group_count: int | None = None) -> Array:
    """Return the [group_count, 4] hull of each group's boxes; NaN for a group that has none.

    `groups` gives each box's group index. The default `group_count` is one more than the highest index.
    """
    if group_count is None:
        group_count = int(groups.max(initial=-1)) + 1
    hulls = np.full((group_count, 4), np.nan)
    if len(boxes):
        if (groups[1:] < groups[:-1]).any():
            order = np.argsort(groups, kind="stable")
            boxes, groups = boxes[order], groups[order]
        starts = np.concatenate([[0], np.flatnonzero(groups[1:] != groups[:-1]) + 1])
        hulls[groups[starts], :2] = np.minimum.reduceat(boxes[:, :2], starts)
        hulls[groups[starts], 2:] = np.maximum.reduceat(boxes[:, 2:], starts)
    return hulls


def find_contained_centres(boxes: Array, frames: Array) -> Array:
    """Return [frames, boxes] whether the box's centre lies in the frame."""
    x = (boxes[:, 0] + boxes[:, 2]) / 2
    y = (boxes[:, 1] + boxes[:, 3]) / 2
    return (x >= frames[:, :1]) & (x <= frames[:, 2:3]) & (y >= frames[:, 1:2]) & (y <= frames[:, 3:])


def rescale_boxes(boxes: Array, source: Array, target: Array) -> Array:
    """Apply to [..., n, 4] boxes the affine map that takes the [..., 4] box `source` to `target`."""
    source, target = source[..., None, :], target[..., None, :]
    scale = (target[..., 2:] - target[..., :2]) / np.maximum(source[..., 2:] - source[..., :2], 1e-9)
    axes = [0, 1, 0, 1]
    return (boxes - source[..., axes]) * scale[..., axes] + target[..., axes]


def build_translation(dx: float, dy: float) -> Array:
    return np.array([[1, 0, dx], [0, 1, dy], [0, 0, 1]], float)


def transform_boxes(boxes: Array, matrix: Array) -> Array:
    """Return the axis-aligned hulls of the four corners of [n, 4] boxes under a 3x3 projective map."""
    mapped = matrix[:, :2] @ boxes.T[_CORNERS] + matrix[:, 2:]
    points = mapped[:, :2] / mapped[:, 2:]
    return np.concatenate([points.min(0), points.max(0)]).T.copy()


def remove_overlaps(boxes: Array, protected: Container[int] = ()) -> Array:
    """Trim [n, 4] boxes until none overlap.

    Of an overlapping pair, the box whose index is in `protected`, or else the smaller, is unchanged. The other keeps
    its largest remainder, which has no area if it was wholly covered.
    """
    trimmed = boxes.astype(float)
    overlaps = np.triu(compute_intersection_areas(trimmed, trimmed) > 0, 1)
    for pair in np.argwhere(overlaps):
        kept, cut = sorted(pair, key=lambda index: (index not in protected, compute_areas(trimmed[index])))
        if Box(*trimmed[kept]).intersects(Box(*trimmed[cut])):
            remainders = np.tile(trimmed[cut], (4, 1))
            np.fill_diagonal(remainders, trimmed[kept][[2, 3, 0, 1]])  # each moves one side past the kept box
            largest = remainders[compute_areas(remainders).argmax()]
            trimmed[cut] = np.r_[largest[:2], np.maximum(largest[:2], largest[2:])]
    return trimmed
