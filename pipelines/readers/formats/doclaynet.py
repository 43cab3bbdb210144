"""Restore the aspect ratio of DocLayNet's pages, which were stretched to a square."""

import statistics

from schemas.layout import Layout

CLASS_NAMES = tuple(
    "Caption Footnote Formula List-item Page-footer Page-header Picture Section-header Table Text Title".split()
)
_STRETCHED_SIZE = (1025, 1025)
_TEXT_LABELS = frozenset({"Text", "List-item", "Section-header", "Page-header", "Page-footer"})
_GRAPHIC_LABELS = frozenset({"Table", "Picture"})
_LETTER, _A4 = (612, 792), (595, 842)  # points
# Stretching a landscape page makes its lines tall and its columns narrow. Both are in stretched pixels.
_MIN_LANDSCAPE_LINE_HEIGHT = 14
_MAX_LANDSCAPE_COLUMN_WIDTH = 450


def restore_page_size(layout: Layout, original_size: tuple[float, float] | None = None) -> Layout:
    """Resize a DocLayNet page to `original_size`, or else to Letter or A4. Other pages are returned unchanged."""
    if (layout.width, layout.height) != _STRETCHED_SIZE:
        return layout
    if original_size:
        return layout.resize(*original_size)
    if (_TEXT_LABELS | _GRAPHIC_LABELS).isdisjoint(layout.labels):
        return layout
    short_side, long_side = _LETTER if len(layout.regions) % 2 else _A4  # a deterministic mixture of both
    return layout.resize(long_side, short_side) if _is_landscape(layout) else layout.resize(short_side, long_side)


def _is_landscape(layout: Layout) -> bool:
    heights = [region.box.height for region in layout.regions if region.label in _TEXT_LABELS]
    widths = [region.box.width for region in layout.regions if region.label == "Text"]
    if len(heights) < 3 or not widths:
        return False
    return min(heights) > _MIN_LANDSCAPE_LINE_HEIGHT and statistics.median(widths) < _MAX_LANDSCAPE_COLUMN_WIDTH
