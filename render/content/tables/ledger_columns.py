"""The column layouts of tables of additive amounts: periods, entities, changes, shares and components."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple

from render.content.data_files import read_data_file
from render.content.records import Cell, Column, Row, RowKind
from render.content.tables.request import (
    EMPTY_CELL,
    LABEL_COLUMN,
    NIL_CELL,
    TableBody,
    TableRequest,
    build_grouped_header,
    build_header_row,
    build_section_row,
)

_MIN_COLUMN_COUNTS = {"periods": 2, "components": 2, "shares": 3, "change": 4, "entities": 5}
_MAX_COLUMN_COUNTS = {"periods": 11, "components": 14, "shares": 11, "change": 5, "entities": 9}
_CALENDAR_COMPONENT_COUNTS = {"quarters": 4, "months": 12}
_NOTE_COLUMN_SHARE = 0.6
_NOTE_REFERENCE_SHARE = 0.6
_PERIOD_HEADER_SHARE = 0.7
_UNIT_ROW_SHARE = 0.75
_INTERIM_SHARE = 0.75  # of tables with a period header over four or more amounts
_INTERIM_YEAR_FRACTION = 0.75
_INTERIM_DAY_COUNT = 285  # from a year end into the tenth month after it
_PERIOD_NIL_SHARE = 0.1
_COMPONENT_NIL_SHARE = 0.2
_SPARSE_NIL_SHARE_RANGE = (0.0, 0.65)
_BLANK_NIL_SHARE = 0.35  # of tables; the others print a dash
_STACKED_PERIOD_SHARE = 0.35  # of period headers, which repeat the period above each year
_QUALIFIED_SHARE_RANGE = (-0.2, 0.7)  # of the items of a table; none below 0
_MIN_NONZERO_MAGNITUDE = 3.0  # an amount above this percentage of revenue is never nil


class Line(NamedTuple):
    """A row of amounts, as integer multiples of the last printed digit. `totals` is the denominator of its shares."""

    label: str
    kind: RowKind
    amounts: Sequence[int] = ()
    indent: int = 0
    totals: Sequence[int] = ()


def get_magnitudes(list_name: str) -> Sequence[float]:
    """Return the typical amounts of a list's entries as percentages of revenue, if the list has any."""
    return read_data_file("tables")["magnitudes"].get(list_name, ())


