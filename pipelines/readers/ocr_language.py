"""Recognise the pages of one document with the language pack that suits them."""

import cv2
import numpy as np

from pipelines.appearance.language import detect_language
from pipelines.readers.ocr import DEFAULT_PACK, RecognisedWords, detect_script, list_language_packs, recognise_words
from pipelines.readers.source import Omission
from schemas.boxes import Array

MISSING_PACK_COUNTER = "ocr_pack_missing/"
_PACKS_BY_LANGUAGE = {
    "en": "eng",
    "de": "deu",
    "es": "spa",
    "fr": "fra",
    "it": "ita",
    "nl": "nld",
    "pl": "pol",
    "pt": "por",
}
_PACKS_BY_SCRIPT = {
    "Latin": "eng",
    "Arabic": "ara",
    "Cyrillic": "rus",
    "Devanagari": "hin",
    "Greek": "ell",
    "Han": "chi_sim",
    "Hangul": "kor",
    "Hebrew": "heb",
    "Hiragana": "jpn",
    "Japanese": "jpn",
    "Katakana": "jpn",
    "Korean": "kor",
    "Thai": "tha",
}
_MIN_LEGIBILITY = 0.6  # below it, the pack may be of the wrong script, or the page upside down
_MAX_WRONG_SCRIPT_LEGIBILITY = 0.4  # even poor scans exceed it with the right pack
_STRIP_PIXELS = 200
_DPI = 150


class DocumentRecogniser:
    """Starts each page with the previous page's pack, so that a document in one language is tested once."""

    def __init__(self) -> None:
        self._pack = DEFAULT_PACK
        self._missing_packs: set[str] = set()

    def recognise_page(self, grey: Array) -> tuple[RecognisedWords, bool]:
        """Return the words of the upright page, and whether `grey` is upside down. Raise InputError if OCR fails."""
        installed_packs = list_language_packs()
        if self._pack not in installed_packs:
            self._pack = min(installed_packs - {"osd"}, default=DEFAULT_PACK)
        words = recognise_words(_encode_image(grey), _DPI, self._pack)
        pack, is_upside_down = self._select_pack(grey, words, installed_packs)
        if is_upside_down:
            rotated = recognise_words(_encode_image(np.rot90(grey, 2)), _DPI, self._pack)
            if rotated.legibility >= _MIN_LEGIBILITY:  # the script of an inverted page is often misjudged
                return rotated, True
        if pack not in installed_packs:
            self._missing_packs.add(pack)
        if pack == self._pack or pack not in installed_packs:
            return words, False
        retried = recognise_words(_encode_image(np.rot90(grey, 2) if is_upside_down else grey), _DPI, pack)
        if retried.legibility <= words.legibility:
            return words, False
        self._pack = pack
        return retried, is_upside_down

    def _select_pack(self, grey: Array, words: RecognisedWords, installed_packs: frozenset[str]) -> tuple[str, bool]:
        """Return the pack that the first result `words` suggests, and whether the page seems to be upside down."""
        is_wrong_script = words.texts and words.legibility < _MAX_WRONG_SCRIPT_LEGIBILITY
        if is_wrong_script and (pack := _select_pack_by_trial(grey, words, installed_packs)):
            return pack, False
        script, is_upside_down = "", False
        if words.texts and words.legibility < _MIN_LEGIBILITY and "osd" in installed_packs:
            script, is_upside_down = detect_script(_encode_image(grey), _DPI)
        pack = _PACKS_BY_SCRIPT.get(script, self._pack)
        if script in ("", "Latin"):
            pack = _PACKS_BY_LANGUAGE.get(detect_language(words.texts) or "", pack)
        return pack, is_upside_down

    def list_omissions(self) -> list[Omission]:
        """Return a count of one document for each pack that was needed but is not installed."""
        return [Omission(MISSING_PACK_COUNTER + pack) for pack in sorted(self._missing_packs)]


def _select_pack_by_trial(grey: Array, words: RecognisedWords, installed_packs: frozenset[str]) -> str | None:
    """Return the pack that reads the page's densest strip legibly, if any. Script detection fails on sparse pages."""
    strip_indices = (words.boxes[:, 1] // _STRIP_PIXELS).astype(int)
    top = np.bincount(strip_indices, words.boxes[:, 2] - words.boxes[:, 0]).argmax() * _STRIP_PIXELS
    strip = _encode_image(grey[top : top + _STRIP_PIXELS])
    packs = sorted(installed_packs.intersection(_PACKS_BY_SCRIPT.values()))
    scores = {pack: recognise_words(strip, _DPI, pack).legibility for pack in packs}
    return max((pack for pack in packs if scores[pack] >= _MIN_LEGIBILITY), key=scores.__getitem__, default=None)


def _encode_image(grey: Array) -> bytes:
    return cv2.imencode(".pgm", grey)[1].tobytes()
