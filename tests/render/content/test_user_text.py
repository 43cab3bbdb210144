from contextlib import suppress
from random import Random

import pytest

from render.content.locale import load_locale
from render.content.prose import ProseSource
from render.content.records import TextRun
from render.content.user_text import MAX_TEXT_BYTES, parse_user_text
from schemas.errors import InputError

TEXT = "Café rules\n\nThe first sentence is\nwrapped, e.g. here. The second ends!\n\nA third follows.\n"
ENTRIES = ("Café rules", "The first sentence is wrapped, e.g. here.", "The second ends!", "A third follows.")


def build_prose(text, seed=0):
    return ProseSource(load_locale("en_US"), "article", Random(seed), parse_user_text(text.encode(), "own.txt"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " \t\n"])
def test_parse_user_text_ignores_bom_and_line_ends(encoding, line_end):
    assert parse_user_text(TEXT.replace("\n", line_end).encode(encoding), "own.txt") == ENTRIES


def test_parse_user_text_composes_accents_and_drops_control_characters():
    assert parse_user_text("Cafe\u0301 \x1b[32mru\u00adles\x1b[0m\x07".encode(), "own.txt") == ("Café rules",)


def test_parse_user_text_splits_text_without_punctuation():
    entries = parse_user_text(b"word " * 1000, "own.txt")
    assert max(map(len, entries)) <= 400
    assert " ".join(entries).split() == ["word"] * 1000


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b" \r\n", "own.txt: the file has no text"),
        (TEXT.encode("cp1252"), "own.txt: invalid UTF-8 at byte 3"),
        (TEXT.encode("utf-16"), "own.txt: invalid UTF-8"),
        (b"a" * (MAX_TEXT_BYTES + 1), "own.txt: the file exceeds the limit of 2,000,000 bytes"),
        ("Fine.\nNot \U0010fffd.".encode(), r"own.txt, line 2: .*U\+10FFFD"),
    ],
    ids=["empty", "cp1252", "utf16", "size", "glyph"],
)
def test_parse_user_text_names_file_and_cause(data, expected):
    with pytest.raises(InputError, match=expected):
        parse_user_text(data, "own.txt")


def test_prose_source_returns_markup_of_user_text_verbatim():
    sentence = "Keep {topic} and {0.x} with *stars*, ^carets^, [a/b] | <b>tags</b> & %s."
    prose = build_prose(sentence)
    assert prose.sample_paragraph(len(sentence) + 5) == [TextRun(sentence)]
    assert prose.sample_list_item(100) == prose.sample_footnote(100) == sentence


def test_prose_source_reads_user_text_in_order():
    prose = build_prose(TEXT)
    assert prose.sample_heading(40) == "Café rules"
    assert " ".join(ENTRIES[1:]) in prose.sample_paragraph(300)[0].text


def test_prose_source_fits_random_user_text_to_length():
    rng = Random(0)
    accepted_count = 0
    for seed in range(150):
        text = "".join(rng.choices('aB .!?"\n\r\t\x00\x1c\x85\u200b\u200f{}я', k=rng.randint(1, 60)))
        prose = None
        with suppress(InputError):
            prose = build_prose(text, seed)
        if prose:
            length = rng.randint(1, 80)
            assert 0 < len(prose.sample_paragraph(length)[0].text) <= length
            assert 0 < len(prose.sample_heading(length)) <= length
            accepted_count += 1
    assert accepted_count > 100
