"""Adapters between the content of business documents and the table engine."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import batched
from typing import NamedTuple

from render.content.records import Cell, Row, TableContent, TableSource

MAIN_TABLE_KEY, TAX_SUMMARY_KEY, REFERENCE_TABLE_KEY = range(3)


class FixedTable(NamedTuple):
    """A table that is printed whole or not at all."""

    content: TableContent

    def build_table(self, row_count: int, max_column_count: int) -> TableContent:
        is_complete = row_count >= len(self.content.rows) and max_column_count >= len(self.content.columns)
        return self.content if is_complete else replace(self.content, rows=())


class UnlabelledTable(NamedTuple):
    """The tables of `source` without fields, for a table that the document's totals do not include."""

    source: TableSource

    def build_table(self, row_count: int, max_column_count: int) -> TableContent:
        content = self.source.build_table(row_count, max_column_count)
        rows = (row._replace(cells=tuple(cell._replace(field=None) for cell in row.cells)) for row in content.rows)
        return replace(content, rows=tuple(rows))


class AnnotatedTable(NamedTuple):
    """The tables of `source` with text rows that span all columns but the last, as typed bills often have.

    One of `headings` precedes each group of `group_size` items, until there are no more. Items are indented
    by `indent` levels.
    """

    source: TableSource
    leading_texts: tuple[str, ...]
    trailing_texts: tuple[str, ...]
    headings: tuple[str, ...] = ()
    group_size: int = 1
    indent: int = 0

    def build_table(self, row_count: int, max_column_count: int) -> TableContent:
        leading_texts = self.leading_texts[: row_count - 1]
        row_count -= len(leading_texts)
        trailing_texts = self.trailing_texts[: max(0, row_count - 2)]
        row_count -= len(trailing_texts)
        headings = self.headings[: row_count // (self.group_size + 1)]
        content = self.source.build_table(row_count - len(headings), max_column_count)

        def build_text_rows(texts: Sequence[str]) -> list[Row]:
            return [Row((Cell(text, column_span=max(1, len(content.columns) - 1)),), "section") for text in texts]

        has_own_sections = any(row.kind == "section" for row in content.rows)
        rows = build_text_rows(leading_texts)
        for index, group in enumerate(batched(content.rows, self.group_size, strict=False)):
            rows += build_text_rows(() if has_own_sections else headings[index : index + 1])
            rows += (row._replace(indent=self.indent) if row.kind == "body" else row for row in group)
        return replace(content, rows=(*rows, *build_text_rows(trailing_texts)), carried_row_builder=None)
