import datetime
from collections import Counter, defaultdict
from decimal import ROUND_HALF_UP, Decimal
from random import Random

import pytest

from render.content.catalog import CatalogItem
from render.content.invoice import InvoiceSource
from render.content.locale import load_locale
from render.content.locale_files import list_locale_names


def create_source(seed, locale_name="en_US", **options):
    return InvoiceSource(load_locale(locale_name), Random(seed), **options)


def sample_invoices(locale_name, count=120):
    for seed in range(count):
        source = create_source(seed, locale_name, era="archive" if seed % 4 == 0 else "modern")
        if source.document_type != "delivery_note":
            yield source, source.build_table(1 + seed % 35, 9 if seed % 3 else 2 + seed % 7)


def collect_items(table):
    items = defaultdict(dict)
    for row in table.rows:
        for cell in row.cells:
            if cell.field:
                items[cell.field.row][cell.field.name] = cell.field.value
    return items


def sum_entries(entries, key):
    return sum(Decimal(entry.field.value) for entry in entries if entry.key == key)


def extract_digits(text):
    return "".join(filter(str.isdigit, text))


@pytest.mark.parametrize("locale_name", list_locale_names())
def test_build_table_has_exact_amounts_subtotals_and_carried_rows(locale_name):
    row_kinds = Counter()
    for _, table in sample_invoices(locale_name):
        items = collect_items(table)
        assert list(items) == list(range(len(items)))
        for item in items.values():
            if "item_price" in item:
                assert Decimal(item["item_quantity"]) * Decimal(item["item_price"]) == Decimal(item["item_amount"])
            if "item_list_price" in item:
                list_price = Decimal(item["item_list_price"])
                net_price = list_price * (100 - Decimal(item.get("item_discount", 0))) / 100
                assert Decimal(item["item_price"]) == net_price.quantize(list_price, ROUND_HALF_UP)
        running_sum = section_sum = 0
        for index, row in enumerate(table.rows):
            row_kinds[row.kind] += 1
            assert sum(cell.column_span for cell in row.cells) == len(table.columns)
            assert all(extract_digits(cell.text).startswith(extract_digits(cell.value or "")) for cell in row.cells)
            if row.kind == "body":
                running_sum += Decimal(row.cells[-1].value)
                section_sum += Decimal(row.cells[-1].value)
                assert [Decimal(each.cells[-1].value) for each in table.build_carried_rows(index + 1)] == [
                    running_sum
                ] * 2
            elif row.kind == "subtotal":
                assert row.cells[-1].is_total and Decimal(row.cells[-1].value) == section_sum
                section_sum = 0
    assert row_kinds["subtotal"] and row_kinds["section"]


@pytest.mark.parametrize("locale_name", list_locale_names())
def test_build_totals_adds_up_at_any_line_count(locale_name):
    for source, table in sample_invoices(locale_name):
        subtotal = sum(Decimal(item["item_amount"]) for item in collect_items(table).values())
        for max_line_count in (1, 2, 3, 5, 20):
            entries = source.build_totals(table, max_line_count)
            amounts = {entry.key: sum_entries(entries, entry.key) for entry in entries}
            assert len(entries) <= max_line_count
            assert amounts.get("subtotal", subtotal) == subtotal
            charges = amounts.get("shipping", 0) + amounts.get("tax", 0) - amounts.get("discount", 0)
            assert amounts["total"] == subtotal + charges
            assert amounts.get("tax_component", amounts.get("tax")) == amounts.get("tax")
            assert Decimal(entries[-1].field.value) == amounts["total"] - amounts.get("amount_paid", 0)
            assert all(extract_digits(entry.text) == extract_digits(entry.field.value) for entry in entries)


@pytest.mark.parametrize("locale_name", list_locale_names())
def test_build_tax_summary_agrees_with_item_rates_and_totals(locale_name):
    summaries = [(source, table, source.build_tax_summary(table)) for source, table in sample_invoices(locale_name)]
    summaries = [each for each in summaries if each[2]]
    assert summaries
    for source, table, summary in summaries:
        lines = [[Decimal(cell.value) for cell in row.cells] for row in summary.rows if row.kind == "body"]
        part_count = max(1, len(source.wording.get_terms("tax_parts")))
        for rate, base, amount in lines:
            items = collect_items(table).values()
            taxed_items = [i for i in items if Decimal(i.get("item_tax_rate", rate * part_count)) == rate * part_count]
            if "item_tax_rate" in next(iter(items)):
                assert base == sum(Decimal(item["item_amount"]) for item in taxed_items)
            assert amount == (base * rate / 100).quantize(amount, ROUND_HALF_UP)
        assert sum(amount for *_, amount in lines) == sum_entries(source.build_totals(table), "tax")


@pytest.mark.parametrize("locale_name", list_locale_names())
@pytest.mark.parametrize("layout", ["grouped", "transposed"])
def test_build_tax_summary_total_row_sums_columns(locale_name, layout):
    checked_count = 0
    for source, table in sample_invoices(locale_name, 12):
        if summary := source.build_tax_summary(table, layout):
            *rows, total_row = summary.rows
            assert sum(cell.column_span for cell in summary.header_rows[0].cells) == len(summary.columns)
            for index, cell in enumerate(total_row.cells):
                if cell.value:
                    assert Decimal(cell.value) == sum(Decimal(row.cells[index].value) for row in rows)
            tax_cells = total_row.cells[-1:] if len(summary.header_rows) == 2 else rows[1].cells[1:]
            assert sum(Decimal(cell.value) for cell in tax_cells) == sum_entries(source.build_totals(table), "tax")
            checked_count += 1
    assert checked_count


