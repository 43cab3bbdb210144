"""The arithmetic of an invoice's totals."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import NamedTuple

from render.content.line_items import LineItem


class Charges(NamedTuple):
    """What an invoice adds to its items or takes off them. Rates are percentages; zero means none.

    `tax_part_count` is the number of equal taxes that make up each rate: 2 for India's CGST and SGST.
    """

    has_tax: bool = False
    tax_part_count: int = 1
    discount_rate: Decimal = Decimal(0)
    shipping: Decimal = Decimal(0)
    deposit_rate: Decimal = Decimal(0)


class TaxLine(NamedTuple):
    """`amount` is `rate` percent of `base`, rounded half up."""

    rate: Decimal
    base: Decimal
    amount: Decimal
    part_index: int


class Totals(NamedTuple):
    """`total` is `subtotal - discount + shipping + tax`. `tax` is the sum of `tax_lines`."""

    subtotal: Decimal
    discount: Decimal
    shipping: Decimal
    tax_lines: tuple[TaxLine, ...]
    tax: Decimal
    total: Decimal
    deposit: Decimal


def compute_totals(items: Sequence[LineItem], charges: Charges, round_money: Callable[[Decimal], Decimal]) -> Totals:
    """Tax is rounded once per rate. The discount reduces each rate's base; shipping takes the highest rate."""
    zero = round_money(Decimal(0))
    amounts_by_rate: dict[Decimal, Decimal] = {}
    for item in items:
        amounts_by_rate[item.tax_rate] = amounts_by_rate.get(item.tax_rate, zero) + item.amount

    discount = zero
    shipping = round_money(charges.shipping)
    tax_lines = []
    for rate, amount in sorted(amounts_by_rate.items(), reverse=True):
        rate_discount = round_money(amount * charges.discount_rate / 100)
        discount += rate_discount
        base = amount - rate_discount + (shipping if rate == max(amounts_by_rate) else zero)
        if charges.has_tax and rate:
            part_rate = rate / charges.tax_part_count
            part_amount = round_money(base * part_rate / 100)
            tax_lines += [TaxLine(part_rate, base, part_amount, index) for index in range(charges.tax_part_count)]

    subtotal = sum(amounts_by_rate.values(), zero)
    tax = sum((line.amount for line in tax_lines), zero)
    total = subtotal - discount + shipping + tax
    deposit = round_money(total * charges.deposit_rate / 100)
    return Totals(subtotal, discount, shipping, tuple(tax_lines), tax, total, deposit)
