import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from render.content.locale import load_locale
from render.theme.defaults import DEFAULT_THEMES
from render.theme.loading import parse_theme
from render.typesetting.prose.document import typeset_prose
from schemas.boxes import compute_intersection_areas
from schemas.layout import Layout
from schemas.roles import ROLES
from schemas.text_statistics import TextStatistics
from tests.builders import build_layout
from tests.render.typesetting.documents import assert_labels_are_true, build_context

THEMES = [(kind, theme) for kind in ("article", "report") for theme in DEFAULT_THEMES[kind]]
ONE_COLUMN = build_layout(
    ("heading", 70, 70, 300, 84),
    ("paragraph", 70, 90, 540, 170),
    ("table", 70, 180, 540, 320),
    ("list", 70, 330, 540, 400),
    ("figure", 70, 410, 540, 540),
    ("table", 70, 560, 540, 720),
)
TWO_COLUMNS = build_layout(
    ("table", 50, 60, 560, 200),
    ("paragraph", 50, 220, 295, 420),
    ("figure", 50, 430, 295, 600),
    ("paragraph", 50, 610, 295, 730),
    ("table", 315, 220, 560, 380),
    ("paragraph", 315, 400, 560, 730),
)


def extend_theme(text):
    return parse_theme(f"page.short_page_share = 0\n{text}", "test.toml")


def typeset(layouts, theme="base", seed=0, **options):
    return typeset_prose(build_context(layouts, theme, seed, **options))


def get_region_texts(page, role):
    indices = [index for index, region in enumerate(page.layout.regions) if region.role == role]
    return [" ".join(line.text for line in page.canvas.lines if line.region == index) for index in indices]


def sample_odd_layout(seed):
    """Every role at sizes from a point to the whole page, touching and overlapping, with and without statistics."""
    rng = np.random.default_rng(seed)
    xs, ys = (np.r_[0, np.sort(rng.random(count) ** rng.choice([1, 4])), 1].tolist() for count in rng.integers(0, 4, 2))
    boxes = [(x0, y0, x1, y1) for x0, x1 in pairwise(xs) for y0, y1 in pairwise(ys)]
    boxes += [(0.2, 0.2, 0.6, 0.5)] * (seed % 5 == 0)
    regions = build_layout(*((str(rng.choice([*ROLES, *["table"] * 5])), *box) for box in boxes)).regions
    if seed % 2:
        limits = (1, 1, 1, 30, 0.05, 1, 1, 1, 1, 1)
        regions = tuple(region._replace(fill=TextStatistics(*rng.uniform(0, limits).tolist())) for region in regions)
    return Layout(1, 1, regions, "report").resize(*[(612, 792), (842, 595), (300, 900)][seed % 3])


def assert_regions_are_disjoint_and_on_page(page):
    boxes = page.layout.boxes
    assert np.triu(compute_intersection_areas(boxes, boxes), 1).max(initial=0) < 1
    assert ((page.layout.fractions >= 0) & (page.layout.fractions <= 1 + 1e-9)).all()


@pytest.mark.parametrize(("kind", "theme"), THEMES)
def test_typeset_prose_gives_true_labels_in_every_theme(kind, theme):
    for seed, layouts in enumerate([[ONE_COLUMN, TWO_COLUMNS], [TWO_COLUMNS, ONE_COLUMN, TWO_COLUMNS]]):
        pages = typeset([Layout(612, 792, layout.regions, kind) for layout in layouts], theme, seed)
        assert len(pages) == len(layouts)
        for page in pages:
            assert assert_labels_are_true(page).tables
            assert_regions_are_disjoint_and_on_page(page)
            for region, parent in zip(page.layout.regions, page.parents, strict=True):
                if region.role == "caption":
                    assert page.layout.regions[parent].role in ("table", "figure")


@pytest.mark.parametrize("locale_name", ["de_DE", "ar_SA", "zh_CN"])
def test_typeset_prose_gives_true_labels_in_other_scripts(locale_name):
    for theme in ("statistics", "prospectus"):
        for page in typeset([TWO_COLUMNS, ONE_COLUMN], theme, locale_name=locale_name):
            assert assert_labels_are_true(page).tables


@pytest.mark.parametrize("seed", range(40))
def test_typeset_prose_gives_true_labels_for_odd_layouts(seed):
    layout = sample_odd_layout(seed)
    theme = THEMES[seed % len(THEMES)][1]
    (kept,) = typeset([layout], theme, seed, fit_frames=False)
    assert_labels_are_true(kept)
    assert [region.box for region in kept.layout.regions] == [region.box for region in layout.regions]
    assert all(new.role in (old.role, "other") for old, new in zip(layout.regions, kept.layout.regions, strict=True))
    (fitted,) = typeset([layout], theme, seed)
    assert_labels_are_true(fitted)
    assert_regions_are_disjoint_and_on_page(fitted)


