"""Labels of whole pages, checked against an independent PDF parser and against the pixels."""

import io
from functools import cache

import cv2
import numpy as np
import pdfplumber
import pytest

from generators.request import Request
from generators.sampler import sample
from pipelines.models import read_model
from render.content.locale_files import list_locale_names
from render.document_plan import DocumentPlan
from render.renderer import Renderer
from render.settings import RenderSettings
from render.theme.loading import list_themes
from schemas.boxes import compute_intersection_areas, compute_ious, find_contained_centres, transform_boxes
from schemas.document_kind import DOCUMENT_KINDS
from schemas.layout import Layout
from schemas.roles import ROLES
from schemas.text_statistics import TextStatistics
from tests.builders import build_layout

MODELS = ("invoice", "invoice-modern", "statement", "article", "report")
ROLES_WITHOUT_TEXT = {"figure", "logo", "signature", "stamp", "barcode", "rule", "other"}


@cache
def sample_layouts(model):
    network = read_model(model).network()
    return [one.layout for one in sample(network, range(64), Request(), np.random.default_rng(1))], network.config


def build_model_plans(document_count, seed=0, models=MODELS):
    """Return fitted documents of each model, every third with two pages."""
    plans = []
    for model in models:
        layouts, config = sample_layouts(model)
        for index in range(seed * document_count, (seed + 1) * document_count):
            pages = [layouts[(2 * index + offset) % len(layouts)] for offset in range(1 + (index % 3 == 0))]
            plans.append(DocumentPlan(pages, (len(plans), seed), True, {}, config.roles, config.defaults))
    return plans


