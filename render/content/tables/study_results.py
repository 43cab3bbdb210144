"""Engines for the tables of a study: baseline characteristics, regressions and correlations."""

import math
from collections.abc import Sequence

from render.content.records import Cell, Row
from render.content.tables.request import (
    EMPTY_CELL,
    LABEL_COLUMN,
    NUMBER_COLUMN,
    TableBody,
    TableRequest,
    build_grouped_header,
    build_header_row,
    build_section_row,
)
from render.content.wording import Variable, split_unit

_Z_95 = 1.96
_MAX_MODEL_COUNT = 4


def _compute_p_value(z_score: float) -> float:
    """Return the two-sided p value of a standard normal statistic."""
    return math.erfc(abs(z_score) / math.sqrt(2))


def _split_count(count: int, weights: Sequence[float]) -> list[int]:
    total_weight = sum(weights)
    counts = [int(count * weight / total_weight) for weight in weights]
    counts[0] += count - sum(counts)
    return counts


class _BaselineRows:
    """The rows of a table that compares study arms, with an optional pooled column and p value."""

    def __init__(self, request: TableRequest) -> None:
        self._request = request
        self.has_p_values = request.column_count >= 4
        self.has_pooled_column = request.column_count >= 5
        arm_count = min(4, request.column_count - 1 - self.has_p_values - self.has_pooled_column)
        typical_size = request.rng.randint(30, 420)
        self.arm_sizes = [round(typical_size * request.rng.uniform(0.9, 1.1)) for _ in range(arm_count)]
        self.column_count = 1 + arm_count + self.has_p_values + self.has_pooled_column

    def build_mean_row(self, variable: Variable) -> Row:
        rng, sizes = self._request.rng, self.arm_sizes
        standard_error = variable.deviation / math.sqrt(sizes[0])
        means = [rng.gauss(variable.mean, 1.3 * standard_error) for _ in sizes]
        p_value = _compute_p_value((max(means) - min(means)) / (standard_error * math.sqrt(2)))
        if self.has_pooled_column:
            means.append(math.sumprod(means, sizes) / sum(sizes))
        format_number, decimals = self._request.locale.format_number, variable.decimals
        deviations = [variable.deviation * rng.uniform(0.92, 1.08) for _ in means]
        cells = [
            Cell(f"{format_number(mean, decimals)} ± {format_number(deviation, decimals)}")
            for mean, deviation in zip(means, deviations, strict=True)
        ]
        return Row((Cell(variable.label), *cells, *self._build_p_value_cells(p_value)))

    def build_factor_rows(self, list_name: str, is_exclusive: bool) -> list[Row]:
        """Return a heading and one row per level. The counts of exclusive levels add up to each arm's size."""
        rng = self._request.rng
        heading, levels = self._request.wording.get_list(list_name)
        shares = [rng.uniform(0.04, 0.35) for _ in levels]
        arm_counts = []
        for size in self.arm_sizes:
            weights = [share * rng.uniform(0.8, 1.2) for share in shares]
            arm_counts.append(
                _split_count(size, weights) if is_exclusive else [int(size * weight) for weight in weights]
            )
        rows = [build_section_row(f"{heading}, n (%)", self.column_count)]
        for index, (level, counts) in enumerate(zip(levels, zip(*arm_counts, strict=True), strict=True)):
            cells = list(map(self._build_count_cell, counts, self.arm_sizes, strict=True))
            if self.has_pooled_column:
                cells.append(self._build_count_cell(sum(counts), sum(self.arm_sizes)))
            p_value = rng.random() if index == 0 or not is_exclusive else None
            rows.append(Row((Cell(level), *cells, *self._build_p_value_cells(p_value)), indent=1))
        return rows

    def _build_count_cell(self, count: int, size: int) -> Cell:
        return Cell(f"{count} ({self._request.locale.format_number(100 * count / size, 1)})")

    def _build_p_value_cells(self, p_value: float | None) -> list[Cell]:
        if not self.has_p_values:
            return []
        return [EMPTY_CELL if p_value is None else self._request.build_p_value_cell(p_value)]


