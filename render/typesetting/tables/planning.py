"""Fits a table to one or more frames: chooses its column count, font size and row count, and splits it into parts."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from render.content.records import Column, Row, TableContent, TableSource
from render.text.style import SIZE_STEP
from render.theme.table_style import TableStyle
from render.typesetting.tables.cells import (
    add_currency_symbols,
    compute_row_height,
    measure_rows,
    rotate_leaf_headers,
    wrap_rows,
)
from render.typesetting.tables.columns import fit_columns
from render.typesetting.tables.records import (
    ColumnLayout,
    MeasuredRow,
    TableOptions,
    TablePart,
    TablePlan,
    compute_border_inset,
)
from schemas.boxes import Box

_DEFAULT_OPTIONS = TableOptions()
_MIN_COLUMN_WIDTH = 3.2  # em, for the first estimate of the column count
_MIN_FONT_SCALE = 0.84  # columns are dropped before the font shrinks further
_MIN_FONT_SIZE = 5.5  # points
_MIN_COMPACT_FONT_SIZE = 3.0  # points, in frames that are too small for the style
_MAX_SPREAD = 1.6  # em added to a row by the `spread` filler
_MAX_GROUP_GAP = 3.5  # em added by the `gaps` filler
_ESTIMATED_HEADER_ROW_COUNT = 1.5
_MAX_ATTEMPT_COUNT = 24
_FIT_TOLERANCE = 1e-6


class _MeasuredTable(NamedTuple):
    content: TableContent
    style: TableStyle
    columns: ColumnLayout
    header: list[MeasuredRow]
    body: list[MeasuredRow]
    overflow_ratio: float


def plan_table(
    source: TableSource, frames: Sequence[Box], style: TableStyle, options: TableOptions = _DEFAULT_OPTIONS
) -> TablePlan | None:
    """Return the longest table of `source` that fits `frames` in order, or None if no row fits at this style.

    Every part has the same columns, no wider than the narrowest frame.
    """
    width = min(frame.width for frame in frames)
    heights = [frame.height - 2 * compute_border_inset(style) for frame in frames]
    row_height = compute_row_height(style)
    if width < 2 * style.size or min(heights) < row_height:
        return None
    estimated_row_count = sum(heights) / row_height - _ESTIMATED_HEADER_ROW_COUNT * options.has_header
    row_count = max(1, min(options.max_row_count, round(estimated_row_count)))
    column_count = max(2, min(options.max_column_count, int(width / (_MIN_COLUMN_WIDTH * style.size))))
    for _ in range(_MAX_ATTEMPT_COUNT):
        content = source.build_table(row_count, column_count)
        if not content.rows:
            return None
        table = _measure_shrinking(content, style, width, options)
        if table.overflow_ratio > 1 + _FIT_TOLERANCE:
            current_count = min(column_count, len(content.columns))
            column_count = min(current_count - 1, int(current_count / table.overflow_ratio) + 1)
            if column_count < 2:
                return None
            continue
        parts, fitted_row_count = _split_rows(table, heights, options)
        if fitted_row_count == len(table.body):
            return TablePlan(content, parts)
        row_count = min(row_count - 1, max(1, fitted_row_count))
        if row_count < 1:
            return None
    return None


def plan_compact_table(
    source: TableSource, frames: Sequence[Box], style: TableStyle, options: TableOptions = _DEFAULT_OPTIONS
) -> TablePlan | None:
    """Like `plan_table`, for frames that cannot change: gives up padding, font size, the header and finally columns."""
    if plan := plan_table(source, frames, style, options):
        return plan
    size = min(style.size, min(frame.height for frame in frames) / 1.7, min(frame.width for frame in frames) / 4)
    style = replace(style, padding_x=0.25, padding_y=0.05, header_padding_y=0, group_spacing=0, leading=1.0)
    style = replace(style, border_weight=min(style.border_weight, 0.5), rule_weight=min(style.rule_weight, 0.5))
    for scale, has_header in ((0.85, options.has_header), (0.85, False), (0.6, False)):
        style = replace(style, size=max(_MIN_COMPACT_FONT_SIZE, size * scale // SIZE_STEP * SIZE_STEP))
        if plan := plan_table(source, frames, style, options._replace(has_header=has_header)):
            return plan
    return plan_table(_SingleColumnSource(source), frames, style, options._replace(has_header=False))


class _SingleColumnSource(NamedTuple):
    """The body cells of the last column of `source`, for frames that are too narrow for two columns."""

    source: TableSource

    def build_table(self, row_count: int, max_column_count: int) -> TableContent:
        rows = self.source.build_table(max(3, row_count), max_column_count).rows
        cells = [row.cells[-1] for row in rows if row.kind == "body" and row.cells and row.cells[-1].text]
        if cells and len(cells[0].text) > 8:
            cells = [cell._replace(text=cell.text[:4].strip(), value=None, field=None) for cell in cells]
        single_cells = (cell._replace(column_span=1, row_span=1, is_total=False) for cell in cells[:row_count])
        return TableContent((Column("number"),), (), tuple(Row((cell,)) for cell in single_cells))


def _measure_shrinking(content: TableContent, style: TableStyle, width: float, options: TableOptions) -> _MeasuredTable:
    """Measure `content`, at a slightly smaller font size if that makes it fit `width`."""
    table = _measure_table(content, style, width, options)
    size = 0.995 * style.size / table.overflow_ratio // SIZE_STEP * SIZE_STEP
    if table.overflow_ratio > 1 and size >= max(_MIN_FONT_SIZE, _MIN_FONT_SCALE * style.size):
        return _measure_table(content, replace(style, size=size), width, options)
    return table


def _measure_table(content: TableContent, style: TableStyle, width: float, options: TableOptions) -> _MeasuredTable:
    header = measure_rows(content.header_rows if options.has_header else (), content, style)
    body = measure_rows(content.rows, content, style)
    if style.is_header_rotated:
        rotate_leaf_headers(header, content, style)
    if style.has_separate_currency and options.currency_symbol:
        add_currency_symbols(body, content, options.currency_symbol)
    # The last carried row has the widest sums, unless they change sign.
    carried_rows = content.build_carried_rows(len(body) - 1) if options.has_carried_rows and len(body) > 1 else None
    extra_rows = measure_rows(carried_rows, content, style) if carried_rows else []
    columns, overflow_ratio = fit_columns(header + body + extra_rows, content, style, width, options.min_width_share)
    if overflow_ratio <= 1 + _FIT_TOLERANCE:
        wrap_rows(header, columns, style)
        wrap_rows(body, columns, style)
    return _MeasuredTable(content, style, columns, header, body, overflow_ratio)


def _measure_extra_rows(rows: Sequence[Row], table: _MeasuredTable) -> list[MeasuredRow]:
    measured_rows = measure_rows(rows, table.content, table.style)
    wrap_rows(measured_rows, table.columns, table.style)
    return measured_rows


def _sum_heights(rows: Sequence[MeasuredRow]) -> float:
    return sum(row.height for row in rows)


def _split_rows(
    table: _MeasuredTable, heights: Sequence[float], options: TableOptions
) -> tuple[tuple[TablePart, ...], int]:
    """Return the parts, and the number of body rows that they hold."""
    parts = []
    start = 0
    leading_rows = table.header
    for index, height in enumerate(heights):
        later_count = len(heights) - 1 - index
        free_height = height - _sum_heights(leading_rows)
        reserved_count = 2 * later_count * options.uses_all_frames  # a body row, and a total
        end = start
        while end < max(start + 1, len(table.body) - reserved_count) and table.body[end].height <= free_height:
            free_height -= table.body[end].height
            end += 1
        carried_rows: list[MeasuredRow] = []
        if later_count and end < len(table.body):
            end, carried_rows = _find_break(table, start, end, free_height, options.has_carried_rows)
        if end == start:
            break
        rows = _fill_frame([*leading_rows, *table.body[start:end], *carried_rows[:1]], height, table, options)
        parts.append(TablePart(tuple(rows), table.columns, table.style, options.decimal_separator))
        start = end
        if start == len(table.body):
            break
        leading_rows = [*(table.header if table.style.is_header_repeated else ()), *carried_rows[1:]]
    return tuple(parts), start


def _find_break(
    table: _MeasuredTable, start: int, max_end: int, free_height: float, has_carried_rows: bool
) -> tuple[int, list[MeasuredRow]]:
    """Return the last valid break up to `max_end`, and its carried rows. `free_height` lies below `max_end`."""
    body = table.body
    for end in range(max_end, start, -1):
        if not body[end].is_spanned and body[end - 1].kind != "section" and body[end].kind != "total":
            carried = table.content.build_carried_rows(end) if has_carried_rows else None
            carried_rows = _measure_extra_rows(carried or (), table)
            if _sum_heights(carried_rows[:1]) <= free_height:
                return end, carried_rows
        free_height += body[end - 1].height
    return (start if body[max_end].is_spanned else max_end), []


def _separate_groups(rows: list[MeasuredRow], free_height: float, max_gap: float) -> list[MeasuredRow]:
    """Return `rows` with up to `free_height` points shared out below the header and above each section."""
    starts_group = [False] + [
        row.kind != above.kind and (row.kind == "section" or above.kind == "header") for above, row in pairwise(rows)
    ]
    gap = min(free_height / max(1, sum(starts_group)), max_gap)
    return [
        replace(row, height=row.height + gap, space_above=row.space_above + gap) if is_start else row
        for row, is_start in zip(rows, starts_group, strict=True)
    ]


def _fill_frame(
    rows: list[MeasuredRow], height: float, table: _MeasuredTable, options: TableOptions
) -> list[MeasuredRow]:
    """Return `rows` extended towards `height`. Blank rows go above the closing totals."""
    free_height = height - _sum_heights(rows) - _FIT_TOLERANCE
    if options.filler == "none" or free_height <= 0:
        return rows
    if options.filler == "gaps":
        rows = _separate_groups(rows, free_height, _MAX_GROUP_GAP * table.style.size)
        free_height = max(0.0, height - _sum_heights(rows) - _FIT_TOLERANCE)
    elif options.filler != "spread":
        (blank_row,) = _measure_extra_rows([Row((), "blank")], table)
        if blank_count := int(free_height / blank_row.height):
            blank_count = 1 if options.filler == "open_row" else blank_count
            blank_row.height = free_height / blank_count
            index = len(rows)
            while index > 1 and rows[index - 1].kind in ("total", "carried") and not rows[index - 1].is_spanned:
                index -= 1
            return [*rows[:index], *[blank_row] * blank_count, *rows[index:]]
    added = min(free_height / len(rows), _MAX_SPREAD * table.style.size)
    return [
        MeasuredRow(
            row.kind,
            row.cells,
            row.is_spanned,
            row.height + added,
            row.space_above + added / 2,
            row.space_below + added / 2,
        )
        for row in rows
    ]
