from dataclasses import replace
from itertools import pairwise
from random import Random

import pytest

from render.backend.canvas import RecordingCanvas
from render.content.records import Cell, Column, FieldValue, Row, TableContent
from render.theme.defaults import DEFAULT_THEMES
from render.typesetting.tables.drawing import draw_table_part
from render.typesetting.tables.planning import plan_compact_table, plan_table
from render.typesetting.tables.records import TableOptions
from schemas.boxes import Box
from tests.builders import build_layout
from tests.render.typesetting.documents import assert_cells_match_words, build_context, build_labels

FRAME = Box(0, 0, 400, 200)


class LedgerSource:
    """Rows whose amounts are 1, 2, 3, ..., under a two-level header and above their total."""

    def __init__(self, label="Item"):
        self.label = label

    def build_table(self, row_count, max_column_count):
        amount_count = min(max_column_count, 5) - 1

        def build_row(label, amount, kind="body"):
            return Row((Cell(label), *[Cell(f"{amount:,}.00", str(amount), kind != "body")] * amount_count), kind)

        def build_carried_rows(row_index):
            return tuple(build_row(label, sum(range(row_index + 1)), "carried") for label in ("Carried", "Brought"))

        header_rows = (
            Row((Cell("Name", row_span=2), Cell("Year", column_span=amount_count)), "header"),
            Row(tuple(Cell(str(2020 + index)) for index in range(amount_count)), "header"),
        )
        rows = [build_row(self.label, amount) for amount in range(1, row_count)]
        rows.append(build_row("Total", sum(range(row_count)), "total"))
        columns = (Column("label"), *[Column("money")] * amount_count)
        return TableContent(columns, header_rows, tuple(rows), carried_row_builder=build_carried_rows)


class FixedSource:
    def __init__(self, data_types, *rows):
        self.content = TableContent(tuple(map(Column, data_types)), (), tuple(Row(tuple(cells)) for cells in rows))

    def build_table(self, row_count, max_column_count):
        return self.content


def build_style(theme="base", seed=0, **changes):
    return replace(build_context([build_layout()], theme, seed).style.table, **changes)


def draw_part(part, mirrored=False):
    canvas = RecordingCanvas(800, 800, mirrored)
    canvas.region = 0
    frame = draw_table_part(canvas, part, 10, 10, key=0)
    return frame, build_labels(canvas, 1)


def list_first_cells(part):
    return [row.cells[0].text for row in part.rows]


@pytest.mark.parametrize("theme", DEFAULT_THEMES["report"] | DEFAULT_THEMES["article"])
def test_draw_table_part_fits_its_frame_and_records_an_exact_grid(theme):
    rng = Random(theme)
    for seed in range(6):
        frame = Box(0, 0, rng.uniform(150, 600), rng.uniform(130, 300))
        source = LedgerSource("Property, plant and equipment" * rng.randint(1, 2))
        options = TableOptions(filler=rng.choice(["none", "blank_rows", "open_row", "spread"]), currency_symbol="$")
        (part,) = plan_compact_table(source, [frame], build_style(theme, seed), options).parts
        drawn, labels = draw_part(part)
        assert drawn.width <= frame.width + 1e-3
        assert drawn.height <= frame.height + 1e-3
        assert drawn.inset(-1.5, -1.5).union(Box(*labels.ink_boxes[0])) == drawn.inset(-1.5, -1.5)
        assert_cells_match_words(labels)


@pytest.mark.parametrize("is_header_repeated", [True, False])
def test_plan_table_continues_with_true_carried_sums(is_header_repeated):
    plan = plan_table(LedgerSource(), [FRAME] * 3, build_style(is_header_repeated=is_header_repeated))
    assert [part.rows[0].kind == "header" for part in plan.parts] == [True, is_header_repeated, is_header_repeated]
    assert len({part.xs for part in plan.parts}) == 1
    assert all(part.height <= FRAME.height for part in plan.parts)
    amounts = []
    for part in plan.parts:
        for row in part.rows:
            if row.kind == "body":
                amounts.append(int(row.cells[1].source.value))
            elif row.kind != "header":
                assert int(row.cells[1].source.value) == sum(amounts)
    assert amounts == list(range(1, len(plan.content.rows)))
    assert [list_first_cells(part)[-1] for part in plan.parts] == ["Carried", "Carried", "Total"]


@pytest.mark.parametrize(("uses_all_frames", "part_count"), [(True, 2), (False, 1)])
def test_plan_table_spreads_a_short_table_over_frames_only_on_request(uses_all_frames, part_count):
    options = TableOptions(max_row_count=5, uses_all_frames=uses_all_frames)
    assert len(plan_table(LedgerSource(), [FRAME] * 2, build_style(), options).parts) == part_count


def test_plan_table_does_not_break_inside_a_row_span():
    group = [[Cell("Group", row_span=4), Cell("1")], *[[Cell("2")]] * 3]
    style = build_style(size=10, leading=1.5, padding_y=0)
    options = TableOptions(uses_all_frames=False)
    plan = plan_table(FixedSource(["label", "number"], *group * 2), [Box(0, 0, 200, 100)] * 2, style, options)
    assert [len(part.rows) for part in plan.parts] == [4, 4]


