"""A table as PubTabNet's structure tokens, and as the HTML that those tokens spell."""

from collections.abc import Iterator
from html import escape

from schemas.rows import CellRow
from schemas.serializers.grid import Grid

_CELL_END = "</td>"


def list_structure_tokens(grid: Grid) -> list[str]:
    """Return the tags inside `<table>`. Each span attribute is a token, and header cells are `<td>` in `<thead>`."""
    header_row_count = grid.header_row_count
    tokens = []
    for section, rows in (("thead", grid.rows[:header_row_count]), ("tbody", grid.rows[header_row_count:])):
        if not rows:
            continue
        tokens.append(f"<{section}>")
        for row in rows:
            tokens.append("<tr>")
            for cell in row:
                tokens += _iterate_cell_tokens(cell)
            tokens.append("</tr>")
        tokens.append(f"</{section}>")
    return tokens


def format_table_html(grid: Grid) -> str:
    """Return a `<table>` element with one row a line."""
    texts = (escape(cell["text"], quote=False) for cell in grid.cells)
    pieces = ['<table dir="rtl">\n' if grid.is_right_to_left else "<table>\n"]
    for token in list_structure_tokens(grid):
        if token == _CELL_END:
            pieces.append(next(texts))
        pieces.append("</tr>\n" if token == "</tr>" else token)
    pieces.append("</table>")
    return "".join(pieces)


def _iterate_cell_tokens(cell: CellRow) -> Iterator[str]:
    if cell["row_span"] == cell["column_span"] == 1:
        yield "<td>"
    else:
        yield "<td"
        if cell["column_span"] > 1:
            yield f' colspan="{cell["column_span"]}"'
        if cell["row_span"] > 1:
            yield f' rowspan="{cell["row_span"]}"'
        yield ">"
    yield _CELL_END
