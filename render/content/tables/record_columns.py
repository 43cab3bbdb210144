"""The typed columns of tables that have one record per row."""

import datetime
import string
from collections.abc import Callable, Mapping
from decimal import Decimal
from random import Random
from typing import Any

from render.content.grammar import capitalise_first
from render.content.prose_rules import build_expander
from render.content.records import Cell, DataType
from render.content.tables.request import EMPTY_CELL, TableRequest

Definition = Mapping[str, Any]
CellSampler = Callable[[TableRequest, Definition, int, Random], list[Cell]]

_PATTERN_ALPHABETS = {"#": string.digits, "?": "ABCDEFGHKLMNPRSTX"}
_DAYS_PER_RECORD = 9
_TEXT_RETRY_COUNT = 4


def _sample_numbers(request: TableRequest, definition: Definition, count: int, rng: Random) -> list[Cell]:
    """Sample log-uniformly from the column's range."""
    low, high = definition["range"]
    decimals = definition["decimals"]
    return [request.build_number_cell(low * (high / low) ** rng.random(), decimals) for _ in range(count)]


def _sample_p_values(request: TableRequest, definition: Definition, count: int, rng: Random) -> list[Cell]:
    return [request.build_p_value_cell(0.05 * rng.random() ** 2) for _ in range(count)]


def _sample_names(request: TableRequest, definition: Definition, count: int, rng: Random) -> list[Cell]:
    return list(map(Cell, request.sample_names(definition["source"], count, rng)))


def _sample_choices(request: TableRequest, definition: Definition, count: int, rng: Random) -> list[Cell]:
    return list(map(Cell, rng.choices(request.wording.get_list(definition["list"]).entries, k=count)))


def _sample_literals(request: TableRequest, definition: Definition, count: int, rng: Random) -> list[Cell]:
    values = definition["values"].split("|")
    if not definition.get("is_unique"):
        return list(map(Cell, rng.choices(values, k=count)))
    rng.shuffle(values)
    variants = [f"{value}-{index + 2}" for index in range(count // len(values)) for value in values]
    return list(map(Cell, (values + variants)[:count]))


def _sample_parts(request: TableRequest, definition: Definition, count: int, rng: Random) -> list[Cell]:
    """Return each name once, and then again with a size."""
    names = list(request.wording.get_list(definition["list"]).entries)
    rng.shuffle(names)
    if count <= len(names):
        return list(map(Cell, names[:count]))
    size_count = -(-count // len(names))
    return [Cell(f"{name} {10 + 5 * size}") for name in names for size in range(size_count)][:count]


def _sample_codes(request: TableRequest, definition: Definition, count: int, rng: Random) -> list[Cell]:
    positions = [rng.choices(_PATTERN_ALPHABETS.get(symbol, symbol), k=count) for symbol in definition["pattern"]]
    return [Cell("".join(characters)) for characters in zip(*positions, strict=True)]


def _sample_sequences(request: TableRequest, definition: Definition, count: int, rng: Random) -> list[Cell]:
    return [Cell("".join(rng.choices("ACGT", k=rng.randint(18, 23)))) for _ in range(count)]


def _sample_texts(request: TableRequest, definition: Definition, count: int, rng: Random) -> list[Cell]:
    """Expand the column's rule up to `max_sentence_count` times a cell.

    Once the rule repeats, expand `overflow_rule`, which has more combinations.
    """
    expander = build_expander(request.locale, request.facts, rng)
    blank_share = definition.get("blank_share", 0.0)
    max_sentence_count = rng.randint(1, definition.get("max_sentence_count", 1))
    rules = [definition["rule"]] + [definition.get("overflow_rule", definition["rule"])] * _TEXT_RETRY_COUNT
    used_texts = set()

    def sample_text() -> str:
        for rule in rules:
            text = expander[rule]
            if text not in used_texts:
                break
        used_texts.add(text)
        return capitalise_first(text.replace("*", ""))

    counts = (0 if rng.random() < blank_share else rng.randint(1, max_sentence_count) for _ in range(count))
    return [Cell(request.locale.word_separator.join(sample_text() for _ in range(size))) for size in counts]


def _sample_dates(request: TableRequest, definition: Definition, count: int, rng: Random) -> list[Cell]:
    """Return ascending dates. The jitter is below the step, so a column with a larger `day_offset` is later."""
    first_date = request.facts.year_end - datetime.timedelta(_DAYS_PER_RECORD * count - definition["day_offset"])
    day_offsets = (_DAYS_PER_RECORD * (index + rng.random()) for index in range(count))
    return [Cell(request.locale.format_date(first_date + datetime.timedelta(days))) for days in day_offsets]


def _build_indices(request: TableRequest, definition: Definition, count: int, rng: Random) -> list[Cell]:
    return [request.build_number_cell(index + 1) for index in range(count)]


def _build_versions(request: TableRequest, definition: Definition, count: int, rng: Random) -> list[Cell]:
    minor_count = rng.randint(3, 6)
    return [Cell(f"{1 + index // minor_count}.{index % minor_count}") for index in range(count)]


def _build_blanks(request: TableRequest, definition: Definition, count: int, rng: Random) -> list[Cell]:
    return [EMPTY_CELL] * count


def parse_cell_value(cell: Cell) -> Decimal:
    return Decimal(cell.value or 0)


# `product` columns are computed from other columns, so they have no sampler.
CELL_SAMPLERS: dict[str, CellSampler] = {
    "number": _sample_numbers,
    "p_value": _sample_p_values,
    "names": _sample_names,
    "choice": _sample_choices,
    "literal": _sample_literals,
    "part": _sample_parts,
    "pattern": _sample_codes,
    "sequence": _sample_sequences,
    "text": _sample_texts,
    "date": _sample_dates,
    "index": _build_indices,
    "version": _build_versions,
    "blank": _build_blanks,
}
_DATA_TYPES: dict[str, DataType] = {"number": "number", "p_value": "number", "product": "number", "date": "date"}
_DATA_TYPES |= {"pattern": "code", "sequence": "code", "index": "code", "version": "code", "literal": "code"}


def get_data_type(definition: Definition) -> DataType:
    if "unit" in definition:
        return "money"
    if definition.get("rule") in ("sentence", "footnote", "action"):
        return "text"
    return "label" if definition.get("is_unique") else _DATA_TYPES.get(definition["type"], "label")
