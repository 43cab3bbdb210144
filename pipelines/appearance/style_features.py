"""One feature space for measured documents and for sampled styles, in which a distance of 1 is plainly visible."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from render.text.font_catalog import BASE_CLASSES, FAMILIES
from render.text.style import Colour
from render.theme.styles import DocumentStyle
from schemas.appearance import PageAppearance, TableAppearance, expand_colour
from schemas.boxes import Array

_MAX_DARK_LEVEL = 0.6  # mean of a fill's channels


class _Features(NamedTuple):
    """None is unknown."""

    log_size: float | None = None
    leading: float | None = None
    is_serif: float | None = None
    is_sans: float | None = None
    is_monospace: float | None = None
    is_justified: float | None = None
    side_margin: float | None = None
    column_count: float | None = None
    has_accent: float | None = None
    log_row_height: float | None = None
    has_box: float | None = None
    has_row_rules: float | None = None
    has_column_rules: float | None = None
    has_accounting_rules: float | None = None
    has_header_fill: float | None = None
    has_dark_header: float | None = None
    has_body_fill: float | None = None
    has_zebra_fill: float | None = None
    has_column_fill: float | None = None
    has_filler: float | None = None
    log_aspect_ratio: float | None = None
    has_masthead_fill: float | None = None
    has_caption_fill: float | None = None


# The difference in each feature that is a distance of 1.
_UNITS = np.array(
    _Features(0.15, 0.25, 1, 1, 0.6, 1.5, 0.05, 1, 1.2, 0.3, 1.3, 1, 0.8, 1.5, 1, 1, 1, 1, 1, 1, 0.1, 0.7, 1.2)
)


def compute_document_features(pages: Sequence[PageAppearance]) -> Array:
    """Return the [features] mean over the pages and their tables; NaN where none has a value."""
    rows = [_describe_page(page) for page in pages] + [
        _describe_table(table) for page in pages for table in page.tables
    ]
    return average_features(np.array(rows, float) / _UNITS)


def average_features(rows: Array) -> Array:
    """Return the mean of each column's known values, or NaN."""
    return np.ma.masked_invalid(rows).mean(0).filled(np.nan)


def compute_style_features(style: DocumentStyle, is_business: bool) -> Array:
    """Return the [features] that a page in `style` would have. Keys that its typesetter ignores give NaN."""
    body, table = style.body, style.table
    font_class = FAMILIES[body.font.name].font_class
    font_class = font_class if font_class == "monospace" else BASE_CLASSES[font_class]
    features = _Features(
        log_size=math.log(body.size),
        leading=body.leading,
        is_serif=font_class == "serif",
        is_sans=font_class == "sans",
        is_monospace=font_class == "monospace",
        log_row_height=math.log(table.leading + 2 * table.padding_y),
        has_box=table.border == "box",
        has_row_rules=table.has_row_rules,
        has_column_rules=table.column_rules == "all",
        has_accounting_rules=table.total_rules == "accounting",
        has_header_fill=table.header_fill is not None,
        has_dark_header=_is_dark(table.header_fill),
        has_body_fill=table.body_fill is not None,
        has_zebra_fill=table.zebra_fill is not None,
        has_column_fill=bool(table.label_fill or table.highlight_fill),
    )
    if is_business:
        features = features._replace(
            has_filler=style.business.table_filler != "none",
            has_masthead_fill=style.business.masthead_fill is not None,
            has_caption_fill=style.business.caption_fill is not None,
        )
    else:
        features = features._replace(is_justified=body.alignment == "justify", side_margin=style.page.side_margin)
    return np.array(features, float) / _UNITS


def _is_dark(fill: Colour | None) -> bool:
    return fill is not None and sum(fill) / 3 < _MAX_DARK_LEVEL


def _describe_page(page: PageAppearance) -> _Features:
    if page.font_size is None:
        return _Features()
    return _Features(
        log_size=math.log(page.font_size),
        leading=page.leading,
        is_serif=page.font_class == "serif",
        is_sans=page.font_class == "sans",
        is_monospace=page.font_class == "monospace",
        is_justified=page.is_justified,
        side_margin=page.side_margin,
        column_count=page.column_count,
        has_accent=page.accent is not None,
        log_aspect_ratio=page.aspect_ratio and math.log(page.aspect_ratio),
        has_masthead_fill=page.stationery.masthead_fill is not None if page.stationery else None,
        has_caption_fill=page.stationery.caption_fill is not None if page.stationery else None,
    )


def _describe_table(table: TableAppearance) -> _Features:
    return _Features(
        log_row_height=math.log(min(max(table.row_height / table.font_size, 1), 4)),
        has_box=table.border == "box",
        has_row_rules=table.has_row_rules,
        has_column_rules=table.has_column_rules,
        has_accounting_rules=table.has_accounting_rules,
        has_header_fill=table.header_fill is not None,
        has_dark_header=table.header_fill is not None and _is_dark(expand_colour(table.header_fill)),
        has_body_fill=table.body_fill is not None,
        has_zebra_fill=table.zebra_fill is not None,
        has_column_fill=table.label_fill is not None or table.highlight_fill is not None,
        has_filler=table.filler != "none",
    )
