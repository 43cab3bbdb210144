"""What invoices and statements share: captions, formatted values, and the sender's contact, legal and bank details."""

import datetime
import zlib
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from random import Random
from typing import NamedTuple

from render.content.business_wording import Era, load_business_wording, sample_element
from render.content.cldr import CurrencyStyle, DateStyle
from render.content.locale import Locale
from render.content.parties import Party, sample_identifier
from render.content.records import Cell, Column, DataType, FieldValue, Row, RowKind

DATE_RANGES = {
    "modern": (datetime.date(2012, 3, 1), datetime.date(2026, 10, 31)),
    "archive": (datetime.date(1972, 1, 1), datetime.date(1999, 10, 31)),
}
BILINGUAL_SEPARATOR = " / "
IBAN_SHARE = 0.85
EMPTY_CELL = Cell("")

_DATE_STYLES: dict[Era, tuple[DateStyle, ...]] = {
    "modern": ("numeric",) * 6 + ("medium", "medium", "medium", "long", "long", "short", "iso"),
    "archive": ("short", "short", "numeric", "long", "long"),
}
# Terms that take the same alternative, so that "Debit" is not printed beside "Deposits".
_PAIRED_TERMS = {
    "columns.credit": "columns.debit",
    "captions.total_credits": "captions.total_debits",
    "captions.closing_balance": "captions.opening_balance",
}
_IDENTIFIER_FIELDS = frozenset({"tax_id", "iban", "account_number"})
_COLUMN_TYPES: dict[str, DataType] = {"description": "text", "unit": "label", "date": "date", "value_date": "date"}
_COLUMN_TYPES |= dict.fromkeys(("position", "code", "reference"), "code")
_COLUMN_TYPES |= dict.fromkeys(("quantity", "ordered", "delivered", "discount", "tax_rate"), "number")


class Entry(NamedTuple):
    """A caption and its value. `key` says what it is; `field`, if there is one, labels all of `text`."""

    key: str
    caption: str
    text: str
    field: FieldValue | None = None


def count_decimals(value: Decimal) -> int:
    """Return the number of decimals that `value` needs: 1 for 2.50, and 0 for 100."""
    return len(f"{value:f}".partition(".")[2].rstrip("0"))


def build_columns(column_keys: Sequence[str]) -> tuple[Column, ...]:
    return tuple(Column(_COLUMN_TYPES.get(key, "money")) for key in column_keys)


def build_sum_row(caption: str, sums: Sequence[Cell], column_keys: Sequence[str], kind: RowKind) -> Row:
    """Return a row that ends in `sums`, with `caption` from the description column up to the first sum."""
    caption_index = column_keys.index("description")
    caption_cell = Cell(caption, column_span=len(column_keys) - caption_index - len(sums))
    return Row((*[EMPTY_CELL] * caption_index, caption_cell, *sums), kind)


