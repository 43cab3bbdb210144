"""The words, rules and shapes of a page, and the grouping of boxes that touch."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from schemas.boxes import Array, Box, compute_group_hulls, find_contained_centres

_RASTER_LONG_SIDE = 1200  # cells
_SHAPE_FIELDS = ("rules", "panels", "pictures", "curves")


def _build_empty_boxes() -> Array:
    return np.zeros((0, 4))


@dataclass(frozen=True)
class Primitives:
    """The content of an upright page, as [n, 4] boxes.

    `panels` are filled rectangles, and `curves` are other drawn shapes. Without `has_text`, `texts` are placeholders.
    """

    width: float
    height: float
    words: Array
    texts: list[str]
    is_bold: Array
    rules: Array = field(default_factory=_build_empty_boxes)
    panels: Array = field(default_factory=_build_empty_boxes)
    pictures: Array = field(default_factory=_build_empty_boxes)
    curves: Array = field(default_factory=_build_empty_boxes)
    is_scanned: bool = False
    has_text: bool = True

    def clip_shapes(self) -> Primitives:
        """Return the primitives with their shapes clipped to the page, and without those centred outside it."""
        page = np.array([[0, 0, self.width, self.height]])
        shapes = {name: getattr(self, name) for name in _SHAPE_FIELDS}
        inside = {name: boxes[find_contained_centres(boxes, page)[0]] for name, boxes in shapes.items()}
        return replace(self, **{name: boxes.clip(0, page[0, [2, 3, 2, 3]]) for name, boxes in inside.items()})


def label_touching_boxes(boxes: Array, barriers: Array | None = None) -> Array:
    """Return [boxes] group indices, equal for boxes that touch on the same side of all `barriers`.

    The boxes are painted on a raster, which takes linear time.
    """
    if not len(boxes):
        return np.zeros(0, int)
    extent = boxes[:, 2:].max(0).clip(1)
    scale = _RASTER_LONG_SIDE / extent.max()

    def convert_to_cells(points: Array) -> Array:
        return (points.clip(0, np.tile(extent, 2)) * scale).astype(int)

    raster = np.zeros((extent[::-1] * scale).astype(int) + 1, np.uint8)
    cells = convert_to_cells(boxes)
    for x0, y0, x1, y1 in cells.tolist():
        raster[y0 : y1 + 1, x0 : x1 + 1] = 1
    for x0, y0, x1, y1 in [] if barriers is None else convert_to_cells(barriers).tolist():
        raster[y0 : y1 + 1, x0 : x1 + 1] = 0
    label_count, labels = cv2.connectedComponents(raster, connectivity=4)
    groups = labels[(cells[:, 1] + cells[:, 3]) // 2, (cells[:, 0] + cells[:, 2]) // 2]
    groups = np.where(groups > 0, groups, label_count + np.arange(len(boxes)))  # a centre may lie on a barrier
    return np.unique(groups, return_inverse=True)[1]


def merge_nearby_boxes(boxes: Array, margin: float) -> Array:
    """Return the hulls of the groups of boxes that touch when each is grown by `margin`."""
    return compute_group_hulls(boxes, label_touching_boxes(boxes + (-margin, -margin, margin, margin)))


def compute_covered_share(box: Box, frame: Box) -> float:
    """Return the share of the area of `box` that lies in `frame`."""
    return box.clip(frame).area / box.area if box.intersects(frame) and box.area else 0.0
