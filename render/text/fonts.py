"""The font families that can write a locale, and the choice among them."""

import string
import unicodedata
from collections.abc import Mapping
from functools import cache
from random import Random
from typing import NamedTuple

import regex

from render.text.font import Font
from render.text.font_catalog import (
    BASE_CLASSES,
    FALLBACK_FAMILIES,
    FAMILIES,
    FONT_CLASSES,
    MATH_FAMILY,
    METRIC_SUBSTITUTES,
    SCRIPTS,
    STYLE_NAMES,
    FamilyEntry,
)
from render.text.font_face import FontFace, FontSource
from render.text.unicode import clean_text
from render.text.user_fonts import group_user_fonts
from schemas.errors import InputError

__all__ = ["FONT_CLASSES", "Font", "FontFamily", "FontLibrary", "check_family_name", "find_unsupported_characters"]

_UNICODE_SCRIPTS = {"Hans": r"\p{Han}", "Jpan": r"\p{Han}\p{Hiragana}\p{Katakana}"}
# The characters and stacks of marks that reach furthest from the baseline in ordinary text.
_TALL_CHARACTERS = "Éfhl(|/$gjpy,Q"
_TALL_SCRIPT_CHARACTERS = {
    "Cyrl": "ЙЁфдЩу",
    "Hans": "国高事慶（，",
    "Jpan": "国高事慶ポ（、",
    "Arab": "أ إ لأ آ كل في على جميع تاريخ مبلغ رقم",
    "Hebr": "לךןףץק",
    "Deva": "कीं र्थिक हैं कुल पूर्ण कृ ट्र शुद्ध",
}


class FontFamily(NamedTuple):
    """A script without italics has upright fonts for them. No file is read until a font is used."""

    name: str
    regular: Font
    bold: Font
    italic: Font
    bold_italic: Font


class FontLibrary:
    """The families for one locale. The user's own fonts replace all but the handwriting and mathematics fonts."""

    def __init__(self, script: str, required_characters: str, user_fonts: Mapping[str, bytes] | None = None) -> None:
        """Raises InputError if `script` is unknown, its fonts are not installed, or `user_fonts` are unusable.

        Args:
            script: An ISO 15924 code from `SCRIPTS`.
            required_characters: A family is chosen only if it has those of them that are letters of `script`.
            user_fonts: The contents of font files, by file name.
        """
        if script not in SCRIPTS:
            raise InputError(f"no fonts for the script {script!r}; choose from {', '.join(SCRIPTS)}")
        self.script = script
        script_class = _UNICODE_SCRIPTS.get(script, rf"\p{{Script={script}}}")
        letters = regex.findall(rf"(?=\p{{L}})[{script_class}]", required_characters)
        self._required_letters = "".join(sorted(set(letters)))
        self._user_entries = group_user_fonts(user_fonts or {}, self._required_letters)
        self._sample_text = _TALL_CHARACTERS + _TALL_SCRIPT_CHARACTERS.get(script, "")
        if script == "Latn":
            self._sample_text += _select_accented_letters(self._required_letters)
        self._candidates: dict[str, list[FamilyEntry]] = {}
        self.math_font = self._build_family(FAMILIES[MATH_FAMILY]).regular
        self._find_candidates("sans")  # A missing font package is reported here, before any page is drawn.

    def sample_family(self, name_or_class: str, rng: Random) -> FontFamily:
        """Return the named family, or one of a class. A family that cannot write the locale gives way to its class."""
        candidates = self._find_candidates(name_or_class)
        [entry] = rng.choices(candidates, [candidate.frequency for candidate in candidates])
        return self._build_family(entry)

    def _find_candidates(self, name_or_class: str) -> list[FamilyEntry]:
        if name_or_class not in self._candidates:
            self._candidates[name_or_class] = self._list_candidates(name_or_class)
        return self._candidates[name_or_class]

    def _list_candidates(self, name_or_class: str) -> list[FamilyEntry]:
        check_family_name(name_or_class)
        named_entry = FAMILIES.get(METRIC_SUBSTITUTES.get(name_or_class, name_or_class))
        font_class = named_entry.font_class if named_entry else name_or_class
        if self._user_entries and font_class != "handwriting":
            return self._user_entries
        if named_entry and self._can_write_locale(named_entry):
            return [named_entry]
        for candidate_class in (font_class, BASE_CLASSES[font_class]):
            entries = [entry for entry in FAMILIES.values() if entry.font_class == candidate_class]
            if usable_entries := list(filter(self._can_write_locale, entries)):
                return usable_entries
        return _list_fallbacks(self.script, font_class)[:1]

    def _can_write_locale(self, entry: FamilyEntry) -> bool:
        return self.script in entry.scripts and _get_face(entry.sources[0]).has_characters(self._required_letters)

    def _build_family(self, entry: FamilyEntry) -> FontFamily:
        return _build_family(entry, self.script, self._sample_text)


def check_family_name(name_or_class: str) -> None:
    """Raise InputError unless `sample_family` accepts `name_or_class`."""
    choices = (*FONT_CLASSES, *METRIC_SUBSTITUTES, *FAMILIES)
    if name_or_class not in choices:
        raise InputError(f"unknown font family or class {name_or_class!r}; choose from {', '.join(choices)}")


def find_unsupported_characters(text: str) -> str:
    """Return the distinct characters of `text` that some packaged font could not draw, even with its fallbacks."""
    characters = dict.fromkeys(clean_text(text).translate(dict.fromkeys(map(ord, "\u00a0\u200c\u200d"))))
    families = [_build_family(FAMILIES[names[0]], "Latn", _TALL_CHARACTERS) for names in FALLBACK_FAMILIES.values()]
    return "".join(
        character for character in characters if any(family.regular.find_face(character) is None for family in families)
    )


def _select_accented_letters(letters: str) -> str:
    """Return the letters with marks that can reach past `_TALL_CHARACTERS`: capitals, and any with a mark below."""
    return "".join(
        letter
        for letter in letters
        if letter not in string.ascii_letters
        and (letter.isupper() or regex.search("[\u0323\u0326-\u0328]", unicodedata.normalize("NFD", letter)))
    )


@cache
def _get_face(source: FontSource) -> FontFace:
    return FontFace(source)


def _list_fallbacks(script: str, font_class: str) -> list[FamilyEntry]:
    entries = [FAMILIES[name] for name in FALLBACK_FAMILIES[BASE_CLASSES[font_class]]]
    return sorted(entries, key=lambda entry: script not in entry.scripts)


@cache
def _build_family(entry: FamilyEntry, script: str, sample_text: str) -> FontFamily:
    fallbacks = _list_fallbacks(script, entry.font_class)
    fonts = []
    for style_index, style_name in enumerate(STYLE_NAMES):
        # Regular faces come last, because they often have characters that the other styles lack.
        sources = [member.sources[index] for index in (style_index, 0) for member in (entry, *fallbacks)]
        faces = [_get_face(source) for source in dict.fromkeys(sources)]
        fonts.append(Font(f"{entry.name}-{style_name}", faces, sample_text))
    return FontFamily(entry.name, *fonts)
