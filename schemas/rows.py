"""The rows of a dataset as Python objects. A row has only the columns that were read; `schemas.arrow` defines them."""

from typing import TypedDict

from schemas.page import LineEnding


class RegionRow(TypedDict):
    label: str
    role: str
    box: list[float]
    ink_box: list[float] | None
    corners: list[float]
    parent: int | None


class WordRow(TypedDict):
    text: str
    box: list[float]
    line: int
    region: int


class LineRow(TypedDict):
    text: str
    box: list[float]
    region: int
    ending: LineEnding


class CellRow(TypedDict):
    row: int
    column: int
    row_span: int
    column_span: int
    header: bool
    text: str
    value: str | None
    total: bool
    box: list[float]
    corners: list[float]


class TableRow(TypedDict):
    region: int
    table_id: str
    corners: list[float]
    rows: list[list[float]]
    columns: list[list[float]]
    cells: list[CellRow]


class FieldRow(TypedDict):
    name: str
    text: str
    value: str
    box: list[float]
    row: int | None


class PageRow(TypedDict):
    id: str
    width: int
    height: int
    kind: str
    document: str
    page: int
    pdf: str
    pdf_page: int
    pdf_to_image: list[float]
    regions: list[RegionRow]
    words: list[WordRow]
    lines: list[LineRow]
    tables: list[TableRow]
    fields: list[FieldRow]
