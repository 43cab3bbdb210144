"""Draws a planned table part and records its grid."""

import re
from functools import cache
from itertools import accumulate

from render.backend.canvas import GridCell, RecordingCanvas, Stroke
from render.typesetting.tables.cells import compute_line_pitch
from render.typesetting.tables.records import (
    NUMERIC_TYPES,
    CellAlignment,
    MeasuredCell,
    MeasuredRow,
    TablePart,
    compute_border_inset,
)
from render.typesetting.tables.rules import draw_fills, draw_rules
from schemas.boxes import Box

_ALIGNMENT_FACTORS = {
    "left": 0.0,
    "centre": 0.5,
    "decimal": 0.5,
    "right": 1.0,
    "top": 0.0,
    "middle": 0.5,
    "bottom": 1.0,
}


def draw_table_part(canvas: RecordingCanvas, part: TablePart, x: float, y: float, key: int) -> Box:
    """Draw `part` with its top left corner at (`x`, `y`) in the current region, and return its frame.

    `key` is the table's index in its document, which the parts of a continued table share.
    """
    xs = [x + edge for edge in part.xs]
    ys = list(accumulate((row.height for row in part.rows), initial=y + compute_border_inset(part.style)))
    draw_fills(canvas, part, xs, ys)
    draw_rules(canvas, part, xs, ys)
    painter = _CellPainter(canvas, part, x)
    grid_cells = []
    for index, row in enumerate(part.rows):
        is_header = row.kind == "header"
        for cell in row.cells:
            if cell.lines:
                end = index + cell.row_span
                painter.draw_cell(cell, row, ys[index] + row.space_above, ys[end] - part.rows[end - 1].space_below)
            text = f"{cell.currency_symbol} {cell.text}" if cell.currency_symbol else cell.text.replace("\n", " ")
            source = cell.source
            grid_cells.append(
                GridCell(
                    index, cell.column, cell.row_span, cell.column_span, is_header, text, source.value, source.is_total
                )
            )
    canvas.add_table(key, xs, ys, grid_cells)
    return Box(x, y, x + part.width, y + part.height)


def draw_leader(canvas: RecordingCanvas, start: float, end: float, baseline: float, size: float) -> None:
    """Draw a row of dots that ends at `end`, for text of `size` points."""
    pitch, dot_size = round(0.42 * size, 1), round(0.1 * size + 0.05, 1)
    dot_count = int((end - start) / pitch) - 1
    if dot_count > 1:
        y = baseline - dot_size / 2
        canvas.draw_rules([(end - dot_count * pitch, y, end, y)], Stroke(dot_size, dash=(dot_size, pitch - dot_size)))


@cache
def _compile_integer_pattern(decimal_separator: str) -> re.Pattern[str]:
    """Return a pattern that matches a number's text up to the end of its integer part."""
    group_separators = ",.'’\u00a0\u202f".replace(decimal_separator, "")
    return re.compile(rf"\D*\d+(?:[{group_separators}]\d{{2,3}})*|.*")


