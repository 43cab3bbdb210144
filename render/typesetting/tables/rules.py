"""Draws the fills and rules of a table part. `xs` and `ys` are the edges of its columns and rows on the page."""

from collections.abc import Iterable, Iterator, Sequence

from render.backend.canvas import RecordingCanvas, Stroke
from render.typesetting.tables.cells import DOUBLE_RULE_GAP, get_row_fill, has_open_corner
from render.typesetting.tables.records import NUMERIC_TYPES, TOTAL_KINDS, MeasuredCell, TablePart
from schemas.boxes import Box

Segment = tuple[float, float, float, float]
_DASH_PATTERNS = {"solid": (), "dashed": (3.0, 2.0), "dotted": (0.7, 1.5)}  # points


def count_header_rows(part: TablePart) -> int:
    return next((index for index, row in enumerate(part.rows) if row.kind != "header"), len(part.rows))


def draw_fills(canvas: RecordingCanvas, part: TablePart, xs: Sequence[float], ys: Sequence[float]) -> None:
    style = part.style
    header_count = count_header_rows(part)
    if style.body_fill:
        canvas.fill_background(Box(xs[0], ys[header_count], xs[-1], ys[-1]), style.body_fill)
    if style.label_fill:
        canvas.fill_background(Box(xs[0], ys[header_count], xs[1], ys[-1]), style.label_fill)
    if style.highlight_fill and (columns := part.columns.highlighted):
        canvas.fill_background(Box(xs[columns.start], ys[0], xs[columns.stop], ys[-1]), style.highlight_fill)
    if style.header_fill and header_count:
        left = xs[0]
        if has_open_corner(style, len(xs) - 1):
            left = xs[
                max(cell.column_span for row in part.rows[:header_count] for cell in row.cells if cell.column == 0)
            ]
        canvas.fill_background(Box(left, ys[0], xs[-1], ys[header_count]), style.header_fill)
    for index in range(header_count, len(part.rows)):
        fill = get_row_fill(style, part.rows[index].kind)
        if not fill and (index - header_count) % 2 == bool(style.header_fill):
            fill = style.zebra_fill
        if fill:
            canvas.fill_background(Box(xs[0], ys[index], xs[-1], ys[index + 1]), fill)


def draw_rules(canvas: RecordingCanvas, part: TablePart, xs: Sequence[float], ys: Sequence[float]) -> None:
    style = part.style
    inner_rules = [*_list_row_rules(part, xs, ys), *_list_column_rules(part, xs, ys)]
    canvas.draw_rules(inner_rules, Stroke(style.rule_weight, style.rule_colour, _DASH_PATTERNS[style.rule_dash]))
    thin_rules = [*_list_header_rules(part, xs, ys), *_list_total_rules(part, xs, ys)]
    canvas.draw_rules(thin_rules, Stroke(min(style.rule_weight, style.border_weight), style.border_colour))
    border = Stroke(style.border_weight, style.border_colour)
    if style.border == "box":
        canvas.draw_rectangle(Box(xs[0], ys[0], xs[-1], ys[-1]), border, None)
    else:
        edges = {"none": (), "top": (ys[0],), "bottom": (ys[-1],), "horizontal": (ys[0], ys[-1])}[style.border]
        canvas.draw_rules([(xs[0], y, xs[-1], y) for y in edges], border)


def _merge_intervals(intervals: Iterable[tuple[int, int]]) -> list[list[int]]:
    """Join sorted index intervals that touch."""
    merged: list[list[int]] = []
    for start, end in intervals:
        if merged and merged[-1][1] == start:
            merged[-1][1] = end
        else:
            merged.append([start, end])
    return merged


def _list_row_rules(part: TablePart, xs: Sequence[float], ys: Sequence[float]) -> Iterator[Segment]:
    style = part.style
    header_count = count_header_rows(part)
    has_header_grid = style.column_rules in ("all", "header")
    for index, row in enumerate(part.rows[1:], 1):
        if index < header_count:
            is_ruled = has_header_grid
        else:
            is_ruled = style.has_row_rules and (index > header_count or style.header_rule == "none")
        if is_ruled and not row.is_spanned:
            yield xs[0], ys[index], xs[-1], ys[index]
        elif is_ruled:
            for start, end in _merge_intervals((cell.column, cell.column + cell.column_span) for cell in row.cells):
                yield xs[start], ys[index], xs[end], ys[index]


def _list_column_rules(part: TablePart, xs: Sequence[float], ys: Sequence[float]) -> Iterator[Segment]:
    mode = part.style.column_rules
    if mode == "none":
        return
    intervals: list[list[tuple[int, int]]] = [[] for _ in xs]
    for index, row in enumerate(part.rows[: count_header_rows(part)] if mode == "header" else part.rows):
        for cell in row.cells:
            intervals[cell.column].append((index, index + cell.row_span))
    for column in range(1, 2 if mode == "first" else len(xs)):
        for start, end in _merge_intervals(intervals[column]):
            yield xs[column], ys[start], xs[column], ys[end]


def _build_cell_rule(part: TablePart, cell: MeasuredCell, xs: Sequence[float], y: float) -> Segment:
    """Return a rule across `cell` that leaves a gap to its neighbours."""
    last = cell.column + cell.column_span - 1
    return (
        xs[cell.column] + part.columns.left_paddings[cell.column],
        y,
        xs[last + 1] - part.columns.right_paddings[last],
        y,
    )


def _list_header_rules(part: TablePart, xs: Sequence[float], ys: Sequence[float]) -> Iterator[Segment]:
    style = part.style
    header_count = count_header_rows(part)
    if not header_count:
        return
    has_span_rules = style.has_span_rules and style.column_rules not in ("all", "header")
    for index, row in enumerate(part.rows[:header_count]):
        for cell in row.cells:
            end = index + cell.row_span
            is_ruled = style.header_rule == "cells" if end == header_count else has_span_rules and cell.column_span > 1
            if is_ruled and (cell.text or (cell.column and end == header_count)):
                yield _build_cell_rule(part, cell, xs, ys[end])
    y = ys[header_count]
    if style.header_rule in ("full", "double"):
        yield xs[0], y, xs[-1], y
    if style.header_rule == "double":
        yield xs[0], y - DOUBLE_RULE_GAP, xs[-1], y - DOUBLE_RULE_GAP


def _list_total_rules(part: TablePart, xs: Sequence[float], ys: Sequence[float]) -> Iterator[Segment]:
    mode = part.style.total_rules
    for index, row in enumerate(part.rows):
        if mode == "none" or row.kind not in TOTAL_KINDS or row.is_spanned:
            continue
        top, bottom = ys[index], ys[index + 1]
        if mode == "full":
            yield xs[0], top, xs[-1], top
            if row.kind == "total":
                yield xs[0], bottom, xs[-1], bottom
            continue
        for cell in row.cells:
            if cell.text and part.columns.data_types[cell.column] in NUMERIC_TYPES:
                yield _build_cell_rule(part, cell, xs, top)
                if row.kind == "total":
                    yield _build_cell_rule(part, cell, xs, bottom - DOUBLE_RULE_GAP)
                    yield _build_cell_rule(part, cell, xs, bottom)
