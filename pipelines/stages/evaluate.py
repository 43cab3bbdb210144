"""Scores generated layouts and graphs against real ones, next to what real pages score against each other."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from generators.metrics.geometry import compute_action_rates, compute_alignment, compute_max_iou, compute_overlap
from generators.metrics.graphs import compute_discrepancy, layout_to_adjacency, shuffle_edges
from generators.metrics.novelty import TrainingPages
from render.preview import build_contact_sheet, draw_overlay
from schemas.errors import InputError
from schemas.layout import Layout

Scores = dict[str, dict[str, float]]

MIN_REAL_PAGES = 4
NOVELTY_SAMPLE_SIZE = 500  # pages of each set
PICTURE_COLUMNS = 6
THUMBNAIL_SIZE = (220, 290)  # pixels


class _Comparison(NamedTuple):
    """The layouts of one row of scores, and the real ones that they are compared with."""

    layouts: Sequence[Layout]
    reference: Sequence[Layout]


def score_layouts(
    generated: Mapping[str, Sequence[Layout]],
    real: Sequence[Layout],
    train: Sequence[Layout] | None = None,
    *,
    fid_steps: int = 0,
    fid_size: int = 256,
    seed: int = 0,
    device: str = "auto",
) -> Scores:
    """Return a row of scores for each named set of generated layouts in `generated`, and the row `real`.

    Args:
        generated: Generated layouts by name.
        real: Real layouts that the model was not trained on.
        train: The model's training layouts, which add the novelty scores.
        fid_steps: Training steps of the FID feature extractor; 0 omits FID.
        fid_size: Side of the extractor's input images, in pixels.
        seed: Seeds the real baseline and the extractor.
        device: Where the extractor runs.

    Raises:
        InputError: `real` has fewer than MIN_REAL_PAGES layouts.
    """
    rng = np.random.default_rng(seed)
    comparisons = _build_comparisons(generated, real, train, rng)
    scores = {name: _score_geometry(comparison) for name, comparison in comparisons.items()}
    if train:
        training_pages = TrainingPages(train)
        for name, layouts in {**generated, "real": real}.items():
            novelty = training_pages.measure_novelty(layouts[:NOVELTY_SAMPLE_SIZE])
            scores[name]["nearest"] = novelty.nearest
            scores[name]["copy_share"] = novelty.copy_share
            scores[name]["chance_copy_share"] = novelty.chance_copy_share
    if fid_steps:
        for name, row in _score_fid(comparisons, train or real, fid_steps, fid_size, device, rng).items():
            scores[name] = scores.get(name, {}) | row
    return scores


def score_graphs(
    generated: Mapping[str, Sequence[Layout]],
    real: Sequence[Layout],
    train: Sequence[Layout] | None = None,
    seed: int = 0,
) -> Scores:
    """Return the MMDs of the layouts' visibility graphs, in the rows of `score_layouts`.

    The extra row `random` has random graphs with the node and edge counts of the real ones.
    """
    rng = np.random.default_rng(seed)
    graph_sets = {
        name: (list(map(layout_to_adjacency, layouts)), list(map(layout_to_adjacency, reference)))
        for name, (layouts, reference) in _build_comparisons(generated, real, train, rng).items()
    }
    real_graphs = list(map(layout_to_adjacency, real))
    graph_sets["random"] = ([shuffle_edges(graph, rng) for graph in real_graphs], real_graphs)
    return {
        name: {"graphs": len(graphs), **compute_discrepancy(reference, graphs)._asdict()}
        for name, (graphs, reference) in graph_sets.items()
    }


def draw_graph_comparison(generated: Sequence[Layout], real: Sequence[Layout]) -> bytes:
    """Return a PNG with real graphs in its top row and generated ones below."""
    column_count = min(PICTURE_COLUMNS, len(generated), len(real))
    layouts = [*real[:column_count], *generated[:column_count]]
    return build_contact_sheet([draw_overlay(layout, size=THUMBNAIL_SIZE) for layout in layouts], column_count)


def _build_comparisons(
    generated: Mapping[str, Sequence[Layout]],
    real: Sequence[Layout],
    train: Sequence[Layout] | None,
    rng: np.random.Generator,
) -> dict[str, _Comparison]:
    """Compare each generated set with `real`. The row `real` compares training pages with it, or its two halves."""
    if len(real) < MIN_REAL_PAGES:
        raise InputError(f"at least {MIN_REAL_PAGES} real pages are needed; got {len(real)}")
    if train:
        indices = rng.permutation(len(train))[: max(map(len, generated.values()))]
        baseline = _Comparison([train[index] for index in indices], real)
    else:
        shuffled = [real[index] for index in rng.permutation(len(real))]
        baseline = _Comparison(shuffled[::2], shuffled[1::2])
    return {name: _Comparison(layouts, real) for name, layouts in generated.items()} | {"real": baseline}


def _score_geometry(comparison: _Comparison) -> dict[str, float]:
    layouts, reference = comparison
    return {
        "pages": len(layouts),
        "max_iou": compute_max_iou(reference, layouts),
        "alignment": float(np.mean([compute_alignment(layout) for layout in layouts])),
        "overlap": float(np.mean([compute_overlap(layout) for layout in layouts])),
        **compute_action_rates(layouts),
    }


def _score_fid(
    comparisons: dict[str, _Comparison],
    training_layouts: Sequence[Layout],
    steps: int,
    image_size: int,
    device: str,
    rng: np.random.Generator,
) -> Scores:
    """Train a feature extractor, and score `comparisons` and two corrupted versions of the real baseline."""
    import torch

    from generators.device import resolve_device
    from generators.metrics.fid import FeatureExtractor, add_gaussian_noise, compute_frechet_distance, shuffle_regions

    torch.manual_seed(int(rng.integers(2**62)))
    labels = sorted({label for layout in training_layouts for label in layout.labels})
    extractor = FeatureExtractor(labels, image_size, resolve_device(device))
    extractor.fit_weights(training_layouts, steps, rng)
    baseline = comparisons["real"]
    comparisons = comparisons | {
        "real + noise": baseline._replace(layouts=add_gaussian_noise(baseline.layouts, rng)),
        "real, shuffled": baseline._replace(layouts=shuffle_regions(baseline.layouts, rng)),
    }
    references = {id(reference): reference for _, reference in comparisons.values()}
    reference_features = {key: extractor.extract_features(reference) for key, reference in references.items()}
    scores: Scores = {}
    for name, (layouts, reference) in comparisons.items():
        distance = compute_frechet_distance(extractor.extract_features(layouts), reference_features[id(reference)])
        scores[name] = {"pages": len(layouts), "fid": distance}
    return scores
