import pytest

from generators.postprocessing.table_padding import normalise_table_padding
from schemas.boxes import Box
from schemas.layout import Layout, Region
from schemas.text_statistics import TextStatistics
from tests.generators.builders import assert_valid_layouts, build_context

TEXT_BOX = Box(0.15, 0.4, 0.6, 0.5)


def build_table(dx, dy, text_box=TEXT_BOX):
    frame = text_box.inset(-dx, -dy)
    side, top = dx / frame.width, dy / frame.height
    return Region(
        "t", "table", frame, TextStatistics(lines=6, pad_left=side, pad_top=top, pad_right=side, pad_bottom=top)
    )


def normalise_page(*regions, typical_padding=(0.03, 0.01)):
    """Return the page of `regions` after normalising it among pages with `typical_padding`."""
    pages = [Layout(0.77, 1, regions)] + [Layout(0.77, 1, (build_table(*typical_padding),), "report")] * 6
    return normalise_table_padding(pages, build_context())[0]


def compute_text_box(table):
    fill = table.fill
    return table.box.crop_fraction(fill.pad_left, fill.pad_top, 1 - fill.pad_right, 1 - fill.pad_bottom)


@pytest.mark.parametrize("padding", [(0.03, 0.01), (0.0, 0.0)], ids=["loose", "tight"])
@pytest.mark.parametrize("table", [build_table(0.09, 0.025), build_table(0, 0.01)], ids=["wide", "narrow"])
def test_normalise_table_padding_moves_the_frame_and_not_the_text(table, padding):
    [result] = normalise_page(table, typical_padding=padding).regions
    assert result.box == pytest.approx(TEXT_BOX.inset(-padding[0], -padding[1]))
    assert compute_text_box(result) == pytest.approx(TEXT_BOX)


def test_normalise_table_padding_does_not_grow_a_frame_into_its_neighbour():
    neighbour = Region("other", "other", Box(0.61, 0.4, 0.7, 0.5))
    table, other = normalise_page(build_table(0, 0), neighbour).regions
    assert table.box == pytest.approx(TEXT_BOX) and other == neighbour
    assert compute_text_box(table) == pytest.approx(TEXT_BOX.inset(0.03, 0.01))


def test_normalise_table_padding_does_not_grow_two_tables_into_each_other():
    tables = build_table(0, 0, Box(0.15, 0.4, 0.35, 0.5)), build_table(0, 0, Box(0.39, 0.4, 0.6, 0.5))
    assert_valid_layouts([normalise_page(*tables)])


def test_normalise_table_padding_keeps_the_blank_rows_of_a_form():
    form = Region("t", "table", Box(0.12, 0.39, 0.63, 0.8), TextStatistics(lines=3, pad_bottom=0.7))
    [table] = normalise_page(form).regions
    assert (table.box.y1, table.fill.pad_bottom) == pytest.approx((0.8, 0.7))


def test_normalise_table_padding_ignores_tables_without_text_statistics():
    table = Region("t", "table", TEXT_BOX)
    assert normalise_page(table).regions == (table,)
