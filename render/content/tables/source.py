"""Selecting a table schema for a frame, and building the table at any size."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Any

from render.content.data_files import read_data_file
from render.content.document_facts import DocumentFacts
from render.content.records import TableContent
from render.content.tables.ledgers import build_breakdown, build_movements, build_statement
from render.content.tables.measurements import build_measurements, build_specification, build_summary
from render.content.tables.record_tables import build_records
from render.content.tables.request import TableBody, TableRequest
from render.content.tables.study_results import build_baseline, build_correlation, build_regression
from render.content.weighted_choice import sample_weighted_key
from render.content.wording import Wording

ENGINES: dict[str, Callable[[TableRequest], TableBody]] = {
    "statement": build_statement,
    "breakdown": build_breakdown,
    "movements": build_movements,
    "baseline": build_baseline,
    "regression": build_regression,
    "correlation": build_correlation,
    "summary": build_summary,
    "measurements": build_measurements,
    "specification": build_specification,
    "records": build_records,
}
_ONE_COLUMN_SCHEMA = "topics"
_MISFIT_EXPONENT = 16  # a schema that reaches 80% of a hinted size keeps 3% of its weight
_REPEAT_WEIGHT = 0.1
_NOTE_SHARE = 0.7
_UNATTRIBUTED_DOMAINS = ("medicine", "engineering")  # their tables hold the authors' own data


def get_schemas() -> Mapping[str, Mapping[str, Any]]:
    return read_data_file("tables")["schemas"]


@dataclass(frozen=True, slots=True)
class SchemaTableSource:
    """A `TableSource`. `column_count` is the widest table that it builds."""

    schema_name: str
    facts: DocumentFacts
    wording: Wording
    column_count: int
    seed: int

    def build_table(self, row_count: int, max_column_count: int) -> TableContent:
        """Return 1 to `row_count` rows: fewer than requested if the schema has no more to say."""
        column_count = max(1, min(self.column_count, max_column_count))
        name = self.schema_name
        if column_count == 1 and get_schemas()[name]["engine"] != "records":
            name = _ONE_COLUMN_SCHEMA
        schema = get_schemas()[name]
        rng = Random(self.seed)
        note = self._sample_note(schema, rng)
        wording = self.wording
        request = TableRequest(schema, self.facts, wording, wording.locale, max(1, row_count), column_count, rng)
        body = ENGINES[schema["engine"]](request)
        title = body.title or wording.get_title(schema.get("title", name))
        return TableContent(tuple(body.columns), tuple(body.header_rows), tuple(body.rows), title, note)

    def _sample_note(self, schema: Mapping[str, Any], rng: Random) -> str:
        locale = self.wording.locale
        if rng.random() < _NOTE_SHARE and "note" in schema:
            return locale.sample_term(f"tables.notes.{schema['note']}", rng)
        if self.facts.domain in _UNATTRIBUTED_DOMAINS:
            return ""
        return locale.sample_term("source_note", rng).format(source=self.facts.organisation)


def _compute_fit(size: int, size_range: list[int]) -> float:
    low, high = size_range
    return min(1.0, size / low, high / size) ** _MISFIT_EXPONENT


@cache
def _compute_schema_weights(domain: str, row_count: int, column_count: int) -> dict[str, float]:
    return {
        name: weight * _compute_fit(row_count, schema["rows"]) * _compute_fit(column_count, schema["columns"])
        for name, schema in get_schemas().items()
        if (weight := schema["weights"].get(domain))
    }


def sample_table_source(
    facts: DocumentFacts,
    wording: Wording,
    row_count_hint: int,
    column_count_hint: int,
    schema_weights: Mapping[str, float] | None,
    used_names: Collection[str],
    rng: Random,
) -> SchemaTableSource:
    """Sample a schema of the document's domain that suits the hinted size.

    `schema_weights` multiplies the weights of schemas, by schema or engine name. It is ignored if it excludes them all.
    Schemas in `used_names`, which the document already has, are less likely.
    """
    column_count = max(1, column_count_hint)
    weights = _compute_schema_weights(facts.domain, max(1, row_count_hint), column_count)
    weights = weights | {name: weights[name] * _REPEAT_WEIGHT for name in used_names}
    if schema_weights:
        scaled_weights = {
            name: weight * schema_weights.get(name, schema_weights.get(get_schemas()[name]["engine"], 1.0))
            for name, weight in weights.items()
        }
        weights = scaled_weights if any(scaled_weights.values()) else weights
    return SchemaTableSource(sample_weighted_key(weights, rng), facts, wording, column_count, rng.getrandbits(32))
