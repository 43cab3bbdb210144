"""The content of a bank statement for one month."""

import calendar
import datetime
import itertools
import tomllib
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cache, cached_property, partial
from pathlib import Path
from random import Random
from typing import NamedTuple

from render.content.business import (
    EMPTY_CELL,
    BusinessDocument,
    Entry,
    build_columns,
    build_sum_row,
)
from render.content.business_wording import Era, sample_element
from render.content.cldr import DateStyle
from render.content.item_table import count_items
from render.content.locale import Locale
from render.content.parties import build_party, sample_location
from render.content.records import Cell, FieldValue, Row, TableContent
from render.content.weighted_choice import sample_weighted_key

MIN_ROW_COUNT_WITH_BALANCES = 4
MAX_TYPE_ATTEMPT_COUNT = 20
REGULAR_MERCHANT_COUNT = 10
BUSINESS_AMOUNT_FACTOR = 4
# Below the first balance a credit follows; above the second, no further credit does. US dollars.
BALANCE_RANGE_DOLLARS = (100, 9000)

# Column keys in printed order, with their weights. The last column holds the opening and closing balances.
_COLUMN_SETS = {
    "date description debit credit balance": 30,
    "date description credit debit balance": 10,
    "date description amount balance": 20,
    "date reference description debit credit balance": 10,
    "date description reference debit credit balance": 8,
    "date value_date description debit credit balance": 8,
    "date value_date description amount balance": 6,
    "date value_date description reference debit credit balance": 3,
    "date value_date description amount": 4,
    "date description amount": 3,
}
_HEADER_KEYS = {"description": "transaction", "amount": "signed_amount"}
_NARROW_COLUMN_KEYS = ("description", "amount", "date", "balance")  # in order of importance


class TransactionType(NamedTuple):
    """An entry of `data/transactions.toml`."""

    key: str
    dollars: list[float]
    personal_weight: float = 0
    business_weight: float = 0
    max_count: int | None = None
    is_credit: bool = False
    is_round: bool = False
    is_modern: bool = False


class Transaction(NamedTuple):
    """`amount` is negative for a debit. `date_offset`, in [0, 1), makes the intervals between dates uneven."""

    description: str
    reference: str
    amount: Decimal
    balance: Decimal
    date_offset: float


@cache
def load_transaction_types() -> tuple[TransactionType, ...]:
    tables = tomllib.loads(Path(__file__).with_name("data").joinpath("transactions.toml").read_text("utf-8"))
    return tuple(TransactionType(key, **table) for key, table in tables.items())


