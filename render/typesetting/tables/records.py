"""The records that pass between the steps of the table engine. Lengths are in points."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from render.content.records import Cell, DataType, RowKind, TableContent
from render.text.style import TextStyle
from render.theme.table_style import TableStyle

CellAlignment = Literal["left", "centre", "right", "decimal"]
Filler = Literal["none", "blank_rows", "open_row", "spread", "gaps"]
NUMERIC_TYPES = ("number", "money")
TOTAL_KINDS = ("subtotal", "total", "carried")


class TableOptions(NamedTuple):
    """How one table uses its frames.

    Attributes:
        min_width_share: The table takes its natural width, but at least this share of the frame's.
        max_row_count: A limit on the rows below the header, over all frames.
        filler: What takes up a frame's remaining height: blank rows, one tall blank row, more padding in each row,
            or space between groups of rows.
        uses_all_frames: Move rows to later frames so that none is empty, even if they fit an earlier one.
        currency_symbol: Set at the left of money cells if the style has `has_separate_currency`.
    """

    min_width_share: float = 1.0
    max_row_count: int = 1000
    max_column_count: int = 14
    filler: Filler = "none"
    has_header: bool = True
    has_carried_rows: bool = True
    uses_all_frames: bool = True
    currency_symbol: str = ""
    decimal_separator: str = "."


@dataclass(slots=True)
class MeasuredCell:
    """A cell at its grid position. `width` is that of the unwrapped `text`; `wrap_rows` sets `lines`."""

    source: Cell
    column: int
    column_span: int
    row_span: int
    text: str
    style: TextStyle
    width: float
    indent: float = 0.0
    currency_symbol: str = ""
    is_rotated: bool = False
    lines: tuple[str, ...] = ()


@dataclass(slots=True)
class MeasuredRow:
    """`height` includes `space_above` and `space_below`. `is_spanned` is true if a cell of an earlier row covers it."""

    kind: RowKind
    cells: list[MeasuredCell]
    is_spanned: bool = False
    height: float = 0.0
    space_above: float = 0.0
    space_below: float = 0.0


class ColumnLayout(NamedTuple):
    """`xs` are the column edges from the table's left. Text keeps the paddings from the edges of its column."""

    xs: tuple[float, ...]
    left_paddings: tuple[float, ...]
    right_paddings: tuple[float, ...]
    data_types: tuple[DataType, ...]
    alignments: tuple[CellAlignment, ...]
    highlighted: range

    def get_text_extent(self, cell: MeasuredCell) -> tuple[float, float]:
        """Return the left and right limits of the cell's text."""
        end = cell.column + cell.column_span
        left = self.xs[cell.column] + self.left_paddings[cell.column] + cell.indent
        return left, self.xs[end] - self.right_paddings[end - 1]


class TablePart(NamedTuple):
    """The rows in one frame, headers first. `style` has the font size that the table was fitted at."""

    rows: tuple[MeasuredRow, ...]
    columns: ColumnLayout
    style: TableStyle
    decimal_separator: str

    @property
    def xs(self) -> tuple[float, ...]:
        return self.columns.xs

    @property
    def width(self) -> float:
        return self.columns.xs[-1] + compute_border_inset(self.style)

    @property
    def height(self) -> float:
        return sum(row.height for row in self.rows) + 2 * compute_border_inset(self.style)


class TablePlan(NamedTuple):
    """`parts` has one entry a frame, or fewer if the rows ran out."""

    content: TableContent
    parts: tuple[TablePart, ...]


def compute_border_inset(style: TableStyle) -> float:
    """Return the distance from a part's frame to its grid, which keeps the outer rules inside the frame."""
    return max(style.border_weight, style.rule_weight) / 2
