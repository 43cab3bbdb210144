"""Assigns cells to grid positions, measures them and wraps them to their columns."""

from collections.abc import Sequence

from render.content.records import Cell, Row, RowKind, TableContent
from render.text.line_breaking import wrap_text
from render.text.style import BLACK, WHITE, Colour, TextStyle
from render.theme.table_style import TableStyle
from render.typesetting.tables.records import NUMERIC_TYPES, TOTAL_KINDS, ColumnLayout, MeasuredCell, MeasuredRow

ROTATED_HEADER_LENGTH = 7.5  # em
DOUBLE_RULE_GAP = 1.7  # points between the centres of a double rule's lines
_INDENT = 0.9  # em a nesting level
_MIN_CONTRAST = 0.42  # difference in luminance
_MIN_ROTATED_COLUMN_COUNT = 7
_EMPTY_CELL = Cell("")
_FIT_TOLERANCE = 1e-6  # points


def choose_text_colour(preferred: Colour, fill: Colour | None) -> Colour:
    """Return `preferred` if it is legible on `fill`, and otherwise white or black."""
    background = _compute_luminance(fill or WHITE)
    if abs(_compute_luminance(preferred) - background) >= _MIN_CONTRAST:
        return preferred
    return WHITE if background < 0.58 else BLACK


def _compute_luminance(colour: Colour) -> float:
    return 0.299 * colour[0] + 0.587 * colour[1] + 0.114 * colour[2]


def get_row_fill(style: TableStyle, kind: RowKind) -> Colour | None:
    if kind == "header":
        return style.header_fill
    if kind == "section":
        return style.section_fill
    return style.total_fill if kind == "total" else None


def has_open_corner(style: TableStyle, column_count: int) -> bool:
    return style.has_open_corner and column_count > 1


def build_cell_style(style: TableStyle, kind: RowKind) -> TextStyle:
    """Return the text style of a row of `kind`."""
    emphasis, colour = "regular", style.colour
    if kind == "header":
        emphasis, colour = style.header_emphasis, style.header_colour
    elif kind == "section":
        emphasis = style.section_emphasis
    elif kind in TOTAL_KINDS:
        emphasis = style.total_emphasis
    return TextStyle(getattr(style.font, emphasis), style.size, choose_text_colour(colour, get_row_fill(style, kind)))


def compute_line_pitch(style: TableStyle) -> float:
    heights = (TextStyle(font, style.size).height for font in (style.font.regular, style.font.bold))
    return max(style.size * style.leading, *heights)


def compute_row_height(style: TableStyle) -> float:
    """Return the height of a body row with one line."""
    return compute_line_pitch(style) + 2 * style.padding_y * style.size


def find_highlighted_columns(content: TableContent) -> range:
    """Return the columns of the current period: the first money column, or all that share its spanning header."""
    data_types = [column.data_type for column in content.columns]
    numeric = [index for index, data_type in enumerate(data_types) if data_type in NUMERIC_TYPES]
    if len(numeric) < 2:
        return range(0)
    first = data_types.index("money") if "money" in data_types else numeric[0]
    start = 0
    for cell in content.header_rows[0].cells if content.header_rows else ():
        if start == first and cell.column_span < len(numeric):
            return range(first, min(first + cell.column_span, len(data_types)))
        start += cell.column_span
    return range(first, first + 1)


def measure_rows(rows: Sequence[Row], content: TableContent, style: TableStyle) -> list[MeasuredRow]:
    """Return `rows` with every grid position covered: short rows get empty cells, and spans are clipped to the grid."""
    column_count = len(content.columns)
    styles = {kind: build_cell_style(style, kind) for kind in {row.kind for row in rows}}
    bold_columns = find_highlighted_columns(content) if style.is_highlight_bold else ()
    bold_style = TextStyle(style.font.bold, style.size, style.colour)
    free_from_row = [0] * column_count
    measured_rows = []
    for row_index, row in enumerate(rows):
        is_uppercase = style.is_uppercase or (style.is_header_uppercase and row.kind == "header")
        is_spanned = max(free_from_row) > row_index
        sources = iter(row.cells)
        cells = []
        column = 0
        while column < column_count:
            if free_from_row[column] > row_index:
                column += 1
                continue
            source = next(sources, _EMPTY_CELL)
            column_span = row_span = 1
            if source.column_span > 1 or source.row_span > 1:
                column_span = min(source.column_span, column_count - column)
                row_span = min(source.row_span, len(rows) - row_index)
                free_from_row[column : column + column_span] = [row_index + row_span] * column_span
            text = source.text.upper() if is_uppercase else source.text
            text_style = bold_style if column in bold_columns and row.kind == "body" else styles[row.kind]
            if column == 0 and row.kind == "header" and has_open_corner(style, column_count):
                text_style = text_style._replace(colour=style.colour)
            width = max(map(text_style.measure, text.split("\n"))) if "\n" in text else text_style.measure(text)
            cells.append(MeasuredCell(source, column, column_span, row_span, text, text_style, width))
            column += column_span
        if row.indent and cells:
            cells[0].indent = row.indent * _INDENT * style.size
        measured_rows.append(MeasuredRow(row.kind, cells, is_spanned))
    return measured_rows


