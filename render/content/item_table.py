"""The table of an invoice's line items: its columns, sections, subtotals and carried sums."""

import datetime
import itertools
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial
from random import Random

from render.content.business import (
    EMPTY_CELL,
    BusinessDocument,
    build_columns,
    build_sum_row,
    count_decimals,
)
from render.content.business_wording import sample_element
from render.content.line_items import LineItem, Sector
from render.content.records import Cell, FieldValue, Row, TableContent
from render.content.weighted_choice import sample_weighted_key

MIN_SECTIONED_ROW_COUNT = 8
SERVICE_PERIOD_DAYS = 28

# Column keys in printed order, with their weights.
_GOODS_COLUMN_SETS = {
    "description quantity price amount": 20,
    "quantity description price amount": 10,
    "position description quantity price amount": 10,
    "code description quantity price amount": 10,
    "quantity code description price amount": 4,
    "quantity unit description price amount": 3,
    "description price quantity amount": 5,
    "description quantity unit price amount": 5,
    "description quantity price tax_rate amount": 7,
    "position description quantity unit price amount": 7,
    "position code description quantity unit price amount": 6,
    "position description quantity unit price tax_rate amount": 5,
    "code description quantity price tax_rate amount": 3,
    "position code description quantity unit price tax_rate amount": 4,
    "code description quantity list_price discount price amount": 3,
    "position code description quantity unit list_price discount price amount": 2,
    "position description quantity unit list_price discount price tax_rate amount": 2,
    "code description ordered quantity price amount": 2,
}
_SERVICE_COLUMN_SETS = {
    "description amount": 12,
    "position description amount": 4,
    "date description amount": 4,
    "description quantity amount": 3,
    "description quantity price amount": 26,
    "description price quantity amount": 7,
    "quantity description price amount": 7,
    "date description quantity price amount": 8,
    "position description quantity price amount": 9,
    "description quantity unit price amount": 6,
    "description quantity price tax_rate amount": 8,
    "position description quantity unit price amount": 6,
    "position description quantity unit price tax_rate amount": 4,
    "date code description quantity unit price tax_rate amount": 1,
}
_ARCHIVE_COLUMN_SETS = {
    "description amount": 35,
    "date description amount": 25,
    "quantity description amount": 20,
    "code description amount": 8,
    "quantity description price amount": 25,
}
_DELIVERY_COLUMN_SETS = {
    "position code description quantity unit": 3,
    "code description ordered delivered": 2,
    "position description quantity unit": 2,
    "quantity code description": 1,
}
# Columns in the order in which a narrow table omits them. A group is omitted as a whole.
_OMISSION_ORDER = (
    *(("ordered",), ("list_price", "discount"), ("position",), ("unit",), ("code",), ("tax_rate",), ("date",)),
    *(("price",), ("quantity", "delivered"), ("amount",)),
)


def sample_column_keys(sector: Sector, is_archive: bool, is_priced: bool, rng: Random) -> tuple[str, ...]:
    if not is_priced:
        column_sets = _DELIVERY_COLUMN_SETS
    elif is_archive and rng.random() < 0.6:
        column_sets = _ARCHIVE_COLUMN_SETS
    elif sector == "services" or (sector == "mixed" and rng.random() < 0.4):
        column_sets = _SERVICE_COLUMN_SETS
    else:
        column_sets = _GOODS_COLUMN_SETS
    return tuple(sample_weighted_key(column_sets, rng).split())


def limit_columns(column_keys: Sequence[str], max_column_count: int) -> tuple[str, ...]:
    """Omit the least important columns. The description always stays."""
    for omitted_keys in _OMISSION_ORDER:
        if len(column_keys) > max_column_count:
            column_keys = [key for key in column_keys if key not in omitted_keys]
    return tuple(column_keys)


