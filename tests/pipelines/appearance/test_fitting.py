from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from pipelines.appearance.base_model import MAX_SMALL_CORPUS_PAGES, choose_base_model
from pipelines.appearance.corpus import Corpus, CorpusPage
from pipelines.appearance.fitting import fit_appearance
from pipelines.appearance.locales import assign_locales
from pipelines.models import read_model
from render.text.font_catalog import FAMILIES
from render.text.fonts import FontLibrary
from render.theme.loading import parse_theme
from render.theme.sampling import sample_document_style
from schemas.appearance import PageAppearance, StationeryAppearance
from tests.pipelines.appearance.samples import PAGE, build_appearance, build_corpus, build_table_layout

GRID = build_appearance({"border": "box", "has_column_rules": True, "header_fill": 0x25A}, accent=0x25A)
TYPED = build_appearance(font_class="monospace", font_size=12)


def fit_corpus(corpus, base="invoice-modern"):
    return fit_appearance(corpus, replace(read_model(base).config, roles={"table": "table"}), is_fine_tuned=True)


def sample_styles(theme_text, locale_name="de_DE", count=300):
    theme, fonts, rng = parse_theme(theme_text, "theme.toml"), FontLibrary("Latn", ""), Random(0)
    return [sample_document_style(theme, fonts, rng, locale_name) for _ in range(count)]


def is_monospace(style):
    return FAMILIES[style.body.font.name].font_class == "monospace"


def test_fit_appearance_keeps_the_choices_of_one_supplier_together():
    styles = sample_styles(fit_corpus(build_corpus([GRID] * 20 + [TYPED] * 10)).theme)
    typed = list(filter(is_monospace, styles))
    assert len(typed) / len(styles) == pytest.approx(0.3, abs=0.08)
    assert all(style.table.column_rules == "none" and 11.5 <= style.body.size <= 12.5 for style in typed)
    blue = [style for style in styles if style.table.header_fill == (0.133, 0.333, 0.667)]
    assert len(blue) / len(styles) == pytest.approx(0.6, abs=0.1)
    assert not any(map(is_monospace, blue))


def test_fit_appearance_smooths_few_documents_towards_the_base_model():
    few, many = (sample_styles(fit_corpus(build_corpus([TYPED] * count)).theme) for count in (8, 200))
    assert sum(map(is_monospace, few)) < 0.8 * len(few) < sum(map(is_monospace, many)) < len(many)
    assert len({(style.body.font.name, style.body.size, style.business.totals) for style in many}) > 20


def test_fit_appearance_gives_a_masthead_only_to_the_supplier_that_has_one():
    branded = replace(GRID, stationery=StationeryAppearance(masthead_fill=0x25A, decoration="frame"))
    plain = replace(TYPED, stationery=StationeryAppearance())
    styles = sample_styles(fit_corpus(build_corpus([branded, plain] * 50)).theme)
    marks = Counter((is_monospace(one), one.business.masthead_fill, one.business.decoration) for one in styles)
    assert {key for key, count in marks.items() if count > 0.4 * len(styles)} == {
        (True, None, "none"),
        (False, (0.133, 0.333, 0.667), "frame"),
    }


@pytest.mark.parametrize(("is_standard_font", "min_share", "max_share"), [(True, 0.9, 1), (False, 0, 0.6)])
def test_fit_appearance_uses_the_standard_family_where_the_corpus_does(is_standard_font, min_share, max_share):
    styles = sample_styles(fit_corpus(build_corpus([replace(PAGE, is_standard_font=is_standard_font)] * 100)).theme)
    assert min_share <= sum(style.body.font.name == "Arimo" for style in styles) / len(styles) <= max_share


def test_fit_appearance_gives_each_locale_its_own_styles():
    fitted = fit_corpus(build_corpus([GRID] * 60 + [replace(TYPED, language="fr")] * 20))
    assert fitted.defaults.locales == {"de_DE": 0.75, "fr_FR": 0.25}
    assert sum(map(is_monospace, sample_styles(fitted.theme, "fr_FR", 100))) > 85
    assert not any(map(is_monospace, sample_styles(fitted.theme, "de_DE", 100)))


