from collections import Counter
from math import nan

import pytest

from pipelines.readers.normalisation import Filters, normalise_layout
from schemas.layout import Layout
from schemas.roles import guess_role
from tests.builders import build_layout


def test_normalise_layout_repairs_or_drops_boxes_and_counts_them():
    boxes = [(90, 50, 10, 20), (-5, 10, 50, 900), (5, 5, 5, 50), (700, 5, 750, 50), (5, 5, 5.5, 5.5), (0, 0, nan, 9)]
    layout, changes = normalise_layout(build_layout(*(("a", *box) for box in boxes)), Filters())
    assert layout == build_layout(("a", 10, 20, 90, 50), ("a", 0, 10, 50, 792))
    expected = {"boxes/repaired": 2, "boxes/dropped as empty or off the page": 3, "boxes/dropped as too small": 1}
    assert Counter(changes) == expected


def test_normalise_layout_renames_drops_and_filters():
    page = build_layout(*((label, 0, 0, 50, 50) for label in "abcd"))
    filters = Filters({"a": "table", "b": "table"}, {"d": "figure"}, ("c",), max_regions=3)
    layout, _ = normalise_layout(page, filters)
    assert [region[:2] for region in layout.regions] == [("table", "table"), ("table", "table"), ("d", "figure")]
    assert normalise_layout(page, Filters(max_regions=3)) == (None, ["pages_left_out/by region count"])


def test_normalise_layout_changes_the_kind_only_with_the_roles():
    regions = build_layout(("a", 0, 0, 50, 50)).regions
    assert normalise_layout(Layout(612, 792, regions, "invoice"), Filters(drop=("b",))).layout.kind == "invoice"
    assert normalise_layout(Layout(612, 792, regions), Filters(roles={"a": "totals"})).layout.kind == "invoice"


@pytest.mark.parametrize(
    ("role", "labels"),
    [
        ("table", "tax table|table_with_header|Table2|header table|TableNoHeader|table of totals|Steuertabelle"),
        ("table", "table rotated|positions|line_items|borderless|table_line_items|tableau des taxes|table_tax"),
        ("other", "no_table|non-table|not a table|NoTable"),
        ("paragraph", "table row|table column header|table spanning cell|cell in table|stable|text"),
        ("caption", "table caption|caption of table|Figure-Caption"),
        ("contents", "table of contents|TOC"),
        ("footnote", "table_footnote"),
        ("totals", "table total|total|VAT"),
        ("key_values", "invoice no|invoice_info"),
    ],
)
def test_guess_role(role, labels):
    assert {label: guess_role(label) for label in labels.split("|")} == dict.fromkeys(labels.split("|"), role)
