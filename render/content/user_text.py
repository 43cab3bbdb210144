"""The user's own prose (`--text`): parsing the file, and reading its sentences in order."""

import re
import textwrap
import unicodedata
from functools import lru_cache
from random import Random

from render.content.text_fitting import truncate_text
from render.content.user_files import decode_user_file
from render.text.fonts import find_unsupported_characters
from render.text.unicode import measure_length
from schemas.errors import InputError

UserText = tuple[str, ...]  # sentences and headings, in the file's order

MAX_TEXT_BYTES = 2_000_000
_MAX_SENTENCE_LENGTH = 400  # longer ones are split, so that text without punctuation can fill a paragraph
_MAX_HEADING_LENGTH = 80
_MAX_WRAPPED_LINE_LENGTH = 160  # in a file with longer lines, every line is a paragraph
_SENTENCE_ENDINGS = ".!?…。！？؟।"
_SENTENCE_BOUNDARY = re.compile(r"(?<=[.!?؟।]) (?![a-zа-я\d])|(?<=[。！？]) ?")
_INVISIBLE_CHARACTERS = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\u00ad\u200b\u2060\ufeff]")


def parse_user_text(data: bytes, source_name: str) -> UserText:
    """Split UTF-8 text into sentences. Markup has no meaning, and control characters and ANSI colours are dropped.

    Raises:
        InputError: `data` exceeds `MAX_TEXT_BYTES`, is not UTF-8, has no words, or has a character that no font has.
    """
    text = decode_user_file(data, source_name, MAX_TEXT_BYTES)
    text = unicodedata.normalize("NFC", _INVISIBLE_CHARACTERS.sub("", text))
    lines = [" ".join(line.split()) for line in text.splitlines()]
    if not any(lines):
        raise InputError(f"{source_name}: the file has no text")
    if unsupported := find_unsupported_characters("".join(lines)):
        character = unsupported[0]
        line_number = next(number for number, line in enumerate(lines, 1) if character in line)
        raise InputError(
            f"{source_name}, line {line_number}: no installed font has {character!r} (U+{ord(character):04X})"
        )

    is_hard_wrapped = max(map(len, lines)) <= _MAX_WRAPPED_LINE_LENGTH
    paragraphs = "\n".join(lines).split("\n\n") if is_hard_wrapped else lines
    sentences: list[str] = []
    for paragraph in paragraphs:
        for sentence in _SENTENCE_BOUNDARY.split(" ".join(paragraph.split())):
            if len(sentence) > _MAX_SENTENCE_LENGTH:
                sentences += textwrap.wrap(sentence, _MAX_SENTENCE_LENGTH, break_on_hyphens=False)
            elif sentence:
                sentences.append(sentence)
    return tuple(sentences)


def _is_heading(text: str) -> bool:
    return len(text) <= _MAX_HEADING_LENGTH and text.rstrip("\"'”’»)")[-1:] not in _SENTENCE_ENDINGS + ":;,"


@lru_cache(maxsize=4)
def _partition_text(text: UserText) -> tuple[UserText, UserText]:
    """Return the sentences and the headings of `text`. A text of headings alone is its own sentences."""
    sentences = tuple(entry for entry in text if not _is_heading(entry))
    return sentences or text, tuple(filter(_is_heading, text))


class UserTextCursor:
    """Reads consecutive sentences from a random position, wrapping round at the end."""

    def __init__(self, text: UserText, rng: Random) -> None:
        self._sentences, self._headings = _partition_text(tuple(text))
        self._rng = rng
        self._index = rng.randrange(len(self._sentences))
        self.has_headings = bool(self._headings)

    def sample_heading(self) -> str:
        return self._rng.choice(self._headings)

    def read_sentence(self) -> str:
        sentence = self._sentences[self._index]
        self._index = (self._index + 1) % len(self._sentences)
        return sentence

    def read_paragraph(self, max_length: int, separator: str) -> str:
        """Return the next sentences that fit `max_length`. The first is cut if it alone is too long."""
        paragraph = truncate_text(self.read_sentence(), max_length)
        length = measure_length(paragraph)
        while (length := length + len(separator) + measure_length(self._sentences[self._index])) <= max_length:
            paragraph += separator + self.read_sentence()
        return paragraph