class _CellPainter:
    """Positions the text of cells. `x` is the left edge of the part's frame."""

    def __init__(self, canvas: RecordingCanvas, part: TablePart, x: float) -> None:
        self._canvas = canvas
        self._part = part
        self._x = x
        self._pitch = compute_line_pitch(part.style)
        self._integer_pattern = _compile_integer_pattern(part.decimal_separator)
        self._decimal_positions = self._find_decimal_positions() if "decimal" in part.columns.alignments else {}
        self._number_widths = self._measure_number_columns() if canvas.mirrored else {}
        data_types = part.columns.data_types
        # Amounts sit beside the last line of their label, but cells of prose start at the top.
        is_prose_table = "text" in data_types and part.style.vertical_alignment == "bottom"
        self._body_alignment = "top" if is_prose_table else part.style.vertical_alignment
        self._has_leaders = part.style.has_leaders and data_types[0] == "label" and data_types[-1] in NUMERIC_TYPES

    def draw_cell(self, cell: MeasuredCell, row: MeasuredRow, top: float, bottom: float) -> None:
        """Draw the text of `cell` between `top` and `bottom`."""
        canvas, style = self._canvas, cell.style
        left, right = self._part.columns.get_text_extent(cell)
        left += self._x
        right += self._x
        if cell.is_rotated:
            self._draw_rotated_cell(cell, Box(left, top, right, bottom))
            return
        is_header = row.kind == "header"
        vertical_alignment = self._part.style.header_vertical_alignment if is_header else self._body_alignment
        top += (bottom - top - len(cell.lines) * self._pitch) * _ALIGNMENT_FACTORS[vertical_alignment]
        baseline = top + (self._pitch - style.height) / 2 + style.ascent
        alignment = self._get_alignment(cell, row)
        field = cell.source.field
        field_index = canvas.add_field(field.name, field.value, field.row) if field else -1
        if cell.currency_symbol:
            canvas.draw_text(cell.currency_symbol, left - cell.indent, baseline, style)
        for line in cell.lines:
            width = cell.width if line is cell.text else style.measure(line)
            x = left + (right - left - width) * _ALIGNMENT_FACTORS[alignment]
            if alignment == "decimal" and not is_header and cell.column in self._decimal_positions:
                x = self._x + self._decimal_positions[cell.column] - self._measure_integer_part(cell)
                x = max(left, min(x, right - width))
            elif alignment == "right" and not is_header and cell.column in self._number_widths:
                x = max(left, right - self._number_widths[cell.column])
            canvas.draw_text(line, x, baseline, style, field=field_index)
            baseline += self._pitch
        if self._has_leaders and cell.column == 0 and row.kind not in ("header", "section"):
            draw_leader(canvas, x + width, right, baseline - self._pitch, style.size)

    def _draw_rotated_cell(self, cell: MeasuredCell, box: Box) -> None:
        with self._canvas.rotate(box, -90) as rotated:
            top = (rotated.y0 + rotated.y1 - len(cell.lines) * self._pitch) / 2
            baseline = top + (self._pitch - cell.style.height) / 2 + cell.style.ascent
            for index, line in enumerate(cell.lines):
                self._canvas.draw_text(line, rotated.x0, baseline + index * self._pitch, cell.style)

    def _get_alignment(self, cell: MeasuredCell, row: MeasuredRow) -> CellAlignment:
        column_alignment = self._part.columns.alignments[cell.column]
        if row.kind != "header":
            return column_alignment if cell.column_span == 1 else "left"
        header_alignment = self._part.style.header_alignment
        if header_alignment != "column":
            return header_alignment
        return "centre" if cell.column_span > 1 and column_alignment != "left" else column_alignment

    def _measure_integer_part(self, cell: MeasuredCell) -> float:
        """Return the width before the decimal separator, or after it on a canvas that mirrors x."""
        match = self._integer_pattern.match(cell.text)
        width = cell.style.measure(match[0]) if match else 0.0
        return cell.width - width if self._canvas.mirrored else width

    def _measure_number_columns(self) -> dict[int, float]:
        """Return the width of the widest number in each right-aligned column.

        Numbers run left to right on a mirrored canvas too, so their last digits align only if they share an x.
        """
        widths: dict[int, float] = {}
        for row in self._part.rows:
            for cell in row.cells if row.kind != "header" else ():
                if self._part.columns.alignments[cell.column] == "right" and cell.column_span == 1:
                    widths[cell.column] = max(widths.get(cell.column, 0.0), cell.width)
        return widths

    def _find_decimal_positions(self) -> dict[int, float]:
        """Return the x of the decimal separator in each column whose numbers fit when aligned on it."""
        columns = self._part.columns
        extents: dict[int, tuple[float, float]] = {}
        for row in self._part.rows:
            for cell in row.cells if row.kind != "header" else ():
                if columns.alignments[cell.column] == "decimal" and cell.column_span == 1 and cell.text:
                    integer_width = self._measure_integer_part(cell)
                    before, after = extents.get(cell.column, (0.0, 0.0))
                    extents[cell.column] = max(before, integer_width), max(after, cell.width - integer_width)
        positions = {}
        for column, (before, after) in extents.items():
            left = columns.xs[column] + columns.left_paddings[column]
            right = columns.xs[column + 1] - columns.right_paddings[column]
            if before + after <= right - left:
                positions[column] = (left + right + before - after) / 2
        return positions
