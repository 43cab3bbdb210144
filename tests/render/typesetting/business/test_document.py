"""Whole invoices and statements, checked through the labels of what was drawn."""

from collections import defaultdict
from dataclasses import replace
from decimal import Decimal
from functools import cache
from itertools import combinations
from random import Random
from typing import NamedTuple

import numpy as np
import pytest

from benchmarks.layout_priors import sample_invoice_layout, sample_statement_layout
from generators.request import Request
from generators.sampler import sample
from pipelines.models import read_model
from render.content.locale import load_locale
from render.labels import PageLabels, PageRecord
from render.page_mapping import PageMapping
from render.text.fonts import FontLibrary
from render.theme.loading import load_theme
from render.theme.sampling import sample_document_style
from render.typesetting.business.builders import GRAPHIC_ROLES
from render.typesetting.business.document import typeset_business_document
from render.typesetting.business.kept import move_totals_to_table
from render.typesetting.business.table_sources import MAIN_TABLE_KEY, REFERENCE_TABLE_KEY
from render.typesetting.context import DocumentContext
from schemas.boxes import Box, compute_intersection_areas
from schemas.layout import Layout, Region
from schemas.roles import ROLES
from schemas.text_statistics import TextStatistics

MODERN_THEMES = ["business", "minimal", "banded", "spreadsheet", "din-letter", "tax-grid"]
THEMES = [*MODERN_THEMES, "bank", "typewriter", "preprinted"]
TOLERANCE = 1.0  # points
PRIORS = {"invoice": sample_invoice_layout, "statement": sample_statement_layout}


class LabelledPage(NamedTuple):
    layout: Layout
    labels: PageLabels


@cache
def load_fonts(locale_name):
    locale = load_locale(locale_name)
    return FontLibrary(locale.script, locale.required_characters)


def typeset_document(layouts, theme_name, seed, locale_name="en_US", business_keys=None, **options):
    rng, fonts = Random(seed), load_fonts(locale_name)
    style = sample_document_style(load_theme(theme_name), fonts, rng)
    style = replace(style, business=replace(style.business, **business_keys or {}))
    context = DocumentContext(layouts, style, load_locale(locale_name), fonts, rng, **options)
    pages = []
    for canvas, layout, _ in typeset_business_document(context):
        record = PageRecord(canvas, len(layout.regions))
        pages.append(LabelledPage(layout, record.build_labels(PageMapping(np.eye(3)), 10_000, 10_000)))
    return pages


def scale_to_points(layout):
    scale = 792 / max(layout.width, layout.height)
    return layout.resize(layout.width * scale, layout.height * scale)


def typeset_prior_document(kind, theme_name, seed, page_count=1, **options):
    layout = scale_to_points(PRIORS[kind](Random(seed)))
    return typeset_document([layout] * page_count, theme_name, seed, **options)


def sample_irregular_layout(kind, rng):
    """Return overlapping regions of any role and size, some with text statistics."""
    regions = []
    for _ in range(rng.randint(1, 10)):
        role = rng.choice([*ROLES, "table", "table", "totals", "other"])
        width, height = (limit * rng.random() ** rng.choice((1, 3)) + 0.1 for limit in (600, 400))
        x, y = rng.uniform(0, 612 - width), rng.uniform(0, 792 - height)
        paddings = [rng.uniform(0, 0.45) for _ in range(4)]
        fill = TextStatistics(0.2, 0.7, 0.1, rng.randint(0, 30), rng.uniform(0.003, 0.04), *paddings, rng.random())
        regions.append(Region(role, role, Box(x, y, x + width, y + height), rng.choice((fill, None))))
    return Layout(612, 792, tuple(regions), kind)


def collect_field_values(pages):
    values = defaultdict(list)
    for page in pages:
        for field in page.labels.fields:
            values[field.name].append(field.value)
    return values


def sum_values(values):
    return sum(map(Decimal, values), Decimal(0))


def check_labels(page):
    words, regions = page.labels.words, page.layout.regions
    frames = page.layout.boxes[words.line_regions]
    is_outside = (words.line_boxes[:, :2] < frames[:, :2] - TOLERANCE) | (
        words.line_boxes[:, 2:] > frames[:, 2:] + TOLERANCE
    )
    assert [text for text, sides in zip(words.line_texts, is_outside, strict=True) if sides.any()] == []
    inner_boxes = words.boxes + np.array([1, 1, -1, -1]) * TOLERANCE
    collisions = np.argwhere(np.triu(compute_intersection_areas(inner_boxes, inner_boxes) > 0, 1))
    assert [(words.texts[first], words.texts[second]) for first, second in collisions] == []
    wordless_roles = {region.role for index, region in enumerate(regions) if index not in words.line_regions}
    assert wordless_roles <= {*GRAPHIC_ROLES, "figure"}
    table_indices = [index for index, region in enumerate(regions) if region.role == "table"]
    assert [table.region for table in page.labels.tables] == table_indices


