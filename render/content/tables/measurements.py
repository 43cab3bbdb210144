"""Engines for tables of measured variables: descriptive statistics, samples and specifications."""

import string
from collections.abc import Sequence

from render.content.records import Cell, Column, Row
from render.content.tables.request import (
    LABEL_COLUMN,
    NIL_CELL,
    NUMBER_COLUMN,
    TableBody,
    TableRequest,
    build_grouped_header,
    build_header_row,
    build_section_row,
)
from render.content.tables.sections import insert_section_rows, sample_sections
from render.content.wording import Variable, split_unit

_MAX_GROUP_COUNT = 4
_MISSING_VALUE_SHARE = 0.03
_MISSING_LIMIT_SHARE = 0.2


def _build_summary_row(request: TableRequest, variable: Variable, measure_count: int, size: int, indent: int) -> Row:
    uniform = request.rng.uniform
    deviation = variable.deviation * uniform(0.8, 1.05)
    mean = variable.mean + deviation * uniform(-0.3, 0.3)
    minimum = mean - deviation * uniform(1.6, 2.3)
    maximum = mean + deviation * uniform(1.8, 3.0)
    median = mean + deviation * uniform(-0.2, 0.1)
    cells = [
        request.build_number_cell(value, variable.decimals) for value in (mean, deviation, minimum, maximum, median)
    ]
    cells.append(request.build_number_cell(size))
    return Row((Cell(variable.label), *cells[:measure_count]), indent=indent)


def build_summary(request: TableRequest) -> TableBody:
    """Build one row of statistics per variable, in one section per group if the table is long."""
    wording = request.wording
    headings = [*map(wording.get_label, ("mean", "deviation", "minimum", "maximum", "median")), "n"]
    headings = headings[: 2 if request.column_count == 4 else request.column_count - 1]
    variables = wording.get_variables(request.facts.domain)
    group_count = min(_MAX_GROUP_COUNT, -(-request.row_count // (len(variables) + 1)))
    has_sections = group_count > 1
    variables = request.sample_variables(request.row_count // group_count - has_sections)
    rows = []
    for group_heading in wording.get_list("groups").entries[:group_count]:
        if has_sections:
            rows.append(build_section_row(group_heading, len(headings) + 1))
        size = request.rng.randint(24, 600)
        for variable in variables:
            rows.append(_build_summary_row(request, variable, len(headings), size, int(has_sections)))
    header_row = build_header_row([wording.get_label("variable"), *headings])
    return TableBody([LABEL_COLUMN] + [NUMBER_COLUMN] * len(headings), [header_row], rows)


def build_measurements(request: TableRequest) -> TableBody:
    """Build one row per sample (or year, in finance) and one column per variable."""
    rng = request.rng
    variables = request.wording.get_variables(request.facts.domain)
    variables = rng.sample(variables, min(len(variables), request.column_count - 1))
    prefix = rng.choice(("S", "P", "A-", "T", ""))
    if request.facts.domain == "finance":
        sections = []
        labels = [str(request.facts.year_end.year - index) for index in range(min(request.row_count, 40))]
        corner = request.wording.get_label("year")
    else:
        sections = sample_sections(request, request.row_count)
        labels = [f"{prefix}{index + 1}" for index in range(request.row_count - len(sections))]
        corner = request.wording.get_label("number")

    def sample_cell(variable: Variable) -> Cell:
        if rng.random() < _MISSING_VALUE_SHARE:
            return NIL_CELL
        z_score = 2.4 * (rng.random() - rng.random())
        return request.build_number_cell(variable.mean + z_score * variable.deviation, variable.decimals)

    rows = [Row((Cell(label), *map(sample_cell, variables))) for label in labels]
    rows = insert_section_rows(sections, rows, 1 + len(variables))
    header_row = build_header_row([corner, *(variable.label for variable in variables)])
    return TableBody([LABEL_COLUMN] + [NUMBER_COLUMN] * len(variables), [header_row], rows)


def _build_rating_cells(request: TableRequest, variable: Variable, z_scores: Sequence[float]) -> list[Cell]:
    typical = variable.mean + variable.deviation * request.rng.uniform(-0.5, 0.5)
    return [request.build_number_cell(typical + z * variable.deviation, variable.decimals) for z in z_scores]


def build_specification(request: TableRequest) -> TableBody:
    """Build one row per parameter, with minimum, typical and maximum values or with one value per product model."""
    rng, wording = request.rng, request.wording
    has_unit_column = request.column_count >= 3
    value_count = min(request.column_count - 1 - has_unit_column, 8)
    has_limits = value_count == 3
    z_scores = [-1.5 + 3 * index / max(value_count - 1, 1) for index in range(value_count)]
    series = "".join(rng.choices(string.ascii_uppercase, k=2))
    rows = []
    for variable in request.sample_variables(request.row_count):
        cells = _build_rating_cells(request, variable, z_scores)
        if has_limits and rng.random() < _MISSING_LIMIT_SHARE:
            cells[0] = NIL_CELL
        name, unit = split_unit(variable.label)
        leading = (Cell(name), Cell(unit)) if has_unit_column else (Cell(variable.label),)
        rows.append(Row((*leading, *cells)))

    leading_headings = [wording.get_label("parameter"), wording.get_label("unit")][: 1 + has_unit_column]
    if has_limits:
        limits = [wording.get_label(key) for key in ("minimum", "typical", "maximum")]
        header_rows = build_grouped_header(leading_headings, [f"{series}-100"], limits)
    else:
        models = [f"{series}-{100 * (index + 1)}" for index in range(value_count)]
        header_rows = [build_header_row(leading_headings + models)]
    leading_columns = [LABEL_COLUMN, Column("code")][: 1 + has_unit_column]
    return TableBody(leading_columns + [NUMBER_COLUMN] * value_count, header_rows, rows)
