from contextlib import suppress
from random import Random

import pytest

from render.content.locale import load_locale
from render.content.locale_files import LOCALE_DIRECTORY
from render.content.prose import ProseSource
from render.content.user_locale import MAX_LOCALE_BYTES, parse_locale
from schemas.errors import InputError

SWISS_LOCALE = """extends = "de_DE"
[formats]
cldr = "de_CH"
currency = "CHF"
[terms]
total = "Total"
page_of = "Seite {page}/{count}"
[prose.finance]
actor = "der Verwaltungsrat|die [Bank/Gruppe]"
sentence = "{actor} tagt am {date}."
"""


@pytest.mark.parametrize("data", [SWISS_LOCALE.encode(), SWISS_LOCALE.replace("\n", "\r\n").encode("utf-8-sig")])
def test_parse_locale_overrides_base_locale(data):
    locale = load_locale("de_CH", parse_locale(data, "de_CH.toml"))
    assert locale.currency == "CHF"
    assert locale.decimal_separator == "."
    assert locale.get_terms("total") == ("Total",)
    assert locale.get_terms("subtotal") == ("Zwischensumme",)
    assert load_locale("de_DE").get_terms("total") == ("Gesamt",)


def test_parse_locale_accepts_complete_file_without_extends():
    data = b"\n".join(path.read_bytes() for path in sorted((LOCALE_DIRECTORY / "de_DE").glob("*.toml")))
    assert load_locale("own", parse_locale(data, "own.toml")).language == "de"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('[terms]\ntabel = "x"', "unknown key terms.tabel; did you mean terms.table?"),
        ('[terms]\npage = "{pgae}"', "terms.page has the unknown placeholder {pgae}"),
        ('[terms]\npage = "{page.real}"', "terms.page has an invalid template"),
        ('[terms]\npage = "{page"', "terms.page has an invalid template"),
        ("[terms]\npage = 3", "terms.page has type int, expected str"),
        ('[terms]\ntable = " | "', "terms.table is empty"),
        ('[terms]\ntable = "\\U0010fffd"', "terms.table has"),
        ('[formats]\ncldr = "xx_YY"', "formats.cldr is 'xx_YY'"),
        ('[formats]\ncurrency = "Franken"', "formats.currency is 'Franken'"),
        ('[formats]\nscript = "Thai"', "formats.script is 'Thai'"),
        ('[tables.lists]\nsex = "a|b"', "tables.lists.sex has 2 entries, expected 3"),
        ('[prose.law]\nsentence = "{acter}."', "prose.law.acter, which the grammar refers to; did you mean actor?"),
        ('[prose.law]\nsentense = "x"', "unknown key prose.law.sentense"),
        ('[prose.law]\ntopic = "{title}"', "refer to themselves"),
        (f'[prose.law]\ntopic = "{"{actor}" * 101}"', "prose.law.topic can expand to more than 100"),
        ('[prose.lore]\ntopic = "x"', "unknown key prose.lore"),
        ('[business.captions]\nfaks = "x"', "unknown key business.captions.faks"),
        ('[business]\nphone = ""', "business.phone is empty"),
        ('[business]\ntax_rates = "x"', "business.tax_rates has 'x'"),
        ('[business]\ncities = "Bern"', "business.cities has 'Bern'"),
        ("[business.archive]\nfirst_year = -1", "business.archive.first_year is -1"),
        ("[terms", "invalid TOML"),
    ],
)
def test_parse_locale_names_file_and_key(text, expected):
    with pytest.raises(InputError) as error:
        parse_locale(f'extends = "de_DE"\n{text}'.encode(), "own.toml")
    assert "own.toml: " in str(error.value)
    assert expected in str(error.value)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b'[formats]\ncldr = "de_CH"', "missing key"),
        (b'extends = "de"', "extends is 'de', expected one of"),
        (b"\xff\xfe", "invalid UTF-8"),
        (b" " * (MAX_LOCALE_BYTES + 1), "exceeds the limit"),
    ],
    ids=["incomplete", "unknown_base", "encoding", "size"],
)
def test_parse_locale_rejects_invalid_file(data, expected):
    with pytest.raises(InputError, match=f"own.toml: .*{expected}"):
        parse_locale(data, "own.toml")


def test_parse_locale_rejects_mutated_file_or_returns_usable_locale():
    rng = Random(0)
    accepted_count = 0
    for _ in range(120):
        index = rng.randrange(len(SWISS_LOCALE))
        text = SWISS_LOCALE[:index] + rng.choice('{}[]|/*".=\n') + SWISS_LOCALE[index + 1 :]
        override = None
        with suppress(InputError):
            override = parse_locale(text.encode(), "own.toml")
        if override:
            assert ProseSource(load_locale("own", override), "report", rng, domain="finance").sample_paragraph(5000)
            accepted_count += 1
    assert accepted_count
