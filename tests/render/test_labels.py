from random import Random

import numpy as np
import pytest

from render.backend.canvas import GridCell, Stroke
from render.labels import PageRecord
from render.page_mapping import PageMapping
from render.text.font_catalog import FAMILIES
from render.text.line_breaking import Span, break_lines
from schemas.boxes import Box, compute_intersection_areas
from tests.text_samples import (
    RIGHT_TO_LEFT_SCRIPTS,
    SAMPLE_TEXTS,
    build_box_mask,
    build_style,
    create_canvas,
    draw_paragraph,
    rasterise_canvases,
)


def build_labels(canvas, region_count=1, scale=1):
    mapping = PageMapping(np.diag([scale, scale, 1.0]))
    return PageRecord(canvas, region_count).build_labels(mapping, canvas.width * scale, canvas.height * scale)


@pytest.mark.parametrize("script", SAMPLE_TEXTS)
def test_word_boxes_hold_all_ink_and_stay_off_other_lines(script):
    canvases = []
    for name in [entry.name for entry in FAMILIES.values() if script in entry.scripts]:
        for font_style in ("regular", "bold_italic"):
            canvases.append(create_canvas(240, 140, mirrored=script in RIGHT_TO_LEFT_SCRIPTS))
            style = build_style(script, name, font_style=font_style)
            draw_paragraph(canvases[-1], SAMPLE_TEXTS[script], style, justify=True, leading=1.03)
    for canvas, pixels in zip(canvases, rasterise_canvases(canvases, dpi=288), strict=True):
        words = build_labels(canvas, scale=4).words
        font = canvas.lines[0].runs[0].style.font
        assert not (pixels < 128)[~build_box_mask(pixels.shape, words.boxes, tolerance=2)].any(), font
        for x0, y0, x1, y1 in np.rint(words.boxes).astype(int):
            assert pixels[y0:y1, x0:x1].min() < 200, font
        overlaps = compute_intersection_areas(words.line_boxes, words.line_boxes)
        assert not np.triu(overlaps, 1).any(), font


def test_words_match_boxes_for_arbitrary_text():
    rng = Random(0)
    alphabet = "ab1 ( )é\u0301\u200d\u200c\u200f\u00a0\u3000\t\x7f\x1c国。か\u3099\ufe0fعلاَ١אָकि्र।"
    styles = [build_style(), build_style("Arab"), build_style("Jpan", size=7)]
    for _ in range(1500):
        canvas = create_canvas(mirrored=rng.random() < 0.5)
        spans = [
            Span("".join(rng.choices(alphabet, k=rng.randrange(8))), rng.choice(styles), rng.choice((0, 3)))
            for _ in "ab"
        ]
        canvas.draw_text(spans[0].text, 50, 20, spans[0].style)
        for line in break_lines(spans, rng.uniform(0, 60)):
            canvas.draw_line(line, 50, 50, justify_width=60)
        words = build_labels(canvas).words
        assert len(words.texts) == len(words.boxes), ascii(spans)
        assert all(text in words.line_texts[line] for text, line in zip(words.texts, words.lines, strict=True))
        assert np.isfinite(words.line_boxes).all(), ascii(spans)


def test_right_to_left_words_are_in_logical_order():
    canvas = create_canvas(mirrored=True)
    canvas.draw_text("רשימה של Acme Ltd בסך 120", 10, 50, build_style("Hebr"))
    words = build_labels(canvas).words
    assert words.texts == ["רשימה", "של", "Acme", "Ltd", "בסך", "120"]
    assert np.argsort(-words.boxes[:, 0]).tolist() == [0, 1, 3, 2, 4, 5]
    assert words.boxes[0, 2] == pytest.approx(390, abs=0.5)


@pytest.mark.parametrize("script", ["Latn", "Arab"])
def test_draw_line_justifies_to_width(script):
    canvas = create_canvas(240, 140)
    draw_paragraph(canvas, SAMPLE_TEXTS[script], build_style(script), justify=True)
    assert build_labels(canvas).words.line_boxes[0, ::2] == pytest.approx([20, 220], abs=0.6)


def test_build_labels_orders_lines_and_fields_by_region():
    canvas, style = create_canvas(), build_style()
    unused, total, name = (
        canvas.add_field("date", "x"),
        canvas.add_field("total", "5", 2),
        canvas.add_field("name", "n"),
    )
    canvas.region = 2
    canvas.draw_text("5.00", 10, 80, style, field=total)
    canvas.draw_text(" ", 10, 80, style, field=unused)
    canvas.region = 0
    canvas.draw_text("To:", 10, 20, style)
    canvas.draw_text("Acme Inter-", 40, 20, style, field=name, ending="hyphen")
    canvas.draw_text("national", 40, 35, style, field=name)
    words, ink_boxes, _, fields = build_labels(canvas, 3)
    assert words.texts == ["To:", "Acme", "Inter-", "national", "5.00"]
    assert words.fields.tolist() == [-1, 0, 0, 0, 1]
    assert words.line_regions.tolist() == [0, 0, 0, 2]
    assert words.line_endings == ["break", "hyphen", "break", "break"]
    assert [(field.text, field.row) for field in fields] == [("Acme International", None), ("5.00", 2)]
    assert fields[0].box == [*words.line_boxes[1, :3], words.line_boxes[2, 3]]
    assert np.isnan(ink_boxes).any(axis=1).tolist() == [False, True, False]


def test_build_labels_puts_first_column_right_on_mirrored_page():
    canvas = create_canvas(mirrored=True)
    cells = [GridCell(0, 0, 1, 1, True, "a\u00a0b"), GridCell(0, 1, 1, 1, True, "1", "1", True)]
    canvas.add_table(4, [10, 50, 120], [20, 40], cells)
    canvas.draw_rule(10, 20, 120, 20, Stroke(2))
    labels = build_labels(canvas)
    [table] = labels.tables
    assert table.boxes.tolist() == table.columns.tolist() == [[350, 20, 390, 40], [280, 20, 350, 40]]
    assert (table.key, table.texts, table.values, table.totals) == (4, ["a b", "1"], [None, "1"], [False, True])
    assert labels.ink_boxes.tolist() == [[279, 19, 391, 21]]


def test_build_labels_follows_rotation():
    canvas = create_canvas(200, 200)
    with canvas.rotate(Box(20, 10, 80, 190), -90) as box:
        canvas.add_table(0, [box.x0, box.x1], [box.y0, box.y1], [GridCell(0, 0, 1, 1, False, "sideways")])
        canvas.draw_text("sideways", box.x0 + 5, box.y0 + 20, build_style())
    labels = build_labels(canvas)
    assert labels.tables[0].corners == pytest.approx([20, 190, 20, 10, 80, 10, 80, 190])
    ink = rasterise_canvases([canvas], dpi=72)[0] < 160
    assert ink.any()
    assert not ink[~build_box_mask(ink.shape, labels.words.boxes)].any()


def test_page_record_rejects_text_outside_regions():
    canvas = create_canvas()
    canvas.region = -1
    canvas.draw_text("stray", 10, 20, build_style())
    with pytest.raises(ValueError, match="region=-1"):
        PageRecord(canvas, 1)