def test_assert_labels_are_true_detects_a_displaced_region():
    (page,) = typeset([ONE_COLUMN])
    with pytest.raises(AssertionError):
        assert_labels_are_true(page._replace(layout=page.layout.replace_boxes(page.layout.boxes + 8)))


def test_typeset_prose_is_deterministic():
    first, second = (typeset([ONE_COLUMN, TWO_COLUMNS], "journal", 3) for _ in range(2))
    assert [page.layout for page in first] == [page.layout for page in second]
    assert [line.text for line in first[1].canvas.lines] == [line.text for line in second[1].canvas.lines]


@pytest.mark.parametrize("seed", range(3))
def test_typeset_prose_numbers_captions_and_pages_in_sequence(seed):
    theme = extend_theme('caption.table_share = 1\nrunning_head.number_format = "page_of"')
    pages = typeset([ONE_COLUMN] * 3, theme, seed)
    captions = [text for page in pages for text in get_region_texts(page, "caption") if "(cont" not in text]
    numbers = [int(match[1]) for text in captions if (match := re.match(r"Table (\d+)", text))]
    assert len(numbers) >= 2
    assert numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    assert [get_region_texts(page, "page_footer") for page in pages] == [[f"Page {n} of 3"] for n in (1, 2, 3)]


@pytest.mark.parametrize("layout", [ONE_COLUMN, TWO_COLUMNS])
def test_typeset_prose_continues_tables_from_the_end_of_one_page_to_the_top_of_the_next(layout):
    continued_count = 0
    for seed in range(12):
        first, second = typeset([layout] * 2, extend_theme("note.footnote_share = 0"), seed)
        last_part, next_part = first.canvas.tables[-1], second.canvas.tables[0]
        if last_part.key == next_part.key:
            continued_count += 1
            assert last_part.xs == pytest.approx(next_part.xs)
            assert {region.role for region in first.layout.regions[last_part.region + 1 :]} <= {"page_footer"}
            assert {region.role for region in second.layout.regions[: next_part.region]} <= {"page_header", "caption"}
    assert continued_count >= 2


@pytest.mark.parametrize(("layout", "column_count"), [(ONE_COLUMN, 1), (TWO_COLUMNS, 2)])
def test_typeset_prose_follows_the_columns_of_the_layout_and_fills_the_page(layout, column_count):
    for seed in range(5):
        (page,) = typeset([layout], extend_theme(""), seed)
        boxes = [region.box for region in page.layout.regions if region.role == "paragraph"]
        assert len({round(box.x0) for box in boxes}) == column_count
        body = [region.box for region in page.layout.regions if not region.role.startswith("page_")]
        assert max(box.y1 for box in body) > 0.84 * layout.height


def test_typeset_prose_ends_no_page_with_a_heading():
    layout = build_layout(("paragraph", 70, 70, 540, 300), ("table", 70, 320, 540, 500), ("heading", 70, 520, 300, 535))
    for seed in range(5):
        (page,) = typeset([layout], parse_theme("page.short_page_share = 1", "test.toml"), seed)
        roles = [region.role for region in page.layout.regions if region.role not in ("page_footer", "footnote")]
        assert roles[-1] != "heading"


def test_typeset_prose_fills_the_height_of_kept_table_frames():
    layout = build_layout(("table", 70, 70, 540, 250), ("table", 70, 280, 540, 720))
    for seed, (_, theme) in enumerate(THEMES):
        (page,) = typeset([layout], theme, seed, fit_frames=False)
        for table, region in zip(page.canvas.tables, layout.regions, strict=True):
            assert table.ys[-1] - table.ys[0] > 0.9 * region.box.height


def test_typeset_prose_sets_a_page_filling_table_sideways():
    (page,) = typeset([build_layout(("table", 60, 60, 550, 730))], extend_theme("page.sideways_share = 1"))
    (table,) = page.canvas.tables
    assert page.canvas.transforms[table.transform].degrees == -90
    assert_labels_are_true(page)


def test_typeset_prose_gives_added_regions_the_labels_of_the_model():
    roles = {"Text": "paragraph", "Table": "table", "Caption": "caption"}
    layout = build_layout(("Text", 70, 70, 540, 200), ("Table", 70, 220, 540, 400))
    (page,) = typeset([layout], extend_theme("caption.table_share = 1"), roles=roles)
    labels = {region.role: region.label for region in page.layout.regions}
    assert labels.items() >= {"paragraph": "Text", "caption": "Caption", "page_footer": "page_footer"}.items()


