"""The table of an invoice's tax rates, in three layouts."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import batched
from typing import Literal

from render.content.business import EMPTY_CELL, BusinessDocument, build_columns, build_sum_row
from render.content.invoice_totals import TaxLine
from render.content.records import Cell, FieldValue, Row, TableContent

TaxSummaryLayout = Literal["rows", "grouped", "transposed"]


def build_tax_table(document: BusinessDocument, lines: Sequence[TaxLine], layout: TaxSummaryLayout) -> TableContent:
    """Return `lines` in `layout`. Taxes with several parts share a base, so they are grouped instead of transposed."""
    part_count = 1 + max(line.part_index for line in lines)
    if layout == "rows":
        return _build_row_table(document, lines)
    if layout == "transposed" and part_count == 1:
        return _build_transposed_table(document, lines)
    return _build_grouped_table(document, list(batched(lines, part_count, strict=True)))


def _build_rate_cell(document: BusinessDocument, line: TaxLine) -> Cell:
    text = document.format_percent(line.rate)
    return Cell(text, str(line.rate), field=FieldValue("tax_rate", text, str(line.rate)))


def _build_sum_cell(document: BusinessDocument, amounts: Sequence[Decimal]) -> Cell:
    return document.build_money_cell(sum(amounts, Decimal(0)), is_total=True)


def _build_row_table(document: BusinessDocument, lines: Sequence[TaxLine]) -> TableContent:
    """Return a row for each line, and their total if there are several."""
    build_cell = document.build_money_cell
    rows = [Row((_build_rate_cell(document, line), build_cell(line.base), build_cell(line.amount))) for line in lines]
    if len(rows) > 1:
        tax = _build_sum_cell(document, [line.amount for line in lines])
        rows.append(build_sum_row(document.get_caption("tax_total"), [tax], ("description", "base", "tax"), "total"))
    column_keys = ("tax_rate", "tax_base", "tax_amount")
    return TableContent(build_columns(column_keys), (document.build_header_row(column_keys),), tuple(rows))


def _build_transposed_table(document: BusinessDocument, lines: Sequence[TaxLine]) -> TableContent:
    """Return a column for each rate, with its base, its tax and their sum."""
    header = Row((Cell(document.get_caption("tax_rate")), *(_build_rate_cell(document, x) for x in lines)), "header")
    bases = [document.build_money_cell(line.base) for line in lines]
    amounts = [document.build_money_cell(line.amount) for line in lines]
    sums = [_build_sum_cell(document, [line.base, line.amount]) for line in lines]
    rows = (
        Row((Cell(document.get_term("columns.tax_base")), *bases)),
        Row((Cell(document.get_term("columns.tax_amount")), *amounts)),
        Row((Cell(document.get_caption("total")), *sums), "total"),
    )
    return TableContent(build_columns(["description", *["amount"] * len(lines)]), (header,), rows)


def _build_grouped_table(document: BusinessDocument, groups: Sequence[Sequence[TaxLine]]) -> TableContent:
    """Return a row for each group of lines with one base. The name of each part spans its rate and its amount."""
    part_count = len(groups[0])
    names = document.wording.get_terms("tax_parts") if part_count > 1 else (document.get_caption("tax"),)
    upper_cells = (
        Cell("", row_span=2),
        Cell(document.get_term("columns.tax_base"), row_span=2),
        *(Cell(name, column_span=2) for name in names),
        Cell(document.get_caption("tax_total"), row_span=2),
    )
    header_rows = (Row(upper_cells, "header"), document.build_header_row(("tax_rate", "tax_amount") * part_count))
    rows = []
    for position, group in enumerate(groups, start=1):
        cells = [Cell(str(position), str(position)), document.build_money_cell(group[0].base)]
        for line in group:
            cells += _build_rate_cell(document, line), document.build_money_cell(line.amount)
        rows.append(Row((*cells, _build_sum_cell(document, [line.amount for line in group]))))
    cells = [Cell(document.get_caption("total")), _build_sum_cell(document, [group[0].base for group in groups])]
    for part_lines in zip(*groups, strict=True):
        cells += EMPTY_CELL, _build_sum_cell(document, [line.amount for line in part_lines])
    tax = _build_sum_cell(document, [line.amount for group in groups for line in group])
    column_keys = ["description", "amount", *("tax_rate", "amount") * part_count, "amount"]
    return TableContent(build_columns(column_keys), header_rows, (*rows, Row((*cells, tax), "total")))
