"""Extract the words of a PDF page. pdfium is many times faster at this than pdfplumber's parser."""

import ctypes
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from pipelines.readers.limits import MAX_CHARACTERS_PER_PAGE, check_limit
from schemas.boxes import Array, transform_boxes

_WHITE_SPACE = frozenset(map(ord, "\t\n\r \N{NO-BREAK SPACE}"))
_FIRST_SURROGATE = 0xD800  # symbol fonts map bullets to the private use area, which lies above it
_MAX_GAP_IN_WORD = 0.3  # share of the character height
# Shares of the font's box that glyphs leave empty. Removing them gives the box that an OCR engine would report.
_FONT_BOX_INSETS = (0, 0.12, 0, -0.1)
_FONT_NAME_BYTES = 128


class Characters(NamedTuple):
    """The printing characters: their [characters, 4] boxes in PDF space, and their indices in the text page."""

    text: str
    boxes: Array
    indices: Array


class Words(NamedTuple):
    """[words, 4] boxes, texts, [words] flags, and the index of each word's first character in the text page."""

    boxes: Array
    texts: list[str]
    is_bold: Array
    first_indices: Array

    def select(self, mask: Array) -> Words:
        return Words(self.boxes[mask], list(compress(self.texts, mask)), self.is_bold[mask], self.first_indices[mask])


def extract_characters(text_page: pypdfium2.PdfTextPage) -> Characters:
    handle = text_page.raw
    character_count = text_page.count_chars()
    check_limit(character_count, MAX_CHARACTERS_PER_PAGE, "characters on a page")
    codes = [pdfium.FPDFText_GetUnicode(handle, index) for index in range(character_count)]
    indices = [index for index, code in enumerate(codes) if code not in _WHITE_SPACE]
    rectangles = (pdfium.FS_RECTF * len(indices))()
    for index, rectangle in zip(indices, rectangles, strict=True):
        pdfium.FPDFText_GetLooseCharBox(handle, index, rectangle)
    left_top_right_bottom = np.frombuffer(rectangles, np.float32).reshape(-1, 4)
    boxes = np.nan_to_num(left_top_right_bottom[:, [0, 3, 2, 1]].astype(float))
    text = "".join([chr(codes[index]) if ord(" ") < codes[index] < _FIRST_SURROGATE else "•" for index in indices])
    return Characters(text, boxes, np.array(indices, int))


def hide_words(text_page: pypdfium2.PdfTextPage, words: Words) -> None:
    """Give the text object of each word's first character the invisible render mode, in memory."""
    for index in words.first_indices.tolist():
        text_object = pdfium.FPDFText_GetTextObject(text_page.raw, index)
        pdfium.FPDFTextObj_SetTextRenderMode(text_object, pdfium.FPDF_TEXTRENDERMODE_INVISIBLE)


def estimate_quarter_turns(characters: Characters) -> int:
    """Return the number of clockwise quarter turns after which most text runs from left to right."""
    dx, dy = np.diff(characters.boxes[:, :2] + characters.boxes[:, 2:], axis=0).T
    votes = [dx > abs(dy), dy > abs(dx), -dx > abs(dy), -dy > abs(dx)]
    return int(np.argmax(np.sum(votes, axis=1)))


def group_words(text_page: pypdfium2.PdfTextPage, characters: Characters, matrix: Array) -> Words:
    """Split at white space and at gaps. `matrix` maps PDF space to the space of the returned boxes."""
    if not characters.text:
        return Words(np.zeros((0, 4)), [], np.zeros(0, bool), np.zeros(0, int))
    boxes = transform_boxes(characters.boxes, matrix)
    heights = boxes[:, 3] - boxes[:, 1]
    gaps = np.maximum(boxes[1:, :2] - boxes[:-1, 2:], boxes[:-1, :2] - boxes[1:, 2:]).max(1)
    is_break = (np.diff(characters.indices) > 1) | (gaps > _MAX_GAP_IN_WORD * heights[1:])
    starts = np.r_[0, np.flatnonzero(is_break) + 1]
    word_boxes = np.hstack([np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)])
    font_heights = np.minimum(word_boxes[:, 3] - word_boxes[:, 1], np.maximum.reduceat(heights, starts))
    word_boxes += font_heights[:, None] * _FONT_BOX_INSETS
    texts = [characters.text[start:end] for start, end in pairwise([*starts.tolist(), len(characters.text)])]
    is_bold = np.array([_is_bold(text_page, index) for index in characters.indices[starts].tolist()], bool)
    return Words(word_boxes, texts, is_bold, characters.indices[starts])


def _is_bold(text_page: pypdfium2.PdfTextPage, index: int) -> bool:
    font_name = ctypes.create_string_buffer(_FONT_NAME_BYTES)
    pdfium.FPDFText_GetFontInfo(text_page.raw, index, font_name, len(font_name), None)
    return b"Bold" in font_name.value or b"Black" in font_name.value
