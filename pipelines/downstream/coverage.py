"""Scores how many real pages have a look-alike in a dataset, beside the score that other real pages reach.

A real page is covered if a candidate is nearer than its k-th nearest real neighbour (Naeem et al. 2020).
"""

from collections.abc import Iterable, Sequence
from itertools import batched
from statistics import fmean
from typing import NamedTuple

import cv2
import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch.nn import functional

from pipelines.downstream.coverage_pages import RealPages
from pipelines.downstream.detection.images import resize_to_input
from pipelines.downstream.detection.inference import load_detector
from render.backend.raster import encode_png
from schemas.boxes import Array
from schemas.errors import InputError

MIN_REAL_PAGE_COUNT = 8
MAX_NEIGHBOUR_COUNT = 5
GENERATED_PAGES_PER_REAL_PAGE = 4  # one lucky document can cover a whole template, so scores are averaged over groups
PICTURE_PAIR_COUNT = 12
_PAIRS_PER_ROW = 3
_TILE_SIZE = (300, 400)  # width and height in pixels
_BACKGROUND_LEVEL = 110
_PAIR_GAP = 12  # pixels
_LAYOUT_GRID = (3, 2)  # rows and columns over which the coarsest features are pooled
_STYLE_STAGES = slice(1, None)  # strides 8, 16 and 32


class Coverage(NamedTuple):
    """`scores` has the rows `generated` and `real`. `picture` is a PNG."""

    scores: dict[str, dict[str, float]]
    picture: bytes


def measure_coverage(real: RealPages, generated: Iterable[Array]) -> Coverage:
    """Compare grey page images. Raise InputError if there are fewer than MIN_REAL_PAGE_COUNT real ones."""
    if len(real.images) < MIN_REAL_PAGE_COUNT:
        raise InputError(f"coverage needs at least {MIN_REAL_PAGE_COUNT} real pages; found {len(real.images)}")
    real_features = np.stack([embed_page(image) for image in real.images])
    embeddings, tiles = zip(*((embed_page(image), _resize_to_tile(image)) for image in generated), strict=True)
    generated_features = np.stack(embeddings)
    distances = cdist(real_features, generated_features)
    least_covered = np.argsort(-distances.min(1), kind="stable")[:PICTURE_PAIR_COUNT]
    pairs = [(_resize_to_tile(real.images[index]), tiles[distances[index].argmin()]) for index in least_covered]
    return Coverage(score_coverage(real_features, real.documents, generated_features), _draw_pairs(pairs))


@torch.inference_mode()
def embed_page(grey: Array) -> Array:
    """Return a unit vector of the detector's backbone features: their statistics for style, a grid for layout."""
    network = load_detector().network
    pyramid = network.compute_pyramid(torch.from_numpy(resize_to_input(grey, network.input_size)[0])[None])
    parts = [statistic for stage in pyramid[_STYLE_STAGES] for statistic in torch.std_mean(stage, dim=(2, 3))]
    parts.append(functional.adaptive_avg_pool2d(pyramid[-1], _LAYOUT_GRID).flatten(1))
    return functional.normalize(torch.cat([functional.normalize(part) for part in parts], 1))[0].numpy()


def score_coverage(real: Array, documents: Sequence[str], generated: Array) -> dict[str, dict[str, float]]:
    """Score each half of the [pages, features] `real` against the other half, and against as many of `generated`.

    Both scores grow with the number of candidates, so only equal numbers can be compared.
    """
    is_first_half = _split_in_half(documents)
    rows: dict[str, list[tuple[float, float]]] = {"generated": [], "real": []}
    for queries, others in ((real[is_first_half], real[~is_first_half]), (real[~is_first_half], real[is_first_half])):
        neighbour_count = min(MAX_NEIGHBOUR_COUNT, max(1, len(queries) // 4))
        radii = np.sort(cdist(queries, queries))[:, neighbour_count]
        count = min(len(others), len(generated))
        for name, candidates in (("generated", generated), ("real", others)):
            groups = cdist(queries, candidates[: len(candidates) // count * count]).reshape(len(queries), -1, count)
            nearest = groups.min(2)
            rows[name].append((float((nearest <= radii[:, None]).mean()), float(nearest.mean())))
    page_counts = {"generated": len(generated), "real": len(real)}
    return {
        name: {
            "pages": page_counts[name],
            "coverage": fmean(coverage for coverage, _ in halves),
            "distance": fmean(distance for _, distance in halves),
        }
        for name, halves in rows.items()
    }


def _split_in_half(documents: Sequence[str]) -> Array:
    """Return a mask of about half of the pages. Documents stay whole unless one is most of the pages."""
    _, indices, sizes = np.unique(documents, return_inverse=True, return_counts=True)
    is_first_half = np.zeros(len(documents), bool)
    for document in np.argsort(-sizes, kind="stable")[::2]:
        is_first_half |= indices == document
    is_balanced = min(is_first_half.sum(), (~is_first_half).sum()) >= len(documents) / 4
    return is_first_half if is_balanced else np.arange(len(documents)) % 2 == 0


def _resize_to_tile(image: Array) -> Array:
    width, height = _TILE_SIZE
    scale = min((width - 2) / image.shape[1], height / image.shape[0])
    size = max(1, int(scale * image.shape[1])), max(1, int(scale * image.shape[0]))
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def _draw_pairs(pairs: Sequence[tuple[Array, Array]]) -> bytes:
    """Return a PNG with the tile of each real page on the left of that of its nearest generated page."""
    width, height = _TILE_SIZE
    rows = list(batched(pairs, _PAIRS_PER_ROW, strict=False))
    pair_width = 2 * width + _PAIR_GAP
    picture = np.full((len(rows) * (height + _PAIR_GAP), _PAIRS_PER_ROW * pair_width), _BACKGROUND_LEVEL, np.uint8)
    for row_index, row in enumerate(rows):
        for pair_index, pair in enumerate(row):
            for side, tile in enumerate(pair):
                x, y = pair_index * pair_width + side * width, row_index * (height + _PAIR_GAP)
                picture[y : y + tile.shape[0], x : x + tile.shape[1]] = tile
    return encode_png(picture)
