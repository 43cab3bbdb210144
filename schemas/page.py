"""A rendered page and its labels. All coordinates are image pixels from the top left."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from schemas.boxes import Array
from schemas.layout import Layout

# How a line joins the next line of its region or cell: with a space, by removing the line's final hyphen, directly
# (as in Chinese), or not at all because it ends a paragraph, list item or cell.
LineEnding = Literal["space", "hyphen", "none", "break"]


class Words(NamedTuple):
    """The words and lines of a page, in reading order.

    Attributes:
        texts: Each word, in logical character order.
        boxes: [words, 4].
        lines: [words] index of each word's line.
        fields: [words] index into `Page.fields`, or -1.
        line_texts: Each line.
        line_boxes: [lines, 4].
        line_regions: [lines] index of each line's region.
        line_endings: How each line joins the next.
    """

    texts: list[str]
    boxes: Array
    lines: Array
    fields: Array
    line_texts: list[str]
    line_boxes: Array
    line_regions: Array
    line_endings: list[LineEnding]


class Table(NamedTuple):
    """The grid of a table, or of one part of a table that continues over pages or columns.

    Corners are (x, y) pairs, clockwise from the top left of the upright table.

    Attributes:
        region: Index of the table's region.
        key: Index of the table in its document, which the parts of a continued table share.
        corners: [8] corners of the grid.
        rows: [rows, 4] boxes.
        columns: [columns, 4] boxes.
        spans: [cells, 5] row, column, row span, column span and whether the cell is a header.
        texts: Each cell's text.
        values: Each cell's locale-free number, or None.
        totals: Whether each cell is a sum of other cells.
        boxes: [cells, 4] upright hulls.
        cell_corners: [cells, 8].
    """

    region: int
    key: int
    corners: Array
    rows: Array
    columns: Array
    spans: Array
    texts: list[str]
    values: list[str | None]
    totals: list[bool]
    boxes: Array
    cell_corners: Array


class Field(NamedTuple):
    """A printed business value.

    Attributes:
        text: As printed.
        value: The same without a locale, such as `1234.50` or `2021-03-09`.
        row: The index of its line item or transaction in the document, or None.
    """

    name: str
    text: str
    value: str
    box: list[float]
    row: int | None = None


@dataclass(frozen=True)
class Page:
    """A page image with its labels.

    Attributes:
        layout: The regions' frames, as upright hulls.
        region_corners: [regions, 8] corners of the frames, clockwise from the top left.
        parents: For each caption or note, the index of its table or figure; None for other regions.
        ink_boxes: [regions, 4] tight boxes; NaN where nothing was drawn.
        pdf_to_image: [3, 3] projective map from PDF points (top-left origin) to pixels.
        png: The encoded image; empty if `pixels` is set.
        pixels: [height, width] grey or [height, width, 3] BGR bytes; None if `png` is set.
    """

    layout: Layout
    region_corners: Array
    parents: list[int | None]
    ink_boxes: Array
    words: Words
    tables: list[Table]
    fields: list[Field]
    pdf_to_image: Array
    locale: str
    scanned: bool
    photographed: bool
    png: bytes = b""
    pixels: Array | None = None


class PageIdentity(NamedTuple):
    """The columns that identify a row. `page` counts from 0 in its document. A corpus has no `split_key`.

    `model_index` is the position, among the manifest's models, of the one that sampled the layout.
    """

    id: str
    document: str
    page: int
    split_key: str | None = None
    model_index: int | None = None


def join_texts(first: str, ending: LineEnding, second: str) -> str:
    """Return `first`, which has `ending`, followed by `second`."""
    if ending == "hyphen":
        return first.removesuffix("-") + second
    return first + second if ending == "none" else f"{first} {second}"
