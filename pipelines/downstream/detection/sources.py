"""Endless streams of training pages, and the batches that are built from them."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Protocol

import cv2
import numpy as np
from torch.utils.data import IterableDataset, default_collate, get_worker_info

from pipelines.downstream.detection.augmentation import build_training_example, splice_images
from pipelines.downstream.detection.config import InputSize
from pipelines.downstream.detection.images import LabelledImage, build_labelled_image, decode_grey_image
from pipelines.downstream.detection.loss import TrainingBatch
from pipelines.folders import Stored, parse_split_name
from pipelines.storage.parquet import read_table
from pipelines.torch_dataset import GenerateSettings, PageDataset
from schemas.errors import InputError
from schemas.roles import ROLES

_POOL_SIZE = 192  # synthetic pages that a worker holds, to mix documents and to use a page more than once
_MIN_POOL_SIZE = 16
_SPLICE_SHARE = 0.25


class PageSource(Protocol):
    @property
    def is_synthetic(self) -> bool:
        """Whether every region of every page is labelled, so that pages may be spliced."""

    def iterate_pages(self, rng: Random) -> Iterator[LabelledImage]:
        """Yield pages without end. Each DataLoader worker calls this with its own `rng`."""


@dataclass(frozen=True)
class RealPages:
    """Pages in memory."""

    pages: Sequence[LabelledImage]
    is_synthetic = False

    def iterate_pages(self, rng: Random) -> Iterator[LabelledImage]:
        while True:
            yield from rng.sample(self.pages, len(self.pages))


@dataclass(frozen=True)
class StoredPages:
    """The rows of datasets' Parquet `files`, read one file at a time."""

    files: Sequence[str]
    totals_in_table: bool = False
    is_synthetic = True

    @classmethod
    def from_datasets(cls, paths: Sequence[str], split: str, totals_in_table: bool = False) -> StoredPages:
        """Raise InputError if a dataset has no images, or if `split` is `train` and a dataset lacks it."""
        files = []
        datasets = [Stored(path, "dataset") for path in paths]
        for path, dataset in zip(paths, datasets, strict=True):
            dataset.require_images()
            split_files = [file for file in dataset.files if parse_split_name(file) == split]
            if split == "train" and not split_files:
                raise InputError(f"{path} has no page in the split train")
            files += split_files
        return cls(files, totals_in_table or all(dataset.has_totals_in_table for dataset in datasets))

    def iterate_pages(self, rng: Random) -> Iterator[LabelledImage]:
        while True:
            for file in rng.sample(self.files, len(self.files)):
                yield from self.read_file(file, rng)

    def read_file(self, file: str, rng: Random) -> Iterator[LabelledImage]:
        """Yield the pages of `file` in random order."""
        table = read_table(file, ["regions", "image"])
        for row in rng.sample(range(len(table)), len(table)):
            regions = table["regions"][row].as_py()
            pixels = decode_grey_image(table["image"][row]["bytes"].as_py(), file)
            boxes = np.reshape([region["box"] for region in regions], (-1, 4))
            roles = [region["role"] for region in regions]
            yield build_labelled_image(pixels, boxes, roles, ROLES, self.totals_in_table)


@dataclass(frozen=True)
class GeneratedPages:
    """Pages that are rendered on demand."""

    settings: GenerateSettings
    totals_in_table: bool = False
    is_synthetic = True

    def iterate_pages(self, rng: Random) -> Iterator[LabelledImage]:
        settings = replace(self.settings, count=None, seed=rng.getrandbits(48))
        for _, page in PageDataset(settings).iterate_pages():
            assert page.pixels is not None
            roles = [region.role for region in page.layout.regions]
            yield build_labelled_image(page.pixels, page.layout.boxes, roles, ROLES, self.totals_in_table)


class BatchStream(IterableDataset[TrainingBatch]):
    """Endless augmented batches, in which every source has an equal share.

    Args:
        reuse_count: How many examples are built from each synthetic page on average. Above 1, less time goes into
            rendering.
    """

    def __init__(
        self, sources: Sequence[PageSource], input_size: InputSize, batch_size: int, seed: str, reuse_count: int = 1
    ) -> None:
        self.sources = sources
        self.input_size = input_size
        self.batch_size = batch_size
        self.seed = seed
        self.reuse_count = reuse_count

    def __iter__(self) -> Iterator[TrainingBatch]:
        worker = get_worker_info()
        if worker:
            cv2.setNumThreads(1)
        rng = Random(f"{self.seed}/{worker.id if worker else 0}")
        streams = []
        for source in self.sources:
            pages = source.iterate_pages(rng)
            streams.append(self._mix_pages(pages, rng) if source.is_synthetic else pages)
        examples = (build_training_example(next(stream), self.input_size, rng) for stream in itertools.cycle(streams))
        return (default_collate(list(batch)) for batch in itertools.batched(examples, self.batch_size, strict=False))

    def _mix_pages(self, pages: Iterator[LabelledImage], rng: Random) -> Iterator[LabelledImage]:
        """Yield random members of a pool that `pages` keep renewing, some of them spliced with another."""
        pool = list(itertools.islice(pages, _MIN_POOL_SIZE))
        while True:
            if len(pool) < _POOL_SIZE:
                pool.append(next(pages))
            index = rng.randrange(len(pool))
            page = pool[index]
            if rng.random() * self.reuse_count < 1:
                pool[index] = next(pages)
            yield splice_images(page, rng.choice(pool), rng) if rng.random() < _SPLICE_SHARE else page
