"""A document's table and chart wording, in one language or two."""

import datetime
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from render.content.data_files import read_data_file
from render.content.locale import Locale

_MODEL_LETTERS = "ABCDEFGH"
_SECTION_NUMBERS = range(1, 10)
_MID_TITLE_PLACEHOLDERS = ("category", "other")
_CAPITALISED_NOUN_LANGUAGES = ("de", "lb")


class LabelList(NamedTuple):
    heading: str
    entries: tuple[str, ...]


class Variable(NamedTuple):
    """A measured quantity. `label` ends with the unit, if any, in parentheses."""

    label: str
    mean: float
    deviation: float
    decimals: int


def split_unit(label: str) -> tuple[str, str]:
    """Split `Weight (kg)` into `Weight` and `kg`. The unit is empty if `label` has none."""
    name, _, unit = label.partition("(")
    return name.strip(), unit.partition(")")[0]


def _lowercase_noun(locale: Locale, text: str) -> str:
    """Return a heading as it is written inside a title. Abbreviations, and German nouns, keep their capitals."""
    if locale.cldr_locale.language in _CAPITALISED_NOUN_LANGUAGES or not text.partition(" ")[0][1:].islower():
        return text
    return text[:1].lower() + text[1:]


def _format_label(locale: Locale, key: str, **values: object) -> str:
    values |= {name: _lowercase_noun(locale, str(values[name])) for name in _MID_TITLE_PLACEHOLDERS if name in values}
    return locale.get_terms(f"tables.labels.{key}")[0].format(currency=locale.currency_symbol, **values)


@cache
def _build_list(locale: Locale, name: str) -> tuple[str, ...]:
    """Return a heading and its entries: a list of the locale, or one derived from CLDR or a label."""
    match name:
        case "countries":
            territories = locale.cldr_locale.territories
            codes = read_data_file("tables")["countries"].split()
            return (_format_label(locale, "country"), *(territories[code] for code in codes))
        case "months":
            months = (locale.format_date(datetime.date(2000, month, 1), "month") for month in range(1, 13))
            return (_format_label(locale, "month"), *months)
        case "quarters":
            return ("", *(_format_label(locale, "quarter", number=number) for number in range(1, 5)))
        case "groups":
            return ("", *(_format_label(locale, "group_number", number=number) for number in _SECTION_NUMBERS))
        case "datasets":
            return ("", *(f"{_format_label(locale, 'dataset')} {number}" for number in _SECTION_NUMBERS))
        case "models":
            models = (_format_label(locale, "model_number", number=letter) for letter in _MODEL_LETTERS)
            return (_format_label(locale, "group"), *models)
    return locale.get_terms(f"tables.lists.{name}")


class Wording:
    """Methods return the text of `locale`, followed by that of `second_locale` if there is one."""

    def __init__(self, locale: Locale, second_locale: Locale | None = None) -> None:
        self.locale = locale
        self._second_locale = second_locale
        is_same_script = second_locale is not None and second_locale.script == locale.script
        self._separator = " / " if is_same_script else " "
        self._lists: dict[str, LabelList] = {}

    def translate_text(self, build_text: Callable[[Locale], str]) -> str:
        """Join the results of `build_text` for each locale."""
        text = build_text(self.locale)
        if self._second_locale is None:
            return text
        second_text = build_text(self._second_locale)
        return text if second_text == text else text + self._separator + second_text

    def get_term(self, key: str) -> str:
        return self.translate_text(lambda locale: locale.get_terms(key)[0])

    def get_title(self, key: str) -> str:
        return self.get_term(f"tables.titles.{key}")

    def get_label(self, key: str, **values: object) -> str:
        return self.translate_text(lambda locale: _format_label(locale, key, **values))

    def get_primary_label(self, key: str, **values: object) -> str:
        """Return a label in the first locale alone: a currency unit, or a template for text that is already joined."""
        return _format_label(self.locale, key, **values)

    def format_dated_label(self, key: str, date: datetime.date, has_year: bool = True) -> str:
        def format_label(locale: Locale) -> str:
            return _format_label(locale, key, date=locale.format_date(date, "long" if has_year else "long_day_month"))

        return self.translate_text(format_label)

    def format_breakdown_title(self, measure_key: str, list_name: str) -> str:
        """Return a title such as `Revenue by region`. `measure_key` is a dotted path below `[tables]`."""

        def format_title(locale: Locale) -> str:
            measure = locale.get_terms(f"tables.{measure_key}")[0]
            return _format_label(locale, "by_category", measure=measure, category=_build_list(locale, list_name)[0])

        return self.translate_text(format_title)

    def get_list(self, name: str) -> LabelList:
        if name not in self._lists:
            texts = _build_list(self.locale, name)
            if self._second_locale is not None:
                texts = tuple(self._translate_entry(name, index) for index in range(len(texts)))
            self._lists[name] = LabelList(texts[0], texts[1:])
        return self._lists[name]

    def _translate_entry(self, name: str, index: int) -> str:
        return self.translate_text(lambda locale: _build_list(locale, name)[index])

    def get_variables(self, domain: str) -> list[Variable]:
        structure = read_data_file("tables")
        name = structure["domain_variables"][domain]
        pairs = zip(self.get_list(name).entries, structure["variables"][name], strict=True)
        return [Variable(label, *statistics) for label, statistics in pairs]


@cache
def load_wording(locale: Locale, second_locale: Locale | None = None) -> Wording:
    return Wording(locale, second_locale)
