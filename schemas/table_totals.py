"""Extends tables over the totals that adjoin them, for collections whose labellers count totals as table rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from schemas.boxes import Array, Box
from schemas.roles import TABLE

_MAX_GAP = 0.04  # between a table and its totals, as a share of the page height
_MIN_SHARED_WIDTH = 0.5  # share of the totals' width that must lie under the table


class ExtendedTables(NamedTuple):
    """`boxes` are all regions' boxes, with the tables extended. `tables_by_totals` maps region indices."""

    boxes: Array
    tables_by_totals: dict[int, int]


def extend_tables_over_totals(boxes: Array, roles: Sequence[str], page_height: float) -> ExtendedTables:
    """Join each `totals` region to the nearest table that ends directly above it. `boxes` is [regions, 4]."""
    extended = [Box(*box) for box in boxes.tolist()]
    tables = [index for index, role in enumerate(roles) if role == TABLE]
    totals = sorted((index for index, role in enumerate(roles) if role == "totals"), key=lambda index: boxes[index, 1])
    tables_by_totals = {}
    for index in totals:
        candidates = [table for table in tables if _is_adjoining(extended[table], extended[index], page_height)]
        if candidates:
            table = max(candidates, key=lambda table: extended[table].y1)
            extended[table] = extended[table].union(extended[index])
            tables_by_totals[index] = table
    return ExtendedTables(np.array(extended, float).reshape(-1, 4), tables_by_totals)


def _is_adjoining(table: Box, totals: Box, page_height: float) -> bool:
    is_below = totals.y0 > table.y0 and totals.y1 > table.y1
    is_near = totals.y0 - table.y1 <= _MAX_GAP * page_height
    return is_below and is_near and table.clip(totals).width >= _MIN_SHARED_WIDTH * totals.width
