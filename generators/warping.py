"""A random monotonic distortion of pages, which augmentation and varied sampling share. Lengths are page fractions."""

import numpy as np

from schemas.boxes import Array

BAND_COUNTS = (3, 5)  # along x and y
MAX_SHIFT_HULL_SHARE = 0.1
MIN_SHIFT_LIMIT = 0.002  # so that a side on the edge of the page can move too


def warp_boxes(
    boxes: Array, page_indices: Array, hulls: Array, shift: float, stretch: float, rng: np.random.Generator
) -> Array:
    """Apply a random piecewise linear map to each page, which preserves alignments and creates no overlap.

    Args:
        boxes: [regions, 4] boxes of one or more pages.
        page_indices: [regions] the page of each box.
        hulls: [pages, 4] the hull of each page's boxes.
        shift: Standard deviation of the movement of a hull's side, where the margin is wide enough.
        stretch: Standard deviation of the log scale of each band of a hull.
        rng: The source of randomness.
    """
    sizes = np.maximum(hulls[:, 2:] - hulls[:, :2], 1e-9)
    margins = abs(hulls - (0, 0, 1, 1))
    deviations = np.minimum(np.tile(sizes, 2) * MAX_SHIFT_HULL_SHARE, margins / 2 + MIN_SHIFT_LIMIT).clip(max=shift)
    new_hulls = (hulls + rng.standard_normal(hulls.shape) * deviations).clip(0, 1)
    pages = page_indices[:, None]
    warped = np.empty_like(boxes)
    for axis, band_count in enumerate(BAND_COUNTS):
        knots = _sample_knots(new_hulls[:, axis, None], new_hulls[:, axis + 2, None], band_count, stretch, rng)
        positions = (boxes[:, axis::2] - hulls[pages, axis]) / sizes[pages, axis] * band_count
        bands = np.minimum(positions.astype(int), band_count - 1)
        knot_indices = pages * (band_count + 1) + bands
        band_starts = knots.take(knot_indices)
        warped[:, axis::2] = band_starts + (positions - bands) * (knots.take(knot_indices + 1) - band_starts)
    return warped.clip(0, 1)


def _sample_knots(start: Array, end: Array, band_count: int, stretch: float, rng: np.random.Generator) -> Array:
    """Return [pages, band_count + 1] increasing band boundaries from [pages, 1] `start` to `end`."""
    offsets = np.zeros((len(start), band_count + 1))
    offsets[:, 1:] = np.exp(stretch * rng.standard_normal((len(start), band_count))).cumsum(1)
    return start + (end - start) * offsets / offsets[:, -1:]
