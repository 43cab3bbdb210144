"""The style of a document's tables: the [table] section of a theme."""

from dataclasses import dataclass
from typing import Annotated, Literal

from render.text.fonts import FontFamily
from render.text.style import Colour
from render.theme.value_types import (
    Bounds,
    Em,
    Emphasis,
    Leading,
    RelativeFontSize,
    RuleWeight,
    Share,
    VerticalAlignment,
)


@dataclass(frozen=True)
class TableStyle:
    """`size` and rule weights are in points, and paddings in multiples of `size`. A fill of None is not painted."""

    font: FontFamily
    size: RelativeFontSize
    leading: Leading
    colour: Colour
    is_uppercase: bool
    padding_x: Em
    padding_y: Em
    full_width_share: Share  # of tables in running text; the others take their natural width
    alignment: Literal["left", "centre"]  # of a table that is narrower than its column
    indent: Annotated[float, Bounds(0, 10)]  # em from the left of a wide column, and from its right too if centred
    slack: Literal["label", "even"]  # the columns that receive spare width
    max_added_width: Em  # of the other columns, when the label column takes the slack
    number_alignment: Literal["right", "decimal", "centre", "left"]
    text_alignment: Literal["left", "centre"]
    vertical_alignment: VerticalAlignment
    has_leaders: bool
    has_separate_currency: bool

    header_emphasis: Emphasis
    header_colour: Colour  # replaced by white or `colour` where it lacks contrast with `header_fill`
    header_fill: Colour | None
    has_open_corner: bool  # `header_fill` leaves out the label column
    header_wrap_width: Annotated[float, Bounds(0, 30)]  # em; longer headers wrap even if there is room
    header_alignment: Literal["column", "centre", "left"]
    header_vertical_alignment: VerticalAlignment
    header_padding_y: Em  # added to `padding_y`
    is_header_uppercase: bool
    is_header_rotated: bool  # where the header's words would not fit its columns
    is_header_repeated: bool

    rule_colour: Colour  # rules between body rows and columns
    rule_weight: RuleWeight
    rule_dash: Literal["solid", "dashed", "dotted"]
    border_colour: Colour  # the border, the header rule and total rules
    border_weight: RuleWeight
    border: Literal["none", "top", "bottom", "horizontal", "box"]
    header_rule: Literal["none", "full", "double", "cells"]
    has_span_rules: bool
    has_row_rules: bool
    column_rules: Literal["none", "first", "header", "all"]
    total_rules: Literal["none", "full", "accounting"]

    total_emphasis: Emphasis
    section_emphasis: Emphasis
    group_spacing: Em  # above section rows and totals
    separates_records: bool  # `group_spacing` also goes above each row of a table that has running text
    body_fill: Colour | None
    zebra_fill: Colour | None
    section_fill: Colour | None
    total_fill: Colour | None
    label_fill: Colour | None  # the first column
    highlight_fill: Colour | None  # the first numeric column, or all under its spanning header
    is_highlight_bold: bool