def rotate_leaf_headers(header: Sequence[MeasuredRow], content: TableContent, style: TableStyle) -> None:
    """Mark the last header row's numeric cells as rotated if the table has many columns with long headers."""
    if not header or len(content.columns) < _MIN_ROTATED_COLUMN_COUNT:
        return
    cells = [
        cell
        for cell in header[-1].cells
        if cell.column_span == 1 and content.columns[cell.column].data_type in NUMERIC_TYPES
    ]
    if any(cell.width > ROTATED_HEADER_LENGTH * style.size * 0.7 for cell in cells):
        for cell in cells:
            cell.is_rotated = True
            cell.lines = _wrap_cell(cell, ROTATED_HEADER_LENGTH * style.size)


def add_currency_symbols(body: Sequence[MeasuredRow], content: TableContent, symbol: str) -> None:
    """Give `symbol` to the money cells of the first body row and of totals, as financial statements do."""
    first_row = next((row for row in body if row.kind == "body"), None)
    for row in body:
        if row is first_row or row.kind == "total":
            for cell in row.cells:
                is_amount = content.columns[cell.column].data_type == "money" and cell.source.value is not None
                if is_amount and not cell.source.field and symbol not in cell.text and "%" not in cell.text:
                    cell.currency_symbol = symbol
                    cell.indent = cell.style.measure(symbol) + cell.style.size / 2


def wrap_rows(rows: Sequence[MeasuredRow], columns: ColumnLayout, style: TableStyle) -> None:
    """Set the `lines` of each cell and the `height` of each row."""
    pitch = compute_line_pitch(style)
    text_widths = [
        columns.xs[index + 1] - columns.xs[index] - left - right + _FIT_TOLERANCE
        for index, (left, right) in enumerate(zip(columns.left_paddings, columns.right_paddings, strict=True))
    ]
    separates_records = style.separates_records and "text" in columns.data_types
    spanning_cells = []
    for row_index, row in enumerate(rows):
        text_height = pitch
        for cell in row.cells:
            if cell.is_rotated:
                text_height = max(text_height, ROTATED_HEADER_LENGTH * style.size)
            elif cell.width + cell.indent <= text_widths[cell.column] and "\n" not in cell.text:
                cell.lines = (cell.text,) if cell.text else ()
            else:
                left, right = columns.get_text_extent(cell)
                cell.lines = _wrap_cell(cell, right - left + _FIT_TOLERANCE)
                if cell.row_span > 1:
                    spanning_cells.append((row_index, cell))
                else:
                    text_height = max(text_height, len(cell.lines) * pitch)
        _set_row_height(row, text_height, style, starts_group=row_index == 0 or separates_records)
    for row_index, cell in spanning_cells:
        covered = rows[row_index : row_index + cell.row_span]
        available = sum(row.height for row in covered) - covered[0].space_above - covered[-1].space_below
        for row in covered:
            row.height += max(0.0, len(cell.lines) * pitch - available) / len(covered)


def _wrap_cell(cell: MeasuredCell, width: float) -> tuple[str, ...]:
    return tuple(wrap_text(cell.text, cell.style, width))


def _set_row_height(row: MeasuredRow, text_height: float, style: TableStyle, *, starts_group: bool) -> None:
    row.space_above = row.space_below = style.padding_y * style.size
    if row.kind == "header":
        row.space_above += style.header_padding_y * style.size
        row.space_below += style.header_padding_y * style.size
        if style.header_rule == "double":
            row.space_below += DOUBLE_RULE_GAP
    elif row.kind == "section" or (row.kind == "body" and starts_group):
        row.space_above += style.group_spacing * style.size
    elif row.kind in TOTAL_KINDS:
        row.space_above += style.group_spacing * style.size / 2
        if style.total_rules == "accounting":
            row.space_above += DOUBLE_RULE_GAP / 2
            row.space_below += DOUBLE_RULE_GAP * (1.5 if row.kind == "total" else 0.5)
    row.height = row.space_above + text_height + row.space_below
