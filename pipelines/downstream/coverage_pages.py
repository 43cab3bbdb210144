"""Reads a random sample of real pages, and the first pages of a dataset, as grey images of one size."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random
from typing import NamedTuple

import cv2

from pipelines.downstream.detection.images import decode_grey_image
from pipelines.folders import Stored
from pipelines.readers.geometry import scale_size
from pipelines.readers.item import ImageLocator
from pipelines.readers.listing import Entry
from pipelines.readers.opener import Opener
from pipelines.readers.page_images import list_image_files, read_page_image, read_page_sizes
from pipelines.readers.planning import plan_inputs
from pipelines.readers.reading import read_item
from pipelines.readers.source import SkippedFile, SourcePage
from pipelines.storage.parquet import read_table
from schemas.boxes import Array
from schemas.errors import InputError

LONG_SIDE = 1000  # pixels


class RealPages(NamedTuple):
    """`documents` names the file of each of `images`."""

    images: list[Array]
    documents: list[str]
    skipped: list[SkippedFile]


def read_real_pages(inputs: Sequence[str], max_count: int, seed: int) -> RealPages:
    """Sample pages evenly from the PDFs and images of `inputs`, or else from those that its annotation files name."""
    rng = Random(seed)
    pages = RealPages([], [], [])
    with Opener() as opener:
        entries = list_image_files(inputs).entries or list(dict.fromkeys(_locate_annotated_images(inputs, opener)))
        rng.shuffle(entries)
        for position, entry in enumerate(entries):
            remaining_count = max_count - len(pages.images)
            if not remaining_count:
                break
            try:
                page_count = len(read_page_sizes(entry, opener))
                quota = min(page_count, math.ceil(remaining_count / (len(entries) - position)))
                indices = rng.sample(range(page_count), quota)
                images = [read_page_image(entry, index, opener, LONG_SIDE).pixels for index in indices]
            except InputError as error:
                pages.skipped.append(SkippedFile(entry.name, str(error)))
                continue
            pages.images.extend(images)
            pages.documents.extend([entry.name] * len(images))
    return pages


def _locate_annotated_images(inputs: Sequence[str], opener: Opener) -> Iterator[Entry]:
    for item in plan_inputs(inputs).items:
        locator = ImageLocator(item)
        for record in read_item(item, opener):
            if isinstance(record, SourcePage) and record.image and (entry := locator.locate(record.image)):
                yield entry


def read_dataset_pages(path: str, max_count: int) -> Iterator[Array]:
    """Return the first pages, each decoded on demand. Raise InputError if `path` is not a dataset with images."""
    dataset = Stored(path, "dataset")
    dataset.require_images()
    rows = ((row, file) for file in dataset.files for row in read_table(file, ["image"])["image"])
    images = (decode_grey_image(row["bytes"].as_py(), file) for row, file in islice(rows, max_count))
    return map(_resize_to_long_side, images)


def _resize_to_long_side(pixels: Array) -> Array:
    height, width = pixels.shape
    return cv2.resize(pixels, scale_size(width, height, LONG_SIDE), interpolation=cv2.INTER_AREA)
