"""Number and date formats from CLDR, compiled to `str.format` templates because babel is slow per value."""

import datetime
import re
from decimal import Decimal
from typing import Literal

import babel
from babel import dates, numbers

DateStyle = Literal[
    "numeric", "short", "medium", "long", "iso", "month", "month_year", "day_month", "long_day_month", "year", "weekday"
]
CurrencyStyle = Literal["symbol", "code"]
Number = float | Decimal

NO_BREAK_SPACE = "\u00a0"
# The text path orders bidirectional runs itself, and few fonts have a narrow no-break space.
_NORMALISED_CHARACTERS = str.maketrans({"\u200e": None, "\u200f": None, "\u061c": None, "\u202f": NO_BREAK_SPACE})
_DATE_SKELETONS = {"numeric": "yMd", "month": "MMM", "month_year": "yMMMM", "day_month": "MMMd", "year": "y"}
_DATE_SKELETONS |= {"long_day_month": "MMMMd"}
_NUMERIC_DATE_FIELDS = {"y": "{0.year}", "yy": "{1:02}", "M": "{0.month}", "MM": "{0.month:02}", "L": "{0.month}"}
_NUMERIC_DATE_FIELDS |= {"d": "{0.day}", "dd": "{0.day:02}"}
_INDIAN_GROUPING = (3, 2)
_INDIAN_GROUP_BOUNDARY = re.compile(r"(?<=\d)(?=(?:\d\d)*\d{3}$)")


def _normalise_text(text: str) -> str:
    return text.translate(_NORMALISED_CHARACTERS)


class NumberFormats:
    """Formats numbers with Latin digits in every locale."""

    def __init__(self, cldr_locale: babel.Locale, currency: str) -> None:
        self.decimal_separator = numbers.get_decimal_symbol(cldr_locale)
        self.group_separator = _normalise_text(numbers.get_group_symbol(cldr_locale))
        self.currency_symbol = _normalise_text(numbers.get_currency_symbol(currency, cldr_locale))
        self.currency_decimals = numbers.get_currency_precision(currency)
        self._has_indian_grouping = cldr_locale.decimal_formats[None].grouping == _INDIAN_GROUPING
        self._has_python_separators = (self.group_separator, self.decimal_separator) == (",", ".")
        percent = cldr_locale.percent_formats[None]
        self._percent_template = _normalise_text(f"{percent.prefix[0]}{{}}{percent.suffix[0]}")
        money = cldr_locale.currency_formats["standard"]
        money_template = _normalise_text(f"{money.prefix[0]}{{}}{money.suffix[0]}")
        self._money_templates = {
            "symbol": money_template.replace("¤", self.currency_symbol),
            "code": money_template.replace("¤{", f"¤{NO_BREAK_SPACE}{{").replace("¤", currency),
        }

    def format_number(self, value: Number, decimals: int = 0) -> str:
        if self._has_indian_grouping:
            integer, point, fraction = f"{value:z.{decimals}f}".partition(".")
            text = _INDIAN_GROUP_BOUNDARY.sub(",", integer) + point + fraction
        else:
            text = f"{value:z,.{decimals}f}"
        if self._has_python_separators:
            return text
        return text.replace(",", "_").replace(".", self.decimal_separator).replace("_", self.group_separator)

    def format_money(self, value: Number, decimals: int | None = None, style: CurrencyStyle = "symbol") -> str:
        """Format `value` with the currency. `decimals` defaults to the currency's own precision."""
        text = self.format_number(value, self.currency_decimals if decimals is None else decimals)
        sign = "-" if text.startswith("-") else ""
        return sign + self._money_templates[style].format(text.removeprefix(sign))

    def format_percent(self, value: Number, decimals: int = 0) -> str:
        """Format a percentage: a `value` of 19 gives `19%`."""
        return self._percent_template.format(self.format_number(value, decimals))


class DateFormats:
    def __init__(self, cldr_locale: babel.Locale) -> None:
        self._cldr_locale = cldr_locale
        self._templates: dict[str, tuple[str, ...]] = {}

    def format_date(self, date: datetime.date, style: DateStyle = "medium") -> str:
        """Format `date`. `numeric` has a four-digit year; `short` may have two digits."""
        if style == "iso":
            return date.isoformat()
        if style == "weekday":
            return str(self._cldr_locale.days["stand-alone"]["wide"][date.weekday()])
        if style not in self._templates:
            self._templates[style] = self._compile_style(style)
        return self._templates[style][date.month - 1].format(date, date.year % 100)

    def _compile_style(self, style: str) -> tuple[str, ...]:
        """Return one template per month, with the month's name filled in."""
        if style in _DATE_SKELETONS:
            pattern = self._cldr_locale.datetime_skeletons[_DATE_SKELETONS[style]]
        else:
            pattern = self._cldr_locale.date_formats[style]
        tokens = dates.tokenize_pattern(str(pattern))
        return tuple(self._compile_month(tokens, month) for month in range(1, 13))

    def _compile_month(self, tokens: list, month: int) -> str:
        named_fields = dates.DateTimeFormat(datetime.date(2000, month, 1), self._cldr_locale)
        parts = []
        for token_type, token in tokens:
            if token_type == "chars":
                parts.append(token)
            else:
                symbol = token[0] * token[1]
                parts.append(_NUMERIC_DATE_FIELDS.get(symbol) or named_fields[symbol])
        return _normalise_text("".join(parts))