class StatementSource(BusinessDocument):
    """A `TableSource` of transactions. `supplier` and `sender` are the bank; `customer` holds the account."""

    def __init__(self, locale: Locale, rng: Random, era: Era = "modern", second_locale: Locale | None = None) -> None:
        super().__init__(locale, rng, era, second_locale)
        wording = self.wording
        self.title = self.get_term("statement.title")
        self.start_date = self.date.replace(day=1)
        self.date = self.date.replace(day=calendar.monthrange(self.date.year, self.date.month)[1])
        self.is_business_account = rng.random() < 0.4
        self.row_count_hint = round(10 * 6 ** rng.random())
        holder = wording.sample_text("words.company" if self.is_business_account else "words.person", rng)
        self.sender = self.supplier = build_party(wording, wording.sample_text("words.bank", rng), "bank", rng)
        self.recipient = self.customer = build_party(wording, holder, "customer", rng, self.is_business_account)
        self.tagline = wording.sample_text("statement.tagline", rng)
        self.stamp = wording.sample_text("stamps.general", rng)

        self._amount_factor = BUSINESS_AMOUNT_FACTOR if self.is_business_account else 1
        self.opening_balance = wording.convert_price(self._amount_factor * 300 * 25 ** rng.random())
        self._column_keys = tuple(sample_weighted_key(_COLUMN_SETS, rng).split())
        self._row_date_style: DateStyle = "day_month" if rng.random() < 0.3 else self.table_date_style
        self._has_balance_rows = rng.random() < 0.8
        self._has_column_sums = rng.random() < 0.4
        self._detail_share = sample_element((0, 0, 0, 0.4, 0.9), rng)
        self._is_upper_case = rng.random() < 0.25
        self._transaction_iterator = self._iterate_transactions(self.create_rng("transactions"))
        self._transactions: list[Transaction] = []
        self._cells: dict[tuple[str, int], Cell] = {}  # by column key and row; a table is usually built twice

    def build_table(self, row_count: int, max_column_count: int) -> TableContent:
        """Return `row_count` rows. Each row of kind `body` is a transaction; their dates span the month."""
        column_keys = self._limit_columns(max_column_count)
        has_amounts = len(column_keys) > 1
        has_balance_rows = self._has_balance_rows and has_amounts and row_count >= MIN_ROW_COUNT_WITH_BALANCES
        transactions = self._get_transactions(max(0, row_count - 2 * has_balance_rows))
        rows = []
        for index, transaction in enumerate(transactions):
            day_index = int((index + transaction.date_offset) / len(transactions) * self.date.day)
            date = self.start_date + datetime.timedelta(day_index)
            rows.append(Row(tuple(self._get_cell(key, transaction, date, index) for key in column_keys)))
        if has_balance_rows:
            opening = self.build_money_cell(self.opening_balance, "opening_balance")
            rows.insert(0, build_sum_row(self.get_caption("opening_balance"), [opening], column_keys, "subtotal"))
            rows.append(self._build_closing_row(transactions, column_keys))
        header = self.build_header_row([_HEADER_KEYS.get(key, key) for key in column_keys])
        carried_row_builder = partial(self._build_carried_balance, rows, column_keys) if has_amounts else None
        return TableContent(build_columns(column_keys), (header,), tuple(rows), carried_row_builder=carried_row_builder)

    def build_totals(self, table: TableContent, max_line_count: int = 8) -> list[Entry]:
        """Return the account summary of `table`: opening balance, credits, debits and closing balance."""
        transactions = self._get_transactions(count_items(table.rows))
        sums = self._sum_transactions(transactions)
        entries = [
            self.build_money_entry("opening_balance", self.opening_balance),
            self.build_money_entry("total_credits", sums["credit"]),
            self.build_money_entry("total_debits", sums["debit"]),
            self.build_money_entry("closing_balance", sums["balance"]),
        ]
        if max_line_count >= len(entries):
            return entries
        return [entries[0], entries[-1]] if max_line_count > 1 else entries[-1:]

    @cached_property
    def references(self) -> list[Entry]:
        """The account and the period, then other references in order of importance."""
        dates = {
            "start": self.locale.format_date(self.start_date, self.table_date_style),
            "end": self.locale.format_date(self.date, self.table_date_style),
        }
        rng = self.create_rng("references")
        period_text = self.wording.sample_text("statement.period", rng, dates)
        account_key = "statement.business_account" if self.is_business_account else "statement.personal_account"
        return [
            *self.build_identifier_entries("account_number"),
            self.build_entry("period", period_text, f"{self.start_date}/{self.date}"),
            self.build_date_entry("date", self.date),
            self.build_entry("account_type", self.wording.sample_text(account_key, rng)),
            self.build_entry("statement_number", f"{self.date.month}/{self.date.year}"),
            self.build_entry("currency", self.wording.currency, self.wording.currency),
        ]

    @cached_property
    def bank_details(self) -> list[Entry]:
        """The account's identifiers, apart from the account number in `references`."""
        return [entry for entry in self.account_details if entry.key != "account_number"]

    @cached_property
    def notes(self) -> list[str]:
        rng = self.create_rng("notes")
        templates = list(self.wording.get_terms("statement.notes"))
        rng.shuffle(templates)
        return [self.wording.expand_template(template, rng, {"phone": self.sender.phone}) for template in templates]

    def _limit_columns(self, max_column_count: int) -> tuple[str, ...]:
        keys = self._column_keys
        for omitted_key in ("value_date", "reference"):
            if len(keys) > max_column_count:
                keys = tuple(key for key in keys if key != omitted_key)
        if len(keys) <= max_column_count:
            return keys
        kept_keys = _NARROW_COLUMN_KEYS[: max(1, max_column_count)]
        return tuple(key for key in ("date", "description", "amount", "balance") if key in kept_keys)

    def _get_transactions(self, count: int) -> list[Transaction]:
        self._transactions += itertools.islice(self._transaction_iterator, max(0, count - len(self._transactions)))
        return self._transactions[:count]

    def _iterate_transactions(self, rng: Random) -> Iterator[Transaction]:
        """Yield transactions that keep the balance plausible. Monthly ones, such as rent, occur once."""
        wording = self.wording
        types = [each for each in load_transaction_types() if self.era == "modern" or not each.is_modern]
        weights = [each.business_weight if self.is_business_account else each.personal_weight for each in types]
        low_balance, high_balance = (wording.convert_price(self._amount_factor * n) for n in BALANCE_RANGE_DOLLARS)
        city = sample_location(wording, rng)["city"]
        merchants = [wording.sample_text("words.merchant", rng) for _ in range(REGULAR_MERCHANT_COUNT)]
        counts = [0] * len(types)
        balance = self.opening_balance
        while True:
            for _ in range(MAX_TYPE_ATTEMPT_COUNT):
                [index] = rng.choices(range(len(types)), weights)
                amount = self._sample_amount(types[index], rng)
                if balance <= high_balance if amount > 0 else balance + amount >= low_balance:
                    break
            counts[index] += 1
            if counts[index] == types[index].max_count:
                weights[index] = 0
            values = (
                {"city": city, "merchant": sample_element(merchants, rng)} if rng.random() < 0.6 else {"city": city}
            )
            description = wording.sample_text("transactions." + types[index].key, rng, values)
            if rng.random() < self._detail_share:
                description += "\n" + wording.sample_text("statement.details", rng)
            balance += amount
            reference = wording.expand_template("{digit}######", rng)
            description = description.upper() if self._is_upper_case else description
            yield Transaction(description, reference, amount, balance, rng.random())

    def _sample_amount(self, transaction_type: TransactionType, rng: Random) -> Decimal:
        low, high = transaction_type.dollars
        dollars = low * (high / low) ** rng.random()
        amount = self.wording.convert_price(dollars, 1 if transaction_type.is_round else 9)
        return amount if transaction_type.is_credit else -amount

    def _sum_transactions(self, transactions: Sequence[Transaction]) -> dict[str, Decimal]:
        """Return the `credit` and `debit` sums, both positive, and the `balance` after `transactions`."""
        zero = self.wording.round_money(Decimal(0))
        credit = sum((each.amount for each in transactions if each.amount > 0), zero)
        debit = sum((-each.amount for each in transactions if each.amount < 0), zero)
        return {"credit": credit, "debit": debit, "balance": self.opening_balance + credit - debit}

    def _build_closing_row(self, transactions: Sequence[Transaction], column_keys: Sequence[str]) -> Row:
        sums = self._sum_transactions(transactions)
        summed_keys = [key for key in column_keys if key in ("debit", "credit") and self._has_column_sums]
        cells = [self.build_money_cell(sums[key], is_total=True) for key in summed_keys]
        cells.append(self.build_money_cell(sums["balance"], "closing_balance", is_total=True))
        return build_sum_row(self.get_caption("closing_balance"), cells, column_keys, "total")

    def _build_carried_balance(
        self, rows: Sequence[Row], column_keys: Sequence[str], row_index: int
    ) -> tuple[Row, Row]:
        transactions = self._get_transactions(count_items(rows[:row_index]))
        return self.build_carried_rows(self._sum_transactions(transactions)["balance"], column_keys)

    def _get_cell(self, key: str, transaction: Transaction, date: datetime.date, row: int) -> Cell:
        """Only the dates depend on the number of rows."""
        if key in ("date", "value_date"):
            text = self.locale.format_date(date, self._row_date_style)
            field = FieldValue("transaction_date", text, date.isoformat(), row) if key == "date" else None
            return Cell(text, field=field)
        if (key, row) not in self._cells:
            self._cells[key, row] = self._build_cell(key, transaction, row)
        return self._cells[key, row]

    def _build_cell(self, key: str, transaction: Transaction, row: int) -> Cell:
        match key:
            case "description":
                value = transaction.description.replace("\n", " ")
                return Cell(transaction.description, field=FieldValue("transaction_description", value, value, row))
            case "amount" | "balance":
                return self.build_money_cell(getattr(transaction, key), "transaction_" + key, row)
            case "reference":
                return Cell(transaction.reference)
        if (key == "credit") != (transaction.amount > 0):
            return EMPTY_CELL
        cell = self.build_money_cell(abs(transaction.amount))
        return cell._replace(field=FieldValue("transaction_amount", cell.text, f"{transaction.amount:f}", row))
