"""Endless sequences of line items, from one trade or from the user's catalog."""

import itertools
import math
import tomllib
from collections.abc import Iterator, Mapping
from decimal import ROUND_HALF_UP, Decimal
from functools import cache
from pathlib import Path
from random import Random
from typing import Literal, NamedTuple

from render.content.business import count_decimals
from render.content.business_wording import BusinessWording, sample_element
from render.content.catalog import Catalog
from render.content.parties import sample_location
from schemas.errors import InputError

Sector = Literal["services", "goods", "mixed"]

PRICE_INCREASE_PER_SIZE = 0.3
MAX_CATALOG_ORDER_DOLLARS = 1500
_SERVICE_UNITS = frozenset({"hour", "day", "job", "month"})
_QUANTITY_STEPS = {"hour": Decimal("0.25"), "day": Decimal("0.5"), "kilogram": Decimal("0.5"), "tonne": Decimal("0.5")}
_CODE_PATTERNS = (
    "{digit}####",
    "{digit}#####",
    "{letter}{letter}-###",
    "{letter}####",
    "{digit}##-###",
    "{digit}#.####",
)


class Product(NamedTuple):
    """An item of `data/trades.toml`. `price` is in present-day US dollars, for the first of `sizes`."""

    unit: str
    price: float
    max_quantity: int
    sizes: str = ""
    has_reduced_tax: bool = False


class Trade(NamedTuple):
    key: str
    sector: Sector
    weight: float
    products: tuple[Product, ...]
    is_modern: bool = False
    is_hourly: bool = False
    serves_individuals: bool = False


class LineItem(NamedTuple):
    """`price` is `list_price` less `discount` percent, and `amount` is exactly `quantity` times `price`."""

    description: str
    detail: str
    code: str
    unit: str
    quantity: Decimal
    list_price: Decimal
    discount: Decimal
    price: Decimal
    amount: Decimal
    tax_rate: Decimal


class ItemOptions(NamedTuple):
    """What is constant through one invoice. Rates are percentages; `detail_values` fill detail lines' placeholders."""

    standard_tax_rate: Decimal
    reduced_tax_rate: Decimal
    detail_share: float
    detail_values: Mapping[str, str]
    has_codes: bool
    has_dates: bool
    has_discounts: bool
    is_hourly: bool


@cache
def load_trades() -> dict[str, Trade]:
    trades = {}
    for key, table in tomllib.loads(
        Path(__file__).with_name("data").joinpath("trades.toml").read_text("utf-8")
    ).items():
        products = tuple(Product(**product) for product in table.pop("products").values())
        trades[key] = Trade(key=key, products=products, **table)
    return trades


