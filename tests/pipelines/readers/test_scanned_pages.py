"""The preparation of page images for analysis, and the choice of an OCR language."""

import cv2
import numpy as np
import pypdfium2
import pytest

from pipelines.readers import ocr_language
from pipelines.readers.ocr import RecognisedWords, is_tesseract_installed, list_language_packs
from pipelines.readers.scan_primitives import find_primitives, invert_dark_bands
from pipelines.readers.source import Omission
from pipelines.readers.straightening import straighten_image
from schemas.boxes import transform_boxes
from tests.builders import build_invoice_pdf


def render_page(scale=2):
    return np.array(pypdfium2.PdfDocument(build_invoice_pdf())[0].render(scale=scale, grayscale=True).to_pil())


def find_ink_extent(grey):
    left, top, width, height = cv2.boundingRect((grey < 200).astype(np.uint8))
    return np.array([[left, top, left + width, top + height]], float)


@pytest.mark.parametrize(("quarter_turns", "degrees"), [(0, 0), (0, 3), (0, -6), (3, 0), (3, 2)])
def test_straighten_image_undoes_rotation_and_skew(quarter_turns, degrees):
    page = render_page()
    matrix = cv2.getRotationMatrix2D((612, 792), degrees, 1)
    skewed = cv2.warpAffine(page, matrix, page.shape[::-1], borderValue=255)
    image = straighten_image(np.ascontiguousarray(np.rot90(skewed, quarter_turns)))
    assert find_ink_extent(image.pixels) == pytest.approx(find_ink_extent(page), abs=4)


def test_straighten_image_places_a_crop_on_a_page_and_maps_it_back():
    crop = render_page(scale=8)[2200:3200, 400:2000]
    image = straighten_image(crop).rotate(2)
    assert image.pixels.shape == (1600, 1236)
    assert transform_boxes(find_ink_extent(image.pixels), image.to_source) == pytest.approx(
        find_ink_extent(crop), abs=8
    )


@pytest.mark.parametrize("shape", [(1600, 1), (1, 1600), (1600, 1200)])
@pytest.mark.parametrize("level", [0, 255])
def test_find_primitives_finds_no_words_on_a_uniform_image(shape, level):
    image = straighten_image(np.full(shape, level, np.uint8))
    assert len(find_primitives(*invert_dark_bands(image.pixels)).words) == 0


def test_invert_dark_bands_recovers_light_text():
    page = np.full((1600, 1200), 255, np.uint8)
    page[300:345, 100:1100] = 40
    cv2.putText(page, "Amount", (500, 330), cv2.FONT_HERSHEY_SIMPLEX, 0.7, 255, 2)
    pixels, bands = invert_dark_bands(page)
    assert bands.tolist() == [[100, 300, 1100, 345]]
    assert len(find_primitives(pixels, bands).words) == 1


@pytest.mark.parametrize(
    ("english_result", "installed_packs", "expected_packs", "missing_pack"),
    [
        (("Thank you for your payment", 0.9), "eng osd rus", "eng eng", None),
        (("Cuet Ha onnaty", 0.5), "eng osd rus", "eng rus rus", None),
        (("Cuet Ha onnaty", 0.5), "eng osd", "eng eng", "rus"),
        (("Cuet Ha onnaty", 0.3), "eng rus", "eng eng rus rus rus", None),  # a trial of each pack replaces osd
        (("Rechnung und Datum", 0.8), "eng deu", "eng deu deu", None),
        (("Rechnung und Datum", 0.8), "eng", "eng eng", "deu"),
        (("", 0), "rus", "rus rus", None),
    ],
)
def test_document_recogniser_selects_a_pack_once(
    monkeypatch, english_result, installed_packs, expected_packs, missing_pack
):
    results = {"eng": english_result, "rus": ("Счёт на оплату товаров", 0.9), "deu": ("Rechnung für Müller", 0.9)}
    used_packs = []

    def recognise_words(image_file, dpi, pack):
        used_packs.append(pack)
        text, legibility = results[pack]
        return RecognisedWords(np.zeros((len(text.split()), 4)), text.split(), legibility)

    monkeypatch.setattr(ocr_language, "recognise_words", recognise_words)
    monkeypatch.setattr(ocr_language, "detect_script", lambda image_file, dpi: ("Cyrillic", False))
    monkeypatch.setattr(ocr_language, "list_language_packs", lambda: frozenset(installed_packs.split()))
    recogniser = ocr_language.DocumentRecogniser()
    for _ in range(2):
        recogniser.recognise_page(np.zeros((4, 4), np.uint8))
    assert used_packs == expected_packs.split()
    assert recogniser.list_omissions() == ([Omission(f"ocr_pack_missing/{missing_pack}")] if missing_pack else [])


@pytest.mark.skipif(not is_tesseract_installed() or "osd" not in list_language_packs(), reason="needs Tesseract's osd")
def test_document_recogniser_reads_an_upside_down_page():
    words, is_upside_down = ocr_language.DocumentRecogniser().recognise_page(np.rot90(render_page(), 2))
    assert is_upside_down
    assert "Invoice" in words.texts
