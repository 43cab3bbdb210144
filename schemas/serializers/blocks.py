"""A page as blocks in reading order: each region's text with its lines joined, or its table."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from schemas.boxes import Array
from schemas.page import LineEnding, join_texts
from schemas.rows import LineRow, PageRow
from schemas.serializers.grid import GRID_COLUMNS, Grid, build_grid

# The stored columns that `build_page_blocks` and `join_pages` read.
BLOCK_COLUMNS = (
    "kind",
    "page",
    "pdf_to_image",
    "lines",
    "regions.role",
    "regions.parent",
    "tables.region",
    "tables.table_id",
    "tables.cells.value",
    "tables.cells.total",
    *GRID_COLUMNS,
)
RUNNING_ROLES = frozenset({"page_header", "page_footer"})
BUSINESS_KINDS = ("invoice", "statement")
_PAIRED_ROLES = frozenset({"key_values", "totals", "form", "contents"})
_PAIRED_BUSINESS_ROLES = RUNNING_ROLES | {"paragraph", "party"}
_MAX_BASELINE_OFFSET_POINTS = 3.0
_LIST_MARKER = re.compile(r"(?:[•–]|\d+\.|\[\d+\]|\([a-z]+\)) ")
_BULLETS = ("•", "–")


class Block(NamedTuple):
    """The content of one region.

    Attributes:
        page: The page's index in its document.
        region: The region's index in its page.
        parent: For a caption or note, the region index of its table or figure.
        texts: The paragraphs, list items or address lines; none for a table.
        ending: How the last text joins its continuation in the next column or page.
        table_id: Shared by the parts of a continued table.
    """

    role: str
    page: int
    region: int
    parent: int | None
    texts: list[str]
    ending: LineEnding = "break"
    grid: Grid | None = None
    table_id: str | None = None


class ListItem(NamedTuple):
    """`marker` is the printed bullet or number, or empty."""

    marker: str
    text: str

    @property
    def is_enumerated(self) -> bool:
        return self.marker not in ("", *_BULLETS)


def build_page_blocks(row: PageRow) -> list[Block]:
    """Return one block for each region. `row` needs `BLOCK_COLUMNS`."""
    tables = {table["region"]: table for table in row["tables"]}
    lines_by_region = defaultdict(list)
    for line in row["lines"]:
        lines_by_region[line["region"]].append(line)
    blocks = []
    for index, region in enumerate(row["regions"]):
        block = Block(region["role"], row["page"], index, region["parent"], [])
        if table := tables.get(index):
            block = block._replace(grid=build_grid(table), table_id=table["table_id"])
        elif lines := lines_by_region[index]:
            if len(lines) > 1 and _has_paired_lines(block.role, row["kind"]):
                lines = _link_adjacent_lines(lines, np.reshape(row["pdf_to_image"], (3, 3)))
            block = block._replace(texts=_join_lines(lines), ending=lines[-1]["ending"])
        blocks.append(block)
    return blocks


def parse_list_item(text: str) -> ListItem:
    match = _LIST_MARKER.match(text)
    return ListItem(match[0].rstrip(), text[match.end() :]) if match else ListItem("", text)


def _join_lines(lines: Sequence[LineRow]) -> list[str]:
    texts: list[str] = []
    ending: LineEnding = "break"
    for line in lines:
        if ending == "break":
            texts.append(line["text"])
        else:
            texts[-1] = join_texts(texts[-1], ending, line["text"])
        ending = line["ending"]
    return texts


def _has_paired_lines(role: str, kind: str) -> bool:
    """Whether a caption and its value may be separate lines side by side. Such regions are never sideways."""
    return role in _PAIRED_ROLES or (kind in BUSINESS_KINDS and role in _PAIRED_BUSINESS_ROLES)


def _link_adjacent_lines(lines: Sequence[LineRow], pdf_to_image: Array) -> list[LineRow]:
    """Replace the break after each line that the next line stands beside. Positions are compared without skew."""
    boxes = np.array([line["box"] for line in lines])
    centres = np.column_stack([(boxes[:, :2] + boxes[:, 2:]) / 2, np.ones(len(boxes))])
    _, y, scale = np.linalg.solve(pdf_to_image, centres.T)
    is_beside_next = np.abs(np.diff(y / scale)) < _MAX_BASELINE_OFFSET_POINTS
    linked = list(lines)
    for index in np.flatnonzero(is_beside_next).tolist():
        if lines[index]["ending"] == "break":
            linked[index] = lines[index] | {"ending": "space"}
    return linked