class LedgerColumns:
    """Samples a layout that fits `request.column_count`, then the amounts of a line and the cells that print them."""

    def __init__(self, request: TableRequest) -> None:
        schema, facts, rng = request.schema, request.facts, request.rng
        self._request = request
        self._layout = self._sample_layout()
        self._decimals = 0 if "scale" in schema else facts.amount_decimals
        self._scale = schema.get("scale", facts.amount_scale) * 10**self._decimals
        unit_key = schema.get("unit", facts.amount_unit)
        self._unit = request.wording.get_primary_label(unit_key) if unit_key else ""
        self._has_period_header = rng.random() < _PERIOD_HEADER_SHARE and "period" in schema
        self._has_unit_row = rng.random() < _UNIT_ROW_SHARE and bool(self._unit)
        can_have_notes = self._layout == "periods" and request.column_count >= 4 and "steps" in schema
        self._has_notes = rng.random() < _NOTE_COLUMN_SHARE and can_have_notes
        self._nil_cell = EMPTY_CELL if rng.random() < _BLANK_NIL_SHARE else NIL_CELL
        self._sparse_nil_share = rng.uniform(*_SPARSE_NIL_SHARE_RANGE)
        has_accounts = "scale" not in schema and "measure" not in schema
        self._qualified_share = rng.uniform(*_QUALIFIED_SHARE_RANGE) if has_accounts else 0.0
        self._component_list_name = ""
        self._components: tuple[str, ...] = ()
        if self._layout == "components":
            self._component_list_name, self._components = self._sample_components()
        self._has_row_totals = len(self._components) >= 2 and request.column_count >= len(self._components) + 2
        self.amount_count = self._count_amounts()
        self._interim_count = self._sample_interim_count()
        self._column_weights = self._sample_column_weights()

    def _sample_layout(self) -> str:
        request = self._request
        column_count = request.column_count
        possible = [name for name in request.schema["layouts"] if _MIN_COLUMN_COUNTS[name] <= column_count]
        preferred = [name for name in possible if column_count <= _MAX_COLUMN_COUNTS[name]]
        return request.rng.choice(preferred or possible or ["periods"])

    def _sample_components(self) -> tuple[str, tuple[str, ...]]:
        """Return the name and entries of the list that fills most columns. Quarters and months must all fit."""
        request = self._request
        available_count = request.column_count - 2 if request.column_count >= 4 else request.column_count - 1
        names = [
            name for name in request.schema["components"] if _CALENDAR_COMPONENT_COUNTS.get(name, 0) <= available_count
        ]
        candidates = {name: request.wording.get_list(name).entries[:available_count] for name in names}
        longest = max(map(len, candidates.values()))
        return request.rng.choice([(name, entries) for name, entries in candidates.items() if len(entries) == longest])

    def _count_amounts(self) -> int:
        available_count = min(self._request.column_count, _MAX_COLUMN_COUNTS[self._layout]) - 1
        match self._layout:
            case "components":
                return len(self._components)
            case "shares":
                return available_count // 2
            case "change":
                return 2
            case "entities":
                return available_count // 2 * 2
        return available_count - self._has_notes

    def _sample_interim_count(self) -> int:
        """Return the number of interim columns: one for balances, and two for flows, which have a comparative."""
        is_possible = self._layout == "periods" and self._has_period_header and self.amount_count >= 4
        if not is_possible or self._request.rng.random() >= _INTERIM_SHARE:
            return 0
        return 1 if self._request.schema["period"] == "as_at" else 2

    def _sample_column_weights(self) -> list[float]:
        rng = self._request.rng
        if self._layout == "components":
            magnitudes = get_magnitudes(self._component_list_name)[: self.amount_count] or [1.0] * self.amount_count
            return [rng.uniform(0.7, 1.3) * magnitude / sum(magnitudes) for magnitude in magnitudes]
        if self._layout == "entities":
            return [1.0] * (self.amount_count // 2) + [rng.uniform(0.3, 0.7)] * (self.amount_count // 2)
        growth = rng.uniform(0.97, 1.12)
        weights = [growth**-index for index in range(self.amount_count)]
        if self._interim_count:
            weights.reverse()
        if self._interim_count == 2:
            weights[-2:] = [_INTERIM_YEAR_FRACTION * weight for weight in weights[-2:]]
        return weights

    def sample_amounts(self, magnitude: float) -> list[int]:
        """Return one amount per column around `magnitude`, a percentage of revenue. Small amounts may be nil."""
        random = self._request.rng.random
        typical = magnitude * self._scale * (0.85 + 0.3 * random())
        nil_share = _COMPONENT_NIL_SHARE if self._components else _PERIOD_NIL_SHARE
        spread = 1.0
        if self._components and self._request.schema.get("is_sparse"):
            nil_share = self._sparse_nil_share
        elif abs(magnitude) > _MIN_NONZERO_MAGNITUDE:
            nil_share, spread = 0.0, 0.2
        return [
            0 if random() < nil_share else round(typical * weight * (1 + spread * (random() - 0.5)))
            for weight in self._column_weights
        ]

    def build_body(self, lines: Sequence[Line], corner: str = "", title: str = "") -> TableBody:
        """Lay out `lines`. `corner` heads the column of labels."""
        header_rows = self._build_header_rows(corner)
        column_count = sum(cell.column_span for cell in header_rows[0].cells)
        note_number = self._request.rng.randint(3, 12)
        labels = {line.label: self._sample_qualified_label(line.label) for line in lines if line.kind == "body"}
        rows = []
        for line in lines:
            if line.kind == "section":
                rows.append(build_section_row(line.label, column_count))
                continue
            cells = [Cell(labels.get(line.label, line.label))]
            if self._has_notes:
                has_reference = line.kind == "body" and self._request.rng.random() < _NOTE_REFERENCE_SHARE
                note_number += has_reference
                cells.append(Cell(str(note_number)) if has_reference else EMPTY_CELL)
            rows.append(Row((*cells, *self._build_amount_cells(line)), line.kind, line.indent))
        leading = [LABEL_COLUMN, Column("code")] if self._has_notes else [LABEL_COLUMN]
        amount_column = Column("number" if "scale" in self._request.schema else "money")
        columns = [amount_column] * (column_count - len(leading))
        if self._layout == "shares":
            columns[1::2] = [Column("number")] * (len(columns) // 2)
        elif self._layout == "change" and not self._has_row_totals:
            columns[-1] = Column("number")
        return TableBody(leading + columns, header_rows, rows, title)

    def _sample_qualified_label(self, label: str) -> str:
        """Return `label`, for some items followed by the basis of their amounts."""
        rng = self._request.rng
        if rng.random() >= self._qualified_share:
            return label
        return f"{label} ({rng.choice(self._request.wording.get_list('qualifiers').entries)})"

    def _build_amount_cells(self, line: Line) -> list[Cell]:
        is_total = line.kind != "body"
        amounts = line.amounts
        cells = [self._build_amount_cell(amount, is_total) for amount in amounts]
        if self._has_row_totals:
            cells.append(self._build_amount_cell(sum(amounts), True))
        elif self._layout == "change":
            if self._request.column_count >= 5:
                cells.append(self._build_amount_cell(amounts[0] - amounts[1], is_total))
            cells.append(self._build_percentage_cell(amounts[0] - amounts[1], amounts[1]))
        elif self._layout == "shares":
            shares = map(self._build_percentage_cell, amounts, line.totals, strict=True)
            cells = [cell for pair in zip(cells, shares, strict=True) for cell in pair]
        return cells

    def _build_amount_cell(self, amount: int, is_total: bool) -> Cell:
        if amount == 0 and not is_total:
            return self._nil_cell
        return self._build_signed_cell(amount / 10**self._decimals, self._decimals, is_total)

    def _build_percentage_cell(self, numerator: int, denominator: int) -> Cell:
        if numerator == 0 or denominator == 0:
            return NIL_CELL
        return self._build_signed_cell(round(100 * numerator / denominator, 1), 1, False)

    def _build_signed_cell(self, value: float, decimals: int, is_total: bool) -> Cell:
        text = self._request.locale.format_number(value, decimals)
        if value < 0 and self._request.facts.has_negative_parentheses:
            text = f"({text[1:]})"
        return Cell(text, f"{value:z.{decimals}f}", is_total)

    def _format_period(self, key: str, date: datetime.date) -> str:
        return self._request.wording.format_dated_label(key, date, has_year=False)

    def _build_period_levels(self, years: Sequence[str]) -> list[tuple[Cell, ...]]:
        """Return the periods over their years. With interim columns, the years ascend towards them."""
        key, year_end = self._request.schema["period"], self._request.facts.year_end
        year_count = len(years) - self._interim_count
        period = Cell(self._format_period(key, year_end), column_span=year_count)
        if not self._interim_count:
            if self._request.rng.random() < _STACKED_PERIOD_SHARE:
                return [build_header_row(f"{period.text}\n{year}" for year in years).cells]
            return [(period,), build_header_row(years).cells]
        month_start = (year_end + datetime.timedelta(_INTERIM_DAY_COUNT)).replace(day=1)
        interim_date = month_start - datetime.timedelta(1)
        interim = self._format_period("as_at" if key == "as_at" else "nine_months_ended", interim_date)
        interim_years = [str(interim_date.year - offset) for offset in range(self._interim_count)]
        headings = reversed([*interim_years, *years[:year_count]])
        return [(period, Cell(interim, column_span=self._interim_count)), build_header_row(headings).cells]

    def _build_share_header_rows(self, corner: str, years: Sequence[str]) -> list[Row]:
        request = self._request
        measures = [self._unit or request.wording.get_label("amount"), "%"]
        if not self._has_period_header or len(years) == 1:
            return build_grouped_header([corner], years, measures)
        period = Cell(self._format_period(request.schema["period"], request.facts.year_end), column_span=2 * len(years))
        return [Row((Cell(corner, row_span=3), period), "header"), *build_grouped_header([], years, measures)]

    def _build_header_rows(self, corner: str) -> list[Row]:
        wording, year_end = self._request.wording, self._request.facts.year_end
        years = [str(year_end.year - index) for index in range(self.amount_count)]
        if self._layout == "shares":
            return self._build_share_header_rows(corner, years)
        if self._layout == "entities":
            entities = [wording.get_label("group"), wording.get_label("company")]
            return build_grouped_header([self._unit], entities, years[: self.amount_count // 2])

        headings = list(self._components) or years
        if self._has_row_totals:
            headings.append(wording.get_term("total"))
        units = [self._unit] * len(headings)
        if self._layout == "change":
            change = wording.get_label("change")
            headings += [change] * (self._request.column_count >= 5)
            units = [self._unit] * len(headings) + ["%"]
            headings.append(change if self._has_unit_row else f"{change} %")

        if self._unit and not self._has_unit_row:
            corner = f"{corner} ({self._unit})" if corner else self._unit
        leading = [corner, wording.get_term("note")] if self._has_notes else [corner]
        levels = [build_header_row(headings).cells]
        if self._has_period_header and self._layout == "periods":
            levels = self._build_period_levels(years)
        elif len(self._components) > 1 and (heading := wording.get_list(self._component_list_name).heading):
            count = len(self._components)
            totals = (cell._replace(row_span=2) for cell in levels[0][count:])
            levels = [(Cell(heading, column_span=count), *totals), levels[0][:count]]
        if self._has_unit_row:
            levels.append(build_header_row(units).cells)
        if self._interim_count == 2:
            notes = [""] * (len(years) - 2) + [wording.get_label("unaudited"), ""]
            levels.append(build_header_row(notes).cells)
        levels[0] = (*(Cell(text, row_span=len(levels)) for text in leading), *levels[0])
        return [Row(cells, "header") for cells in levels]
