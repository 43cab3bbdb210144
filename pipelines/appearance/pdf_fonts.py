"""Reads the font class, weight and size of a PDF page's visible text from its objects."""

import ctypes
import math
import re
from collections import Counter
from contextlib import closing
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from pipelines.readers.limits import MAX_CHARACTERS_PER_PAGE, check_limit
from schemas.appearance import FontClass

_SAMPLE_COUNT = 300  # characters
_FONT_NAME_BYTES = 128
# The first match decides. A font with another name is classified from its pixels.
_CLASS_PATTERNS: dict[FontClass, re.Pattern[bytes]] = {
    "monospace": re.compile(rb"courier|mono(?!type)|consol|cousine|menlo|typewriter|ocr|cmtt", re.IGNORECASE),
    "sans": re.compile(
        rb"sans|arial|helvet|calibri|verdana|tahoma|segoe|roboto|frutiger|univers|gothic|myriad|arimo", re.IGNORECASE
    ),
    "serif": re.compile(rb"serif|times|roman|georgia|garamond|cambria|minion|palatino|tinos|cmr\d", re.IGNORECASE),
}
_STANDARD_PATTERN = re.compile(rb"helvet|arial|times|courier|liberation|nimbus|arimo|tinos|cousine", re.IGNORECASE)
_BOLD_PATTERN = re.compile(rb"bold|black|heavy", re.IGNORECASE)


class PdfText(NamedTuple):
    """`words` include invisible ones, as in a searchable scan. The rest describes the commonest visible font.

    `size` is in the PDF's points, and is None if most of the text is invisible.
    """

    words: list[str]
    size: float | None = None
    font_class: FontClass | None = None
    is_bold: bool = False
    is_standard_font: bool | None = None


def read_pdf_text(document: pypdfium2.PdfDocument, page_index: int) -> PdfText:
    with closing(document[page_index]) as page, closing(page.get_textpage()) as text_page:
        character_count = text_page.count_chars()
        check_limit(character_count, MAX_CHARACTERS_PER_PAGE, "characters on a page")
        words = text_page.get_text_range().split()
        indices = range(0, character_count, 1 + character_count // _SAMPLE_COUNT)
        printing = (index for index in indices if pdfium.FPDFText_GetUnicode(text_page.raw, index) > ord(" "))
        fonts = Counter(_read_font(text_page, index) for index in printing)
    font = max(fonts, key=fonts.__getitem__, default=None)
    if font is None:
        return PdfText(words)
    name, size = font
    font_class = next((key for key, pattern in _CLASS_PATTERNS.items() if pattern.search(name)), None)
    return PdfText(words, size, font_class, bool(_BOLD_PATTERN.search(name)), bool(_STANDARD_PATTERN.search(name)))


def _read_font(text_page: pypdfium2.PdfTextPage, index: int) -> tuple[bytes, float] | None:
    """Return the character's font name and size on the page, or None if it is invisible."""
    handle = text_page.raw
    render_mode = pdfium.FPDFTextObj_GetTextRenderMode(pdfium.FPDFText_GetTextObject(handle, index))
    if render_mode == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE:
        return None
    name = ctypes.create_string_buffer(_FONT_NAME_BYTES)
    pdfium.FPDFText_GetFontInfo(handle, index, name, len(name), None)
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFText_GetMatrix(handle, index, matrix)
    return name.value, round(pdfium.FPDFText_GetFontSize(handle, index) * math.hypot(matrix.c, matrix.d), 1)
