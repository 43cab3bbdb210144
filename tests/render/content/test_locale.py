import datetime
from decimal import Decimal

import pytest
from babel import dates, numbers

from render.content.locale import load_locale
from render.content.locale_files import list_locale_names
from schemas.errors import InputError


def normalise_spaces(text):
    return " ".join(text.replace("\u200e", "").replace("\u200f", "").replace("\u061c", "").split())


@pytest.mark.parametrize("name", list_locale_names())
def test_format_number_matches_babel(name):
    locale = load_locale(name)
    for value in map(Decimal, ("0.50", "999.99", "12345.60", "987654321.05")):
        expected = numbers.format_decimal(value, locale=locale.cldr_locale, decimal_quantization=False)
        actual = locale.format_number(value, 2).rstrip("0")
        assert normalise_spaces(actual) == normalise_spaces(expected)


@pytest.mark.parametrize("name", list_locale_names())
@pytest.mark.parametrize("style", ["short", "medium", "long"])
def test_format_date_matches_babel(name, style):
    locale = load_locale(name)
    for date in (datetime.date(1995 + month, month, 2 * month) for month in range(1, 13)):
        expected = dates.format_date(date, style, locale.cldr_locale)
        assert normalise_spaces(locale.format_date(date, style)) == normalise_spaces(expected)


def test_format_money_follows_locale_pattern():
    assert load_locale("en_US").format_money(-1234.5) == "-$1,234.50"
    assert load_locale("de_DE").format_money(1234.5, style="code") == "1.234,50\u00a0EUR"


def test_format_number_drops_sign_of_zero():
    assert load_locale("en_US").format_number(-0.001, 2) == "0.00"


def test_load_locale_rejects_unknown_name():
    with pytest.raises(InputError, match=r"'xx_XX'.*en_US"):
        load_locale("xx_XX")
