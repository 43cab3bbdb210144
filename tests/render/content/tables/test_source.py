import math
import re
from decimal import Decimal
from itertools import accumulate, pairwise
from random import Random

import pytest

from render.content.data_files import read_data_file
from render.content.document_facts import sample_document_facts
from render.content.locale import load_locale
from render.content.locale_files import list_locale_names
from render.content.prose import ProseSource
from render.content.prose_rules import list_domains
from render.content.tables.source import SchemaTableSource, get_schemas
from render.content.wording import load_wording

ROW_COUNTS = (1, 2, 3, 4, 6, 9, 14, 23, 45, 120)
SUMMED_SCHEMAS = [
    name for name, schema in get_schemas().items() if schema["engine"] in ("statement", "breakdown", "movements")
] + ["subsidiaries", "loans", "counterparties", "prices"]


def build_source(schema_name, seed, locale_name="en_US", second_locale_name=None):
    rng = Random(seed)
    locale = load_locale(locale_name)
    facts = sample_document_facts(locale, "report", rng, rng.choice(list(get_schemas()[schema_name]["weights"])))
    wording = load_wording(locale, second_locale_name and load_locale(second_locale_name))
    return SchemaTableSource(schema_name, facts, wording, 14, seed)


def iterate_tables(schema_name):
    for row_count in ROW_COUNTS:
        for column_count in range(1, 15):
            source = build_source(schema_name, row_count * 100 + column_count)
            yield row_count, column_count, source.build_table(row_count, column_count)


def assert_rectangular(rows, column_count):
    occupied = set()
    for row_index, row in enumerate(rows):
        column_index = 0
        for cell in row.cells:
            while (row_index, column_index) in occupied:
                column_index += 1
            positions = {
                (row_index + down, column_index + right)
                for down in range(cell.row_span)
                for right in range(cell.column_span)
            }
            assert positions and not positions & occupied
            occupied |= positions
    assert occupied == {(row, column) for row in range(len(rows)) for column in range(column_count)}


def get_value(cell):
    return Decimal(cell.value or 0)


@pytest.mark.parametrize("schema_name", get_schemas())
def test_build_table_returns_rectangular_grid_within_limits(schema_name):
    for row_count, column_count, table in iterate_tables(schema_name):
        assert 1 <= len(table.rows) <= row_count
        assert 1 <= len(table.columns) <= column_count
        assert_rectangular(table.header_rows, len(table.columns))
        assert_rectangular(table.rows, len(table.columns))
        assert table.rows[-1].kind != "section"
        assert table.title


@pytest.mark.parametrize("schema_name", SUMMED_SCHEMAS)
def test_build_table_totals_equal_preceding_items(schema_name):
    checked_count = 0
    for _, _, table in iterate_tables(schema_name):
        items = []
        for row in table.rows:
            if row.kind == "body":
                items.append(row.cells)
                if row.cells[-1].is_total:
                    assert get_value(row.cells[-1]) == sum(map(get_value, row.cells[1:-1]))
            elif row.kind != "section":
                # One run of items, which ends above this row, must give the total of every column.
                run_lengths = set(range(len(items)))
                for index, cell in enumerate(row.cells):
                    if cell.is_total:
                        sums = accumulate(get_value(cells[index]) for cells in reversed(items))
                        run_lengths &= {length for length, total in enumerate(sums) if total == get_value(cell)}
                        checked_count += 1
                assert run_lengths, row
    assert checked_count > 20


def test_build_table_balances_net_assets_with_equity():
    for seed in range(20):
        rows = {row.cells[0].text: row for row in build_source("balance", seed).build_table(40, 3).rows}
        assert rows["Net assets"].cells[1:] == rows["Total equity"].cells[1:]


def test_build_table_shares_agree_with_amounts():
    for seed in range(20):
        *items, total = build_source("shareholders", seed).build_table(12, 3).rows
        for row in items:
            expected = 100 * get_value(row.cells[1]) / get_value(total.cells[1])
            assert abs(get_value(row.cells[2]) - expected) <= Decimal("0.05")


def test_build_table_changes_agree_with_periods():
    tables = [build_source("income", seed).build_table(12, 5) for seed in range(40)]
    tables = [table for table in tables if any(cell.text == "Change" for cell in table.header_rows[0].cells)]
    assert tables
    for row in (row for table in tables for row in table.rows if row.kind != "section"):
        current, previous, change, percentage = map(get_value, row.cells[1:])
        assert change == current - previous
        assert not previous or abs(percentage - 100 * change / previous) <= Decimal("0.05")


def test_build_table_amounts_equal_price_times_quantity():
    rows = [row for row in build_source("prices", 0).build_table(60, 5).rows if row.kind == "body"]
    assert len(rows) >= 50
    for row in rows:
        price, quantity, amount = map(get_value, row.cells[2:])
        assert amount == price * quantity


