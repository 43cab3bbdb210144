import random

import lxml.html
import pytest
from markdown_it import MarkdownIt

from schemas.serializers.blocks import build_page_blocks
from schemas.serializers.markdown import format_markdown
from tests.row_builders import build_page_row, build_table_row

SYNTAX = [*"<>&|=*_`~#+-![]()\\:. ", "<b>", "&amp;", "1.", "2)", "---", "===", "```", "</td>", "<!--", "a", "字"]
EXPECTED_TAGS = {
    "paragraph": {"p"},
    "party": {"p", "br"},
    "title": {"h1"},
    "list": {"ul", "li"},
    "figure": {"figure"},
    "table": {"table", "thead", "tr", "td"},
}


def format_regions(*regions):
    return format_markdown(build_page_blocks(build_page_row(*regions)))


def test_format_markdown_joins_lines_by_their_endings():
    lines = [("A well-", "none"), ("known re-", "hyphen"), ("sult is", "space"), ("中", "none"), "文", "Next"]
    assert format_regions(("paragraph", lines)) == "A well-known result is 中文\n\nNext\n"


def test_format_markdown_writes_headings_and_list_markers():
    items = [("•", "space"), "one", "(a) two", "3. three"]
    text = format_regions(("title", ["Title"]), ("heading", [("2.", "space"), "Results"]), ("list", items))
    assert text == "# Title\n\n## 2. Results\n\n- one\n- (a) two\n3. three\n"


def test_format_markdown_keeps_a_value_beside_its_caption():
    row = build_page_row(("totals", ["Tax", "1.00", "Total", "6.00"]))
    for line, top in zip(row["lines"], (0, 1, 20, 21), strict=True):
        line["box"] = [0, top, 100, top + 10]
    assert format_markdown(build_page_blocks(row)) == "Tax 1.00  \nTotal 6.00\n"


def test_format_markdown_marks_a_right_to_left_table():
    text = format_regions(("table", build_table_row([["א", "ב"]], mirrored=True)))
    assert text == '<table dir="rtl">\n<thead><tr><td>א</td><td>ב</td></tr>\n</thead></table>\n'


@pytest.mark.parametrize("role", EXPECTED_TAGS)
def test_format_markdown_keeps_syntax_characters_as_text(role):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    rng = random.Random(0)
    for _ in range(200):
        texts = ["".join(rng.choices(SYNTAX, k=rng.randint(1, 5))).strip() or "=" for _ in range(2)]
        content = {"table": build_table_row([texts]), "list": [f"• {text}" for text in texts]}.get(role, texts)
        root = lxml.html.fragment_fromstring(parser.render(format_regions((role, content))), create_parent=True)
        assert " ".join(root.itertext()).split() == " ".join(texts).split()
        assert {element.tag for element in root.iterdescendants()} == EXPECTED_TAGS[role]
