"""The content source and counters that the pages of one document share."""

from collections import Counter
from dataclasses import replace

from render.content.prose import ProseSource
from render.content.wording import load_wording
from render.theme.styles import BlockStyle
from render.typesetting.context import DocumentContext
from render.typesetting.prose.blocks import estimate_line_length

_SAMPLE_TEXT_LENGTH = 240  # characters
_MAX_FIRST_PAGE_NUMBERS = {"article": 14, "report": 220}
_ROMAN_DIGITS = ((100, "C"), (90, "XC"), (50, "L"), (40, "XL"), (10, "X"), (9, "IX"), (5, "V"), (4, "IV"), (1, "I"))


def format_roman(number: int) -> str:
    text = ""
    for value, digits in _ROMAN_DIGITS:
        count, number = divmod(number, value)
        text += digits * count
    return text


class DocumentState:
    """Unless `is_opening`, the pages are an excerpt of a longer document, so their numbers start above 1."""

    def __init__(self, context: DocumentContext, is_opening: bool = False, domain: str | None = None) -> None:
        self.context = context
        self.style = context.style
        if context.locale.is_right_to_left and self.style.table.number_alignment == "right":
            # Digits run left to right in every script, so numbers end at the right of the mirrored page too.
            self.style = replace(self.style, table=replace(self.style.table, number_alignment="left"))
        self.locale = context.locale
        self.rng = rng = context.rng
        self.kind = "article" if context.layouts[0].kind == "article" else "report"
        domain = domain if self.style.content.domain == "any" else self.style.content.domain
        self.prose = ProseSource(context.locale, self.kind, rng, context.user_text, context.second_locale, domain)
        self.language = str(context.locale.cldr_locale) if self.style.body.is_hyphenated else None
        self.first_page_number = 1 if is_opening else rng.randint(2, _MAX_FIRST_PAGE_NUMBERS[self.kind])
        self.chapter_number = 1 if is_opening else rng.randint(2, 9)
        self.terms = {key: context.locale.sample_term(key, rng) for key in ("table", "figure", "continued")}
        if context.second_locale:
            wording = load_wording(context.locale, context.second_locale)
            self.terms = {key: wording.get_term(key) for key in self.terms}
        self.counters: Counter[str] = Counter()
        if not is_opening:
            for name in ("table", "figure", "formula", "footnote", "reference", "subsection"):
                self.counters[name] = rng.randint(0, min(self.first_page_number, 12) // 2)
            self.counters["section"] = self.chapter_number
        self._sample_text = " ".join(run.text for run in self.prose.sample_paragraph(_SAMPLE_TEXT_LENGTH)) or "sample"

    def increment_counter(self, name: str) -> int:
        """Increment the counter `name` and return its new value."""
        self.counters[name] += 1
        return self.counters[name]

    def estimate_length(self, style: BlockStyle, width: float, line_count: float = 1) -> int:
        """Return about how many characters of this document's prose fill `line_count` lines."""
        return max(1, int(estimate_line_length(style, width, self._sample_text) * line_count))
