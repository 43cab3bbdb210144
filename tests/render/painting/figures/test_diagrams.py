from random import Random

import pytest

from render.content.prose import ProseSource
from render.painting.figures.context import sample_figure_context
from render.painting.figures.diagrams import draw_diagram, wrap_whole_words
from render.painting.figures.schematics import draw_schematic
from schemas.boxes import Box
from schemas.layout import Layout
from tests.render.typesetting.documents import build_context, build_labels

PAGE = Layout(612, 792, ())


def test_wrap_whole_words_rejects_box_narrower_than_word():
    style = build_context([PAGE]).style.body.text_style
    width = style.measure("Spraakherkenning")
    assert wrap_whole_words("Spraakherkenning", style, Box(0, 0, width - 2, 100), " ") == []
    assert wrap_whole_words("Spraakherkenning nu", style, Box(0, 0, width + 1, 100), " ") == ["Spraakherkenning", "nu"]


@pytest.mark.parametrize("draw", [draw_diagram, draw_schematic])
@pytest.mark.parametrize("locale_name", ["en_US", "nl_NL"])
def test_figure_keeps_its_ink_inside_its_box(draw, locale_name):
    for seed in range(20):
        rng = Random(seed)
        document = build_context([PAGE], seed=seed, locale_name=locale_name)
        canvas = document.create_canvas()
        canvas.region = 0
        context = sample_figure_context(canvas, ProseSource(document.locale, "article", rng), document.style, rng)
        box = Box(50, 50, 50 + rng.uniform(90, 500), 50 + rng.uniform(60, 300))
        draw(context, box)
        labels = build_labels(canvas, 1)
        assert len(labels.words.boxes) >= 2 or draw is draw_schematic
        assert box.inset(-1, -1).union(Box(*labels.ink_boxes[0])) == box.inset(-1, -1)
