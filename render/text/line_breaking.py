"""Greedy line breaking at spaces, after hyphens, between CJK characters and at hyphenation points."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cache
from itertools import accumulate, repeat
from operator import mul
from typing import NamedTuple

import pyphen
import regex

from render.text.font_face import UNITS_PER_EM
from render.text.style import TextStyle
from render.text.unicode import CJK_RANGES, NO_BREAK_SPACE, SHAPED_SEGMENT, clean_text, has_cjk
from schemas.page import LineEnding

WIDTH_TOLERANCE = 1e-6  # points; absorbs the rounding of summed advances
HYPHENATION_ZONE_EM = 1.5  # A word is hyphenated only if moving it down would leave a wider gap.
MAX_CONSECUTIVE_HYPHENS = 2
MIN_HYPHENATED_LETTERS = 3  # on each side of the hyphen

# Kinsoku: closing punctuation and small kana never start a line, and opening punctuation never ends one.
_NO_LINE_START = r"\p{Pe}\p{Pf}\p{M}\s、。，．,.：；:;！？!?・ー々％%ぁぃぅぇぉっゃゅょァィゥェォッャュョ…"
_NO_LINE_END = r"\p{Ps}\p{Pi}\p{Sc}\s"
_LAST_BREAK_WITHOUT_SPACE = regex.compile(
    rf"(?r)(?<=\p{{L}}{{2}}[-/–])(?=\p{{L}})|(?<=[^{_NO_LINE_END}])(?=[^{_NO_LINE_START}])"
    rf"(?:(?<=[{CJK_RANGES}])|(?=[{CJK_RANGES}]))"
)
_HYPHENATABLE_WORD = regex.compile(r"[\p{Latin}\p{Cyrillic}]\p{Ll}{5,}")
_GRAPHEME = regex.compile(r"\X")
_REPEATED_SPACES = regex.compile("  +")
_ATTACHED_PUNCTUATION = ".,;:)]،؛।"


class Span(NamedTuple):
    """Text of one style. `rise` is the height of its baseline above the line's, in points."""

    text: str
    style: TextStyle
    rise: float = 0.0


class Line(NamedTuple):
    """The texts of `spans` include the spaces between them, so the line's text is their concatenation."""

    spans: tuple[Span, ...]
    width: float
    ending: LineEnding

    @property
    def text(self) -> str:
        return "".join([span.text for span in self.spans])


def wrap_text(text: str, style: TextStyle, width: float) -> list[str]:
    """Break plain text into lines no wider than `width`, unless a single character is. A newline forces a break."""
    if text.isprintable() and style.measure(text) <= width + WIDTH_TOLERANCE:
        stripped_text = text.strip()
        return [stripped_text] if stripped_text else []
    return [line.text for part in text.splitlines() for line in break_lines([Span(part, style)], width)]


def break_lines(
    spans: Iterable[Span],
    width: float,
    *,
    first_indent: float = 0,
    language: str | None = None,
    max_line_count: int | None = None,
) -> list[Line]:
    """Break a paragraph into lines no wider than `width`, unless a single character is.

    Spans are joined by spaces, except before closing punctuation or a span with a rise, and in CJK text unless the
    earlier span ends with a space. A word wider than a line is split between graphemes. The last line returned has
    the ending `break`.

    Args:
        first_indent: Points by which the first line is shorter. It is not part of that line's `width`.
        language: A language or locale such as `de` or `de_DE`. Turns on hyphenation if it has a dictionary.
        max_line_count: Text past this many lines is dropped.
    """
    paragraph = _Paragraph(_join_spans(spans))
    lines: list[Line] = []
    start = 0
    hyphen_count = 0
    while start < len(paragraph.text) and (max_line_count is None or len(lines) < max_line_count):
        is_last = len(lines) + 1 == max_line_count
        may_hyphenate = hyphen_count < MAX_CONSECUTIVE_HYPHENS and not is_last
        line_width = width if lines else width - first_indent
        line, start = paragraph.take_line(start, line_width + WIDTH_TOLERANCE, language if may_hyphenate else None)
        lines.append(line._replace(ending="break") if is_last else line)
        hyphen_count = hyphen_count + 1 if line.ending == "hyphen" else 0
    return lines


def _join_spans(spans: Iterable[Span]) -> list[Span]:
    """Clean the spans' texts, and append the separating spaces."""
    joined: list[Span] = []
    has_trailing_space = False
    for span in spans:
        text = clean_text(span.text).strip()
        if "  " in text:
            text = _REPEATED_SPACES.sub(" ", text)
        if not text:
            continue
        if joined and not span.rise and text[0] not in _ATTACHED_PUNCTUATION:
            previous = joined[-1]
            if has_trailing_space or not has_cjk(previous.text[-1] + text[0]):
                joined[-1] = Span(previous.text + " ", previous.style, previous.rise)
        joined.append(Span(text, span.style, span.rise))
        has_trailing_space = span.text.endswith(" ")
    return joined