class ItemTableBuilder:
    """Builds tables of any length. A longer table starts with the items of a shorter one."""

    def __init__(
        self,
        document: BusinessDocument,
        items: Iterator[LineItem],
        column_keys: tuple[str, ...],
        sector: Sector,
        is_hourly: bool,
        rng: Random,
    ) -> None:
        self._document = document
        self._item_iterator = items
        self._items: list[LineItem] = []
        self._column_keys = column_keys
        self._header_keys = {"quantity": "hours", "price": "rate"} if is_hourly else {}
        if "list_price" in column_keys:
            self._header_keys["price"] = "net_price"
        self._section_key = "sections.goods" if sector == "goods" else "sections.services"
        self._section_share = rng.random()
        self._has_section_subtotals = "amount" in column_keys and rng.random() < 0.65
        self._position_step = sample_element((1, 1, 1, 1, 1, 10), rng)
        self._min_quantity_decimals = 2 if rng.random() < 0.12 else 0

    def get_items(self, item_count: int) -> list[LineItem]:
        self._items += itertools.islice(self._item_iterator, max(0, item_count - len(self._items)))
        return self._items[:item_count]

    def build_table(self, row_count: int, max_column_count: int) -> TableContent:
        """Return exactly `row_count` rows. Each row of kind `body` is one item."""
        column_keys = limit_columns(self._column_keys, max_column_count)
        has_amounts = "amount" in column_keys
        has_subtotals = self._has_section_subtotals and has_amounts
        sections = self._plan_sections(max(0, row_count), has_subtotals)
        items = self.get_items(sum(item_count for _, item_count in sections))
        item_rows = list(zip(*(self._build_column(key, items) for key in column_keys), strict=True))

        rows: list[Row] = []
        start = 0
        for title, item_count in sections:
            end = start + item_count
            if title:
                rows.append(Row((Cell(title, column_span=len(column_keys)),), "section"))
            rows += map(Row, item_rows[start:end])
            if title and has_subtotals:
                subtotal = self._document.build_money_cell(sum_amounts(items[start:end]), is_total=True)
                caption = self._document.get_caption("section_subtotal")
                rows.append(build_sum_row(caption, [subtotal], column_keys, "subtotal"))
            start = end

        header = self._document.build_header_row([self._header_keys.get(key, key) for key in column_keys])
        carried_row_builder = partial(self._build_carried_rows, rows, column_keys) if has_amounts else None
        return TableContent(build_columns(column_keys), (header,), tuple(rows), carried_row_builder=carried_row_builder)

    def _build_carried_rows(
        self, rows: Sequence[Row], column_keys: Sequence[str], row_index: int
    ) -> tuple[Row, Row] | None:
        items = self.get_items(count_items(rows[:row_index]))
        return self._document.build_carried_rows(sum_amounts(items), column_keys) if items else None

    def _plan_sections(self, row_count: int, has_subtotals: bool) -> list[tuple[str, int]]:
        """Return the title and item count of each section; a table without sections is one with an empty title."""
        if row_count < MIN_SECTIONED_ROW_COUNT or self._section_share > (0.2 if row_count < 30 else 0.4):
            return [("", row_count)]
        rng = self._document.create_rng("sections")
        wording = self._document.wording
        template = sample_element(wording.get_terms(self._section_key), rng)
        extra_row_count = 2 if has_subtotals else 1
        max_item_count = min(14, row_count // 2 - extra_row_count)
        sections: list[tuple[str, int]] = []
        while row_count:
            item_count = rng.randint(2, max_item_count)
            if row_count - item_count < 2 * extra_row_count + 2:
                item_count = row_count - extra_row_count
            sections.append((wording.expand_template(template, rng, {"index": str(len(sections) + 1)}), item_count))
            row_count -= item_count + extra_row_count
        return sections

    def _build_column(self, key: str, items: Sequence[LineItem]) -> list[Cell]:
        return [self._build_cell(key, item, row, len(items)) for row, item in enumerate(items)]

    def _build_cell(self, key: str, item: LineItem, row: int, item_count: int) -> Cell:
        document = self._document
        match key:
            case "description":
                text = f"{item.description}\n{item.detail}" if item.detail else item.description
                value = text.replace("\n", " ")
                return Cell(text, field=FieldValue("item_description", value, value, row))
            case "amount" | "price" | "list_price":
                return document.build_money_cell(getattr(item, key), "item_" + key, row)
            case "quantity" | "delivered" | "ordered":
                decimal_count = count_decimals(item.quantity)
                text = document.wording.numbers.format_number(
                    item.quantity, max(decimal_count, self._min_quantity_decimals)
                )
                value = f"{item.quantity:.{decimal_count}f}"
                field = None if key == "ordered" else FieldValue("item_quantity", text, value, row)
                return Cell(text, value, field=field)
            case "code" | "unit":
                text = getattr(item, key)
                return Cell(text, field=FieldValue("item_" + key, text, text, row))
            case "discount" if not item.discount:
                return EMPTY_CELL
            case "discount" | "tax_rate":
                percentage = getattr(item, key)
                text = document.format_percent(percentage)
                return Cell(text, str(percentage), field=FieldValue("item_" + key, text, str(percentage), row))
            case "date":
                date = document.date - datetime.timedelta(SERVICE_PERIOD_DAYS * (item_count - row) // (item_count + 1))
                text = document.locale.format_date(date, document.table_date_style)
                return Cell(text, field=FieldValue("item_date", text, date.isoformat(), row))
        position = str((row + 1) * self._position_step)
        return Cell(position, position)


def count_items(rows: Sequence[Row]) -> int:
    return sum(row.kind == "body" for row in rows)


def sum_amounts(items: Sequence[LineItem]) -> Decimal:
    return sum((item.amount for item in items), Decimal(0))
