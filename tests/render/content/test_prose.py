import re
from random import Random
from typing import get_args

import pytest

from render.content.grammar import RuleExpander, compile_rules, parse_emphasis
from render.content.locale import load_locale
from render.content.locale_files import list_locale_names
from render.content.prose import ProseSource
from render.content.prose_rules import BUILT_IN_NAMES, build_expander, list_domains
from render.content.records import ChartType, TextRun


def build_prose(locale_name="en_US", domain=None, seed=0, kind="article"):
    return ProseSource(load_locale(locale_name), kind, Random(seed), domain=domain)


def join_runs(runs, separator=" "):
    parts = [("" if run.emphasis == "superscript" else separator) + run.text for run in runs]
    return "".join(parts).strip()


@pytest.mark.parametrize("locale_name", list_locale_names())
def test_prose_source_returns_expanded_text_within_length(locale_name):
    separator = load_locale(locale_name).word_separator
    for seed, domain in enumerate(list_domains()):
        prose = build_prose(locale_name, domain, seed)
        for length in (1, 4, 15, 40, 90, 250, 900, 5000):
            texts = [join_runs(prose.sample_paragraph(length), separator)]
            samplers = (prose.sample_title, prose.sample_heading, prose.sample_list_item, prose.sample_footnote)
            texts += [sample(length) for sample in (*samplers, prose.sample_table_introduction)]
            for text in texts:
                assert 0 < len(text) <= length
                assert not re.search(r"[{}*^|]|  | [.,]", text), text


def test_sample_paragraph_fills_most_of_length():
    lengths = [len(join_runs(build_prose(seed=seed).sample_paragraph(800))) for seed in range(50)]
    assert min(lengths) > 640


@pytest.mark.parametrize("domain", list_domains())
def test_sample_paragraph_does_not_repeat_sentences_within_page(domain):
    text = join_runs(build_prose(domain=domain, kind="report").sample_paragraph(3000))
    sentences = re.split(r"(?<=[a-z]\.) (?=[A-Z])", text)
    assert len(set(sentences)) == len(sentences) > 20


@pytest.mark.parametrize("domain", list_domains())
def test_sample_heading_does_not_repeat_within_page(domain):
    prose = build_prose(domain=domain)
    assert len({prose.sample_heading(40) for _ in range(15)}) == 15


def test_prose_source_depends_only_on_rng():
    first = build_prose(seed=5).sample_paragraph(900)
    assert build_prose(seed=6).sample_paragraph(900) != first
    assert build_prose(seed=5).sample_paragraph(900) == first


def test_build_expander_defines_every_built_in_name():
    expander = build_expander(load_locale("en_US"), build_prose().facts, Random(0))
    assert all(expander[name] for name in BUILT_IN_NAMES)


def test_rule_expander_exhausts_alternatives_before_repeating():
    expander = RuleExpander(compile_rules([{"word": "a|b"}, {"word": "[c/c]"}]), {}, Random(0))
    words = [expander["word"] for _ in range(30)]
    assert sorted(words[:3]) == ["a", "b", "c"]
    assert all(first != second for first, second in zip(words, words[1:], strict=False))


def test_parse_emphasis_splits_italics_and_superscripts():
    expected = [TextRun("Grown"), TextRun("in vitro", "italic"), TextRun("twice."), TextRun("3", "superscript")]
    assert parse_emphasis("Grown *in vitro* twice.^3^") == expected


@pytest.mark.parametrize("chart_type", get_args(ChartType))
def test_sample_chart_has_consistent_series(chart_type):
    for seed, domain in enumerate(list_domains() * 5):
        chart = build_prose(domain=domain, seed=seed).sample_chart(chart_type)
        expected_count = {"scatter": len(chart.x_values), "histogram": len(chart.x_values) - 1, "box": 5}
        assert chart.title and chart.series
        for series in chart.series:
            assert len(series.values) == expected_count.get(chart_type, len(chart.categories)) > 1
            assert chart_type != "pie" or sum(series.values) == 100
            assert chart_type != "box" or list(series.values) == sorted(series.values)