@pytest.mark.parametrize("theme_name", THEMES)
@pytest.mark.parametrize("kind", PRIORS)
def test_fitted_regions_contain_their_words_and_do_not_overlap(kind, theme_name):
    for seed in range(8):
        locale_name = "de_DE" if seed % 2 else "en_US"
        for page in typeset_prior_document(kind, theme_name, seed, 1 + (seed == 0), locale_name=locale_name):
            check_labels(page)
            boxes = [region.box.inset(TOLERANCE, TOLERANCE) for region in page.layout.regions]
            assert not any(first.intersects(second) for first, second in combinations(boxes, 2))
            assert (page.layout.fractions >= 0).all() and (page.layout.fractions <= 1).all()


@pytest.mark.parametrize("fit_frames", [False, True])
@pytest.mark.parametrize("kind", PRIORS)
def test_irregular_layouts_give_true_labels(kind, fit_frames):
    for seed in range(60):
        layout = sample_irregular_layout(kind, Random(seed))
        if fit_frames:
            layout = layout.replace_regions(region._replace(fill=None) for region in layout.regions)
        [page] = typeset_document([layout], THEMES[seed % len(THEMES)], seed, fit_frames=fit_frames)
        check_labels(page)
        if not fit_frames:
            assert page.layout.boxes.tolist() == layout.boxes.tolist()


@pytest.mark.parametrize("page_count", [1, 2, 3])
def test_invoice_totals_equal_the_printed_items_of_all_pages(page_count):
    checked_count = 0
    for seed in range(24):
        pages = typeset_prior_document("invoice", MODERN_THEMES[seed % 6], seed, page_count)
        values = collect_field_values(pages)
        if not values["item_amount"]:  # a delivery note, or a page without a table
            continue
        item_sum = sum_values(values["item_amount"])
        charges = sum_values(values["shipping"] + values["tax"]) - sum_values(values["discount"])
        assert list(map(Decimal, values["subtotal"])) in ([], [item_sum])
        assert set(map(Decimal, values["total"])) == {item_sum + charges}
        assert "total" not in collect_field_values(pages[:-1])
        checked_count += 1
    assert checked_count >= 20


@pytest.mark.parametrize("page_count", [1, 3])
def test_statement_summary_equals_the_printed_transactions_of_all_pages(page_count):
    for seed in range(10):
        pages = typeset_prior_document("statement", "bank", seed, page_count)
        values = collect_field_values(pages)
        [opening_balance], [closing_balance] = set(values["opening_balance"]), set(values["closing_balance"])
        assert Decimal(opening_balance) + sum_values(values["transaction_amount"]) == Decimal(closing_balance)
        assert "closing_balance" in collect_field_values(pages[:1])


@pytest.mark.parametrize(
    "kind, field_name", [("invoice", "item_description"), ("statement", "transaction_description")]
)
def test_table_continues_over_every_page_with_consecutive_rows(kind, field_name):
    for seed in range(12):
        pages = typeset_prior_document(kind, THEMES[seed % 7], seed, page_count=3)
        parts = [page.labels.tables[0] for page in pages]
        assert len({(part.key, len(part.columns)) for part in parts}) == 1
        rows = [field.row for page in pages for field in page.labels.fields if field.name == field_name]
        assert rows == list(range(len(rows)))
        for number, page in enumerate(pages, start=1):
            footer_indices = [i for i, region in enumerate(page.layout.regions) if region.role == "page_footer"]
            words = page.labels.words
            page_number = words.line_texts[words.line_regions.tolist().index(footer_indices[-1])]
            assert [digit for digit in page_number if digit.isdigit()] == [str(number), "3"]


def test_carried_rows_hold_the_sum_of_the_earlier_items():
    carried_count = 0
    for seed in range(10):
        first, second = typeset_prior_document("invoice", "din-letter", seed, page_count=2)
        if amounts := collect_field_values([first])["item_amount"]:
            assert Decimal(first.labels.tables[0].values[-1]) == sum_values(amounts)
            assert first.labels.tables[0].values[-1] in second.labels.tables[0].values
            carried_count += 1
    assert carried_count >= 8


