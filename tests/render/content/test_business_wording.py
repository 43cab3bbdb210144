import re
import unicodedata
from random import Random

import pytest

from render.content.business_wording import load_business_wording
from render.content.invoice import InvoiceSource
from render.content.line_items import load_trades
from render.content.locale import load_locale
from render.content.locale_files import LOCALE_DIRECTORY, list_locale_names
from render.content.statement import StatementSource
from schemas.errors import InputError

for_each_locale = pytest.mark.parametrize("locale_name", list_locale_names())


def list_keys(table, prefix=""):
    for key, value in table.items():
        yield from list_keys(value, f"{prefix}{key}.") if isinstance(value, dict) else [prefix + key]


def list_texts(source):
    table = source.build_table(14, 9)
    entries = source.references + source.contact_details + source.legal_details + source.bank_details
    entries += source.build_totals(table)
    texts = [source.title, source.tagline, source.stamp, *source.notes, *source.recipient.address_lines]
    if isinstance(source, InvoiceSource):
        entries += source.order_details + source.build_remittance([])
        texts += [source.introduction, source.payment_terms, *source.ship_to.address_lines]
    texts += [cell.text for row in table.header_rows + table.rows for cell in row.cells]
    return texts + [text for entry in entries for text in (entry.caption, entry.text)]


@for_each_locale
def test_locale_has_its_own_business_file_with_every_key(locale_name):
    assert (LOCALE_DIRECTORY / locale_name / "business.toml").exists()
    expected, actual = (
        {key for key in list_keys(load_locale(name).data["business"]) if not key.startswith(("words.", "archive."))}
        for name in ("en_US", locale_name)
    )
    assert actual == expected


@for_each_locale
def test_product_names_have_a_size_where_the_product_does(locale_name):
    wording = load_business_wording(load_locale(locale_name))
    for trade in load_trades().values():
        names = wording.get_terms(f"trades.{trade.key}.products")
        assert ["{size}" in name for name in names] == [bool(product.sizes) for product in trade.products], trade.key


@for_each_locale
def test_documents_have_no_unexpanded_placeholder(locale_name):
    for seed in range(120):
        source_type = InvoiceSource if seed % 5 else StatementSource
        source = source_type(load_locale(locale_name), Random(seed), era="modern" if seed % 3 else "archive")
        assert [text for text in list_texts(source) if re.search(r"[{}|]|##|  |^ | $", text)] == []


@for_each_locale
def test_names_are_in_the_script_of_the_locale(locale_name):
    locale = load_locale(locale_name)
    rng = Random(0)
    names = "".join(load_business_wording(locale).sample_text("words.person", rng) for _ in range(500))
    is_latin = {unicodedata.name(character).startswith("LATIN") for character in names if character.isalpha()}
    assert is_latin == {locale.script == "Latn"}


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ({"words": {"person": "{nickname}"}}, r"business\.words\.nickname is missing"),
        ({"words": {"person": "{person}"}}, "refers to itself"),
        ({"words": {"person": "faker:person.xx_XX.names"}}, r"business\.words\.person is missing or invalid"),
        ({"cities": "Springfield"}, "expected city:region:postcode"),
        ({"tax_rates": "8,1"}, r"business\.tax_rates has '8,1'"),
        ({"price_level": 0}, r"business\.price_level"),
    ],
)
def test_invalid_wording_is_reported_with_its_key(override, message):
    with pytest.raises(InputError, match=message):
        InvoiceSource(load_locale("custom", {"extends": "en_US", "business": override}), Random(0))
