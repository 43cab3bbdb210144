"""Convert the shapes of annotation formats to upright boxes. Angles are in degrees, clockwise on the page."""

import math
from collections.abc import Sequence
from typing import Any

from schemas.boxes import Box

INVALID_BOX = Box(math.nan, math.nan, math.nan, math.nan)  # normalisation drops and counts it


def parse_number(value: Any) -> float:
    """Convert a number, or text with a decimal point or a decimal comma. Raise ValueError for other text."""
    return float(value.replace(",", ".") if isinstance(value, str) else value)


def parse_points(text: str) -> list[float]:
    """Return x0, y0, x1, y1, ... from "x0,y0 x1,y1" or "x0,y0;x1,y1"."""
    return [float(number) for number in text.replace(",", " ").replace(";", " ").split()]


def build_box(left: float, top: float, width: float, height: float) -> Box:
    return Box(left, top, left + width, top + height)


def compute_polygon_box(coordinates: Sequence[float]) -> Box:
    """Return the bounding box of x0, y0, x1, y1, ..., or INVALID_BOX if they are not finite pairs."""
    if not coordinates or len(coordinates) % 2 or not math.isfinite(sum(coordinates)):
        return INVALID_BOX
    xs, ys = coordinates[::2], coordinates[1::2]
    return Box(min(xs), min(ys), max(xs), max(ys))


def rotate_box(box: Box, angle: float, pivot: tuple[float, float] | None = None) -> Box:
    """Return the bounding box of `box` rotated about `pivot`, by default its centre."""
    if angle % 360 == 0:
        return box
    pivot_x, pivot_y = pivot or ((box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2)
    cosine, sine = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    coordinates = []
    for dx in (box.x0 - pivot_x, box.x1 - pivot_x):
        for dy in (box.y0 - pivot_y, box.y1 - pivot_y):
            coordinates += [pivot_x + dx * cosine - dy * sine, pivot_y + dx * sine + dy * cosine]
    return compute_polygon_box(coordinates)


def compute_ellipse_box(centre_x: float, centre_y: float, radius_x: float, radius_y: float, angle: float = 0) -> Box:
    """Return the bounding box of an ellipse rotated about its centre."""
    cosine, sine = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    half_width = math.hypot(radius_x * cosine, radius_y * sine)
    half_height = math.hypot(radius_x * sine, radius_y * cosine)
    return Box(centre_x - half_width, centre_y - half_height, centre_x + half_width, centre_y + half_height)


def contains_centre(frame: Box, box: Box) -> bool:
    """Return whether the centre of `box` lies in `frame`."""
    return frame.x0 <= (box.x0 + box.x1) / 2 <= frame.x1 and frame.y0 <= (box.y0 + box.y1) / 2 <= frame.y1


def scale_size(width: float, height: float, long_side: float) -> tuple[int, int]:
    """Return the size in whole pixels that has the same aspect ratio and `long_side` along its longer side."""
    scale = long_side / max(width, height)
    return max(1, round(width * scale)), max(1, round(height * scale))
