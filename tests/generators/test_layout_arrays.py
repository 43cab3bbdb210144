import numpy as np
import pytest

from generators.layout_arrays import LayoutArrays
from schemas.text_statistics import TextStatistics
from tests.generators.builders import build_unit_page, sample_corpus


@pytest.fixture
def layouts():
    first, *others = [layout.resize(0.75, 1) for layout in sample_corpus(4)]
    filled_region = first.regions[0]._replace(fill=TextStatistics(lines=3))
    return [first.replace_regions([filled_region, *first.regions[1:]]), first.replace_regions([]), *others]


def test_from_layouts_round_trips_fills_and_empty_pages(layouts):
    assert list(LayoutArrays.from_layouts(layouts)) == layouts


def test_select_pages_reorders_and_repeats_concatenated_pages(layouts):
    pages = LayoutArrays.from_layouts(layouts)
    selected = LayoutArrays.concatenate([pages, pages]).select_pages(np.array([8, 1, 0, 5]))
    assert list(selected) == [layouts[3], layouts[1], layouts[0], layouts[0]]


def test_select_regions_keeps_the_selected_role(layouts):
    pages = LayoutArrays.from_layouts(layouts)
    expected = [tuple(region for region in layout.regions if region.role == "table") for layout in layouts]
    assert [layout.regions for layout in pages.select_regions(pages.has_role("table"))] == expected


def test_compute_plausibility_gives_least_sizes_and_hull_coverage():
    page = build_unit_page(("text", 0, 0, 1, 0.25), ("text", 0, 0.5, 0.5, 1), width=2)
    assert LayoutArrays.from_layouts([page]).compute_plausibility().tolist() == [[0.25, 0.25, 0.5]]