def test_totals_adjoin_the_table_and_end_at_its_right_edge():
    checked_count = 0
    for seed in range(18):
        [page] = typeset_prior_document("invoice", MODERN_THEMES[seed % 6], seed)
        boxes = {region.role: region.box for region in reversed(page.layout.regions)}
        if "table" in boxes and "totals" in boxes:
            assert -TOLERANCE < boxes["totals"].y0 - boxes["table"].y1 < 8
            assert abs(boxes["totals"].x1 - boxes["table"].x1) < 10
            checked_count += 1
    assert checked_count >= 15


def test_kept_table_continues_only_into_a_table_of_the_same_width():
    def build_page(right):
        return Layout(612, 792, (Region("table", "table", Box(50, 60, right, 700)),), "invoice")

    pages = typeset_document([build_page(560), build_page(560), build_page(350)], "business", 0, fit_frames=False)
    first, second, third = (page.labels.tables[0].key for page in pages)
    assert first == second != third
    assert not pages[2].labels.fields


def test_keep_frames_and_not_text_statistics_decides_whether_frames_are_fitted():
    fill = TextStatistics(0.3, 0.6, 0.1, 5, 0.01, 0.1, 0.1, 0.1, 0.1, 0.4)
    layout = Layout(612, 792, (Region("positions", "table", Box(20, 300, 590, 460), fill),), "invoice")
    assert typeset_document([layout], "typewriter", 1)[0].layout != layout
    [page] = typeset_document([layout], "typewriter", 1, keep_frames=True)
    assert page.layout == layout
    assert page.labels.ink_boxes[0][0] > 50


@pytest.mark.parametrize(("middle_top", "expected_top"), [(740, 314), (400, 600)])
def test_move_totals_to_table_closes_only_blank_gaps(middle_top, expected_top):
    boxes = {"totals": (400, 600, 550, 630), "table": (50, 200, 550, 300)}
    boxes["paragraph"] = (50, middle_top, 300, middle_top + 20)
    layout = Layout(612, 792, tuple(Region(role, role, Box(*box)) for role, box in boxes.items()), "invoice")
    assert move_totals_to_table(layout).regions[0].box == (400, expected_top, 550, expected_top + 30)


def test_keep_labels_adds_and_drops_no_region():
    for seed in range(40):
        layout = scale_to_points(sample_invoice_layout(Random(seed)))
        [page] = typeset_document([layout], MODERN_THEMES[seed % 6], seed, keep_labels=True)
        assert page.layout.labels == layout.labels


def test_invoice_modern_documents_have_the_essential_fields():
    model = read_model("invoice-modern")
    themes = model.config.defaults.themes
    samples = sample(model.network(), range(120), Request(), np.random.default_rng(0))
    theme_names = Random(0).choices(list(themes), list(themes.values()), k=len(samples))
    expected = {"invoice_number", "date", "supplier_name", "customer_name", "item_description", "total"}
    complete_count = sum(
        expected <= collect_field_values(typeset_document([scale_to_points(each.layout)], theme_name, seed)).keys()
        for seed, (each, theme_name) in enumerate(zip(samples, theme_names, strict=True))
    )
    assert complete_count >= 0.9 * len(samples)


@pytest.mark.parametrize("theme_name", ["business", "minimal", "banded"])
def test_reference_table_holds_the_invoice_number_above_the_items(theme_name):
    reference_count = 0
    for seed in range(12):
        [page] = typeset_prior_document("invoice", theme_name, seed, business_keys={"has_reference_table": True})
        check_labels(page)
        if [table.key for table in page.labels.tables[:2]] == [REFERENCE_TABLE_KEY, MAIN_TABLE_KEY]:
            [number] = {field.text for field in page.labels.fields if field.name == "invoice_number"}
            reference_count += number in page.labels.tables[0].texts
    assert reference_count >= 6


@pytest.mark.parametrize("seed", range(8))
def test_row_count_limits_each_part_of_a_continued_table(seed):
    pages = typeset_prior_document("invoice", "minimal", seed, page_count=3, business_keys={"row_count": 4})
    item_counts = [sum(field.name == "item_description" for field in page.labels.fields) for page in pages]
    assert min(item_counts) >= 1
    assert sum(item_counts) <= 12
