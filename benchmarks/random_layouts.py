"""A corpus for the layout ablation: the invoice model's labels and fills, in boxes from a random page partition.

python -m benchmarks.random_layouts COUNT CORPUS
"""

import sys
from pathlib import Path

import numpy as np

from generators.request import Request
from generators.sampler import sample_batch
from pipelines import storage
from pipelines.models import read_model
from pipelines.storage.output_directory import MANIFEST
from pipelines.storage.parquet import encode_table
from schemas.arrow import corpus_to_table
from schemas.boxes import Box
from schemas.layout import Layout
from schemas.manifest import Manifest

HORIZONTAL_CUT_PROBABILITY = 0.7
# Shares of the size of the box that is cut or inset.
CUT_RANGE = (0.2, 0.8)
PAGE_MARGIN_RANGE = (0.01, 0.1)
REGION_MARGIN_RANGE = (0.0, 0.1)


def randomise_boxes(layout: Layout, rng: np.random.Generator) -> Layout:
    """Cut the largest part of the page in two until there is one part per region, and assign the parts at random."""
    parts = [sample_inner_box(Box(0, 0, layout.width, layout.height), PAGE_MARGIN_RANGE, rng)]
    while len(parts) < len(layout.regions):
        parts.sort(key=lambda box: box.area)
        largest = parts.pop()
        cut = rng.uniform(*CUT_RANGE)
        if rng.random() < HORIZONTAL_CUT_PROBABILITY:
            parts += [largest.crop_fraction(0, 0, 1, cut), largest.crop_fraction(0, cut, 1, 1)]
        else:
            parts += [largest.crop_fraction(0, 0, cut, 1), largest.crop_fraction(cut, 0, 1, 1)]
    return layout.replace_boxes(rng.permutation([sample_inner_box(part, REGION_MARGIN_RANGE, rng) for part in parts]))


def sample_inner_box(box: Box, margin_range: tuple[float, float], rng: np.random.Generator) -> Box:
    left, top, right, bottom = rng.uniform(*margin_range, 4)
    return box.crop_fraction(left, top, 1 - right, 1 - bottom)


def write_corpus(page_count: int, directory: Path) -> None:
    rng = np.random.default_rng(0)
    network = read_model("invoice").network()
    samples = sample_batch(network, range(page_count), Request(), rng)
    layouts = [randomise_boxes(layout, rng) for layout in samples.layouts]
    ids = list(map(str, range(page_count)))
    data = encode_table(corpus_to_table(ids, ids, [0] * page_count, layouts), page_count)
    storage.write_bytes(str(directory / "data" / "corpus-0.parquet"), data)
    manifest = Manifest("corpus", {"random": True}, network.config.roles, {"pages": page_count, "files": 1})
    (directory / MANIFEST).write_bytes(manifest.to_json())


if __name__ == "__main__":
    write_corpus(int(sys.argv[1]), Path(sys.argv[2]))
