"""Divides a long listing into sections of unequal size."""

from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from render.content.records import Row
from render.content.tables.request import TableRequest, build_section_row

MIN_SECTION_ROW_COUNT = 4  # a heading, and three items or two and their sum
_SECTIONED_SHARE = 0.7  # of the listings that are long enough
_MIN_MEAN_ROW_COUNT = 6


class Section(NamedTuple):
    """`row_count` includes the row of `heading`."""

    heading: str
    row_count: int


def sample_sections(request: TableRequest, row_count: int) -> list[Section]:
    """Return two or more sections with `row_count` rows in all, or none if the listing is not divided."""
    rng = request.rng
    if "sections" not in request.schema or rng.random() >= _SECTIONED_SHARE:
        return []
    headings = request.wording.get_list(request.schema["sections"]).entries[: row_count // _MIN_MEAN_ROW_COUNT]
    if len(headings) < 2:
        return []
    count = rng.randint(2, len(headings))
    spare_count = row_count - count * MIN_SECTION_ROW_COUNT
    boundaries = [0, *sorted(rng.randint(0, spare_count) for _ in range(count - 1)), spare_count]
    return [
        Section(heading, MIN_SECTION_ROW_COUNT + end - start)
        for heading, (start, end) in zip(headings, pairwise(boundaries), strict=False)
    ]


def insert_section_rows(sections: Sequence[Section], rows: Sequence[Row], column_count: int) -> list[Row]:
    """Return `rows`, which have no row spans, with the heading of each of `sections` above its share of them."""
    remaining_rows = iter(rows)
    sectioned_rows = []
    for heading, row_count in sections:
        sectioned_rows += [build_section_row(heading, column_count), *islice(remaining_rows, row_count - 1)]
    return [*sectioned_rows, *remaining_rows]
