"""Computes column widths from the content of a table."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from render.content.records import DataType, TableContent
from render.theme.table_style import TableStyle
from render.typesetting.tables.cells import compute_line_pitch, find_highlighted_columns
from render.typesetting.tables.records import (
    NUMERIC_TYPES,
    CellAlignment,
    ColumnLayout,
    MeasuredCell,
    MeasuredRow,
    compute_border_inset,
)

_WRAPPING_TYPES = ("label", "text")
_FIRST_IDEOGRAPH = "\u2e80"  # text from here on breaks between any two characters
# Widths in em.
_MIN_TEXT_WIDTH = 9.0  # a text column wraps no narrower than this
_MAX_WORD_WIDTH = 12.0  # longer words are broken
_IDEOGRAPH_WORD_WIDTH = 3.0


class _ColumnWidths(NamedTuple):
    """Per column: the least width, the width at which no body cell wraps, and that at which short headers do not."""

    minimum: list[float]
    unwrapped: list[float]
    preferred: list[float]


def fit_columns(
    rows: Sequence[MeasuredRow], content: TableContent, style: TableStyle, max_width: float, min_width_share: float
) -> tuple[ColumnLayout, float]:
    """Return the columns, and the ratio of their least total width to `max_width`. Above 1, the columns do not fit."""
    data_types = tuple(column.data_type for column in content.columns)
    padding = style.padding_x * style.size
    outer_padding = padding if _has_visible_sides(style) else 0.0
    left_paddings = (outer_padding, *[padding] * (len(data_types) - 1))
    right_paddings = left_paddings[::-1]
    inset = compute_border_inset(style)
    total_padding = 2 * sum(left_paddings) + 2 * inset
    alignments = tuple(_get_alignment(data_type, index, style) for index, data_type in enumerate(data_types))

    measured = _measure_columns(rows, data_types, style)
    available = max_width - total_padding
    if sum(measured.unwrapped) > available:
        widths = _interpolate_widths(measured.minimum, measured.unwrapped, available)
    elif sum(measured.preferred) > available:
        widths = _interpolate_widths(measured.unwrapped, measured.preferred, available)
    else:
        widths = _distribute_slack(measured.preferred, data_types, style, min_width_share * max_width - total_padding)
        if alignments[-1] != "right" and not _has_full_width_ink(style):
            widths[-1] = measured.preferred[-1]  # the frame ends where the text does

    xs = tuple(accumulate(map(sum, zip(left_paddings, widths, right_paddings, strict=True)), initial=inset))
    layout = ColumnLayout(xs, left_paddings, right_paddings, data_types, alignments, find_highlighted_columns(content))
    return layout, (sum(measured.minimum) + total_padding) / max_width


def _has_visible_sides(style: TableStyle) -> bool:
    fills = (style.header_fill, style.body_fill, style.zebra_fill, style.section_fill, style.total_fill)
    return style.border == "box" or style.column_rules != "none" or any(fills) or bool(style.label_fill)


def _has_full_width_ink(style: TableStyle) -> bool:
    has_rules = style.border != "none" or style.header_rule != "none" or style.has_row_rules
    return has_rules or bool(style.header_fill or style.body_fill or style.zebra_fill)


def _get_alignment(data_type: DataType, index: int, style: TableStyle) -> CellAlignment:
    if data_type in NUMERIC_TYPES:
        return style.number_alignment
    if style.number_alignment == "centre" and index > 0 and data_type not in _WRAPPING_TYPES:
        return "centre"
    return style.text_alignment


def _measure_longest_word(cell: MeasuredCell) -> float:
    if not cell.text.strip():
        return 0.0
    if max(cell.text) >= _FIRST_IDEOGRAPH:
        return min(cell.width, _IDEOGRAPH_WORD_WIDTH * cell.style.size)
    longest = max(map(cell.style.measure, cell.text.replace("\n", " ").split(" ")))
    return min(longest, _MAX_WORD_WIDTH * cell.style.size)


def _measure_columns(rows: Sequence[MeasuredRow], data_types: Sequence[DataType], style: TableStyle) -> _ColumnWidths:
    minimum = [style.size] * len(data_types)
    unwrapped = list(minimum)
    headers = list(minimum)
    spanning_headers = []
    for row in rows:
        for cell in row.cells:
            column = cell.column
            if cell.column_span > 1:
                if row.kind == "header":
                    spanning_headers.append(cell)
            elif cell.is_rotated:
                minimum[column] = max(minimum[column], len(cell.lines) * compute_line_pitch(style))
            elif row.kind == "header":
                minimum[column] = max(minimum[column], _measure_longest_word(cell))
                headers[column] = max(headers[column], min(cell.width, style.header_wrap_width * style.size))
            elif cell.width + cell.indent > unwrapped[column]:
                unwrapped[column] = cell.width + cell.indent
    for column, data_type in enumerate(data_types):
        limit = _MIN_TEXT_WIDTH * style.size if data_type in _WRAPPING_TYPES else unwrapped[column]
        minimum[column] = max(minimum[column], min(unwrapped[column], limit))
    for cell in spanning_headers:
        covered = range(cell.column, cell.column + cell.column_span)
        for widths, needed in ((minimum, _measure_longest_word(cell)), (headers, cell.width)):
            deficit = needed - sum(max(widths[column], minimum[column]) for column in covered)
            for column in covered if deficit > 0 else ():
                widths[column] = max(widths[column], minimum[column]) + deficit / len(covered)
    unwrapped = list(map(max, unwrapped, minimum, strict=True))
    return _ColumnWidths(minimum, unwrapped, list(map(max, unwrapped, headers, strict=True)))


def _interpolate_widths(lower: Sequence[float], upper: Sequence[float], total: float) -> list[float]:
    """Return widths between `lower` and `upper` that sum to `total`, or `lower` if its sum is greater.

    Columns that lack little are satisfied first, so short labels do not wrap for the sake of a long text column.
    """
    widths = list(lower)
    free_width = max(0.0, total - sum(lower))
    order = sorted(range(len(widths)), key=lambda column: upper[column] - lower[column])
    for rank, column in enumerate(order):
        added = min(upper[column] - lower[column], free_width / (len(order) - rank))
        widths[column] += added
        free_width -= added
    return widths


def _distribute_slack(
    preferred: Sequence[float], data_types: Sequence[DataType], style: TableStyle, total: float
) -> list[float]:
    """Widen `preferred` to `total`: first to equal numeric columns, and then as `style.slack` says."""
    numeric_width = max(
        (width for width, kind in zip(preferred, data_types, strict=True) if kind in NUMERIC_TYPES), default=0
    )
    equalised = [
        numeric_width if kind in NUMERIC_TYPES else width for width, kind in zip(preferred, data_types, strict=True)
    ]
    widths = _interpolate_widths(preferred, equalised, total)
    slack = max(0.0, total - sum(widths))
    wrapping = [column for column, kind in enumerate(data_types) if kind in _WRAPPING_TYPES]
    if style.slack == "even" or not wrapping:
        return [width + slack / len(widths) for width in widths]
    added = min(slack / (len(widths) + 1), style.max_added_width * style.size)
    remainder = slack - added * len(widths)
    wrapping_width = sum(widths[column] for column in wrapping)
    return [
        width + added + (remainder * width / wrapping_width if column in wrapping else 0)
        for column, width in enumerate(widths)
    ]
