from dataclasses import fields
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from render.text.font_catalog import FAMILIES
from render.theme.defaults import DEFAULT_THEMES
from render.theme.loading import MAX_THEME_LENGTH, get_field_types, list_themes, load_theme, parse_theme
from render.theme.sampling import sample_document_style
from render.theme.styles import DocumentStyle
from schemas.errors import InputError
from tests.render.typesetting.documents import load_fonts

KEYS = [(name, field.name) for name, record in get_field_types(DocumentStyle).items() for field in fields(record)]


def sample_styles(text, count=60):
    theme = parse_theme(text, "house.toml")
    return [sample_document_style(theme, load_fonts(), Random(seed)) for seed in range(count)]


@pytest.mark.parametrize("name", list_themes())
def test_sample_document_style_is_deterministic_for_each_shipped_theme(name):
    first, second = (sample_document_style(load_theme(name), load_fonts(), Random(1)) for _ in range(2))
    assert first == second


def test_default_themes_are_shipped_and_have_no_monospace_prose():
    assert {name for weights in DEFAULT_THEMES.values() for name in weights} <= set(list_themes())
    for name in DEFAULT_THEMES["report"] | DEFAULT_THEMES["article"]:
        for style in sample_styles(f'extends = "{name}"', 5):
            assert FAMILIES[style.body.font.name].font_class != "monospace"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2", {2}),
        ("[1, 3]", {1, 3}),
        ("{ min = 1, max = 3 }", {1, 2, 3}),
        ("{ choices = [1, 2, { min = 3, max = 3 }], weights = [0, 1, 1] }", {2, 3}),
    ],
)
def test_sample_document_style_draws_from_each_form_of_distribution(value, expected):
    assert {style.page.max_column_count for style in sample_styles(f"page.max_column_count = {value}")} == expected


def test_sample_document_style_reads_numbers_of_boolean_keys_as_probabilities():
    styles = sample_styles("table.has_leaders = 0.25\ntable.has_row_rules = true", 200)
    assert 30 < sum(style.table.has_leaders for style in styles) < 70
    assert all(style.table.has_row_rules for style in styles)


def test_sample_document_style_resolves_references_to_earlier_sections():
    text = """
        colours.accent = "#ff0000"
        body = { font = "Tinos", size = 12 }
        heading.font = "Arial"
        table = { font = "heading", size = 0.75, header_fill = "accent 20%", zebra_fill = "none" }
    """
    table = sample_styles(text, 1)[0].table
    assert (table.font.name, table.size, table.header_fill, table.zebra_fill) == ("Arimo", 9, (1, 0.8, 0.8), None)


def test_sample_document_style_keeps_the_keys_of_a_variant_together():
    text = 'table.variants = [{ border = "box", column_rules = "all" }, { border = "none", weight = 2 }]'
    pairs = {(style.table.border, style.table.column_rules) for style in sample_styles(text)}
    assert pairs == {("box", "all"), ("none", "none")}


def test_parse_theme_lets_a_key_override_inherited_variants():
    tables = [style.table for style in sample_styles('extends = "proceedings"\ntable.border = "top"')]
    assert {table.border for table in tables} == {"top"}
    assert len({table.column_rules for table in tables}) > 1


