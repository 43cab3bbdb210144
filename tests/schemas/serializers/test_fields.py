import numpy as np
import pytest

from schemas.errors import InputError
from schemas.serializers.fields import TAG_NAMES, compute_tag_ids, nest_fields


def test_nest_fields_groups_parties_rows_and_taxes():
    entries = [
        ("supplier_name", "Acme", None),
        ("item_amount", "2", 8),
        ("item_tax_rate", "5%", 7),
        ("item_amount", "1", 7),
        ("tax_component", "3", None),
        ("tax_component", "3", None),
        ("total", "9", None),
        ("supplier_name", "ACME", None),
    ]
    fields = [{"name": name, "text": text, "row": row} for name, text, row in entries]
    assert nest_fields(fields, "text") == {
        "supplier": {"name": "Acme"},
        "items": [{"tax_rate": "5%", "amount": "1"}, {"amount": "2"}],
        "tax_component": ["3", "3"],
        "total": "9",
    }


def test_compute_tag_ids_begins_each_of_two_adjacent_fields():
    tag_ids = compute_tag_ids(np.array([0, 0, 1, -1, -1, 2]), ["date", "date", "total"])
    assert [TAG_NAMES[index] for index in tag_ids] == ["B-DATE", "I-DATE", "B-DATE", "O", "O", "B-TOTAL"]


def test_compute_tag_ids_refuses_an_unknown_name():
    with pytest.raises(InputError, match="'colour'"):
        compute_tag_ids(np.array([0]), ["colour"])