class LineItemSampler:
    def __init__(self, wording: BusinessWording, options: ItemOptions, rng: Random) -> None:
        self._wording = wording
        self._options = options
        self._rng = rng
        self._code_pattern = sample_element(_CODE_PATTERNS, rng) if options.has_codes else ""
        self._price_factor = rng.uniform(0.75, 1.3)
        self._has_round_prices = rng.random() < 0.4
        self._quantity_exponent = rng.uniform(0.5, 1.0)

    def iterate_trade(self, trade: Trade, second_wording: BusinessWording | None = None) -> Iterator[LineItem]:
        """Yield every product once, then again in other sizes or with a qualifier.

        With `second_wording`, an item's detail line is its translation.
        """
        rng = self._rng
        names = _get_product_names(self._wording, trade)
        indices = [
            index
            for index, product in enumerate(trade.products)
            if product.unit == "hour" or not self._options.is_hourly
        ]
        offers: dict[str, tuple[str, Decimal]] = {}
        while True:
            rng.shuffle(indices)
            for index in indices:
                product = trade.products[index]
                is_service = trade.sector == "services" or product.unit in _SERVICE_UNITS
                sizes = product.sizes.split("|")
                size_index = int(rng.random() * len(sizes))
                description = names[index].replace("{size}", sizes[size_index])
                if description in offers and not (is_service and self._options.has_dates):
                    description = self._qualify_description(description, is_service)
                if description not in offers:
                    dollars = product.price * (1 + PRICE_INCREASE_PER_SIZE * size_index)
                    offers[description] = (self._sample_code(), self._sample_price(dollars, is_service))
                if second_wording:
                    detail = _get_product_names(second_wording, trade)[index].replace("{size}", sizes[size_index])
                else:
                    detail = self._sample_detail(trade)
                code, list_price = offers[description]
                quantity = self._sample_quantity(product.max_quantity, _QUANTITY_STEPS.get(product.unit))
                unit = self._wording.get_terms("units." + product.unit)[0]
                yield self._build_item(description, detail, code, unit, quantity, list_price, product.has_reduced_tax)

    def iterate_catalog(self, catalog: Catalog) -> Iterator[LineItem]:
        """Yield every catalog item before any is repeated. Its text and price are kept; what it lacks is sampled."""
        rng = self._rng
        start = rng.randrange(len(catalog))
        stride = next(n for n in itertools.count(rng.randint(1, len(catalog))) if math.gcd(n, len(catalog)) == 1)
        offers: dict[int, tuple[str, Decimal]] = {}
        for position in itertools.count(start, stride):
            index = position % len(catalog)
            description, unit, price, code = catalog[index]
            if index not in offers:
                list_price = self._parse_price(price) if price else self._sample_price(10 ** rng.uniform(0.5, 2.7))
                offers[index] = (code or self._sample_code(), list_price)
            code, list_price = offers[index]
            dollars = float(list_price) / self._wording.price_level
            max_quantity = min(100, math.ceil(MAX_CATALOG_ORDER_DOLLARS / max(dollars, 1)))
            # A price with more decimals than the currency is sold in tens or hundreds, so that amounts stay exact.
            lot_size = 10 ** max(0, count_decimals(list_price) - self._wording.numbers.currency_decimals)
            quantity = self._sample_quantity(max_quantity) * lot_size
            unit = unit or self._wording.get_terms("units.piece")[0]
            yield self._build_item(description, "", code, unit, quantity, list_price)

    def _build_item(
        self,
        description: str,
        detail: str,
        code: str,
        unit: str,
        quantity: Decimal,
        list_price: Decimal,
        has_reduced_tax: bool = False,
    ) -> LineItem:
        options = self._options
        discount = Decimal(sample_element((0, 0, 3, 5, 10, 10, 15, 20), self._rng) if options.has_discounts else 0)
        price = (list_price * (100 - discount) / 100).quantize(list_price, ROUND_HALF_UP)
        if quantity * price % self._wording.minor_unit:
            quantity = Decimal(math.ceil(quantity))
        amount = self._wording.round_money(quantity * price)
        tax_rate = options.reduced_tax_rate if has_reduced_tax else options.standard_tax_rate
        return LineItem(description, detail, code, unit, quantity, list_price, discount, price, amount, tax_rate)

    def _qualify_description(self, description: str, is_service: bool) -> str:
        values = {"item": description, "city": sample_location(self._wording, self._rng)["city"]}
        return self._wording.sample_text("qualifiers." + ("services" if is_service else "goods"), self._rng, values)

    def _sample_detail(self, trade: Trade) -> str:
        if self._rng.random() >= self._options.detail_share:
            return ""
        return self._wording.sample_text(f"trades.{trade.key}.details", self._rng, self._options.detail_values)

    def _sample_code(self) -> str:
        return self._wording.expand_template(self._code_pattern, self._rng)

    def _sample_price(self, dollars: float, is_service: bool = False) -> Decimal:
        dollars *= self._price_factor * (0.85 + 0.3 * self._rng.random())
        return self._wording.convert_price(dollars, 2 if is_service or self._has_round_prices else 4)

    def _parse_price(self, price: str) -> Decimal:
        """Return `price` with the currency's decimals, or more if it needs them."""
        value = Decimal(price)
        return value.quantize(min(self._wording.minor_unit, Decimal(1).scaleb(-count_decimals(value))))

    def _sample_quantity(self, max_quantity: int, step: Decimal | None = None) -> Decimal:
        """Sample log-uniformly; large quantities are round numbers."""
        quantity = max_quantity ** (self._rng.random() * self._quantity_exponent)
        if step and self._rng.random() < 0.4:
            return round(quantity / float(step)) * step
        return Decimal(round(quantity) if quantity < 25 else round(quantity / 5) * 5)


def _get_product_names(wording: BusinessWording, trade: Trade) -> tuple[str, ...]:
    names = wording.get_terms(f"trades.{trade.key}.products")
    if len(names) != len(trade.products):
        raise InputError(
            f"locale {wording.locale.name}: business.trades.{trade.key}.products has {len(names)} entries, "
            f"expected {len(trade.products)}"
        )
    return names