def build_baseline(request: TableRequest) -> TableBody:
    wording = request.wording
    builder = _BaselineRows(request)
    variables = wording.get_variables(request.facts.domain)
    factor_rows: list[Row] = []
    factor_row_limit = max(request.row_count // 2, request.row_count - len(variables))
    for name in request.schema["factors"]:
        if len(factor_rows) + len(wording.get_list(name).entries) < factor_row_limit:
            factor_rows += builder.build_factor_rows(name, is_exclusive=True)
    rows = list(map(builder.build_mean_row, request.sample_variables(request.row_count - len(factor_rows))))
    rows += factor_rows
    if request.row_count - len(rows) >= 2:
        rows += builder.build_factor_rows("conditions", is_exclusive=False)[: request.row_count - len(rows)]

    arms = list(zip(wording.get_list("arms").entries, builder.arm_sizes, strict=False))
    if builder.has_pooled_column:
        arms.append((wording.get_term("total"), sum(builder.arm_sizes)))
    headings = [wording.get_list("clinical").heading, *(f"{name} (n = {size})" for name, size in arms)]
    if builder.has_p_values:
        headings.append(wording.get_label("p_value"))
    return TableBody([LABEL_COLUMN] + [NUMBER_COLUMN] * (len(headings) - 1), [build_header_row(headings)], rows)


def _build_estimate_cells(request: TableRequest, estimate: float, error: float, is_logistic: bool) -> dict[str, Cell]:
    """Return the cells of one coefficient, whose interval and p value follow from `estimate` and `error`."""
    values = [estimate, estimate - _Z_95 * error, estimate + _Z_95 * error]
    centre, lower, upper = map(math.exp, values) if is_logistic else values
    format_number = request.locale.format_number
    return {
        "estimate": request.build_number_cell(centre, 2),
        "standard_error": request.build_number_cell(error, 2),
        "interval": Cell(format_number(lower, 2) + ("–" if is_logistic else "; ") + format_number(upper, 2)),
        "p_value": request.build_p_value_cell(_compute_p_value(estimate / error)),
    }


def build_regression(request: TableRequest) -> TableBody:
    rng, wording = request.rng, request.wording
    is_logistic = request.facts.domain == "medicine" and rng.random() < 0.7
    available_count = request.column_count - 1
    model_count = 1 if available_count < 4 else min(_MAX_MODEL_COUNT, max(2, available_count // 3))
    measures = ["estimate", "interval", "p_value"][: available_count // model_count]
    if not is_logistic and available_count == 4:
        model_count, measures = 1, ["estimate", "standard_error", "interval", "p_value"]

    rows = []
    for variable in request.sample_variables(request.row_count):
        effect, error = rng.gauss(0.15, 0.4), rng.uniform(0.06, 0.3)
        cells = [Cell(variable.label)]
        for _ in range(model_count):
            estimate_cells = _build_estimate_cells(request, effect * rng.uniform(0.7, 1.1), error, is_logistic)
            cells += [estimate_cells[measure] for measure in measures]
        rows.append(Row(tuple(cells)))

    headings = [wording.get_label("odds_ratio") if is_logistic else "β", *map(wording.get_label, measures[1:])]
    corner = wording.get_label("variable")
    if model_count == 1:
        header_rows = [build_header_row([corner, *headings])]
    else:
        models = [wording.get_label("model_number", number=index + 1) for index in range(model_count)]
        groups = wording.get_list("adjustments").entries if model_count == 2 else models
        header_rows = build_grouped_header([corner], groups, headings)
    return TableBody([LABEL_COLUMN] + [NUMBER_COLUMN] * (model_count * len(measures)), header_rows, rows)


def build_correlation(request: TableRequest) -> TableBody:
    """Build the lower triangle of a one-factor model's correlation matrix, which is positive definite."""
    variables = request.sample_variables(request.row_count)
    size = min(len(variables), request.column_count - 1)
    loadings = [request.rng.uniform(-0.6, 0.95) for _ in variables]
    rows = []
    for index, variable in enumerate(variables):
        values = [loadings[index] * loading for loading in loadings[:index]] + [1.0]
        cells = [request.build_number_cell(value, 2) for value in values[:size]]
        label = Cell(f"{index + 1}. {split_unit(variable.label)[0]}")
        rows.append(Row((label, *cells, *[EMPTY_CELL] * (size - len(cells)))))
    header_row = build_header_row([request.wording.get_label("variable"), *map(str, range(1, size + 1))])
    return TableBody([LABEL_COLUMN] + [NUMBER_COLUMN] * size, [header_row], rows)
