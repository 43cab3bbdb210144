"""The engine for tables that have one record per row: comparisons, lists, schedules and text tables."""

import math
from collections.abc import Sequence
from random import Random

from render.content.data_files import read_data_file
from render.content.records import Cell, Column, Row
from render.content.tables.record_columns import CELL_SAMPLERS, Definition, get_data_type, parse_cell_value
from render.content.tables.request import EMPTY_CELL, TableBody, TableRequest, build_grouped_header, build_header_row
from render.content.tables.sections import insert_section_rows, sample_sections

_ROW_GROUP_SHARE = 0.3
_COLUMN_GROUP_SHARE = 0.5
_DATED_HEADER_SHARE = 0.6
_MAX_UNGROUPED_ROW_COUNT = 18
_MIN_GROUPED_ROW_COUNT = 6


def _get_definition(key: str) -> Definition:
    return read_data_file("tables")["columns"][key]


def _get_heading(request: TableRequest, key: str) -> str:
    definition = _get_definition(key)
    if "header" in definition:
        return definition["header"]
    if "list" in definition:
        return request.wording.get_list(definition["list"]).heading
    heading = request.wording.get_label(definition.get("label", key))
    if unit := definition.get("unit"):
        symbol = request.locale.currency_symbol if unit == "currency" else request.wording.get_primary_label(unit)
        return f"{heading} ({symbol})"
    return heading


def _add_period(request: TableRequest, key: str, heading: str) -> str:
    """Return `heading` above the period that the values of the column `key` refer to, if they refer to one."""
    period = _get_definition(key).get("period")
    return f"{heading}\n{request.wording.format_dated_label(period, request.facts.year_end)}" if period else heading


def _sample_measures(request: TableRequest, available_count: int) -> tuple[list[str], int]:
    """Return the measures and the number of column groups that repeat them."""
    measures = request.schema.get("measures", [])
    prefers_groups = request.rng.random() < _COLUMN_GROUP_SHARE and available_count >= 4
    if not measures or (available_count <= len(measures) and not prefers_groups):
        return measures[:available_count], 1
    if available_count < 2 * min(len(measures), 2):
        return measures[:available_count], 1
    measure_count = min(len(measures), 3 if available_count % 3 == 0 and available_count > 3 else 2)
    return measures[:measure_count], available_count // measure_count


def _sample_columns(request: TableRequest, keys: Sequence[str], count: int) -> list[list[Cell]]:
    """Sample each column from its own generator, so that the first rows do not change with `count`."""
    seed = request.rng.getrandbits(32)
    columns: list[list[Cell]] = []
    for index, key in enumerate(keys):
        definition = _get_definition(key)
        if definition["type"] == "product":
            factors = zip(*(columns[keys.index(factor)] for factor in definition["factors"]), strict=True)
            products = (math.prod(map(parse_cell_value, cells)) for cells in factors)
            columns.append([request.build_number_cell(float(value), definition["decimals"]) for value in products])
        else:
            columns.append(CELL_SAMPLERS[definition["type"]](request, definition, count, Random(seed + index)))
    return columns


def _build_total_row(request: TableRequest, keys: Sequence[str], columns: Sequence[Sequence[Cell]]) -> Row:
    cells = [Cell(request.wording.get_term("total"))]
    for definition, column in zip(map(_get_definition, keys[1:]), columns[1:], strict=True):
        if definition.get("is_summed"):
            total = sum(map(parse_cell_value, column))
            cells.append(request.build_number_cell(float(total), definition["decimals"], is_total=True))
        else:
            cells.append(EMPTY_CELL)
    return Row(tuple(cells), "total")


def _group_rows(request: TableRequest, rows: Sequence[Row], group_size: int) -> list[Row]:
    """Prepend a cell that spans each `group_size` rows. If the schema has measures, groups share their row labels."""
    key = request.schema["row_groups"]
    definition = _get_definition(key)
    group_cells = CELL_SAMPLERS[definition["type"]](request, definition, len(rows) // group_size + 1, request.rng)
    grouped_rows = []
    for index, row in enumerate(rows):
        group_index, offset = divmod(index, group_size)
        cells = (rows[offset].cells[0], *row.cells[1:]) if "measures" in request.schema else row.cells
        if offset == 0:
            cells = (group_cells[group_index]._replace(row_span=min(group_size, len(rows) - index)), *cells)
        grouped_rows.append(Row(cells))
    return grouped_rows


def _build_header_rows(
    request: TableRequest, leading_keys: Sequence[str], measures: Sequence[str], group_count: int
) -> list[Row]:
    leading = [_get_heading(request, key) for key in leading_keys]
    if request.rng.random() < _DATED_HEADER_SHARE:
        leading = [_add_period(request, key, heading) for key, heading in zip(leading_keys, leading, strict=True)]
    group_label = request.schema.get("group_label", "group_number")
    groups = [request.wording.get_label(group_label, number=index + 1) for index in range(group_count)]
    if "group_label" in request.schema:
        return [build_header_row(leading + groups[: len(measures) * group_count])]
    headings = [_get_heading(request, key) for key in measures]
    return (
        build_grouped_header(leading, groups, headings) if group_count > 1 else [build_header_row(leading + headings)]
    )


def build_records(request: TableRequest) -> TableBody:
    schema, row_count, rng = request.schema, request.row_count, request.rng
    group_size = rng.randint(3, 5) if "measures" in schema else rng.randint(2, 3)
    sections = sample_sections(request, row_count - 1)  # the last row may be a total
    prefers_row_groups = rng.random() < _ROW_GROUP_SHARE or row_count > _MAX_UNGROUPED_ROW_COUNT
    can_group_rows = "row_groups" in schema and request.column_count >= 3 and row_count >= _MIN_GROUPED_ROW_COUNT
    group_keys = [schema["row_groups"]] if prefers_row_groups and can_group_rows and not sections else []

    available_count = request.column_count - len(group_keys)
    fields = schema["fields"][:available_count]
    measures, group_count = _sample_measures(request, available_count - len(fields))
    keys = fields + measures * group_count
    has_total = row_count >= 3 and any(_get_definition(key).get("is_summed") for key in keys)
    columns = _sample_columns(request, keys, row_count - has_total - len(sections))
    rows = insert_section_rows(sections, [Row(cells) for cells in zip(*columns, strict=True)], len(keys))
    if has_total:
        rows.append(_build_total_row(request, keys, columns))
    if group_keys:
        rows = _group_rows(request, rows, group_size)
    column_types = [Column(get_data_type(_get_definition(key))) for key in group_keys + keys]
    return TableBody(column_types, _build_header_rows(request, group_keys + fields, measures, group_count), rows)
