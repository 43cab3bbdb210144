import io

import numpy as np
import pdfplumber
import pypdfium2
import pytest
from fontTools.ttLib import TTFont
from pdfminer.pdftypes import resolve1
from PIL import Image, ImageDraw, ImageFont, features

from render.backend import pdf as pdf_module
from render.backend.canvas import Stroke
from render.labels import PageRecord
from render.page_mapping import PageMapping
from render.text.font import Font
from render.text.font_catalog import FAMILIES
from render.text.font_face import FontFace, find_font_file
from render.text.style import TextStyle
from schemas.boxes import Box
from tests.text_samples import (
    RIGHT_TO_LEFT_SCRIPTS,
    SAMPLE_TEXTS,
    build_style,
    create_canvas,
    draw_paragraph,
    rasterise_canvases,
    write_pdf,
)


def draw_sample(script, family="sans", justify=False):
    canvas = create_canvas(260, 160, mirrored=script in RIGHT_TO_LEFT_SCRIPTS)
    draw_paragraph(canvas, SAMPLE_TEXTS[script], build_style(script, family), justify=justify)
    return canvas


def read_font_programs(pdf):
    with pdfplumber.open(io.BytesIO(pdf)) as document:
        objects = [document.doc.getobj(number) for number in document.doc.xrefs[0].get_objids()]
        return [
            resolve1(item["FontFile2"]).get_data() for item in objects if isinstance(item, dict) and "FontFile2" in item
        ]


@pytest.mark.parametrize("family", ["serif", "sans"])
@pytest.mark.parametrize("script", SAMPLE_TEXTS)
def test_pdfium_extracts_text_in_logical_order(script, family):
    canvas = draw_sample(script, family)
    with pypdfium2.PdfDocument(write_pdf(canvas)) as document:
        text = document[0].get_textpage().get_text_range()
    assert "".join(text.split()) == SAMPLE_TEXTS[script].replace(" ", "")


@pytest.mark.parametrize("justify", [False, True])
@pytest.mark.parametrize("script", SAMPLE_TEXTS)
def test_pdfplumber_finds_each_word_in_its_box(script, justify):
    canvas = draw_sample(script, justify=justify)
    words = PageRecord(canvas, 1).build_labels(PageMapping(np.eye(3)), 260, 160).words
    with pdfplumber.open(io.BytesIO(write_pdf(canvas))) as document:
        characters = [character for character in document.pages[0].chars if character["text"] != " "]
    for text, (x0, y0, x1, y1) in zip(words.texts, words.boxes, strict=True):
        found = "".join(
            character["text"]
            for character in characters
            if x0 < (character["x0"] + character["x1"]) / 2 < x1
            and y0 < (character["top"] + character["bottom"]) / 2 < y1
        )
        # pdfplumber reports characters from left to right.
        is_reversed = script in RIGHT_TO_LEFT_SCRIPTS and not text[0].isdigit()
        assert found == (text[::-1].translate(str.maketrans("()", ")(")) if is_reversed else text)


@pytest.mark.skipif(not features.check("raqm"), reason="Pillow has no raqm, or the system has no FriBiDi")
@pytest.mark.parametrize(
    ("script", "family", "text"),
    [
        ("Arab", "Amiri", "الإيرادات"),
        ("Hebr", "Tinos", "שָׁלוֹם"),
        ("Deva", "Hind", "आर्थिक"),
        ("Hans", "Noto Serif SC", "营业收入"),
    ],
)
def test_shaped_text_matches_pillow(script, family, text):
    canvas = create_canvas(300, 120)
    canvas.draw_text(text, 20, 80, build_style(script, family, 48))
    ink = rasterise_canvases([canvas], dpi=288)[0] < 128
    reference = Image.new("L", (1200, 480))
    font = ImageFont.truetype(find_font_file(FAMILIES[family].sources[0].file), 192)
    ImageDraw.Draw(reference).text((80, 320), text, 255, font, anchor="ls")
    reference_ink = np.asarray(reference) >= 128
    assert (ink & reference_ink).sum() / (ink | reference_ink).sum() > 0.8


def test_pdf_writer_embeds_used_glyphs_once():
    canvases = [create_canvas(), create_canvas()]
    for canvas, text in zip(canvases, ("国a", "国家b"), strict=True):
        canvas.draw_text(text, 10, 50, build_style("Hans"))
    [program] = read_font_programs(write_pdf(*canvases))
    glyphs = TTFont(io.BytesIO(program), checkChecksums=2)["glyf"]
    assert sum(glyphs[name].numberOfContours > 0 for name in glyphs.keys()) == 4  # noqa: SIM118


def test_pdf_writer_starts_new_subset_when_one_is_full(monkeypatch):
    canvases = [draw_sample("Hans"), draw_sample("Hans")]
    expected = rasterise_canvases(canvases)
    monkeypatch.setattr(pdf_module, "MAX_CLUSTER_COUNT", 10)
    assert len(read_font_programs(write_pdf(*canvases))) == 2
    assert np.array_equal(rasterise_canvases(canvases), expected)


def test_pdf_bytes_do_not_depend_on_earlier_text():
    def write_after(earlier_text):
        font = Font("Amiri", [FontFace(FAMILIES["Amiri"].sources[0])], "x")
        font.encode(earlier_text)
        canvas = create_canvas()
        canvas.draw_text("é الإيرادات (12) a", 10, 50, TextStyle(font, 10))
        return write_pdf(canvas)

    assert write_after("") == write_after("ü" + SAMPLE_TEXTS["Arab"])


def test_draw_text_keeps_pdf_syntax_as_text():
    text = r") Tj ET Q <00> \ % endstream"
    canvas = create_canvas()
    canvas.draw_text(text, 10, 50, build_style())
    with pypdfium2.PdfDocument(write_pdf(canvas)) as document:
        assert document[0].get_textpage().get_text_range() == text


def test_mirrored_canvas_flips_graphics():
    canvases = [create_canvas(144, 72), create_canvas(144, 72, mirrored=True)]
    for canvas in canvases:
        canvas.draw_rectangle(Box(5, 5, 40, 30), Stroke(2), (0.5, 0.5, 0.5), radius=6)
        with canvas.rotate(Box(50, 10, 100, 60), 20) as box:
            canvas.draw_ellipse(box.crop_fraction(0, 0, 0.7, 0.4), fill=(0, 0, 0))
        canvas.draw_polygon([(110, 10), (130, 20), (115, 60)], Stroke())
    plain, mirrored = rasterise_canvases(canvases, dpi=144)
    assert (plain < 128).mean() > 0.05
    assert np.abs(plain.astype(int) - mirrored[:, ::-1]).max() < 32
