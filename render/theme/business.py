"""The style of invoices and statements: the [business] section of a theme."""

from dataclasses import dataclass
from typing import Annotated, Literal

from render.text.style import BLACK, Colour
from render.theme.value_types import Bounds, Em

Decoration = Literal["none", "top_bar", "bottom_bar", "bars", "sidebar", "frame", "corners", "fold_marks"]


@dataclass(frozen=True)
class BusinessStyle:
    """Sizes are multiples of `body.size`. docs/themes.md describes each key."""

    era: Literal["modern", "archive"] = "modern"
    is_preprinted: bool = False
    is_boxed: bool = False
    min_column_count: Annotated[int, Bounds(1, 8)] = 1
    max_column_count: Annotated[int, Bounds(2, 14)] = 14
    row_count: Annotated[int, Bounds(0, 100)] = 0
    margin_scale: Annotated[float, Bounds(0.2, 1.5)] = 1.0
    side_margin: Annotated[float, Bounds(0, 0.2)] = 0.0
    top_margin: Annotated[float, Bounds(0, 0.2)] = 0.0
    band_spacing: Em = 2.0
    divider: Literal["none", "solid", "dashed"] = "none"
    decoration: Decoration = "none"
    page_fill: Colour | None = None
    masthead_fill: Colour | None = None
    has_masthead_rule: bool = False
    name_size: Annotated[float, Bounds(1, 4)] = 1.5
    name_colour: Colour = BLACK
    caption_colour: Colour = BLACK
    caption_fill: Colour | None = None
    is_caption_bold: bool = True
    is_caption_uppercase: bool = False
    has_colons: bool = True
    party_frame: Literal["none", "box", "window", "sender_line"] = "none"
    references: Literal["tabbed", "justified", "right", "inline", "stacked"] = "tabbed"
    has_reference_table: bool = False
    form: Literal["rows", "columns", "cells"] = "rows"
    table_filler: Literal["none", "blank_rows", "open_row", "spread"] = "none"
    has_carried_rows: bool = True
    totals: Literal["plain", "ruled", "rows", "grid", "amount_cells"] = "ruled"
    total_fill: Colour | None = None
    total_size: Annotated[float, Bounds(1, 2)] = 1.0
    footer: Literal["centred", "columns", "message"] = "centred"
    footer_fill: Colour | None = None
    has_remittance_slip: bool = False
