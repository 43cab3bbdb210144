import io

import cv2
import numpy as np
import pypdfium2
import pytest
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from pipelines.appearance.file_measurement import measure_image_pages, measure_pdf_pages
from pipelines.appearance.reading import PageRequest
from pipelines.readers.ocr import is_tesseract_installed
from schemas.appearance import StationeryAppearance, build_appearance_array, parse_appearance
from schemas.boxes import Box
from schemas.layout import Layout, Region
from tests.pipelines.appearance.samples import ROW_COUNT, ROW_HEIGHT, TABLE_BOX, build_table_layout, draw_pdf

FONT_CLASSES = [("Helvetica", "sans"), ("Times-Roman", "serif"), ("Courier", "monospace")]


def measure_pdf(pdf, box=TABLE_BOX):
    [appearance] = measure_pdf_pages(io.BytesIO(pdf), [PageRequest(0, build_table_layout(box), None, False)])
    return appearance


def rasterise_pdf(pdf):
    return pypdfium2.PdfDocument(pdf)[0].render(scale=150 / 72).to_numpy()[..., :3].copy()


def measure_pixels(pixels, layout=None, may_use_ocr=False):
    request = PageRequest(0, layout or build_table_layout(), None, may_use_ocr)
    [appearance] = measure_image_pages(io.BytesIO(cv2.imencode(".bmp", pixels)[1]), [request])
    return appearance


@pytest.mark.parametrize(("font", "font_class"), FONT_CLASSES)
def test_measure_pdf_pages_reads_type_and_language_from_objects(font, font_class):
    page = measure_pdf(draw_pdf(font, 11))
    assert (page.capture, page.font_class, page.language, page.accent) == ("digital", font_class, "de", None)
    assert page.font_size == pytest.approx(11, abs=0.05)
    assert page.leading == pytest.approx(1.4, abs=0.08)
    assert page.side_margin == pytest.approx(0.1, abs=0.015)


@pytest.mark.parametrize(("font", "font_class"), FONT_CLASSES)
def test_measure_image_pages_estimates_type_from_pixels(font, font_class):
    page = measure_pixels(rasterise_pdf(draw_pdf(font, 11)))
    assert (page.capture, page.script, page.font_class, page.is_bold) == ("digital", "Latn", font_class, False)
    assert page.font_size == pytest.approx(11, rel=0.15)


@pytest.mark.skipif(not is_tesseract_installed(), reason="Tesseract is not installed")
def test_measure_image_pages_recognises_the_language():
    assert measure_pixels(rasterise_pdf(draw_pdf()), may_use_ocr=True).language == "de"


def test_measure_pdf_pages_describes_a_grid():
    [table] = measure_pdf(draw_pdf(is_grid=True)).tables
    assert (table.border, table.has_row_rules, table.has_column_rules) == ("box", True, True)
    assert (table.header_fill, table.zebra_fill, table.filler) == (None, None, "none")
    assert table.column_types == ("text", "number", "number", "number")
    assert table.row_count == ROW_COUNT
    assert table.row_height == pytest.approx(ROW_HEIGHT, abs=1)
    assert table.padding_x < 1
    assert table.rule_weight == pytest.approx(1, abs=0.2)


def test_measure_pdf_pages_describes_stripes_in_coarse_colours():
    page = measure_pdf(draw_pdf(is_striped=True))
    [table] = page.tables
    assert (table.border, table.has_row_rules, table.has_column_rules) == ("none", False, False)
    assert (page.accent, table.header_fill, table.zebra_fill, table.body_fill) == (0x25A, 0x25A, 0xDDD, None)
    assert parse_appearance(build_appearance_array([page, None])[0].as_py()).tables[0].zebra_fill == 0xDDD


def test_measure_pdf_pages_measures_labelling_habits():
    pdf = draw_pdf(has_totals=True)
    [whole] = measure_pdf(pdf).tables
    [items] = measure_pdf(pdf, TABLE_BOX._replace(y1=TABLE_BOX.y1 - ROW_HEIGHT)).tables
    assert (whole.totals_position, items.totals_position) == ("inside", "below")
    [loose] = measure_pdf(draw_pdf(is_grid=True), TABLE_BOX.inset(-12, -6)).tables
    assert (loose.padding_x, loose.padding_y) == pytest.approx((12, 6), abs=1.5)


