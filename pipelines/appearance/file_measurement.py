"""Measures the pages of one PDF or image file. This module runs in the readers' child process."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import IO

import cv2
import numpy as np

from pipelines.appearance.language import detect_language
from pipelines.appearance.page_layers import WORKING_SIZE, PageLayers, separate_layers
from pipelines.appearance.page_measurement import measure_page
from pipelines.appearance.pdf_fonts import PdfText, read_pdf_text
from pipelines.appearance.reading import PageRequest
from pipelines.appearance.typeface import select_longest_phrases
from pipelines.readers.image_files import ImageFile
from pipelines.readers.ocr import is_tesseract_installed, recognise_words
from schemas.appearance import Language, PageAppearance
from schemas.boxes import Array
from schemas.errors import InputError

_MAX_ASPECT_MISMATCH = 1.1  # between labels and their image; beyond it, one of them is rotated or stretched
_OCR_PHRASE_COUNT = 10
_OCR_LINE_HEIGHT = 24  # pixels
_OCR_LINE_WIDTH = 720
_OCR_MARGIN = 10
_OCR_DPI = 200


def measure_image_pages(stream: IO[bytes], requests: Sequence[PageRequest]) -> Iterator[PageAppearance | None]:
    """Yield one result a request."""
    with closing(ImageFile(stream)) as file:
        for request in requests:
            yield _measure_pixels(file.render_page(request.page_index, WORKING_SIZE, colour=True), request)


def measure_pdf_pages(stream: IO[bytes], requests: Sequence[PageRequest]) -> Iterator[PageAppearance | None]:
    """Yield one result a request."""
    from pipelines.readers.formats.pdf import PdfFile  # it imports page analysis, which images do not need

    with closing(PdfFile(stream)) as file:
        for request in requests:
            text = read_pdf_text(file.document, request.page_index)
            if text.size:
                text = text._replace(size=text.size * WORKING_SIZE / max(file.get_page_size(request.page_index)))
            request = request._replace(language=detect_language(text.words) or request.language)
            yield _measure_pixels(file.render_page(request.page_index, WORKING_SIZE, colour=True), request, text)


def _measure_pixels(pixels: Array, request: PageRequest, pdf_text: PdfText | None = None) -> PageAppearance | None:
    layout = request.layout
    mismatch = (layout.width / layout.height) / (pixels.shape[1] / pixels.shape[0])
    if not 1 / _MAX_ASPECT_MISMATCH < mismatch < _MAX_ASPECT_MISMATCH:
        return None
    layers = separate_layers(np.ascontiguousarray(pixels))
    appearance = measure_page(layers, layout, request.language, pdf_text)
    has_words = request.language or (pdf_text and pdf_text.words)
    if request.may_use_ocr and not has_words and appearance.script == "Latn" and is_tesseract_installed():
        with suppress(InputError):  # without OCR, the page takes the language of other pages
            return replace(appearance, language=_recognise_language(layers))
    return appearance


def _recognise_language(layers: PageLayers) -> Language | None:
    """Run OCR on a few long phrases only, which takes a fraction of the time of a page."""
    lines = []
    for x0, y0, x1, y1 in select_longest_phrases(layers.phrases, _OCR_PHRASE_COUNT).tolist():
        scale = _OCR_LINE_HEIGHT / (y1 - y0)
        ink = cv2.resize(layers.contrast[y0:y1, x0:x1], None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
        ink = ink[:, :_OCR_LINE_WIDTH]
        lines.append(np.pad(ink, ((_OCR_MARGIN,) * 2, (_OCR_MARGIN, _OCR_MARGIN + _OCR_LINE_WIDTH - ink.shape[1]))))
    if not lines:
        return None
    words = recognise_words(cv2.imencode(".pgm", 255 - np.vstack(lines))[1].tobytes(), _OCR_DPI).texts
    return detect_language(words)