@pytest.mark.parametrize("filler", ["blank_rows", "open_row"])
def test_plan_table_fills_the_frame_with_blank_rows_above_the_total(filler):
    (part,) = plan_table(LedgerSource(), [FRAME], build_style(), TableOptions(max_row_count=3, filler=filler)).parts
    kinds = [row.kind for row in part.rows]
    assert part.height == pytest.approx(FRAME.height, abs=0.01)
    assert kinds[-2:] == ["blank", "total"]
    assert (kinds.count("blank") == 1) == (filler == "open_row")


def test_plan_table_wraps_labels_and_drops_columns_in_a_narrow_frame():
    source = LedgerSource("Depreciation of property, plant and equipment")
    wide, narrow = (plan_table(source, [Box(0, 0, width, 200)], build_style(size=9)) for width in (560, 150))
    assert len(narrow.content.columns) < len(wide.content.columns)
    assert len(wide.parts[0].rows[2].cells[0].lines) == 1
    assert len(narrow.parts[0].rows[2].cells[0].lines) > 1


def test_plan_table_takes_the_natural_width_unless_stretched():
    natural, full = (plan_table(LedgerSource(), [FRAME], build_style(), TableOptions(share)) for share in (0, 1))
    assert natural.parts[0].width < 0.8 * FRAME.width
    assert full.parts[0].width == pytest.approx(FRAME.width)


def test_plan_compact_table_fills_a_frame_that_plan_table_rejects():
    frame = Box(0, 0, 16, 8)
    assert plan_table(LedgerSource(), [frame], build_style()) is None
    (part,) = plan_compact_table(LedgerSource(), [frame], build_style()).parts
    assert part.width <= frame.width + 1e-3
    assert draw_part(part)[1].words.texts


@pytest.mark.parametrize("mirrored", [False, True])
def test_draw_table_part_aligns_decimal_separators(mirrored):
    source = FixedSource(["label", "number"], *([Cell("a"), Cell(text)] for text in ("1,234.5", "7.125", "10.25")))
    style = build_style(number_alignment="decimal", slack="even")
    canvas = RecordingCanvas(800, 800, mirrored)
    draw_table_part(canvas, plan_table(source, [FRAME], style).parts[0], 0, 0, key=0)
    numbers = [line for line in canvas.lines if "." in line.text]
    positions = [line.runs[0].x + line.runs[0].style.measure(line.text.split(".")[0]) for line in numbers]
    assert len(positions) == 3
    assert all(left == pytest.approx(right) for left, right in pairwise(positions))


def test_draw_table_part_puts_currency_symbols_in_the_first_row_and_totals():
    options = TableOptions(max_row_count=3, max_column_count=2, currency_symbol="$")
    (part,) = plan_table(LedgerSource(), [FRAME], build_style(has_separate_currency=True), options).parts
    assert draw_part(part)[1].tables[0].texts[3:] == ["Item", "$ 1.00", "Item", "2.00", "Total", "$ 3.00"]


def test_draw_table_part_records_a_wrapped_cell_as_one_field():
    text = "Annual service of the heating system"
    source = FixedSource(
        ["text", "money"], [Cell(text, field=FieldValue("item_description", text, text, 4)), Cell("9")]
    )
    (part,) = plan_table(source, [Box(0, 0, 130, 100)], build_style(size=10)).parts
    assert len(part.rows[0].cells[0].lines) > 1
    assert [(field.name, field.text, field.row) for field in draw_part(part)[1].fields] == [
        ("item_description", text, 4)
    ]


def test_plan_table_keeps_header_text_legible_on_a_dark_fill():
    (part,) = plan_table(LedgerSource(), [FRAME], build_style(header_fill=(0.0, 0.1, 0.3))).parts
    assert part.rows[0].cells[0].style.colour == (1, 1, 1)


def test_draw_table_part_leaves_an_open_corner_unfilled():
    style = build_style(header_fill=(0.0, 0.1, 0.3), has_open_corner=True)
    (part,) = plan_table(LedgerSource(), [FRAME], style).parts
    canvas = RecordingCanvas(800, 800)
    draw_table_part(canvas, part, 0, 0, key=0)
    assert [cell.style.colour for cell in part.rows[0].cells] == [(0, 0, 0), (1, 1, 1)]
    assert canvas.ink_boxes[0][2] == pytest.approx(part.xs[1])


def test_draw_table_part_aligns_last_digits_on_mirrored_canvas():
    source = FixedSource(("label", "number"), *([Cell("Item"), Cell(text)] for text in ("7", "1,250", "38")))
    part = plan_table(source, [FRAME], build_style(number_alignment="right"), TableOptions()).parts[0]
    canvas = RecordingCanvas(800, 800, mirrored=True)
    draw_table_part(canvas, part, 10, 10, key=0)
    runs = [line.runs[0] for line in canvas.lines if line.text[0].isdigit()]
    right_edges = [run.x + run.measure_width() for run in runs]
    assert right_edges == pytest.approx([right_edges[0]] * 3)


@pytest.mark.parametrize(("data_type", "expected_gap"), [("text", 1), ("label", 0)])
def test_plan_table_separates_only_records_with_running_text(data_type, expected_gap):
    style = build_style(separates_records=True, group_spacing=1)
    source = FixedSource(("label", data_type), *[[Cell("Subject"), Cell("A remark.")]] * 3)
    last_row = plan_table(source, [FRAME], style).parts[0].rows[-1]
    assert last_row.space_above - last_row.space_below == pytest.approx(expected_gap * style.size)