def test_build_table_baseline_counts_add_up_to_arm_sizes():
    for seed in range(20):
        table = build_source("baseline", seed).build_table(20, 5)
        sizes = [int(re.search(r"n = (\d+)", cell.text)[1]) for cell in table.header_rows[0].cells[1:4]]
        assert sizes[0] + sizes[1] == sizes[2]
        rows = [row for row in table.rows if row.cells[0].text in ("Male", "Female")]
        for index, size in enumerate(sizes, 1):
            pairs = [re.fullmatch(r"(\d+) \((.*)\)", row.cells[index].text).groups() for row in rows]
            assert sum(int(count) for count, _ in pairs) == size
            assert all(abs(float(share) - 100 * int(count) / size) < 0.051 for count, share in pairs)


def test_build_table_regression_interval_agrees_with_p_value():
    for seed in range(30):
        table = build_source("regression", seed).build_table(8, 4)
        null_value = 1 if table.header_rows[0].cells[1].text == "OR" else 0
        for _, estimate, interval, p_value in (row.cells for row in table.rows):
            lower, upper = map(float, re.split("–|; ", interval.text))
            assert lower <= float(estimate.value) <= upper
            if null_value not in (lower, upper):
                assert (lower < null_value < upper) == (get_value(p_value) >= Decimal("0.05"))


@pytest.mark.parametrize("locale_name", list_locale_names())
def test_build_table_values_match_printed_numbers(locale_name):
    locale = load_locale(locale_name)
    for seed, schema_name in enumerate(get_schemas()):
        table = build_source(schema_name, seed, locale_name).build_table(12, 7)
        cells = [cell for row in table.header_rows + table.rows for cell in row.cells]
        assert not re.search(r"[{}*|]", "".join(cell.text for cell in cells) + table.title + table.note)
        for cell in cells:
            if cell.value is not None:
                digits = re.sub(rf"[^\d{locale.decimal_separator}]", "", cell.text)
                sign = "-" if cell.text[0] in "-(" else ""
                assert sign + digits.replace(locale.decimal_separator, ".") == cell.value


@pytest.mark.parametrize("schema_name", get_schemas())
def test_build_table_is_deterministic(schema_name):
    source = build_source(schema_name, 3)
    first = source.build_table(10, 6)
    source.build_table(20, 4)
    assert source.build_table(10, 6) == first


@pytest.mark.parametrize("schema_name", ["topics", "schedule", "methods", "prices", "emissions", "subsidiaries"])
def test_build_table_does_not_repeat_rows(schema_name):
    rows = build_source(schema_name, 1).build_table(30, 2 if schema_name == "prices" else 1 + (schema_name != "topics"))
    labels = [row.cells[-1 if schema_name == "prices" else 0].text for row in rows.rows]
    assert len(set(labels)) == len(labels) == 30


@pytest.mark.parametrize("schema_name", [name for name, schema in get_schemas().items() if "sections" in schema])
def test_build_table_divides_some_long_listings_into_unequal_sections(schema_name):
    section_sizes = []
    for seed in range(20):
        rows = build_source(schema_name, seed).build_table(40, 5).rows
        assert len(rows) == 40
        starts = [index for index, row in enumerate(rows) if row.kind == "section"]
        assert starts[:1] in ([], [0])
        assert len({rows[index].cells[0].text for index in starts}) == len(starts)
        section_sizes.append([end - start for start, end in pairwise([*starts, len(rows)])])
    assert [] in section_sizes
    assert any(len(set(sizes)) > 2 for sizes in section_sizes)
    assert min(size for sizes in section_sizes for size in sizes) >= 4


def test_build_table_qualifies_an_item_equally_in_every_year():
    tables = [build_source("fixed_assets", seed).build_table(25, 5) for seed in range(20)]
    labels = [
        {row.cells[0].text for row in table.rows if row.cells[0].text.startswith("Additions")} for table in tables
    ]
    assert {len(texts) for texts in labels} == {1}
    assert {"Additions"} < set.union(*labels)


def test_build_table_joins_headers_of_second_locale():
    table = build_source("summary", 0, "de_DE", "en_US").build_table(3, 3)
    assert [cell.text for cell in table.header_rows[0].cells] == ["Variable", "Mittelwert / Mean", "SD"]
    assert table.title == "Deskriptive Statistik / Descriptive statistics"


@pytest.mark.parametrize("domain", list_domains())
@pytest.mark.parametrize("row_count", [3, 10, 30, 100])
def test_sample_table_source_usually_reaches_hinted_row_count(domain, row_count):
    # One table a document: a document avoids schemas that it has used, even those of the best size.
    documents = (ProseSource(load_locale("en_US"), "report", Random(seed), domain=domain) for seed in range(30))
    tables = [prose.sample_table_source(row_count, 5).build_table(row_count, 5) for prose in documents]
    assert sum(len(table.rows) >= math.floor(0.8 * row_count) for table in tables) >= 24


def test_sample_table_source_applies_schema_weights():
    prose = ProseSource(load_locale("en_US"), "report", Random(0), domain="finance")
    weights = dict.fromkeys(get_schemas(), 0.0) | {"loans": 1.0}
    assert prose.sample_table_source(8, 4, weights).schema_name == "loans"


def test_structure_has_one_entry_per_list_label():
    structure = read_data_file("tables")
    wording = load_wording(load_locale("en_US"))
    for name, entries in (structure["magnitudes"] | structure["variables"]).items():
        assert len(entries) == len(wording.get_list(name).entries), name
