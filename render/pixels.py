"""Operations on page images and masks that rendering, reading and measuring share."""

import cv2
import numpy as np

from schemas.boxes import Array

_SKEW_SAMPLE_SIZE = 6000  # points


def convert_to_grey(pixels: Array) -> Array:
    """Return [height, width] bytes for grey or BGR `pixels`."""
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)


def build_kernel(rows: int, columns: int) -> Array:
    return np.ones((rows, columns), np.uint8)


def measure_components(mask: Array) -> tuple[Array, Array]:
    """Return the [components, 4] boxes and the [components] pixel counts of the connected components of `mask`."""
    statistics = cv2.connectedComponentsWithStats(mask)[2][1:]
    boxes: Array = statistics[:, :4]
    boxes[:, 2:] += boxes[:, :2]
    return boxes, statistics[:, cv2.CC_STAT_AREA]


def find_components(mask: Array) -> Array:
    """Return the [components, 4] boxes of the connected components of `mask`."""
    return measure_components(mask)[0]


def find_runs(flags: Array) -> Array:
    """Return the [runs, 2] start and stop index of each run of true values."""
    return np.flatnonzero(np.diff(flags.astype(bool), prepend=False, append=False)).reshape(-1, 2)


def estimate_skew(xs: Array, ys: Array, angles: Array, min_gain: float) -> float:
    """Return the one of the clockwise `angles`, in degrees, along which the ink at `xs, ys` falls on the fewest rows.

    Returns 0 unless that projection is `min_gain` times as sharp as the unrotated one.
    """
    if not len(ys):
        return 0.0
    rng = np.random.default_rng(0)
    sample = rng.integers(len(ys), size=_SKEW_SAMPLE_SIZE)
    jittered_ys = ys[sample] + rng.random(_SKEW_SAMPLE_SIZE)  # whole rows would favour the angle 0
    rows = jittered_ys - np.tan(np.radians(np.r_[0, angles]))[:, None] * xs[sample]
    unrotated, *sharpness = (np.square(np.bincount(row)).sum() for row in (rows - np.floor(rows.min())).astype(int))
    return float(angles[np.argmax(sharpness)]) if max(sharpness) > min_gain * unrotated else 0.0