def build_odd_plans(count, seed=0):
    """Return kept frames of every role and kind, from specks to whole pages, touching and overlapping."""
    rng = np.random.default_rng(seed)
    plans = []
    for index in range(count):
        xs, ys = (np.r_[0, np.sort(rng.random(cuts) ** rng.choice([1, 4])), 1] for cuts in rng.integers(0, 4, 2))
        boxes = [(a, b, c, d) for a, c in zip(xs, xs[1:], strict=False) for b, d in zip(ys, ys[1:], strict=False)]
        boxes += [(0.2, 0.2, 0.6, 0.5)] * (index % 5 == 0)
        regions = build_layout(*((rng.choice([*ROLES, *["table"] * 5]), *box) for box in boxes)).regions
        if index % 2:
            fills = (TextStatistics(*rng.random(3), rng.integers(30), rng.random() / 20, *rng.random(5)) for _ in boxes)
            regions = tuple(region._replace(fill=fill) for region, fill in zip(regions, fills, strict=True))
        layout = Layout(1, 1, regions, DOCUMENT_KINDS[index // 2 % len(DOCUMENT_KINDS)])
        plans.append(DocumentPlan([layout.resize(*[(612, 792), (842, 595), (300, 900)][index % 3])], (index, seed)))
    return plans


def render_plans(plans, **settings):
    pdf, pages = Renderer(RenderSettings(**{"scan": 0, "colour": False} | settings)).render_documents(plans)
    return pdf, list(pages)


def check_text_placement(page):
    words, frames = page.words, page.layout.boxes
    word_regions = words.line_regions[words.lines]
    inward = [1, 1, -1, -1]
    assert ((words.boxes - frames[word_regions]) * inward > -2.5).all(), "a word is outside its region"
    overlapping = np.argwhere(np.triu(compute_ious(words.boxes, words.boxes), 1) > 0.15)
    assert not [(words.texts[first], words.texts[second]) for first, second in overlapping]
    is_drawn = ~np.isnan(page.ink_boxes[:, 0])
    assert ((page.ink_boxes - frames)[is_drawn] * inward > -3).all(), "ink is outside its region"
    for index, region in enumerate(page.layout.regions):
        assert region.role in ROLES_WITHOUT_TEXT or index in word_regions, f"a {region.role} has no words"
        assert page.parents[index] is None or page.layout.regions[page.parents[index]].role in ("table", "figure")


def check_table_grids(page):
    table_regions = [index for index, region in enumerate(page.layout.regions) if region.role == "table"]
    assert [table.region for table in page.tables] == table_regions
    for table in page.tables:
        cover = np.zeros((len(table.rows), len(table.columns)), int)
        for row, column, row_span, column_span, _ in table.spans:
            cover[row : row + row_span, column : column + column_span] += 1
        assert (cover == 1).all()
        assert np.triu(compute_intersection_areas(table.boxes, table.boxes), 1).max() < 0.01
        own = np.flatnonzero(page.words.line_regions[page.words.lines] == table.region)
        for text, inside in zip(table.texts, find_contained_centres(page.words.boxes[own], table.boxes), strict=True):
            assert "".join(text.split()) == "".join("".join(page.words.texts[index] for index in own[inside]).split())


@pytest.mark.parametrize("locale", list_locale_names())
def test_render_documents_gives_true_labels_in_every_locale(locale):
    seed = list_locale_names().index(locale)
    for page in render_plans(build_model_plans(2, seed) + build_odd_plans(8, seed), locale=locale)[1]:
        check_text_placement(page)
        check_table_grids(page)


@pytest.mark.parametrize("theme", list_themes())
def test_render_documents_gives_true_labels_in_every_theme(theme):
    seed = list_themes().index(theme)
    for page in render_plans(build_model_plans(1, seed) + build_odd_plans(3, 100 + seed), theme=theme)[1]:
        check_text_placement(page)
        check_table_grids(page)


@pytest.mark.parametrize("locale", ["en_US", "ru_RU"])
def test_pdf_holds_exactly_the_labelled_words(locale):
    pdf, pages = render_plans(build_model_plans(1, 1) + build_odd_plans(2), locale=locale, scan=0.5)
    with pdfplumber.open(io.BytesIO(pdf)) as document:
        for page, parsed in zip(pages, document.pages, strict=True):
            characters = [character for character in parsed.chars if character["text"].strip()]
            boxes = [[character[edge] for edge in ("x0", "top", "x1", "bottom")] for character in characters]
            pixel_boxes = transform_boxes(np.reshape(boxes, (-1, 4)), page.pdf_to_image)
            assert find_contained_centres(pixel_boxes, page.words.boxes).any(0).all()
            labelled = "".join("".join(page.words.texts).split())
            assert sorted("".join(character["text"] for character in characters)) == sorted(labelled)


@pytest.mark.parametrize("dpi", [72, 150])
def test_ink_boxes_are_tight_in_the_images_own_pixels(dpi):
    for page in render_plans(build_model_plans(2, models=("article", "report")), dpi=dpi)[1]:
        assert page.pixels.shape == (page.layout.height, page.layout.width)
        for box in page.ink_boxes:
            x0, y0, x1, y1 = np.rint(box).astype(int)
            rows, columns = np.nonzero(page.pixels[max(0, y0 - 1) : y1 + 1, max(0, x0 - 1) : x1 + 1] < 254)
            assert np.ptp(columns) > x1 - x0 - dpi / 5 and np.ptp(rows) > y1 - y0 - dpi / 5


def test_scanned_words_stay_visible():
    for page in render_plans(build_model_plans(5), scan=1)[1]:
        assert page.scanned and page.layout.boxes.min() >= 0 and (page.layout.fractions <= 1).all()
        for text, box in zip(page.words.texts, page.words.boxes, strict=True):
            x0, y0, x1, y1 = np.rint(box).astype(int)
            if sum(map(str.isalnum, text)) > 1:
                assert np.ptp(page.pixels[max(0, y0 - 1) : y1 + 1, max(0, x0 - 1) : x1 + 1]) > 40, text


def test_render_documents_does_not_depend_on_neighbouring_documents():
    def summarise_pages(plans):
        pages = render_plans(plans, scan=0.5, camera=0.2, locale="de_DE")[1]
        return sorted((page.pixels.tobytes(), page.words.texts) for page in pages)

    plans = build_model_plans(2) + build_odd_plans(6)
    assert summarise_pages(plans) == summarise_pages(plans[::-1])


@pytest.mark.parametrize("kind", DOCUMENT_KINDS)
def test_render_keeps_frames_and_their_order(kind):
    frames = [("table", 60, 400, 550, 700), ("text", 60, 200, 300, 380), ("title", 60, 100, 400, 140)]
    layout = Layout(612, 792, build_layout(*frames).regions, kind)
    _, [page] = Renderer(RenderSettings(dpi=72, scan=0)).render([layout], [(0,)])
    assert page.layout.labels == layout.labels and page.tables[0].region == 0
    np.testing.assert_allclose(page.layout.boxes, layout.boxes, atol=0.01)
    assert list(dict.fromkeys(page.words.line_regions)) == [2, 1, 0]
    assert cv2.imdecode(np.frombuffer(page.png, np.uint8), cv2.IMREAD_GRAYSCALE).shape == (792, 612)


def test_render_takes_the_kind_from_the_layout_not_from_an_other_region():
    layout = build_layout(("table", 60, 100, 550, 500), ("other", 60, 600, 300, 700))
    regions = [region._replace(fill=TextStatistics(lines=3, text_height=0.01)) for region in layout.regions]
    _, [page] = Renderer(RenderSettings(scan=0)).render([layout.replace_regions(regions)], [(0,)])
    assert page.layout.kind == "report" and not page.fields
