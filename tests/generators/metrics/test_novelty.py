import numpy as np
import pytest

from generators.metrics.novelty import TrainingPages
from pipelines.stages.evaluate import score_layouts
from schemas.actions import Codec
from schemas.boxes import compute_areas
from tests.builders import build_layout
from tests.generators.builders import sample_corpus


def drop_region(layout, index):
    return layout.replace_regions(layout.regions[:index] + layout.regions[index + 1 :])


def sample_table_pages(page_count, table_count, seed):
    """Return pages whose stacked tables are so alike that most pairs of pages exceed a similarity of 0.8."""
    rng = np.random.default_rng(seed)
    boxes = np.array([(60, 40 + 250 * index, 550, 240 + 250 * index) for index in range(table_count)])
    noisy_boxes = boxes + rng.normal(0, 15, (page_count, table_count, 4))
    return [build_layout(*(("table", *box) for box in page)) for page in noisy_boxes.clip(0).tolist()]


def quantise_layout(layout):
    fractions = Codec(512, centred=False).quantise(layout.fractions) / 511
    return layout.replace_boxes(fractions * np.tile((layout.width, layout.height), 2))


@pytest.mark.parametrize(
    "transform",
    [
        lambda layout: layout.replace_boxes(layout.boxes + np.array([25, 40, 25, 40])),
        lambda layout: layout.replace_boxes(layout.boxes * [0.7, 0.85, 0.7, 0.85]),
        lambda layout: drop_region(layout, 0),
        lambda layout: drop_region(layout.replace_boxes(layout.boxes * 0.8 + 30), compute_areas(layout.boxes).argmax()),
    ],
    ids=["shifted", "scaled", "without a box", "moved without the largest box"],
)
def test_measure_novelty_detects_transformed_copies(transform):
    training = sample_corpus(40, count=7)
    assert TrainingPages(training).measure_novelty(list(map(transform, training))).copy_share == 1


def test_measure_novelty_finds_no_copies_among_new_pages():
    assert TrainingPages(sample_corpus(40, count=7)).measure_novelty(sample_corpus(40, 1, count=7)).copy_share == 0


@pytest.mark.parametrize("table_count", [1, 2, 3])
def test_measure_novelty_separates_small_copies_from_chance_matches(table_count):
    training = sample_table_pages(100, table_count, seed=0)
    training_pages = TrainingPages(training)
    assert training_pages.measure_novelty(list(map(quantise_layout, training))).copy_share > 0.95
    novelty = training_pages.measure_novelty(sample_table_pages(200, table_count, seed=1))
    assert novelty.nearest > 0.8 and novelty.pages == 200
    assert novelty.copy_share == pytest.approx(novelty.chance_copy_share, abs=0.04)
    assert 0 < novelty.chance_copy_share < 0.05


def test_score_layouts_reports_a_small_paged_corpus_as_a_copy_of_itself():
    pages = sample_table_pages(6, 2, seed=0)
    scores = score_layouts({"generated": pages}, pages, pages)["generated"]
    assert scores["copy_share"] == 1 and scores["chance_copy_share"] < 0.5
