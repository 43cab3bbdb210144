"""Required regions keep their labels, however small their sampled frames are."""

from collections import Counter

import numpy as np
import pytest

from generators.request import Request
from pipelines.generation.page_generator import PageGenerator
from pipelines.generation.plan import resolve_settings
from pipelines.generation.settings import GenerateSettings
from pipelines.models import SHIPPED, read_model
from render.required_regions import enlarge_frames, typeset_required_regions
from render.settings import RenderSettings
from render.typesetting.registry import TYPESETTERS
from schemas.boxes import Box, compute_intersection_areas
from schemas.errors import InputError
from schemas.layout import Layout, Region
from tests.render.typesetting.documents import assert_labels_are_true, build_context

THEMES = {"invoice": "business", "statement": "bank", "article": "journal", "report": "filing"}


def build_tiny_frames(roles, kind):
    """Return a page with a frame of 3 by 1 points for each role, and a last one that a table covers entirely."""
    regions = [Region("table", "table", Box(50, 50, 550, 200)), Region("paragraph", "paragraph", Box(60, 60, 90, 70))]
    regions += [Region(role, role, Box(60, 220 + 30 * i, 63, 221 + 30 * i)) for i, role in enumerate(roles)]
    return Layout(612, 792, tuple(regions), kind)


def test_enlarge_frames_reaches_min_size_on_page_without_overlaps():
    layout = enlarge_frames(build_tiny_frames(["title", "list"], "report"), {"title", "paragraph"}, (60, 20))
    boxes = layout.boxes
    assert (boxes[1:3, 2:] - boxes[1:3, :2] > (59, 19)).all()
    assert (boxes >= 0).all() and (boxes[:, 2:] <= (612, 792)).all()
    assert not np.triu(compute_intersection_areas(boxes, boxes), 1).any()


@pytest.mark.parametrize("model", SHIPPED)
def test_typeset_required_regions_keeps_every_role_of_tiny_frames(model):
    config = read_model(model).config
    layout = build_tiny_frames(sorted(set(config.roles.values())), config.kind)
    expected_counts = Counter(layout.labels)
    context = build_context([layout], THEMES[config.kind], keep_labels=True)
    typeset = TYPESETTERS[config.kind]
    assert Counter(typeset(context)[0].layout.labels) != expected_counts
    (page,) = typeset_required_regions(typeset, context, expected_counts)
    assert Counter(page.layout.labels) == expected_counts
    assert_labels_are_true(page)


def test_typeset_required_regions_raises_if_page_has_no_room():
    regions = tuple(Region("paragraph", "paragraph", Box(5, index, 55, index + 1)) for index in range(40))
    context = build_context([Layout(60, 40, regions, "report")], keep_labels=True)
    with pytest.raises(InputError, match="paragraph=40"):
        typeset_required_regions(TYPESETTERS["report"], context, Counter(paragraph=40))


@pytest.mark.parametrize("is_exact", [False, True])
@pytest.mark.parametrize("model", SHIPPED)
def test_render_pages_meets_requested_label_counts(model, is_exact):
    config = read_model(model).config
    small_role = next(role for role in ("heading", "title", "party") if role in config.roles.values())
    expected_counts = Counter(config.labels[config.get_label_index(role)] for role in ("table", small_role))
    request = Request(labels=dict(expected_counts), exact=is_exact)
    settings = GenerateSettings(models={model: 1}, request=request, render=RenderSettings(dpi=36, scan=0))
    generator = PageGenerator(resolve_settings(settings).plan)
    indices = range(8)
    for page in generator.render_pages(generator.list_documents(indices), indices).pages:
        counts = Counter(page.layout.labels)
        assert counts == expected_counts if is_exact else counts >= expected_counts
