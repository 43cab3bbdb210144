"""Prices as spreadsheets print them: with currency signs, group separators, and a decimal point or comma."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal
from functools import cache

from babel import numbers

MAX_PRICE = Decimal(10**12)
PRICE_PRECISION = Decimal("0.0001")

_CURRENCY_ABBREVIATIONS = frozenset("zł kr fr sfr kč ft lei rs r us ca au hk c a р руб 円 元 ر.س ש״ח euro".split())
_PRICE = re.compile(r"(?P<prefix>\D*?)(?P<number>[.,]?\d(?:[\d.,'’ ]*\d)?)(?:[.,][-–]+)?(?P<suffix>\D*)")
_SCIENTIFIC_NUMBER = re.compile(r"\d(?:[.,]\d+)?[eE][-+]?\d\d?")
# Arabic separators, and the direction marks that surround right-to-left prices.
_NORMALISED_CHARACTERS = str.maketrans("٫٬", ".,", "\u200e\u200f\u061c")
# The groups are of three digits, or of two before the last as in India.
_NUMBERS_BY_DECIMAL_SEPARATOR = {
    decimal: re.compile(
        rf"(?P<integer>\d*|(?!0)\d{{1,3}}(?P<group>[{group}'’ ])(?:\d{{2,3}}(?P=group))*\d{{3}})"
        rf"(?:[{decimal}](?P<fraction>\d+))?"
    )
    for decimal, group in (".,", ",.")
}


def is_currency(text: str) -> bool:
    """Return whether `text` is a currency's sign, ISO code or usual abbreviation, or is empty."""
    letters = "".join(character for character in text if unicodedata.category(character) != "Sc").strip(" .")
    return not letters or letters.casefold() in _CURRENCY_ABBREVIATIONS or letters.upper() in _list_currency_codes()


def parse_price(text: str) -> dict[str, Decimal]:
    """Return the value of `text` under each decimal separator with which it is well formed.

    Raises:
        ValueError: `text` is not a number from 0 to `MAX_PRICE`. The message continues "price ...".
    """
    match = _PRICE.fullmatch(unicodedata.normalize("NFKC", text).translate(_NORMALISED_CHARACTERS))
    if match and set(match["prefix"] + match["suffix"]) & set("-−–("):
        raise ValueError("is negative; remove the row or make the price positive")
    values = {}
    if _SCIENTIFIC_NUMBER.fullmatch(text):
        values = dict.fromkeys(".,", Decimal(text.replace(",", ".")))
    elif match and is_currency(match["prefix"]) and is_currency(match["suffix"]):
        # In "Rs.50" the point ends the abbreviation.
        number = match["number"].removeprefix(".") if match["prefix"][-1:].isalpha() else match["number"]
        for separator, pattern in _NUMBERS_BY_DECIMAL_SEPARATOR.items():
            if parts := pattern.fullmatch(number):
                integer = re.sub(r"\D", "", parts["integer"])
                values[separator] = Decimal(f"0{integer}.{parts['fraction'] or 0}")
    if not values:
        raise ValueError("is not a number; write it like 1234.50, or leave the cell empty")
    if min(values.values()) >= MAX_PRICE:
        raise ValueError(f"is not below the limit of {MAX_PRICE:,}")
    return values


def infer_decimal_separator(prices: Iterable[dict[str, Decimal]]) -> str | None:
    """Return the separator on which all unambiguous results of `parse_price` agree, if there is one."""
    separators = {separator for values in prices if len(values) == 1 for separator in values}
    return separators.pop() if len(separators) == 1 else None


def resolve_price(values: dict[str, Decimal], decimal_separator: str | None) -> str:
    """Return the locale-free text of a result of `parse_price`. Raises ValueError if it stays ambiguous."""
    candidates = {values[decimal_separator]} if decimal_separator in values else set(values.values())
    if len(candidates) > 1:
        low, high = (f"{value.normalize():f}" for value in sorted(candidates))
        raise ValueError(f"may mean {low} or {high}; write {low}0 or {high}")
    return f"{candidates.pop().quantize(PRICE_PRECISION, ROUND_HALF_UP).normalize():f}"


@cache
def _list_currency_codes() -> frozenset[str]:
    return frozenset(numbers.list_currencies())
