"""What one article or report says: paragraphs, headings, notes, references, tables and charts."""

from collections.abc import Mapping
from functools import partial
from random import Random

from render.content import charts
from render.content.document_facts import sample_document_facts
from render.content.grammar import capitalise_first, parse_emphasis
from render.content.locale import Locale
from render.content.parties import sample_person_name
from render.content.prose_rules import build_expander
from render.content.records import ChartContent, ChartType, TableSource, TextRun
from render.content.tables import source as table_sources
from render.content.text_fitting import sample_fitting_text
from render.content.user_text import UserText, UserTextCursor
from render.content.wording import load_wording
from render.text.unicode import measure_length

_CITATION_STYLES = ("brackets", "brackets", "superscript", "author_year")
_CITATION_SHARE = 0.22
_CITATION_LENGTH = 32  # characters: a citation is added only if this much room remains
_LEAD_IN_DOCUMENT_SHARE = 0.2
_LEAD_IN_PARAGRAPH_SHARE = 0.4
_MIN_LEAD_IN_PARAGRAPH_LENGTH = 240
_MIN_SENTENCE_LENGTH = 25
_MAX_REJECTED_SENTENCE_COUNT = 3
_DEFAULT_MAX_LENGTH = 200


class ProseSource:
    """The content of one document: one domain, one organisation, one year and one style of citation.

    Lengths are those of `measure_length`, and no result is empty or longer than its length. `user_text` replaces the
    generated sentences, and the headings too if it has any. `second_locale` makes table headers, labels and titles
    bilingual.
    """

    def __init__(
        self,
        locale: Locale,
        kind: str,
        rng: Random,
        user_text: UserText | None = None,
        second_locale: Locale | None = None,
        domain: str | None = None,
    ) -> None:
        self.facts = sample_document_facts(locale, kind, rng, domain)
        self.domain = self.facts.domain
        self.organisation = self.facts.organisation
        self.year = self.facts.year_end.year
        self.locale = locale
        self._kind = kind
        self._rng = rng
        self._wording = load_wording(locale, second_locale)
        self._expander = build_expander(locale, self.facts, rng)
        self._user_text = UserTextCursor(user_text, rng) if user_text else None
        self._citation_style = rng.choice(_CITATION_STYLES) if kind == "article" else None
        self._citation_number = rng.randint(1, 20)
        self._has_lead_ins = rng.random() < _LEAD_IN_DOCUMENT_SHARE
        self._used_phrases: set[str] = set()
        self._schema_names: set[str] = set()
        self._publication = self._expand_rule("publication")

    def _expand_rule(self, rule: str) -> str:
        return capitalise_first(self._expander[rule].replace("*", ""))

    def _sample_phrase(self, max_length: int, *rules: str) -> str:
        samplers = (partial(self._expand_rule, rule) for rule in (*rules, "topic"))
        return sample_fitting_text(max_length, self._used_phrases, *samplers)

    def _sample_headline(self, max_length: int, rule: str) -> str:
        if self._user_text and self._user_text.has_headings:
            return sample_fitting_text(max_length, self._used_phrases, self._user_text.sample_heading)
        return self._sample_phrase(max_length, rule)

    def _sample_note(self, max_length: int, rule: str) -> str:
        if self._user_text:
            return sample_fitting_text(max_length, self._used_phrases, self._user_text.read_sentence)
        return self._sample_phrase(max_length, rule)

    def sample_title(self, max_length: int = _DEFAULT_MAX_LENGTH) -> str:
        return self._sample_headline(max_length, "title")

    def sample_heading(self, max_length: int = _DEFAULT_MAX_LENGTH) -> str:
        """Return a heading without a number."""
        return self._sample_headline(max_length, "heading")

    def sample_running_head(self) -> str:
        """Return the name of the journal or report, which is the same on every call."""
        return self._publication

    def sample_authors(self) -> str:
        names = [sample_person_name(self.locale, self._rng) for _ in range(self._rng.randint(2, 5))]
        return self.locale.data["formats"]["list_separator"].join(names)

    def sample_list_item(self, length: int) -> str:
        """Return an item without its marker: a phrase, or sentences if `length` is long."""
        if length > _DEFAULT_MAX_LENGTH:
            return self._sample_plain_paragraph(length)
        return self._sample_note(length, "item")

    def sample_footnote(self, length: int) -> str:
        note = self._sample_note(length, "footnote")
        remaining_length = length - measure_length(note) - 1
        if remaining_length < _DEFAULT_MAX_LENGTH / 2:
            return note
        return note + self.locale.word_separator + self._sample_plain_paragraph(remaining_length)

    def sample_table_introduction(self, max_length: int = _DEFAULT_MAX_LENGTH) -> str:
        """Return a sentence that leads into a table."""
        introduce = partial(self._expand_rule, "introduction")
        return sample_fitting_text(max_length, set(), self._user_text.read_sentence if self._user_text else introduce)

    def sample_reference(self) -> list[TextRun]:
        """Return a bibliography entry without its number."""
        rng = self._rng
        first_page = rng.randint(1, 900)
        return [
            TextRun(f"{self.sample_authors()} ({self.year - rng.randint(1, 20)}). {self._expand_rule('title')}."),
            TextRun(self._expand_rule("publication"), "italic"),
            TextRun(f"{rng.randint(2, 70)}, {first_page}–{first_page + rng.randint(4, 24)}."),
        ]

    def sample_paragraph(self, length: int) -> list[TextRun]:
        """Return whole sentences, or a phrase if no sentence fits `length`."""
        if self._user_text:
            return [TextRun(self._user_text.read_paragraph(length, self.locale.word_separator))]
        runs = []
        is_long = length >= _MIN_LEAD_IN_PARAGRAPH_LENGTH
        if self._has_lead_ins and is_long and self._rng.random() < _LEAD_IN_PARAGRAPH_SHARE:
            lead_in = self._sample_phrase(length // 4) + self.locale.data["formats"]["full_stop"]
            runs.append(TextRun(lead_in, "bold"))
            length -= measure_length(lead_in) + 1
        markup = self.locale.word_separator.join(self._sample_sentences(length))
        return runs + parse_emphasis(markup) if markup else [TextRun(self._sample_phrase(length, "footnote"))]

    def _sample_plain_paragraph(self, length: int) -> str:
        runs = self.sample_paragraph(length)
        return self.locale.word_separator.join(run.text for run in runs if run.emphasis != "superscript")

    def _sample_sentences(self, length: int) -> list[str]:
        """Return sentences with emphasis markup, `length` characters at most when joined."""
        sentences = []
        rejected_count = 0
        while length >= _MIN_SENTENCE_LENGTH and rejected_count < _MAX_REJECTED_SENTENCE_COUNT:
            sentence = capitalise_first(self._expander["sentence"])
            can_cite = self._citation_style and measure_length(sentence) + _CITATION_LENGTH <= length
            if can_cite and self._rng.random() < _CITATION_SHARE:
                sentence = self._add_citation(sentence)
            sentence_length = measure_length(sentence)
            if sentence_length > length:
                rejected_count += 1
                continue
            sentences.append(sentence)
            length -= sentence_length + 1
        return sentences

    def _add_citation(self, sentence: str) -> str:
        self._citation_number += 1
        if self._citation_style == "superscript":
            return f"{sentence}^{self._citation_number}^"
        citation = f"[{self._citation_number}]"
        if self._citation_style == "author_year":
            citation = f"({self._expander['surname']}, {self.year - self._rng.randint(1, 20)})"
        return sentence[:-1] + self.locale.word_separator + citation + sentence[-1]

    def sample_table_source(
        self, row_count_hint: int, column_count_hint: int, schema_weights: Mapping[str, float] | None = None
    ) -> TableSource:
        """Return a table of at most `column_count_hint` columns, of a schema that suits both hints."""
        source = table_sources.sample_table_source(
            self.facts, self._wording, row_count_hint, column_count_hint, schema_weights, self._schema_names, self._rng
        )
        self._schema_names.add(source.schema_name)
        return source

    def sample_chart(self, chart_type: ChartType | None = None) -> ChartContent:
        return charts.sample_chart(self.facts, self._wording, self._kind, self._rng, chart_type)