def test_build_totals_taxes_the_discounted_subtotal_and_shipping():
    checked_count = 0
    for source, table in sample_invoices("en_US", 400):
        amounts = {entry.key: Decimal(entry.field.value) for entry in source.build_totals(table, 20)}
        if "tax_rate" in amounts and len({item.get("item_tax_rate") for item in collect_items(table).values()}) == 1:
            base = amounts["subtotal"] - amounts.get("discount", 0) + amounts.get("shipping", 0)
            assert amounts["tax"] == (base * amounts["tax_rate"] / 100).quantize(Decimal("0.01"), ROUND_HALF_UP)
            checked_count += "discount" in amounts or "shipping" in amounts
    assert checked_count > 3


def test_build_table_obeys_its_limits_whatever_was_built_before():
    for seed in range(60):
        source = create_source(seed)
        source.build_table(40, 9)
        for row_count, max_column_count in ((0, 4), (1, 1), (9, 3), (17, 6)):
            table = source.build_table(row_count, max_column_count)
            assert len(table.rows) == row_count and len(table.columns) <= max_column_count
            assert table == create_source(seed).build_table(row_count, max_column_count)


def test_build_table_rarely_repeats_a_description_in_200_rows():
    for seed in range(20):
        items = collect_items(create_source(seed).build_table(200, 9)).values()
        lines = {(item["item_description"], item.get("item_date")) for item in items}
        assert len(lines) > 0.5 * len(items)


def test_most_invoices_print_tax_and_quantities():
    counts = Counter()
    for seed in range(300):
        source = create_source(seed)
        table = source.build_table(source.row_count_hint, 9)
        counts.update([*collect_items(table).get(0, ()), *{entry.key for entry in source.build_totals(table)}])
    assert counts["tax"] > 210 and counts["item_quantity"] > 240 and counts["total"] > 280


@pytest.mark.parametrize(("era", "years"), [("modern", range(2012, 2027)), ("archive", range(1970, 2000))])
def test_payment_terms_agree_with_the_due_date(era, years):
    for seed in range(200):
        source = create_source(seed, era=era, document_type="invoice")
        entries = {entry.key: entry for entry in source.references}
        date, due_date = (datetime.date.fromisoformat(entries[key].field.value) for key in ("date", "due_date"))
        assert date.year in years and due_date.year in years
        assert (
            f" {(due_date - date).days} days" in source.payment_terms
            or entries["due_date"].text in source.payment_terms
        )


def test_archive_has_the_former_currency_and_no_email_or_iban():
    source = create_source(0, "de_DE", era="archive")
    keys = {entry.key for entry in source.contact_details + source.bank_details}
    assert not keys & {"email", "website", "iban"}
    assert source.references[-1].text == "DEM"
    assert source.build_totals(source.build_table(2, 9))[-1].text.endswith("DM")


def test_purchase_order_is_sent_by_the_customer():
    source = create_source(0, document_type="purchase_order")
    assert (source.sender.name_field.name, source.recipient.name_field.name) == ("customer_name", "supplier_name")


def test_delivery_note_has_no_prices():
    source = create_source(0, document_type="delivery_note")
    table = source.build_table(5, 9)
    assert source.build_totals(table) == [] and "money" not in [column.data_type for column in table.columns]


def test_second_locale_makes_captions_bilingual_and_translates_items():
    source = create_source(3, "de_DE", second_locale=load_locale("en_US"), document_type="invoice")
    table = source.build_table(3, 9)
    assert source.get_caption("currency") == "Währung / Currency"
    assert sum("\n" in cell.text for row in table.rows for cell in row.cells) == 3


@pytest.mark.parametrize("currency", ["USD", "JPY", "KWD"])
def test_catalog_keeps_its_text_and_prices(currency):
    locale = load_locale("custom", {"extends": "en_US", "formats": {"currency": currency}})
    catalog = (
        CatalogItem("{brand} #1 <b>", "{x}", "0.035"),
        CatalogItem("=A1", price="1200"),
        CatalogItem("Free", price="0"),
    )
    prices = {item.description: Decimal(item.price) for item in catalog}
    for seed in range(60):
        items = collect_items(InvoiceSource(locale, Random(seed), catalog).build_table(3, 9)).values()
        assert {item["item_description"] for item in items} == set(prices)
        for item in items:
            if "item_price" in item:
                assert Decimal(item.get("item_list_price", item["item_price"])) == prices[item["item_description"]]
                assert Decimal(item["item_quantity"]) * Decimal(item["item_price"]) == Decimal(item["item_amount"])


def test_invoice_source_omits_tax_when_taxed_share_is_zero():
    for seed in range(60):
        source = create_source(seed, "ar_SA", era="archive")
        table = source.build_table(3, 9)
        assert not any("tax_rate" in item for item in collect_items(table).values())
        assert "tax" not in {entry.key for entry in source.build_totals(table)}