@cache
def _load_hyphenator(language: str) -> pyphen.Pyphen | None:
    dictionary = pyphen.language_fallback(language)
    return (
        pyphen.Pyphen(lang=dictionary, left=MIN_HYPHENATED_LETTERS, right=MIN_HYPHENATED_LETTERS)
        if dictionary
        else None
    )


class _Paragraph:
    """`offsets[i]` is the width of `text[:i]` in points, so that each line's end is found by bisection."""

    def __init__(self, spans: list[Span]) -> None:
        self.spans = spans
        self.text = "".join([span.text for span in spans])
        self.span_starts = list(accumulate([len(span.text) for span in spans], initial=0))
        self.offsets = [0.0]
        for text, style, _ in spans:
            advances = map(mul, style.font.measure_characters(text), repeat(style.size / UNITS_PER_EM))
            self.offsets += accumulate(advances, initial=self.offsets.pop())

    def take_line(self, start: int, width: float, language: str | None) -> tuple[Line, int]:
        """Return the longest line from `start` that fits `width`, and the index at which the next line starts."""
        text = self.text
        max_offset = self.offsets[start] + width
        limit = bisect_right(self.offsets, max_offset, start) - 1
        if limit >= len(text):
            return self._build_line(start, len(text), "break"), len(text)
        space_index = text.rfind(" ", start, limit + 1)
        word_start = max(space_index + 1, start)
        if word_start < limit:
            match = _LAST_BREAK_WITHOUT_SPACE.search(text, word_start + 1, limit + 1)
            if match:
                return self._build_line(start, match.start(), "none"), match.start()
            if language and (end := self._find_hyphenation(word_start, max_offset, language)):
                return self._build_line(start, end, "hyphen"), end
        if space_index > start:
            return self._build_line(start, space_index, "space"), space_index + 1
        return self._split_word(start, limit, width)

    def _find_hyphenation(self, word_start: int, max_offset: float, language: str) -> int | None:
        style = self.spans[bisect_right(self.span_starts, word_start) - 1].style
        if max_offset - self.offsets[word_start] < HYPHENATION_ZONE_EM * style.size:
            return None
        word = _HYPHENATABLE_WORD.match(self.text, word_start)
        hyphenator = _load_hyphenator(language) if word else None
        if hyphenator is None:
            return None
        for position in reversed(hyphenator.positions(word[0])):
            end = word_start + position
            last_style = self.spans[bisect_right(self.span_starts, end - 1) - 1].style
            if self.offsets[end] + last_style.measure("-") <= max_offset:
                return end
        return None

    def _split_word(self, start: int, limit: int, width: float) -> tuple[Line, int]:
        """Split a word that is wider than the line. Its parts are measured again, since they may shape differently."""
        ends: list[int] = []
        for grapheme in _GRAPHEME.finditer(self.text, start):
            if ends and grapheme.end() > limit:
                break
            ends.append(grapheme.end())
        for end in reversed(ends):
            spans = self._slice_spans(start, end)
            line_width = sum(span.style.measure(span.text) for span in spans)
            if line_width <= width:
                break
        if end == len(self.text):
            return Line(spans, line_width, "break"), end
        if self.text[end] in (" ", NO_BREAK_SPACE):
            return Line(spans, line_width, "space"), end + 1
        self._reshape_from(end)
        return Line(spans, line_width, "none"), end

    def _reshape_from(self, start: int) -> None:
        """Correct the offsets of the rest of a shaped segment that was split at `start`."""
        span_index = bisect_right(self.span_starts, start) - 1
        segment = SHAPED_SEGMENT.match(self.text, start, self.span_starts[span_index + 1])
        if segment:
            end = segment.end()
            advance = self.spans[span_index].style.measure(segment[0]) / (end - start)
            self.offsets[start:end] = [self.offsets[end] - advance * (end - index) for index in range(start, end)]

    def _build_line(self, start: int, end: int, ending: LineEnding) -> Line:
        spans = self._slice_spans(start, end)
        width = self.offsets[end] - self.offsets[start]
        if ending == "hyphen":
            text, style, rise = spans[-1]
            spans = (*spans[:-1], Span(text + "-", style, rise))
            width += style.measure("-")
        return Line(spans, width, ending)

    def _slice_spans(self, start: int, end: int) -> tuple[Span, ...]:
        index = bisect_right(self.span_starts, start) - 1
        spans = []
        while start < end:
            _, style, rise = self.spans[index]
            index += 1
            span_end = min(end, self.span_starts[index])
            spans.append(Span(self.text[start:span_end], style, rise))
            start = span_end
        return tuple(spans)
