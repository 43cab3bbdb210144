import numpy as np
import pytest

from generators.postprocessing.layout_bank import LayoutBank
from schemas.text_statistics import TextStatistics
from tests.builders import sample_layout
from tests.generators.builders import assert_valid_layouts, build_unit_page, get_shipped_network, sample_pages


def test_add_regions_stretches_the_bank_page_until_the_tables_coincide():
    regions = ("title", 0.25, 0.125, 0.75, 0.25), ("table", 0.25, 0.25, 0.75, 0.5), ("text", 0.25, 0.75, 0.5, 1)
    bank = LayoutBank.from_layouts([build_unit_page(*regions, width=1)])
    layout = build_unit_page(("table", 0.1, 0.5, 0.7, 0.6), width=0.8)
    result = bank.add_regions(layout, ["title", "paragraph"], np.random.default_rng(0))
    assert result.labels == ["table", "title", "paragraph"]
    np.testing.assert_allclose(result.boxes[1:], [[0.1, 0.25, 0.7, 0.5], [0.1, 0.8, 0.4, 1]])


@pytest.mark.parametrize("name", ["invoice-actions", "report"])
def test_add_regions_keeps_the_own_regions_and_creates_no_overlap(name):
    bank = LayoutBank.from_layouts(sample_pages(get_shipped_network(name), 96))
    rng = np.random.default_rng(0)
    for row_count in [*range(1, 10)] * 8:
        layout = sample_layout(rng, ("table", "table", "stamp"), row_count).resize(rng.uniform(0.4, 2), 1)
        result = bank.add_regions(layout, set(bank.roles) - {"table"}, rng)
        assert result.regions[: len(layout.regions)] == layout.regions
        assert_valid_layouts([result])


def test_add_fills_scales_the_line_count_to_the_new_height():
    bank_page = build_unit_page(("table", 0.1, 0.25, 0.7, 0.5), width=1)
    bank_page = bank_page.replace_regions([bank_page.regions[0]._replace(fill=TextStatistics(lines=10))])
    layout = build_unit_page(("table", 0.1, 0.25, 0.7, 0.75), ("text", 0.1, 0.8, 0.7, 0.9), width=1)
    result = LayoutBank.from_layouts([bank_page]).add_fills(layout, np.random.default_rng(0))
    assert [region.fill for region in result.regions] == [TextStatistics(lines=20), None]
