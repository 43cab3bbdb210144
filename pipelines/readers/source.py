"""The input of a reader and the records that it yields."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, NamedTuple

import numpy as np

from pipelines.readers.limits import MAX_REGIONS_PER_PAGE, MAX_WORDS_PER_PAGE, check_limit
from pipelines.readers.names import parse_document_page
from schemas.appearance import Language
from schemas.boxes import Box
from schemas.layout import Layout, Region
from schemas.roles import guess_role
from schemas.text_statistics import compute_text_statistics


@dataclass(frozen=True)
class Source:
    """An open input file.

    Attributes:
        name: The file's path below its input, unique in a run.
        stream: Seekable, at offset 0.
        companions: The content of auxiliary files (OCR output, class names), by lower-case base name.
    """

    name: str
    stream: IO[bytes]
    companions: Mapping[str, bytes] = field(default_factory=dict)


class ImageReference(NamedTuple):
    """The image file of a page as its annotation file names it, and the page's index in that image file."""

    name: str
    page_index: int = 0


class SourcePage(NamedTuple):
    """A page with its boxes as the source states them.

    Attributes:
        document: The name shared by a document's pages. It is hashed before it is stored.
        number: The page's index in its document.
        layout: A width or height of 0 means that the source states none; it is then read from the image.
        image: None if the format has no image files.
        is_relative: The layout is 1 by 1, and is to be scaled to the image's size.
        collection: Pages with equal values get the same document kind. It is set from `Reader.scope`.
        language: The language of the page's words, if the reader has them.
    """

    document: str
    number: int
    layout: Layout
    image: ImageReference | None = None
    is_relative: bool = False
    collection: str = ""
    language: Language | None = None


class Omission(NamedTuple):
    """Boxes or pages that a reader left out. `counter` is the key in the manifest's counts."""

    counter: str
    amount: int = 1


class SkippedFile(NamedTuple):
    """An input file that contributes no page. `reason` has the form "category: detail" or "category"."""

    file: str
    reason: str


class PageCoverage(NamedTuple):
    """The pages of a multi-page PDF or TIFF that one annotation file describes. Other files may describe the rest."""

    file: str
    page_count: int
    annotated_indices: frozenset[int]


class Word(NamedTuple):
    box: Box
    text: str


SHAPE_WITHOUT_AREA = Omission("boxes/dropped as points, lines or tags")


def build_region(label: str, box: Box) -> Region:
    """Return a region with the role that `label` suggests. White space and Unicode composition are normalised."""
    label = " ".join(unicodedata.normalize("NFC", label).split()) or "other"
    return Region(label, guess_role(label), box)


def build_page(name: str, layout: Layout, image_name: str | None = None) -> SourcePage:
    """Return a page whose document and number are parsed from the file name `name`.

    `image_name` is the name of its image, if that differs from `name`.
    """
    document, number = parse_document_page(name)
    return SourcePage(document, number, layout, ImageReference(image_name or name))


def build_document_page(name: str, page_index: int, layout: Layout) -> SourcePage:
    """Return page `page_index` of the file `name`, or of the PDF or image file that has the same stem."""
    document, first_number = parse_document_page(name)
    return SourcePage(document, first_number + page_index, layout, ImageReference(name, page_index))


def add_text_statistics(regions: Sequence[Region], words: Sequence[Word], page_height: float) -> tuple[Region, ...]:
    """Return `regions` with the statistics of the `words` inside each; unchanged if there are no words."""
    check_limit(len(regions), MAX_REGIONS_PER_PAGE, "boxes on a page")
    check_limit(len(words), MAX_WORDS_PER_PAGE, "words on a page")
    if not words or not regions or page_height <= 0:
        return tuple(regions)
    frames = np.array([region.box for region in regions])
    word_boxes = np.array([word.box for word in words])
    statistics = compute_text_statistics(frames, word_boxes, [word.text for word in words], page_height)
    return tuple(region._replace(fill=fill) for region, fill in zip(regions, statistics, strict=True))