@pytest.mark.parametrize(
    ("text", "key", "cause"),
    [
        ("[body", "invalid TOML", "end of document"),
        ("[tables]", "tables", "unknown key; expected table"),
        ("body = 3", "body", "expected a table"),
        ("body.sise = 10", "body.sise", "expected size"),
        ("body.size = 100", "body.size", "outside the range 5 to 24"),
        ("body.size = nan", "body.size", "expected a number"),
        ('body.size = "big"', "body.size", "expected a number"),
        ("body.size = { min = 12, max = 9 }", "body.size", "min 12.0 is greater than max 9.0"),
        ("body.size = { min = 9 }", "body.size", "min and max"),
        ("body.size = []", "body.size", "empty"),
        ("body.size = { choices = [9, 10], weights = [1] }", "body.size", "2 choices have 1 weights"),
        ('body.font = "Comic Sans"', "body.font", "Comic Sans"),
        ("body.is_hyphenated = 2", "body.is_hyphenated", "probability"),
        ("body.alignment = { left = -1 }", "body.alignment", "non-negative"),
        ('body.colour = "none"', "body.colour", "#rrggbb"),
        ("page.max_column_count = 1.5", "page.max_column_count", "an integer"),
        ('table.variants = [{}, { border = "round" }]', "table.variants[1].border", "'round' is not one of"),
        ("table.variants = [{ weight = 0 }]", "table.variants", "positive sum"),
        ("table.variants = 1", "table.variants", "array of tables"),
        ('extends = "novel"', "extends", "'novel' is not one of"),
        pytest.param("#" * (MAX_THEME_LENGTH + 1), "at most", "characters", id="too long"),
        pytest.param("body.size = " + "[" * 2000 + "]" * 2000, "", "nested", id="too deep"),
    ],
)
def test_parse_theme_names_file_key_and_cause(text, key, cause):
    with pytest.raises(InputError) as error:
        parse_theme(text, "house.toml")
    assert str(error.value).startswith("house.toml: ")
    assert key in str(error.value)
    assert cause in str(error.value)


def test_load_theme_lists_shipped_themes_for_an_unknown_name():
    with pytest.raises(InputError, match=r"unknown theme 'novel'.*journal"):
        load_theme("novel")


TOML_VALUES = st.recursive(
    st.sampled_from(["0", "1", "-1", "0.5", "9", "9" * 400, "inf", "true", '""', '"left"', '"accent"', "1979-05-27"]),
    lambda values: (
        st.lists(values, max_size=2).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(st.sampled_from(["min", "max", "choices", "weights", "left"]), values, max_size=2).map(
            lambda table: f"{{ {', '.join(f'{key} = {value}' for key, value in table.items())} }}"
        )
    ),
    max_leaves=5,
)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.sampled_from([*map(".".join, KEYS), "extends", "table.variants"]), TOML_VALUES)
def test_parse_theme_either_rejects_a_value_or_can_sample_it(key, value):
    try:
        styles = sample_styles(f"{key} = {value}", 1)
    except InputError as error:
        assert str(error).startswith(f"house.toml: {key}")
    else:
        assert styles[0].body.size > 0


def test_theme_documentation_lists_every_key_and_theme():
    text = (Path(__file__).parents[3] / "docs" / "themes.md").read_text(encoding="utf-8")
    assert [name for name in (*(key for _, key in KEYS), *list_themes()) if f"`{name}`" not in text] == []


VARIANTS = """
[body]
leading = 1.5

[[variants]]
weight = 3
locales = ["de_DE"]
extends = { din-letter = 1, typewriter = 1 }
body.size = 7
body.leading = 1.1
table.border = "top"

[[variants]]
locales = ["fr_FR"]
body.size = 20
table.border = "box"
"""


def test_sample_document_style_takes_one_variant_of_the_locale_for_all_sections():
    theme = parse_theme(VARIANTS, "house.toml")

    def sample_keys(locale_name):
        styles = (sample_document_style(theme, load_fonts(), Random(seed), locale_name) for seed in range(40))
        return {(style.body.size, style.table.border, style.business.era, style.body.leading) for style in styles}

    assert sample_keys("de_DE") == {(7, "top", "modern", 1.5), (7, "top", "archive", 1.5)}
    assert sample_keys("fr_FR") == {(20, "box", "modern", 1.5)}
    assert sample_keys("en_US") == sample_keys("de_DE") | sample_keys("fr_FR")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("body.sise = 9", r"variants\[0\].body.sise: unknown key"),
        ("extends = { nothing = 1 }", r"variants\[0\].extends: 'nothing'"),
        ("extends = {}", r"variants\[0\]: weights"),
        ("extends = []", r"variants\[0\].extends"),
        ("weight = -1", r"variants\[0\]: weights"),
        ("weight = 0", "every weight is 0"),
        ('locales = "de_DE"', r"variants\[0\].locales"),
    ],
)
def test_parse_theme_names_the_invalid_variant(line, message):
    with pytest.raises(InputError, match=f"house.toml: .*{message}"):
        parse_theme(f"[[variants]]\n{line}", "house.toml")
