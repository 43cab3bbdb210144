from random import Random

import pytest

from render.text.line_breaking import Span, break_lines, wrap_text
from tests.text_samples import SAMPLE_TEXTS, build_style


def join_lines(lines):
    return "".join(
        line.text[:-1] if line.ending == "hyphen" else line.text + " " * (line.ending == "space") for line in lines
    )


@pytest.mark.parametrize("script", SAMPLE_TEXTS)
def test_break_lines_keeps_text_and_width(script):
    rng = Random(0)
    for _ in range(60):
        style = build_style(script, rng.choice(("serif", "sans")), seed=rng.random())
        width = rng.uniform(22, 200)
        lines = break_lines([Span(SAMPLE_TEXTS[script], style)], width, language="ru" if script == "Cyrl" else "en")
        assert join_lines(lines) == SAMPLE_TEXTS[script]
        assert [line.ending == "break" for line in lines] == [False] * (len(lines) - 1) + [True]
        for line in lines:
            assert line.text == line.text.strip()
            assert line.width == pytest.approx(style.measure(line.text))
            assert line.width <= width + 1e-5


def test_break_lines_hyphenates_long_words():
    style = build_style()
    spans = [Span("The comprehensive", style)]
    width = style.measure("The comprehen-") + 1
    assert [line.text for line in break_lines(spans, width, language="en_US")] == ["The comprehen-", "sive"]
    assert break_lines(spans, width)[0].text == "The"
    assert break_lines(spans, width, language="zh_CN")[0].text == "The"


def test_break_lines_does_not_hyphenate_last_allowed_line():
    style = build_style()
    [line] = break_lines([Span("The internationalisation", style)], 80, language="en", max_line_count=1)
    assert (line.text, line.ending) == ("The", "break")


def test_break_lines_follows_kinsoku_rules():
    style = build_style("Jpan")
    for width in range(45, 150):
        for line in break_lines([Span(SAMPLE_TEXTS["Jpan"], style)], width):
            assert line.text[0] not in "、。」ー"
            assert line.text[-1] not in "「1,23"


def test_break_lines_attaches_superscripts_and_punctuation():
    regular, bold = build_style(), build_style(font_style="bold")
    spans = [Span("net", regular), Span("sales", bold), Span("3", regular.resize(6), 3), Span(", rose", regular)]
    [line] = break_lines(spans, 500)
    assert [span.text for span in line.spans] == ["net ", "sales", "3", ", rose"]


def test_break_lines_shortens_only_first_line_by_indent():
    style = build_style()
    lines = break_lines([Span("aa aa aa aa", style)], style.measure("aa aa"), first_indent=5)
    assert [line.text for line in lines] == ["aa", "aa aa", "aa"]


def test_wrap_text_honours_newlines_and_no_break_spaces():
    style = build_style()
    assert wrap_text("a\nb 1\u00a0234", style, style.measure("b 1 23")) == ["a", "b", "1\u00a0234"]
    assert wrap_text("  ", style, 100) == []


def test_wrap_text_terminates_when_no_character_fits():
    assert wrap_text("ab c", build_style(), 0) == ["a", "b", "c"]


@pytest.mark.parametrize(("label", "expected"), [("表1", "表1利润"), ("表1 ", "表1 利润")])
def test_break_lines_separates_cjk_spans_only_after_trailing_space(label, expected):
    style = build_style("Hans")
    assert join_lines(break_lines([Span(label, style), Span("利润", style)], 200)) == expected