@pytest.mark.parametrize("layout", [ONE_COLUMN, TWO_COLUMNS])
def test_typeset_prose_neither_adds_nor_drops_regions_with_keep_labels(layout):
    for seed, (_, theme) in enumerate(THEMES):
        (page,) = typeset([layout], theme, seed, keep_labels=True)
        assert Counter(page.layout.labels) == Counter(layout.labels)
        assert_labels_are_true(page)


@pytest.mark.parametrize(("second_width", "is_continued"), [(470, True), (300, False)])
def test_typeset_prose_continues_a_kept_table_only_in_a_frame_of_equal_width(second_width, is_continued):
    first = build_layout(("paragraph", 70, 70, 540, 500), ("table", 70, 600, 540, 720))
    second = build_layout(("table", 70, 70, 70 + second_width, 200), ("paragraph", 70, 220, 540, 720))
    pages = typeset([first, second], fit_frames=False)
    assert (pages[0].canvas.tables[0].key == pages[1].canvas.tables[0].key) == is_continued


def test_typeset_prose_follows_the_text_statistics_of_a_kept_frame():
    (region,) = build_layout(("paragraph", 100, 100, 500, 300)).regions
    fill = TextStatistics(lines=5, text_height=14 / 792, pad_left=0.25)
    (page,) = typeset([Layout(612, 792, (region._replace(fill=fill),))], fit_frames=False)
    assert len(page.canvas.lines) == 5
    assert {(line.runs[0].x, line.runs[0].style.size) for line in page.canvas.lines} == {(200, 14)}


@pytest.mark.parametrize("locale_name", ["zh_CN", "ar_SA"])
def test_typeset_prose_sets_bilingual_report_paragraphs_side_by_side(locale_name):
    layouts = [replace(ONE_COLUMN, kind="report")]
    (page,) = typeset(layouts, extend_theme(""), locale_name=locale_name, second_locale=load_locale("en_US"))
    assert_labels_are_true(page)
    regions = [region for region in page.layout.regions if region.role == "paragraph"]
    paragraphs = zip(regions, get_region_texts(page, "paragraph"), strict=True)
    pairs = [(first, second) for (a, first), (b, second) in pairwise(paragraphs) if a.box.y0 == b.box.y0]
    assert pairs
    assert all(" the " not in first and re.search("[a-z]{4}", second) for first, second in pairs)


def test_typeset_prose_sets_formulas_left_to_right_on_mirrored_pages():
    layout = build_layout(("formula", 70, 70, 540, 88))
    (page,) = typeset([layout], locale_name="he_IL", fit_frames=False)
    xs = [line.runs[0].x for line in page.canvas.lines[:-1]]  # the last line is the equation number
    assert len(xs) > 2
    assert xs == sorted(xs)


def test_algorithms_and_matrices_have_true_labels():
    theme = extend_theme('content.domain = "engineering"')
    layout = replace(TWO_COLUMNS, kind="article")
    algorithm_count = tall_formula_count = 0
    for seed in range(30):
        [page] = typeset([layout], theme, seed)
        assert_labels_are_true(page)
        for text in get_region_texts(page, "figure"):
            algorithm_count += text.startswith("Algorithm") and "return" in text
        tall_formula_count += any(one.role == "formula" and one.box.height > 40 for one in page.layout.regions)
    assert min(algorithm_count, tall_formula_count) >= 1


@pytest.mark.parametrize(("alignment", "expected_right_indent"), [("left", 0), ("centre", 30)])
def test_typeset_prose_indents_tables(alignment, expected_right_indent):
    def find_table_frame(indent):
        theme = extend_theme(
            "body.size = 10\npage.layout_weight = 0\npage.side_margin = 0.1\n"
            f'[table]\nsize = 1\nfull_width_share = 1\nalignment = "{alignment}"\nindent = {indent}'
        )
        (page,) = typeset([ONE_COLUMN], theme)
        return next(region.box for region in page.layout.regions if region.role == "table")

    plain, indented = find_table_frame(0), find_table_frame(3)
    assert indented.x0 - plain.x0 == pytest.approx(30)
    assert plain.x1 - indented.x1 == pytest.approx(expected_right_indent, abs=1e-6)


@pytest.mark.parametrize("gap", [0.3, 1.2])
def test_typeset_prose_separates_captions_from_tables_by_the_gap(gap):
    theme = extend_theme(f"body.size = 10\n[caption]\nsize = 1\ntable_share = 1\ngap = {gap}")
    (page,) = typeset([ONE_COLUMN], theme)
    caption, table = next(pair for pair in pairwise(page.layout.regions) if pair[1].role == "table")
    assert table.box.y0 - caption.box.y1 == pytest.approx(10 * gap)