def test_fit_appearance_takes_defaults_from_the_corpus_and_not_from_an_archive_base():
    layout = build_table_layout()
    documents = {str(index): [CorpusPage(layout, PAGE)] for index in range(30)}
    scanned_pages = [CorpusPage(layout, replace(PAGE, capture="office_scan"))]
    scanned_pages.append(CorpusPage(layout.replace_regions(()), PageAppearance("office_scan")))
    documents |= {f"long {index}": scanned_pages for index in range(10)}
    fitted = fit_corpus(Corpus(documents), base="invoice")
    defaults = fitted.defaults
    assert (defaults.paper, defaults.colour, defaults.scan, defaults.keep_frames) == ("a4", False, 0.25, False)
    assert (defaults.page_count_weights, defaults.table_share) == ([0.75, 0.25], 0.8)
    assert (defaults.table_padding, defaults.totals_in_table) == ([], False)
    assert {style.business.era for style in sample_styles(fitted.theme)} == {"modern"}


def test_fit_appearance_keeps_the_frames_of_archive_scans():
    fitted = fit_corpus(build_corpus([replace(TYPED, capture="archive_scan")] * 10), base="invoice")
    assert (fitted.defaults.keep_frames, fitted.defaults.scan) == (True, 1)
    assert {style.business.era for style in sample_styles(fitted.theme)} == {"archive"}


def test_fit_appearance_learns_labelling_habits():
    loose = build_appearance({"padding_x": 9, "padding_y": 4, "totals_position": "inside"})
    defaults = fit_corpus(build_corpus([loose] * 6 + [build_appearance({"totals_position": "below"})] * 2)).defaults
    assert (defaults.table_padding, defaults.totals_in_table) == ([9, 4], True)


def test_fit_appearance_keeps_the_base_defaults_without_measured_pages():
    defaults, theme = fit_corpus(build_corpus([None] * 5), base="invoice")
    assert theme is None
    assert replace(defaults, table_share=None) == read_model("invoice").config.defaults


@pytest.mark.parametrize("base", ["invoice-modern", "statement", "report"])
def test_fit_appearance_writes_a_valid_theme_for_extreme_measurements(base):
    table = {"font_size": 0.5, "row_height": 900, "row_count": 500, "column_types": ("text",) * 60, "body_fill": 0}
    extremes = [
        build_appearance(table, font_size=90, title_size=1, leading=9, side_margin=0.6, top_margin=0, accent=0),
        build_appearance({"row_height": 0, "row_count": 2, "column_types": ()}, font_size=0.1, language="fr"),
        PageAppearance("digital", language="it"),
    ]
    assert all(5 <= style.body.size <= 24 for style in sample_styles(fit_corpus(build_corpus(extremes), base).theme))


def test_assign_locales_fills_in_unknown_languages_by_script():
    unknown = replace(PAGE, language=None)
    pages = [PAGE, replace(PAGE, language="en"), *[unknown] * 30, *[replace(unknown, script="Hani")] * 7]
    pages.append(replace(unknown, script="Deva"))
    locales = assign_locales([[page] for page in pages], {}, "letter")
    assert Counter(locales) == {"de_DE": 17, "en_US": 16, "zh_CN": 7}


@pytest.mark.parametrize(
    ("appearance", "kind", "expected"),
    [
        (PAGE, "invoice", "invoice-modern"),
        (PAGE, "report", "invoice-modern"),
        (replace(PAGE, capture="archive_scan"), "invoice", "invoice"),
        (build_appearance({"column_types": ("date", "text", "number"), "row_count": 30}), "invoice", "statement"),
        (replace(PAGE, prose_share=0.7), "report", "report"),
        (replace(PAGE, prose_share=0.7, column_count=2), "report", "article"),
        (None, "report", "report"),
    ],
)
def test_choose_base_model_returns_the_nearest_shipped_model(appearance, kind, expected):
    assert choose_base_model(build_corpus([appearance] * 3, kind)) == expected


def test_choose_base_model_returns_none_for_a_large_corpus():
    assert choose_base_model(build_corpus([None] * (MAX_SMALL_CORPUS_PAGES + 1))) is None
