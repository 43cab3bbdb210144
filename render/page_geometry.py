"""Chooses a layout's paper size, and converts it to points and pixels."""

from schemas.layout import Layout
from schemas.text_statistics import TextStatistics

POINTS_PER_INCH = 72
_PAPER_SIZES = {"letter": (612.0, 792.0), "a4": (595.28, 841.89)}  # points, portrait
_ASPECT_TOLERANCE = 0.02  # within this, a layout's aspect ratio is that of a standard paper
_MIN_ASPECT = 0.25
_LONG_SIDE = 792.0  # points, for a non-standard aspect ratio

PageSize = tuple[float, float]


def choose_page_size(layout: Layout, paper: str) -> PageSize:
    """Return the width and height in points. `paper` is `source`, `letter` or `a4`; the orientation is kept."""
    name = paper if paper in _PAPER_SIZES else find_standard_paper(layout)
    width, height = _PAPER_SIZES[name] if name else (round(_LONG_SIDE * _compute_aspect(layout), 2), _LONG_SIDE)
    return (width, height) if layout.width <= layout.height else (height, width)


def find_standard_paper(layout: Layout) -> str | None:
    """Return `letter` or `a4` if the layout has that aspect ratio, in either orientation."""
    aspect = _compute_aspect(layout)
    return next(
        (name for name, size in _PAPER_SIZES.items() if abs(size[0] / size[1] - aspect) < _ASPECT_TOLERANCE), None
    )


def _compute_aspect(layout: Layout) -> float:
    short_side, long_side = sorted((layout.width, layout.height))
    return max(short_side / long_side, _MIN_ASPECT)


def compute_image_size(page_size: PageSize, dpi: int) -> tuple[int, int]:
    """Return the width and height in pixels."""
    return round(page_size[0] * dpi / POINTS_PER_INCH), round(page_size[1] * dpi / POINTS_PER_INCH)


def scale_layout(layout: Layout, size: PageSize) -> Layout:
    """Return `layout` on a page of `size`, clipped to it, in Python floats, which are faster than NumPy scalars."""
    regions = tuple(
        region._replace(fill=TextStatistics._make(map(float, region.fill))) if region.fill else region
        for region in layout.regions
    )
    return Layout(*size, regions, layout.kind).replace_boxes(layout.fractions.clip(0, 1) * (*size, *size))


def mirror_layout(layout: Layout) -> Layout:
    """Return `layout` flipped from left to right."""
    return layout.replace_boxes(layout.boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (layout.width, 0, layout.width, 0))
