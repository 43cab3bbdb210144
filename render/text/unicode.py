"""Character classes that shaping, line breaking and labelling share, and the definition of a word."""

from collections.abc import Callable

import regex

NO_BREAK_SPACE = "\u00a0"
# Han, kana, and full-width punctuation and forms, as the contents of a character class.
CJK_RANGES = r"\u2e80-\u2fdf\u3001-\u3029\u3030-\u3098\u309b-\u9fff\uf900-\ufaff\uff01-\uffef\U00020000-\U000323af"
CJK_CHARACTER = regex.compile(f"[{CJK_RANGES}]")
_CJK_RUN = regex.compile(f"[{CJK_RANGES}]+")
COMBINING_MARK = regex.compile(r"\p{M}")
RIGHT_TO_LEFT_CHARACTER = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")

_SHAPED_LETTERS = (r"[\p{Bidi_Class=AL}&&\p{L}]", r"[\p{Bidi_Class=R}&&\p{L}]", r"[\p{Devanagari}&&\p{L}]")
_SCRIPT_RUNS = "|".join(rf"{letters}[{letters}\p{{M}}\u200c\u200d]*" for letters in _SHAPED_LETTERS)
# A segment is what HarfBuzz shapes in one call: a run of letters of one complex script, or a base with its marks.
SHAPED_SEGMENT = regex.compile(rf"({_SCRIPT_RUNS}|\S?\p{{M}}+)", regex.V1)

_WORD = regex.compile(rf"[{CJK_RANGES}]\p{{M}}*|[^\s{CJK_RANGES}]+")
_NO_BREAK_SPACES = regex.compile("[\u2007\u202f]")
_BREAKING_SPACES = regex.compile(r"[^\S\u00a0]")
_INVISIBLE = regex.compile(
    rf"(?<![{''.join(_SHAPED_LETTERS)}]\p{{M}}*)[\u200c\u200d]|[[\p{{Cc}}\p{{Cf}}\p{{DI}}]--[\u200c\u200d]]", regex.V1
)


class LazyTable[Key, Value](dict[Key, Value]):
    """A dictionary that computes a missing value once, so that `str.translate` and `map` can use it at C speed."""

    def __init__(self, compute_value: Callable[[Key], Value], max_size: int | None = None) -> None:
        """The table is emptied when it reaches `max_size` entries."""
        super().__init__()
        self._max_size = max_size
        self._compute_value = compute_value

    def __missing__(self, key: Key) -> Value:
        if self._max_size is not None and len(self) >= self._max_size:
            self.clear()
        value = self[key] = self._compute_value(key)
        return value


def clean_text(text: str) -> str:
    """Remove control and formatting characters, and turn whitespace into U+0020, or U+00A0 if it must not break.

    Joiners stay where they affect shaping. Directional marks and overrides are removed.
    """
    if text.isprintable():
        return text
    text = _NO_BREAK_SPACES.sub(NO_BREAK_SPACE, text)
    return _INVISIBLE.sub("", _BREAKING_SPACES.sub(" ", text))


def normalise_label_text(text: str) -> str:
    """Return `text` as labels store it: cleaned, and with U+0020 as the only whitespace."""
    if text.isprintable():
        return text
    return clean_text(text).replace(NO_BREAK_SPACE, " ")


def has_cjk(text: str) -> bool:
    return not text.isascii() and CJK_CHARACTER.search(text) is not None


def measure_length(text: str) -> int:
    """Return the length of `text` in half-width characters: a Han, kana or full-width character counts as two."""
    return len(text) if text.isascii() else len(text) + sum(map(len, _CJK_RUN.findall(text)))


def split_words(text: str) -> list[str]:
    """Split at whitespace and round each Han, kana or full-width character, each of which is a word of its own."""
    return _WORD.findall(text) if has_cjk(text) else text.split()
