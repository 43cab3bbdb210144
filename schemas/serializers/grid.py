"""The logical structure of a stored table, and the joining of a continued table's parts."""

from collections.abc import Sequence
from typing import NamedTuple

from schemas.rows import CellRow, TableRow

# The stored columns that `build_grid` reads.
GRID_COLUMNS = (
    "tables.corners",
    "tables.columns",
    *(f"tables.cells.{name}" for name in ("row", "column", "row_span", "column_span", "header", "text")),
)


class Grid(NamedTuple):
    """A table as HTML holds it: each of `rows` has the cells that start in it, ordered by column.

    If `is_right_to_left`, column 0 is the rightmost. Only the position in `rows` gives a cell's row in a joined table.
    """

    rows: list[list[CellRow]]
    column_count: int
    is_right_to_left: bool

    @property
    def cells(self) -> list[CellRow]:
        return [cell for row in self.rows for cell in row]

    @property
    def header_row_count(self) -> int:
        """The number of leading rows that hold only header cells."""
        is_body_row = (not all(cell["header"] for cell in row) for row in self.rows)
        return next((index for index, is_body in enumerate(is_body_row) if is_body), len(self.rows))

    def is_section_cell(self, cell: CellRow) -> bool:
        """Whether `cell` is a heading that spans a whole row of the body."""
        return cell["column_span"] == self.column_count > 1 and bool(cell["text"]) and not cell["header"]


def build_grid(table: TableRow) -> Grid:
    cells = sorted(table["cells"], key=lambda cell: cell["column"])
    row_count = max(cell["row"] + cell["row_span"] for cell in cells)
    rows: list[list[CellRow]] = [[] for _ in range(row_count)]
    for cell in cells:
        rows[cell["row"]].append(cell)
    return Grid(rows, len(table["columns"]), _is_right_to_left(table))


def order_left_to_right(grid: Grid) -> Grid:
    """Return `grid` with its columns numbered as they appear in the upright image."""
    if not grid.is_right_to_left:
        return grid
    rows = [[_mirror_cell(cell, grid.column_count) for cell in reversed(row)] for row in grid.rows]
    return Grid(rows, grid.column_count, False)


def join_grids(parts: Sequence[Grid], has_carried_rows: bool) -> Grid:
    """Return one table of the consecutive `parts`, without repeated headers.

    With `has_carried_rows`, the two rows that repeat a running sum across a break are removed too.
    """
    first_part = parts[0]
    rows = list(first_part.rows)
    for part in parts[1:]:
        body = part.rows[part.header_row_count :]
        if has_carried_rows and len(body) > 1 and _is_carried_pair(rows[-1], body[0]):
            rows.pop()
            body = body[1:]
        rows += body
    return first_part._replace(rows=rows)


def _is_right_to_left(table: TableRow) -> bool:
    """Whether the columns run against the table's top edge. Format 1 has neither corners nor such tables."""
    if "corners" not in table:
        return False
    left_x, left_y, right_x, right_y = table["corners"][:4]
    first, last = table["columns"][0], table["columns"][-1]
    step_x = last[0] + last[2] - first[0] - first[2]
    step_y = last[1] + last[3] - first[1] - first[3]
    return step_x * (right_x - left_x) + step_y * (right_y - left_y) < 0


def _mirror_cell(cell: CellRow, column_count: int) -> CellRow:
    return cell | {"column": column_count - cell["column"] - cell["column_span"]}


def _is_carried_pair(last_row: Sequence[CellRow], first_row: Sequence[CellRow]) -> bool:
    sums = _list_sums(last_row)
    return bool(sums) and sums == _list_sums(first_row)


def _list_sums(row: Sequence[CellRow]) -> list[tuple[int, str | None]]:
    return [(cell["column"], cell["value"]) for cell in row if cell["total"]]
