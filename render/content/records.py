"""The records that content sources return to typesetters."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

RowKind = Literal["header", "body", "section", "subtotal", "total", "carried", "blank"]
DataType = Literal["label", "text", "number", "money", "date", "code"]
Emphasis = Literal["regular", "bold", "italic", "superscript"]
ChartType = Literal["bar", "stacked", "line", "scatter", "pie", "histogram", "box"]


class TextRun(NamedTuple):
    """Runs are joined by the locale's word separator, except that a superscript attaches to the run before it."""

    text: str
    emphasis: Emphasis = "regular"


class FieldValue(NamedTuple):
    """A labelled field: `text` as printed, `value` free of locale, `row` the index of its line item."""

    name: str
    text: str
    value: str
    row: int | None = None


class Cell(NamedTuple):
    """`value` is the locale-free text of a cell that holds one number; `is_total` marks a sum of other cells."""

    text: str
    value: str | None = None
    is_total: bool = False
    column_span: int = 1
    row_span: int = 1
    field: FieldValue | None = None


class Row(NamedTuple):
    """As in HTML, `cells` omits the positions that another cell spans. `indent` is the first cell's nesting level."""

    cells: tuple[Cell, ...]
    kind: RowKind = "body"
    indent: int = 0


class Column(NamedTuple):
    data_type: DataType


@dataclass(frozen=True, slots=True)
class TableContent:
    """A whole table. `title` has no caption number; `title` and `note` may be empty."""

    columns: tuple[Column, ...]
    header_rows: tuple[Row, ...]
    rows: tuple[Row, ...]
    title: str = ""
    note: str = ""
    carried_row_builder: Callable[[int], tuple[Row, Row] | None] | None = field(default=None, compare=False)

    def build_carried_rows(self, row_index: int) -> tuple[Row, Row] | None:
        """Return the carried-forward and brought-forward rows that sum `rows[:row_index]`, if the table has them."""
        return self.carried_row_builder(row_index) if self.carried_row_builder else None


class TableSource(Protocol):
    def build_table(self, row_count: int, max_column_count: int) -> TableContent:
        """Return at most `row_count` rows below the header, totals included. Equal arguments give equal tables."""
        ...


class Series(NamedTuple):
    name: str
    values: tuple[float, ...]


class ChartContent(NamedTuple):
    """The data of a chart.

    `bar`, `stacked`, `line` and `pie` have one value per category in each series; `pie` has one series of percentages.
    `scatter` has one value per entry of `x_values`. `histogram` has one series of counts, and bin edges in `x_values`.
    `box` has one series per category: minimum, lower quartile, median, upper quartile and maximum.
    Axis titles include their units.
    """

    chart_type: ChartType
    title: str
    categories: tuple[str, ...]
    x_values: tuple[float, ...]
    series: tuple[Series, ...]
    x_title: str = ""
    y_title: str = ""
