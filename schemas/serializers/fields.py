"""A page's fields as one nested record, and as BIO tags of its words."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np

from schemas.boxes import Array
from schemas.errors import InputError
from schemas.rows import FieldRow

# Tag ids follow this order in every dataset, so new names go at the end.
FIELD_NAMES = tuple(
    """
    invoice_number order_number customer_number reference date due_date valid_until
    supplier_name supplier_address customer_name customer_address tax_id iban account_number currency
    item_description item_code item_date item_unit item_tax_rate item_quantity item_price item_amount
    item_list_price item_discount subtotal discount shipping tax total tax_rate tax_component amount_paid amount_due
    period transaction_date transaction_description transaction_amount transaction_balance
    opening_balance total_credits total_debits closing_balance
    """.split()
)
TAG_NAMES = ("O", *(f"{prefix}-{name.upper()}" for name in FIELD_NAMES for prefix in "BI"))
_BEGIN_TAG_IDS = {name: TAG_NAMES.index(f"B-{name.upper()}") for name in FIELD_NAMES}
_PARTIES = ("supplier", "customer")
_LIST_NAMES = ("tax_rate", "tax_component")  # one for each tax


def nest_fields(fields: Iterable[FieldRow], content: Literal["text", "value"]) -> dict[str, Any]:
    """Return each field's `content` by name. Of a field that is printed twice, the first counts.

    `supplier` and `customer` are records, and `items` and `transactions` are lists of records.
    """
    record: dict[str, Any] = {}
    rows_by_group: dict[str, dict[int, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for field in fields:
        name = field["name"]
        prefix, _, suffix = name.partition("_")
        if field["row"] is not None:
            rows_by_group[f"{prefix}s"][field["row"]].setdefault(suffix, field[content])
        elif prefix in _PARTIES:
            record.setdefault(prefix, {}).setdefault(suffix, field[content])
        elif name in _LIST_NAMES:
            record.setdefault(name, []).append(field[content])
        else:
            record.setdefault(name, field[content])
    for group, rows in rows_by_group.items():
        record[group] = [rows[index] for index in sorted(rows)]
    return record


def compute_tag_ids(word_fields: Array, field_names: Sequence[str]) -> Array:
    """Return each word's index in `TAG_NAMES`. `word_fields` is its index in `field_names`, or -1.

    Raise InputError for a name that is not in `FIELD_NAMES`.
    """
    if unknown := set(field_names) - _BEGIN_TAG_IDS.keys():
        raise InputError(f"field {min(unknown)!r} has no tag in this release")
    begin_ids = np.array([*(_BEGIN_TAG_IDS[name] for name in field_names), 0])
    is_inside = (word_fields >= 0) & (np.diff(word_fields, prepend=-1) == 0)
    return np.where(is_inside, begin_ids[word_fields] + 1, begin_ids[word_fields])
