"""A language's wording, with its number, money and date formats."""

import json
import string
from collections.abc import Mapping
from functools import cache
from random import Random
from typing import Any

import babel

from render.content.cldr import DateFormats, NumberFormats
from render.content.locale_files import merge_tables, read_shipped_locale

_RIGHT_TO_LEFT_SCRIPTS = frozenset({"Arab", "Hebr"})
_LIST_LETTERS = {
    "Arab": "أبجدهوزحطيكلمنسعفصقر",
    "Cyrl": "абвгдежзиклмнопрстуф",
    "Deva": "कखगघङचछजझञटठडढणतथदधन",
    "Hans": "一二三四五六七八九十",
    "Hebr": "אבגדהוזחטיכלמנסעפצקר",
    "Jpan": "アイウエオカキクケコサシスセソタチツテト",
}


def split_alternatives(text: str) -> tuple[str, ...]:
    """Split a locale's string at `|` and at line ends, dropping empty entries."""
    return tuple(filter(None, map(str.strip, text.replace("\n", "|").split("|"))))


class Locale:
    """`data` is the merged mapping of the locale's files. Instances are shared, so do not mutate it."""

    def __init__(self, name: str, data: Mapping[str, Any]) -> None:
        formats = data["formats"]
        cldr_locale = babel.Locale.parse(formats["cldr"])
        self.name = name
        self.data = data
        self.language: str = cldr_locale.language
        self.script: str = formats["script"]
        self.is_right_to_left = self.script in _RIGHT_TO_LEFT_SCRIPTS
        self.paper: str = formats["paper"]
        self.currency: str = formats["currency"]
        self.word_separator: str = formats["word_separator"]
        self.required_characters = "".join(dict.fromkeys(formats["letters"] + formats["letters"].upper()))
        self.required_characters += string.digits
        self.cldr_locale = cldr_locale

        number_formats = NumberFormats(cldr_locale, self.currency)
        self.currency_symbol = number_formats.currency_symbol
        self.currency_decimals = number_formats.currency_decimals
        self.decimal_separator = number_formats.decimal_separator
        self.format_number = number_formats.format_number
        self.format_money = number_formats.format_money
        self.format_percent = number_formats.format_percent
        self.format_date = DateFormats(cldr_locale).format_date
        self._terms: dict[str, tuple[str, ...]] = {}

    def get_terms(self, key: str) -> tuple[str, ...]:
        """Return the alternatives of `key`: a key of `[terms]`, or a dotted path from the top of `data`."""
        if key not in self._terms:
            value: Any = self.data
            for part in key.split(".") if "." in key else ("terms", key):
                value = value[part]
            self._terms[key] = split_alternatives(value) if isinstance(value, str) else tuple(value)
        return self._terms[key]

    def get_list_letter(self, index: int) -> str:
        """Return the script's marker for the item of a lettered list at zero-based `index`. Markers repeat."""
        letters = _LIST_LETTERS.get(self.script, string.ascii_lowercase)
        return letters[index % len(letters)]

    def sample_term(self, key: str, rng: Random) -> str:
        """Return one alternative of `key`. Its placeholders, such as `{page}`, are left for `str.format`."""
        terms = self.get_terms(key)
        return terms[int(rng.random() * len(terms))]


def load_locale(name: str, override: Mapping[str, Any] | None = None) -> Locale:
    """Return the shipped locale `name`, or the locale that `override` (a user's parsed file) defines. Cached.

    Raises:
        InputError: `name` or the locale that `override` extends is not shipped.
    """
    return _load_cached_locale(name, json.dumps(override) if override else None)


@cache
def _load_cached_locale(name: str, override_json: str | None) -> Locale:
    if override_json is None:
        return Locale(name, read_shipped_locale(name))
    override = json.loads(override_json)
    base = read_shipped_locale(override["extends"]) if "extends" in override else {}
    return Locale(name, merge_tables(base, override))