def test_measure_image_pages_recognises_scans_and_straightens_them():
    pixels = rasterise_pdf(draw_pdf(is_grid=True))
    height, width = pixels.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), 1.2, 1)
    skewed = cv2.warpAffine(pixels, matrix, (width, height), borderValue=(255, 255, 255))
    page = measure_pixels(skewed)
    assert (page.capture, page.tables[0].has_row_rules) == ("office_scan", True)
    for x, y in np.random.default_rng(0).integers(20, width - 20, (80, 2)):
        skewed[y : y + 2, x : x + 2] = 0
    assert measure_pixels(skewed).capture == "archive_scan"


def test_measure_image_pages_does_not_take_dots_in_a_table_for_specks():
    pixels = rasterise_pdf(draw_pdf())
    for y in range(640, 930, 28):
        pixels[y : y + 2, 560:562] = pixels[y : y + 2, 620:622] = 0
    assert measure_pixels(pixels).capture == "digital"
    assert measure_pixels(pixels, build_table_layout().replace_regions(())).capture == "archive_scan"


def fill_behind_text(pixels, window, bgr):
    pixels[window] = np.minimum(pixels[window], bgr)


def test_measure_image_pages_describes_fills_outside_tables():
    plain = rasterise_pdf(draw_pdf(is_striped=True))
    assert measure_pixels(plain).stationery == StationeryAppearance()
    pixels = plain.copy()
    fill_behind_text(pixels, np.s_[:400], (255, 221, 187))
    fill_behind_text(pixels, np.s_[-30:], (0, 0, 200))
    cv2.putText(pixels, "Zahlungsbedingungen", (140, 1220), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (0, 0, 0), 1)
    fill_behind_text(pixels, np.s_[1195:1235, 125:600], (204, 204, 204))
    page = measure_pixels(pixels)
    assert page.stationery == StationeryAppearance(masthead_fill=0xBDF, caption_fill=0xCCC, decoration="bottom_bar")
    assert parse_appearance(build_appearance_array([page])[0].as_py()).stationery == page.stationery


def test_measure_image_pages_describes_frames_sidebars_and_tinted_paper():
    plain = rasterise_pdf(draw_pdf(is_grid=True))
    framed, barred, tinted = plain.copy(), plain.copy(), plain.copy()
    cv2.rectangle(framed, (40, 40), (plain.shape[1] - 40, plain.shape[0] - 40), (0, 0, 0), 2)
    fill_behind_text(barred, np.s_[:, :50], (100, 60, 0))
    fill_behind_text(tinted, np.s_[:], (221, 238, 255))
    assert measure_pixels(framed).stationery == StationeryAppearance(decoration="frame")
    assert measure_pixels(barred).stationery == StationeryAppearance(decoration="sidebar")
    assert measure_pixels(tinted).stationery == StationeryAppearance(page_fill=0xFED)


def test_measure_pdf_pages_tells_standard_fonts_from_others():
    pdfmetrics.registerFont(TTFont("Vera", "Vera.ttf"))
    assert [measure_pdf(draw_pdf(font)).is_standard_font for font in ("Times-Roman", "Vera")] == [True, False]
    assert measure_pixels(rasterise_pdf(draw_pdf())).is_standard_font is None


def test_measure_image_pages_rejects_labels_of_another_shape():
    assert measure_pixels(rasterise_pdf(draw_pdf()), Layout(842, 595, ())) is None


@pytest.mark.parametrize("seed", range(12))
def test_measure_image_pages_accepts_any_pixels_and_frames(seed):
    rng = np.random.default_rng(seed)
    page = rasterise_pdf(draw_pdf(is_grid=seed % 2, is_striped=True))
    noise = rng.integers(256, size=(rng.integers(1, 300), rng.integers(1, 300), 3), dtype=np.uint8)
    pixels = [page, 255 - page, np.zeros_like(page), noise, page[600:640], page[:, 130:140]][seed % 6]
    height, width = pixels.shape[:2]
    corners = np.sort(rng.random((8, 2, 2)), axis=1).reshape(-1, 4) * (width, height, width, height)
    regions = tuple(Region("table", "table", Box(*box)) for box in [*corners.tolist(), (0, 0, width, height)])
    appearance = measure_pixels(pixels, Layout(width, height, regions))
    assert "nan" not in repr(build_appearance_array([appearance]).to_pylist())
