"""The map from points on the PDF page to pixels in the image, which every label follows."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from schemas.boxes import Array

_CORNER_INDICES = np.array([[0, 1], [2, 1], [2, 3], [0, 3]])
_POINTS_PER_EDGE = 12
_EDGE_POSITIONS = np.arange(4 * _POINTS_PER_EDGE) / _POINTS_PER_EDGE
# [points, 4] weights of the corners that give evenly spaced points round a quadrilateral
_EDGE_WEIGHTS = np.stack([np.interp(_EDGE_POSITIONS, range(4), corner, period=4) for corner in np.eye(4)], axis=1)


class PageMapping(NamedTuple):
    """A projective map, after an optional displacement within the page.

    Attributes:
        matrix: [3, 3] from points to pixels. It is the whole map, and the page's `pdf_to_image`, unless there is curl.
        curl: Moves [..., 2] points to where they appear on a flat page.
    """

    matrix: Array
    curl: Callable[[Array], Array] | None = None

    def map_points(self, points: Array) -> Array:
        """Map [..., 2] points to pixels."""
        return project_points(self.curl(points) if self.curl else points, self.matrix)

    def map_quadrilaterals(self, corners: Array, follow_edges: bool = True) -> tuple[Array, Array]:
        """Map [n, 4, 2] corners; return them as [n, 8], and the [n, 4] upright hulls of the mapped shapes.

        With `follow_edges`, a hull also holds the edges that curl has bent. Words are too short to need it.
        """
        mapped = self.map_points(corners)
        outline = mapped
        if self.curl and follow_edges:
            outline = self.map_points(sample_edges(corners))
        return mapped.reshape(-1, 8), compute_outline_hulls(outline)

    def map_boxes(self, boxes: Array) -> tuple[Array, Array]:
        """Return the [n, 8] corners, clockwise from the top left, and the [n, 4] hulls of [n, 4] boxes."""
        return self.map_quadrilaterals(get_corners(boxes))


def get_corners(boxes: Array) -> Array:
    """Return the [n, 4, 2] corners of [n, 4] boxes, clockwise from the top left."""
    return boxes.take(_CORNER_INDICES, axis=1).astype(float, copy=False)


def sample_edges(corners: Array) -> Array:
    """Return [n, points, 2] points, evenly spaced along each edge of [n, 4, 2] quadrilaterals."""
    return _EDGE_WEIGHTS @ corners


def compute_outline_hulls(outlines: Array) -> Array:
    """Return the [n, 4] upright hulls of [n, points, 2] outlines."""
    points = np.ascontiguousarray(outlines.transpose(1, 2, 0))  # NumPy is fastest with the longest axis last.
    return np.concatenate([points.min(0), points.max(0)]).T.copy()


def project_points(points: Array, matrix: Array) -> Array:
    """Apply a [3, 3] projective map to [..., 2] points."""
    if not points.size:
        return points
    return cv2.perspectiveTransform(points.reshape(-1, 1, 2).astype(float, copy=False), matrix).reshape(points.shape)
