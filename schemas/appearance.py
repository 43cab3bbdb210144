"""How a source page looks. The records hold numbers and enumerations only: no text, font name or pixel.

Lengths are in points, on the paper that the renderer chooses for the page's aspect ratio.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, is_dataclass
from types import NoneType
from typing import Any, Literal, get_args, get_origin, get_type_hints

import pyarrow as pa

Language = Literal["en", "de", "fr", "es", "it", "pt", "nl", "pl", "ru", "zh", "ja", "ar", "he", "hi"]
Script = Literal["Latn", "Cyrl", "Hani", "Arab", "Hebr", "Deva"]
FontClass = Literal["serif", "sans", "monospace"]
Capture = Literal["digital", "office_scan", "archive_scan"]
ColumnType = Literal["text", "number", "date"]
PageDecoration = Literal["none", "top_bar", "bottom_bar", "bars", "sidebar", "frame"]
CoarseColour = int  # 0xRGB, with 16 levels a channel

_ARROW_TYPES = {bool: pa.bool_(), int: pa.int32(), float: pa.float32()}


@dataclass(frozen=True)
class TableAppearance:
    """One table. A fill is None where the paper shows.

    Attributes:
        row_count: Lines of text, with the header.
        row_height: The usual distance between rows.
        column_types: From the left.
        width_share: Of the width of the page's text.
        has_accounting_rules: Whether there are short rules over or under amounts.
        rule_weight: The width of a black rule that has as much ink as the horizontal rules have.
        filler: What fills a tall frame below the last item.
        padding_x: From the labelled frame to the table's ink, at the sides.
        padding_y: Likewise at the top and bottom.
        totals_position: Where rows with nothing on their left, as totals have, lie relative to the frame.
    """

    font_size: float
    row_count: int
    row_height: float
    column_types: tuple[ColumnType, ...]
    width_share: float
    border: Literal["none", "top", "bottom", "horizontal", "box"]
    has_header_rule: bool
    has_row_rules: bool
    has_column_rules: bool
    has_accounting_rules: bool
    rule_weight: float | None
    is_header_bold: bool
    header_fill: CoarseColour | None
    body_fill: CoarseColour | None
    zebra_fill: CoarseColour | None
    label_fill: CoarseColour | None
    highlight_fill: CoarseColour | None
    filler: Literal["none", "blank_rows", "open_row"]
    padding_x: float
    padding_y: float
    totals_position: Literal["inside", "below"] | None


@dataclass(frozen=True)
class StationeryAppearance:
    """The fills and marks outside a page's tables. A fill is None where the paper shows.

    Attributes:
        masthead_fill: Of a band with text across the top of the page. `footer_fill` likewise at the bottom.
        caption_fill: Of a strip behind one line of text.
        decoration: Bars without text, or a frame, in the margins.
    """

    page_fill: CoarseColour | None = None
    masthead_fill: CoarseColour | None = None
    footer_fill: CoarseColour | None = None
    caption_fill: CoarseColour | None = None
    decoration: PageDecoration = "none"


@dataclass(frozen=True)
class PageAppearance:
    """One page. A field is None if the page has too little text to measure it.

    Attributes:
        accent: The most common saturated colour; None on a grey page.
        is_standard_font: Whether a PDF's font is Helvetica, Times, Courier or a look-alike of one.
        title_size: The largest type.
        leading: Distance between the baselines of a block, in multiples of `font_size`.
        prose_share: Share of the text outside tables that is in long lines.
        column_count: Columns of running text.
        side_margin: The mean of the left and right margins, as a share of the page's shorter side.
        top_margin: Above the first text, likewise.
        aspect_ratio: The page's width divided by its height.
        block_spacing: The mean blank height between blocks, in multiples of `font_size`.
        body_bottom: Where the text above the footer ends, as a share of the page's height.
    """

    capture: Capture
    accent: CoarseColour | None = None
    script: Script | None = None
    language: Language | None = None
    font_class: FontClass | None = None
    is_standard_font: bool | None = None
    is_bold: bool | None = None
    font_size: float | None = None
    title_size: float | None = None
    leading: float | None = None
    is_justified: bool | None = None
    prose_share: float | None = None
    column_count: int | None = None
    side_margin: float | None = None
    top_margin: float | None = None
    aspect_ratio: float | None = None
    block_spacing: float | None = None
    body_bottom: float | None = None
    stationery: StationeryAppearance | None = None
    tables: tuple[TableAppearance, ...] = ()


def quantise_colour(rgb: Iterable[float]) -> CoarseColour:
    """Return the nearest coarse colour to channels from 0 to 1."""
    red, green, blue = (round(15 * channel) for channel in rgb)
    return red << 8 | green << 4 | blue


def expand_colour(colour: CoarseColour) -> tuple[float, float, float]:
    """Return the red, green and blue channels from 0 to 1."""
    return (colour >> 8) / 15, (colour >> 4 & 15) / 15, (colour & 15) / 15


def _convert_to_arrow_type(annotation: Any) -> pa.DataType:
    arguments = get_args(annotation)
    if is_dataclass(annotation):
        return pa.struct({name: _convert_to_arrow_type(hint) for name, hint in get_type_hints(annotation).items()})
    if get_origin(annotation) is tuple:
        return pa.list_(_convert_to_arrow_type(arguments[0]))
    if NoneType in arguments:
        return _convert_to_arrow_type(arguments[0])
    return pa.string() if get_origin(annotation) is Literal else _ARROW_TYPES[annotation]


APPEARANCE_TYPE = _convert_to_arrow_type(PageAppearance)


def build_appearance_array(appearances: Sequence[PageAppearance | None]) -> pa.Array:
    return pa.array([appearance and asdict(appearance) for appearance in appearances], APPEARANCE_TYPE)


def parse_appearance(record: dict[str, Any]) -> PageAppearance:
    """Return the record of one non-null value of the `appearance` column."""
    tables = (TableAppearance(**table | {"column_types": tuple(table["column_types"])}) for table in record["tables"])
    stationery = record.get("stationery")
    values: dict[str, Any] = record | {
        "tables": tuple(tables),
        "stationery": stationery and StationeryAppearance(**stationery),
    }
    return PageAppearance(**values)
