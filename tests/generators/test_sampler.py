from collections import Counter

import numpy as np
import pytest

from generators.layout_arrays import LayoutArrays
from generators.metrics.geometry import compute_overlap
from generators.request import Request
from generators.sampler import decode_layouts, sample, sample_batch
from schemas.boxes import compute_ious
from schemas.errors import InputError
from tests.builders import build_layout
from tests.generators.builders import (
    SHIPPED_MODELS,
    assert_valid_layouts,
    build_untrained_network,
    get_shipped_network,
    sample_pages,
)


@pytest.mark.parametrize("name", SHIPPED_MODELS)
@pytest.mark.parametrize("varied", [False, True])
def test_sample_returns_valid_layouts_of_the_models_kind(name, varied):
    network = get_shipped_network(name)
    layouts = sample_pages(network, varied=varied)
    assert_valid_layouts(layouts)
    assert {layout.kind for layout in layouts} == {network.config.kind}


@pytest.mark.parametrize(("generator", "preset"), [("actions", "fast"), ("actions", "paper"), ("graph", "fast")])
def test_sample_returns_valid_layouts_from_an_untrained_network(generator, preset):
    assert_valid_layouts(sample_pages(build_untrained_network(generator, preset, max_regions=4)))


@pytest.mark.parametrize("name", ["article", "invoice-graph"])
def test_sample_meets_minimum_and_exact_label_counts(name):
    network = get_shipped_network(name)
    for layout in sample_pages(network, labels={"table": 2}):
        assert sum(region.role == "table" for region in layout.regions) >= 2
    label, role = next(iter(network.config.roles.items()))
    for layout in sample_pages(network, labels={"table": 1, label: 2}, exact=True):
        assert Counter(region.role for region in layout.regions) == {"table": 1, role: 2}


@pytest.mark.parametrize("name", ["article", "invoice-graph"])
def test_sample_completes_each_partial_layout_in_turn(name):
    starts = (build_layout(("table", 60, 300, 550, 420)), build_layout(("table", 60, 450, 550, 600)))
    layouts = sample_pages(get_shipped_network(name), start=starts)
    assert_valid_layouts(layouts)
    for index, layout in enumerate(layouts):
        assert layout.regions[0].role == "table"
        assert compute_ious(layout.fractions[:1], starts[index % 2].fractions)[0, 0] > 0.95
    assert np.mean([len(layout.regions) for layout in layouts]) > 1.5


@pytest.mark.parametrize(("labels", "message"), [({"unicorn": 1}, "no label or role"), ({"table": 99}, "at most 50")])
def test_sample_refuses_impossible_label_counts(labels, message):
    with pytest.raises(InputError, match=message):
        sample_pages(get_shipped_network("article"), labels=labels)


def test_sample_stops_after_the_maximum_number_of_attempts():
    full_page = build_layout(("table", 0, 0, 612, 792))
    with pytest.raises(InputError, match="failed for 1 pages after 12 attempts"):
        sample_pages(get_shipped_network("article"), 1, labels={"table": 2}, start=(full_page,))


def test_sample_allows_overlap_without_steering():
    layouts = sample_pages(get_shipped_network("article"), varied=False, steer=False, temperature=1.5)
    assert max(map(compute_overlap, layouts)) > 0


def test_sample_returns_nothing_for_no_indices():
    assert sample(get_shipped_network("article"), [], Request(), np.random.default_rng(0)) == []


def test_sample_reports_that_most_sampled_edges_are_kept():
    samples = sample(get_shipped_network("invoice-graph"), range(200), Request(varied=False), np.random.default_rng(0))
    totals = sum((one.counters for one in samples), Counter())
    assert totals["edges_kept"] > 0.87 * totals["edges_sampled"] > 0


def test_sample_batch_keeps_faithful_layouts_as_arrays():
    network = get_shipped_network("invoice-actions")
    batch = sample_batch(network, range(24), Request(varied=False), np.random.default_rng(0))
    assert isinstance(batch.layouts, LayoutArrays)
    assert list(batch.layouts) == sample_pages(network, varied=False)


def test_decode_layouts_replaces_failed_pages_only_with_spares_of_the_same_labels():
    network = build_untrained_network("graph", "fast", max_regions=6)
    label_counts = np.random.default_rng(0).integers(1, 4, (60, 2))
    request = Request(varied=False, labels={"a": 1}, exact=True)
    batch = decode_layouts(network, range(60), label_counts, request, np.random.default_rng(0))
    assert batch.counters["resampled"].any()
    assert [[layout.labels.count(label) for label in "ab"] for layout in batch.layouts] == label_counts.tolist()
