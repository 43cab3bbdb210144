"""PDF operators for strokes, fills and basic shapes."""

from functools import lru_cache
from typing import NamedTuple

from render.text.style import BLACK, Colour
from schemas.boxes import Box

Point = tuple[float, float]
Segment = tuple[float, float, float, float]
_BEZIER_HANDLE = 0.5523  # length of a quarter circle's Bezier handles, in radii


class Stroke(NamedTuple):
    """`weight` and the lengths in `dash` are points."""

    weight: float = 0.6
    colour: Colour = BLACK
    dash: tuple[float, ...] = ()


@lru_cache(maxsize=1024)
def format_fill_colour(colour: Colour) -> str:
    return "{:.2f} {:.2f} {:.2f} rg".format(*colour)


@lru_cache(maxsize=1024)
def _format_stroke(stroke: Stroke) -> str:
    dash = " ".join(f"{length:.1f}" for length in stroke.dash)
    return f"{format_fill_colour(stroke.colour).upper()} {stroke.weight:.2f} w [{dash}] 0 d"


def format_painted_path(path: str, stroke: Stroke | None, fill: Colour | None) -> str:
    """Return the operators that set the colours and paint `path`. A filled path is closed."""
    if stroke and fill:
        return f"{_format_stroke(stroke)} {format_fill_colour(fill)} {path} b"
    if stroke:
        return f"{_format_stroke(stroke)} {path} S"
    return f"{format_fill_colour(fill)} {path} f"


def format_rectangle(box: Box, radius: float = 0) -> str:
    x0, y0, x1, y1 = box
    if radius <= 0:
        return f"{x0:.2f} {y0:.2f} {x1 - x0:.2f} {y1 - y0:.2f} re"
    radius = min(radius, (x1 - x0) / 2, (y1 - y0) / 2)
    return _format_rounded_box(box, radius, radius)


def format_ellipse(box: Box) -> str:
    return _format_rounded_box(box, box.width / 2, box.height / 2)


def _format_rounded_box(box: Box, x_radius: float, y_radius: float) -> str:
    x0, y0, x1, y1 = box
    dx, dy = x_radius * (1 - _BEZIER_HANDLE), y_radius * (1 - _BEZIER_HANDLE)
    corners = (
        (x0, y0 + y_radius, x0, y0 + dy, x0 + dx, y0, x0 + x_radius, y0),
        (x1 - x_radius, y0, x1 - dx, y0, x1, y0 + dy, x1, y0 + y_radius),
        (x1, y1 - y_radius, x1, y1 - dy, x1 - dx, y1, x1 - x_radius, y1),
        (x0 + x_radius, y1, x0 + dx, y1, x0, y1 - dy, x0, y1 - y_radius),
    )
    template = "{:.2f} {:.2f} l" + " {:.2f}" * 6 + " c "
    return "".join([template.format(*corner) for corner in corners]).replace(" l", " m", 1) + "h"
