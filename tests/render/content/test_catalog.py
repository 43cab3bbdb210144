from decimal import Decimal
from random import Random

import pytest
from babel.numbers import format_currency

from render.content.catalog import MAX_CATALOG_BYTES, CatalogItem, parse_catalog
from render.content.invoice import InvoiceSource
from render.content.locale import load_locale
from schemas.errors import InputError

CLEAN_CSV = 'description,unit,price\n"Bolt, M8",box,12.50\nCrème,kg,1234\n'


def parse_text(text):
    return parse_catalog(text.encode(), "items.csv")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN_CSV,
        "\ufeff" + CLEAN_CSV.replace("\n", "\r\n"),
        CLEAN_CSV.replace("\n", "\r"),
        "sep=;\nBezeichnung;Einheit;Preis netto\nBolt, M8;box;12,50 €\nCrème;kg;1.234,- €\n",
        "ITEM NAME\tUoM\tUnit_Price (USD)\nBolt, M8\tbox\t$12.50\nCrème\tkg\t$1,234\n",
        'Product,,\n\n,Price,Unit,Description\n,12.5,box,"Bolt,\nM8"\n,,,\n,1.234E+03,kg, Crème \nTotal,1246.5,,\n',
        'name,description,unit,cost,price\nB,"Bolt, M8",box,1,12.50\nCrème,,kg,2,1234\n',
    ],
)
def test_parse_catalog_reads_spreadsheet_variants_alike(text):
    assert parse_text(text) == (CatalogItem("Bolt, M8", "box", "12.5"), CatalogItem("Crème", "kg", "1234"))


def test_parse_catalog_keeps_text_as_text():
    catalog = parse_text('description\n=SUM(A1)\nNA\n007\nPipe, 12" long; {size}\n')
    assert [item.description for item in catalog] == ["=SUM(A1)", "NA", "007", 'Pipe, 12" long; {size}']


@pytest.mark.parametrize(
    ("locale_name", "currency"),
    [
        ("en_US", "USD"),
        ("de_DE", "EUR"),
        ("fr_FR", "EUR"),
        ("de_CH", "CHF"),
        ("en_IN", "INR"),
        ("pt_BR", "BRL"),
        ("pl_PL", "PLN"),
        ("he_IL", "ILS"),
    ],
)
def test_parse_catalog_round_trips_cldr_prices(locale_name, currency):
    rng = Random(0)
    prices = [Decimal(int(10 ** rng.uniform(0, 10))) / 100 for _ in range(100)]
    rows = [f"Bolt;{format_currency(price, currency, locale=locale_name)}" for price in prices]
    assert [Decimal(item.price) for item in parse_text("\n".join(["name;price", *rows]))] == prices


@pytest.mark.parametrize(("other_price", "expected"), [("2.50", "1.234"), ("2,50", "1234"), ("0,035", "1234")])
def test_parse_catalog_resolves_an_ambiguous_price_from_the_others(other_price, expected):
    assert parse_text(f"name;price\nBolt;1.234\nNut;{other_price}")[0].price == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header with a description column"),
        ("name,price\n", "no items below the header in row 1"),
        ("name;price\nBolt;3\n\nNut;1,234", r"row 4: price '1,234' may mean 1\.234 or 1234"),
        ("name;price\nA;1.5\nB;1,5\nC;1.234", "row 4: .* may mean"),
        ("name,price\nBolt,12,50", "row 2: has 3 cells but the header has 2"),
        ("name,price\nBolt,12k", "row 2: price '12k' is not a number"),
        ("name,price\nBolt,1.2.3", "row 2: .* is not a number"),
        ("name,price\nBolt,($5.00)", "row 2: .* is negative"),
        ("name,price\nBolt,9E+99", "row 2: .* limit"),
        ("name\nBolt\nNut \U0001f9ea", r"row 3: no installed font has .*U\+1F9EA"),
        ("name,price\n,5", "row 2: the description is empty"),
        ('name,price\n"Bolt,5\nNut,6', "row 2: invalid CSV"),
        ("name,price,Price\nBolt,5,6", "row 1: column 'price' occurs twice"),
        pytest.param("name\n" + "x" * 301, "row 2: the description has 301 characters", id="long cell"),
        pytest.param("x" * (MAX_CATALOG_BYTES + 1), "the file exceeds the limit", id="large file"),
    ],
)
def test_parse_catalog_names_the_file_row_and_cause(text, message):
    with pytest.raises(InputError, match=r"items\.csv: " + message):
        parse_text(text)


def test_parse_catalog_names_the_line_that_is_not_utf8():
    with pytest.raises(InputError, match=r"invalid UTF-8 .* line 3"):
        parse_catalog(CLEAN_CSV.encode("cp1252"), "items.csv")


def test_parse_catalog_gives_usable_items_or_an_input_error_for_mutated_files():
    rng = Random(0)
    parsed_count = 0
    for _ in range(1500):
        characters = list(CLEAN_CSV)
        for _ in range(rng.randint(1, 4)):
            characters.insert(rng.randrange(len(characters)), rng.choice('",;\t\r\n\0.-09٣²€e '))
        try:
            catalog = parse_text("".join(characters))
        except InputError:
            continue
        assert len(InvoiceSource(load_locale("en_US"), rng, catalog).build_table(3, 9).rows) == 3
        parsed_count += 1
    assert parsed_count > 100
