"""The `[business]` table of a locale: its terms, templates and currency in one era."""

import re
import string
from collections.abc import Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal
from functools import cache
from importlib import import_module
from random import Random
from types import MappingProxyType
from typing import Any, Literal

from render.content.cldr import CurrencyStyle, NumberFormats
from render.content.locale import Locale, split_alternatives
from render.content.locale_files import merge_tables
from schemas.errors import InputError

Era = Literal["modern", "archive"]

MAX_TEMPLATE_DEPTH = 8
MAX_PRICE_LEVEL = 1_000_000
_TAX_RATES = re.compile(r"(\d\d?(?:\.\d+)?)(?::(\d\d?(?:\.\d+)?))?")
_FAKER_PREFIX = "faker:"
_TEMPLATE_TOKEN = re.compile(r"(\{\w+\}|#+)")
_NO_VALUES: Mapping[str, str] = MappingProxyType({})
_BUILT_IN_WORDS = {
    "letter": tuple(letter for letter in string.ascii_uppercase if letter not in "IOQ"),
    "digit": tuple("123456789"),
}


def sample_element[T](elements: Sequence[T], rng: Random) -> T:
    """Equivalent to `rng.choice`, in a third of the time."""
    return elements[int(rng.random() * len(elements))]


class BusinessWording:
    """Keys are dotted paths below `[business]`. In the archive era, `[business.archive]` overrides them."""

    def __init__(self, locale: Locale, era: Era) -> None:
        table = locale.data["business"]
        self.locale = locale
        self.era = era
        self.table: Mapping[str, Any] = merge_tables(table, table["archive"]) if era == "archive" else table
        current_currency, former_currency, former_symbol, *_ = f"{table['former_currency']}::".split(":")
        is_replaced = era == "archive" and current_currency == locale.currency
        self.currency: str = former_currency if is_replaced else locale.currency
        self.numbers = NumberFormats(locale.cldr_locale, self.currency)
        self._currency_symbol = former_symbol if is_replaced else ""
        self.minor_unit = Decimal(1).scaleb(-self.numbers.currency_decimals)
        self.price_level: float = self.table["price_level"]
        self._terms: dict[str, tuple[str, ...]] = {f"words.{name}": words for name, words in _BUILT_IN_WORDS.items()}
        self.tax_rates = tuple(map(self._parse_tax_rates, self.get_terms("tax_rates") or ("0",)))
        if not 0 < self.price_level <= MAX_PRICE_LEVEL:
            raise InputError(
                f"locale {locale.name}: business.price_level must be above 0 and at most {MAX_PRICE_LEVEL}"
            )

    def get_terms(self, key: str) -> tuple[str, ...]:
        """Return the alternatives of `key`; an empty string has none. Raises InputError if `key` is missing."""
        if key not in self._terms:
            self._terms[key] = self._read_terms(key)
        return self._terms[key]

    def sample_text(self, key: str, rng: Random, values: Mapping[str, str] = _NO_VALUES, depth: int = 0) -> str:
        """Return one expanded alternative of `key`, or an empty string if it has none."""
        terms = self.get_terms(key)
        return self.expand_template(sample_element(terms, rng), rng, values, depth) if terms else ""

    def expand_template(
        self, template: str, rng: Random, values: Mapping[str, str] = _NO_VALUES, depth: int = 0
    ) -> str:
        """Replace each `#` by a digit and each `{name}` by `values[name]`, or else by a sample of `words.name`.

        `values` are inserted verbatim, so they may hold the user's text.
        """
        if "{" not in template and "#" not in template:
            return template
        if depth > MAX_TEMPLATE_DEPTH:
            raise InputError(f"locale {self.locale.name}: the template {template!r} in [business] refers to itself")
        parts = list(_split_template(template))
        for index in range(1, len(parts), 2):
            token = parts[index]
            if token[0] == "#":
                parts[index] = str(int(rng.random() * 10 ** len(token))).zfill(len(token))
            elif (name := token[1:-1]) in values:
                parts[index] = values[name]
            else:
                parts[index] = self.sample_text("words." + name, rng, values, depth + 1)
        return "".join(parts)

    def format_money(self, amount: Decimal, decimal_count: int | None = None, style: CurrencyStyle = "symbol") -> str:
        """Format as CLDR does, except that a former currency may have a symbol of its own."""
        if not self._currency_symbol:
            return self.numbers.format_money(amount, decimal_count, style)
        return self.numbers.format_money(amount, decimal_count, "code").replace(self.currency, self._currency_symbol)

    def round_money(self, amount: Decimal) -> Decimal:
        """Round half up to the currency's minor unit."""
        return amount.quantize(self.minor_unit, ROUND_HALF_UP)

    def convert_price(self, dollars: float, significant_digit_count: int = 9) -> Decimal:
        """Convert present-day US dollars to a positive amount at the price level of the locale and era."""
        amount = Decimal(f"{dollars * self.price_level:.{significant_digit_count}g}")
        return max(self.round_money(amount), self.minor_unit)

    def _parse_tax_rates(self, entry: str) -> tuple[Decimal, Decimal]:
        """Return the standard and the reduced percentage."""
        match = _TAX_RATES.fullmatch(entry)
        if match is None:
            raise InputError(f"locale {self.locale.name}: business.tax_rates has {entry!r}, expected 8.1 or 8.1:2.6")
        return Decimal(match[1]), Decimal(match[2] or match[1])

    def _read_terms(self, key: str) -> tuple[str, ...]:
        value: Any = self.table
        try:
            for part in key.split("."):
                value = value[part]
            return _read_faker_list(value) if value.startswith(_FAKER_PREFIX) else split_alternatives(value)
        except (KeyError, ValueError, ImportError, AttributeError, TypeError) as error:
            raise InputError(f"locale {self.locale.name}: business.{key} is missing or invalid: {error}") from error


@cache
def load_business_wording(locale: Locale, era: Era = "modern") -> BusinessWording:
    return BusinessWording(locale, era)


@cache
def _split_template(template: str) -> tuple[str, ...]:
    """Return literal text at even indices and tokens at odd indices."""
    return tuple(_TEMPLATE_TOKEN.split(template))


def _read_faker_list(reference: str) -> tuple[str, ...]:
    """Read a list such as `faker:person.de_DE.last_names`. Sorted, because Faker builds some lists from sets."""
    module_name, attribute = reference.removeprefix(_FAKER_PREFIX).rsplit(".", 1)
    provider = import_module(f"faker.providers.{module_name}").Provider
    return tuple(sorted({" ".join(word.split()) for word in getattr(provider, attribute)} - {""}))
