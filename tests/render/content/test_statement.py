from decimal import Decimal
from random import Random

import pytest

from render.content.locale import load_locale
from render.content.locale_files import list_locale_names
from render.content.statement import StatementSource


def create_source(seed, locale_name="en_US"):
    return StatementSource(load_locale(locale_name), Random(seed), "archive" if seed % 5 == 0 else "modern")


@pytest.mark.parametrize("locale_name", list_locale_names())
def test_build_table_has_true_balances_and_ordered_dates(locale_name):
    for seed in range(50):
        source = create_source(seed, locale_name)
        table = source.build_table(1 + seed, 7 if seed % 2 else 2 + seed % 5)
        summary = {entry.key: Decimal(entry.field.value) for entry in source.build_totals(table)}
        start, end = source.references[1].field.value.split("/")
        balance, amounts, dates = summary["opening_balance"], [], []
        for index, row in enumerate(table.rows):
            assert sum(cell.column_span for cell in row.cells) == len(table.columns)
            fields = {cell.field.name: cell.field for cell in row.cells if cell.field}
            if row.kind == "body":
                assert {field.row for field in fields.values()} == {len(amounts)}
                amounts.append(Decimal(fields["transaction_amount"].value))
                balance += amounts[-1]
            if "transaction_date" in fields:
                dates.append(fields["transaction_date"].value)
            for name in fields.keys() & {"opening_balance", "transaction_balance", "closing_balance"}:
                assert Decimal(fields[name].value) == balance
            assert [Decimal(each.cells[-1].value) for each in table.build_carried_rows(index + 1)] == [balance] * 2
        assert [start, *dates, end] == sorted([start, *dates, end])
        assert summary["closing_balance"] == balance
        assert summary["total_credits"] == sum(amount for amount in amounts if amount > 0)
        assert summary["total_debits"] == -sum(amount for amount in amounts if amount < 0)


def test_closing_row_sums_the_debit_and_credit_columns():
    tables = [create_source(seed).build_table(12, 7) for seed in range(40)]
    tables = [table for table in tables if sum(cell.is_total for cell in table.rows[-1].cells) == 3]
    assert tables
    for table in tables:
        for index in (-3, -2):
            expected = sum(Decimal(row.cells[index].value or 0) for row in table.rows if row.kind == "body")
            assert Decimal(table.rows[-1].cells[index].value) == expected


def test_build_table_obeys_its_limits_whatever_was_built_before():
    for seed in range(20):
        source = create_source(seed)
        source.build_table(30, 7)
        for row_count, max_column_count in ((0, 4), (1, 1), (4, 2), (17, 5)):
            table = source.build_table(row_count, max_column_count)
            assert len(table.rows) == row_count and len(table.columns) <= max_column_count
            assert table == create_source(seed).build_table(row_count, max_column_count)


def test_long_statement_pays_rent_once_and_stays_in_credit():
    for seed in range(10):
        source = create_source(seed)
        table = source.build_table(200, 7)
        texts = [cell.text.lower() for row in table.rows for cell in row.cells]
        assert sum(text.startswith("rent, ") for text in texts) <= 1
        assert Decimal(source.build_totals(table)[-1].field.value) > 0
