"""The input of a table engine, and the cells that every engine builds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

from render.content.document_facts import DocumentFacts
from render.content.locale import Locale
from render.content.parties import sample_city, sample_company_name, sample_person_name, sample_surname
from render.content.records import Cell, Column, Row
from render.content.wording import Variable, Wording

EMPTY_CELL = Cell("")
NIL_CELL = Cell("–")
LABEL_COLUMN = Column("label")
NUMBER_COLUMN = Column("number")

_SMALLEST_P_VALUE = 0.001
_NAME_SAMPLERS = {"people": sample_person_name, "companies": sample_company_name, "cities": sample_city}
_NAME_ATTEMPT_COUNT = 4


class TableBody(NamedTuple):
    """The output of an engine. An empty `title` stands for the schema's own."""

    columns: Sequence[Column]
    header_rows: Sequence[Row]
    rows: Sequence[Row]
    title: str = ""


@dataclass(frozen=True, slots=True)
class TableRequest:
    """`row_count` and `column_count` are upper bounds. An engine's `column_count` is at least 2, except `records`."""

    schema: Mapping[str, Any]
    facts: DocumentFacts
    wording: Wording
    locale: Locale
    row_count: int
    column_count: int
    rng: Random

    def build_number_cell(self, value: float, decimals: int = 0, is_total: bool = False) -> Cell:
        return Cell(self.locale.format_number(value, decimals), f"{value:z.{decimals}f}", is_total)

    def build_p_value_cell(self, p_value: float) -> Cell:
        if p_value < _SMALLEST_P_VALUE:
            return Cell("<" + self.locale.format_number(_SMALLEST_P_VALUE, 3))
        return self.build_number_cell(p_value, 3)

    def sample_subsequence[T](self, entries: Sequence[T], max_count: int) -> list[T]:
        """Return the first entry and a random selection of the others, in order."""
        indices = [0, *sorted(range(1, len(entries)), key=lambda _: self.rng.random())]
        return [entries[index] for index in sorted(indices[:max_count])]

    def sample_variables(self, max_count: int) -> list[Variable]:
        return self.sample_subsequence(self.wording.get_variables(self.facts.domain), max_count)

    def sample_names(self, source: str, count: int, rng: Random) -> list[str]:
        """Return `count` people, companies, cities, countries or studies, with few or no repeats."""
        if source == "countries":
            countries = self.wording.get_list("countries").entries
            shuffled = sorted(countries, key=lambda _: rng.random())
            return [shuffled[index % len(shuffled)] for index in range(count)]
        if source == "studies":
            last_year = self.facts.year_end.year
            return [f"{sample_surname(self.locale, rng)} ({last_year - rng.randint(1, 15)})" for _ in range(count)]
        sample_name = _NAME_SAMPLERS[source]
        names: list[str] = []
        for _ in range(count):
            candidates = (sample_name(self.locale, rng) for _ in range(_NAME_ATTEMPT_COUNT))
            names.append(
                next((name for name in candidates if name not in names), None) or sample_name(self.locale, rng)
            )
        return names


def build_header_row(texts: Iterable[str]) -> Row:
    return Row(tuple(map(Cell, texts)), "header")


def build_grouped_header(leading: Sequence[str], groups: Sequence[str], measures: Sequence[str]) -> list[Row]:
    """Return two header rows: `leading` spans both, and each of `groups` spans its own copy of `measures`."""
    leading_cells = [Cell(text, row_span=2) for text in leading]
    group_cells = [Cell(text, column_span=len(measures)) for text in groups]
    return [Row((*leading_cells, *group_cells), "header"), build_header_row(list(measures) * len(groups))]


def build_section_row(text: str, column_count: int) -> Row:
    return Row((Cell(text, column_span=column_count),), "section")