class BusinessDocument:
    """Lazy attributes each have their own random stream, so the order in which they are read changes nothing."""

    sender: Party
    recipient: Party
    supplier: Party
    customer: Party

    def __init__(self, locale: Locale, rng: Random, era: Era, second_locale: Locale | None) -> None:
        self.locale = locale
        self.era = era
        self.wording = load_business_wording(locale, era)
        self.second_wording = load_business_wording(second_locale, era) if second_locale else None
        self._seed = rng.getrandbits(64)
        first_date, last_date = DATE_RANGES[era]
        if first_year := self.wording.table.get("first_year"):
            first_date = first_date.replace(year=min(first_year, last_date.year))
        self.date = first_date + datetime.timedelta(rng.randint(0, (last_date - first_date).days))
        self.date_style = sample_element(_DATE_STYLES[era], rng)
        self.table_date_style: DateStyle = "numeric" if self.date_style == "long" else self.date_style
        self._currency_style: CurrencyStyle = "code" if rng.random() < 0.08 else "symbol"
        self._has_currency_in_cells = self._currency_style == "symbol" and rng.random() < 0.45
        self._caption_seed = rng.getrandbits(32) | 1

    def create_rng(self, stream_name: str) -> Random:
        return Random(self._seed ^ zlib.crc32(stream_name.encode()))

    def get_term(self, key: str) -> str:
        """Return this document's alternative of `key`, followed by the second locale's if there is one."""
        fraction = zlib.crc32(_PAIRED_TERMS.get(key, key).encode()) * self._caption_seed % 2**32 / 2**32
        terms = self.wording.get_terms(key) or ("",)
        term = terms[int(fraction * len(terms))]
        if self.second_wording is None:
            return term
        second_terms = self.second_wording.get_terms(key) or (term,)
        # An identifier's last caption names no national scheme, so it suits the first locale's number.
        second_term = second_terms[-1] if key.startswith("identifiers.") else min(second_terms, key=len)
        return term if second_term == term else term + BILINGUAL_SEPARATOR + second_term

    def get_caption(self, key: str) -> str:
        return self.get_term("captions." + key)

    def format_percent(self, percentage: Decimal) -> str:
        return self.wording.numbers.format_percent(percentage, count_decimals(percentage))

    def build_entry(self, key: str, text: str, value: str | None = None, caption: str = "") -> Entry:
        """Return an entry that is the field `key` if it has a `value`. `caption` defaults to that of `key`."""
        field = None if value is None else FieldValue(key, text, value)
        return Entry(key, caption or self.get_caption(key), text, field)

    def build_date_entry(self, key: str, date: datetime.date) -> Entry:
        return self.build_entry(key, self.locale.format_date(date, self.date_style), date.isoformat())

    def build_money_entry(self, key: str, amount: Decimal, caption: str = "", sign: str = "") -> Entry:
        """`sign` is printed before the amount, and is no part of the field's value."""
        text = sign + self.wording.format_money(amount, style=self._currency_style)
        return self.build_entry(key, text, f"{amount:f}", caption)

    def build_money_cell(
        self, amount: Decimal, field_name: str = "", row: int | None = None, is_total: bool = False
    ) -> Cell:
        """Print `amount` with as many decimals as it has."""
        value = f"{amount:f}"
        decimal_count = len(value.partition(".")[2])
        format_amount = self.wording.format_money if self._has_currency_in_cells else self.wording.numbers.format_number
        text = format_amount(amount, decimal_count)
        return Cell(text, value, is_total, 1, 1, FieldValue(field_name, text, value, row) if field_name else None)

    def build_header_row(self, caption_keys: Sequence[str]) -> Row:
        return Row(tuple(Cell(self.get_term("columns." + key)) for key in caption_keys), "header")

    def build_carried_rows(self, amount: Decimal, column_keys: Sequence[str]) -> tuple[Row, Row]:
        """Return the carried-forward and brought-forward rows, with `amount` in the last column."""
        sums = [self.build_money_cell(amount, is_total=True)]
        return (
            build_sum_row(self.get_caption("carried_forward"), sums, column_keys, "carried"),
            build_sum_row(self.get_caption("brought_forward"), sums, column_keys, "carried"),
        )

    def build_identifier_entries(self, *keys: str) -> list[Entry]:
        """Return an entry for each of `keys` that the locale has. A key always gives the same number."""
        entries = []
        for key in keys:
            if text := sample_identifier(self.wording, key, self.create_rng(key)):
                value = text.replace(" ", "") if key in _IDENTIFIER_FIELDS else None
                entries.append(self.build_entry(key, text, value, self.get_term(f"identifiers.{key}.caption")))
        return entries

    @cached_property
    def contact_details(self) -> list[Entry]:
        """The sender's phone, fax, e-mail and web address."""
        has_fax = self.era == "archive" or self._seed % 3 == 0
        keys = ("phone", "fax", "email", "website") if has_fax else ("phone", "email", "website")
        return [self.build_entry(key, text) for key in keys if (text := getattr(self.sender, key))]

    @cached_property
    def legal_details(self) -> list[Entry]:
        """The sender's tax number, registration and director."""
        director = self.wording.sample_text("words.person", self.create_rng("director"))
        return [*self.build_identifier_entries("tax_id", "register"), self.build_entry("director", director)]

    @cached_property
    def account_details(self) -> list[Entry]:
        """An IBAN and BIC, or an account number and bank code."""
        uses_iban = self.era == "modern" and self.create_rng("uses_iban").random() < IBAN_SHARE
        if uses_iban and self.wording.get_terms("identifiers.iban.pattern"):
            return self.build_identifier_entries("iban", "bic")
        return self.build_identifier_entries("account_number", "bank_code")
