import numpy as np
import pytest

from generators.postprocessing import tables
from tests.generators.builders import build_context, build_unit_page


@pytest.fixture(autouse=True)
def fixed_probabilities(monkeypatch):
    monkeypatch.setattr(tables, "FULL_EXTENSION_PROBABILITY", 0)
    monkeypatch.setattr(tables, "WIDENING_PROBABILITY", 1)
    monkeypatch.setattr(tables, "MARGIN_PROBABILITY", 1)
    monkeypatch.setattr(tables, "TABLE_MARGIN_RANGE", (0.02, 0.02))


def test_remove_thin_regions_keeps_rules_and_never_empties_a_page():
    thin_text = ("text", 0.1, 0.1, 0.6, 0.105)
    page = build_unit_page(thin_text, ("rule", 0.1, 0.2, 0.6, 0.201), ("table", 0.1, 0.3, 0.6, 0.31))
    layouts = tables.remove_thin_regions([page, build_unit_page(thin_text)], build_context())
    assert [layout.labels for layout in layouts] == [["rule"], ["text"]]


def test_widen_table_column_removes_the_other_column():
    column = ("table", 0.1, 0.1, 0.3, 0.4), ("text", 0.1, 0.5, 0.3, 0.9)
    page = build_unit_page(*column, ("text", 0.4, 0.1, 0.6, 0.9), ("footer", 0.5, 0.95, 0.6, 0.97))
    tableless_page = page.replace_regions(page.regions[1:])
    result, unchanged = tables.widen_table_column([page, tableless_page], build_context())
    np.testing.assert_allclose(result.boxes, [[0.1, 0.1, 0.6, 0.4], [0.1, 0.5, 0.6, 0.9], page.boxes[3]])
    assert unchanged == tableless_page


def test_extend_tables_merges_stacked_tables_unless_text_is_between():
    stacked = ("table", 0.1, 0.32, 0.62, 0.5), ("table", 0.1, 0.1, 0.6, 0.3), ("table", 0.1, 0.51, 0.6, 0.7)
    pages = [build_unit_page(*stacked), build_unit_page(*stacked, ("text", 0.1, 0.305, 0.5, 0.315))]
    merged, separated = tables.extend_tables(pages, build_context())
    assert merged.boxes.tolist() == [[0.1, 0.1, 0.62, 0.7]]
    assert separated.labels == ["table", "text", "table"]


def test_extend_tables_absorbs_text_until_a_short_table_is_tall_enough():
    paragraphs = [("paragraph", 0.1, top, 0.6, top + 0.1) for top in (0.125, 0.23)]
    [result] = tables.extend_tables([build_unit_page(("table", 0.1, 0.1, 0.6, 0.118), *paragraphs)], build_context())
    np.testing.assert_allclose(result.boxes, [[0.1, 0.1, 0.6, 0.225], [0.1, 0.23, 0.6, 0.33]])


def test_add_table_margins_shrinks_only_edges_adjacent_to_text():
    paragraphs = ("paragraph", 0.1, 0.1, 0.6, 0.198), ("paragraph", 0.1, 0.5, 0.6, 0.6)
    page = build_unit_page(("table", 0.1, 0.2, 0.6, 0.4), *paragraphs)
    [result] = tables.add_table_margins([page], build_context())
    np.testing.assert_allclose(result.boxes, [[0.1, 0.218, 0.6, 0.4], *page.boxes[1:]])
