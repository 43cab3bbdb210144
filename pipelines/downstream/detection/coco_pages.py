"""Reads the pages of a COCO file, with their images, for training and scoring."""

import io
import posixpath
from collections import defaultdict
from collections.abc import Iterator

import cv2

from pipelines import storage
from pipelines.downstream.detection.images import LabelledImage, build_labelled_image, decode_grey_image
from pipelines.readers.formats import coco
from pipelines.readers.limits import MAX_REGIONS_PER_PAGE
from pipelines.readers.normalisation import Filters, normalise_layout
from pipelines.readers.source import Source, SourcePage
from schemas.errors import InputError
from schemas.layout import Layout
from schemas.roles import TABLE

_MAX_LONG_SIDE = 1200  # pixels; about twice the network's input, which bounds the memory of large scans


def read_coco_pages(path: str) -> list[LabelledImage]:
    """Labels are read and repaired as by `ingest`, so every category whose name suggests a table is one.

    A table's box is taken as labelled, with or without its totals. Raise InputError if the file has no table, or if an
    image is missing, unreadable or rotated against its labels.
    """
    return [page for _, page in _read_document_pages(path)]


def read_coco_documents(path: str) -> list[list[LabelledImage]]:
    """Return the pages of `read_coco_pages` by document. A dataset tool's augmented copies of a page share one."""
    pages_by_document = defaultdict(list)
    for document, page in _read_document_pages(path):
        pages_by_document[document].append(page)
    return list(pages_by_document.values())


def _read_document_pages(path: str) -> Iterator[tuple[str, LabelledImage]]:
    """Yield each page after the name of its document."""
    path = storage.resolve_path(path)
    source = Source(path, io.BytesIO(storage.read_bytes(path)))
    try:
        pages = [page for page in coco.read_pages(source) if isinstance(page, SourcePage)]
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a COCO file ({type(error).__name__}: {error})") from error
    roles = {region.role for page in pages for region in page.layout.regions}
    if TABLE not in roles:
        raise InputError(f"{path} has no box of a category named like a table")
    names = [page.image.name.replace("\\", "/") if page.image else "" for page in pages]
    directory = _find_image_directory(path, names[0])
    for name, page in zip(names, pages, strict=True):
        yield page.document, _read_page(posixpath.join(directory, name), page, roles, path)


def _find_image_directory(path: str, image_name: str) -> str:
    """COCO does not say where the images are. These are the directories that CVAT, PubLayNet and COCO itself use."""
    parent, file_name = posixpath.split(path)
    subset = posixpath.splitext(file_name)[0].removeprefix("instances_")
    directories = [
        storage.join_path(root, *names)
        for root in (parent, posixpath.dirname(parent))
        for names in ((), (subset,), ("images", subset), ("images",))
    ]
    for directory in directories:
        if storage.is_file(posixpath.join(directory, image_name)):
            return directory
    raise InputError(f"{path} names the image {image_name}, which is in none of {', '.join(directories)}")


def _read_page(image_path: str, page: SourcePage, labelled_roles: set[str], coco_path: str) -> LabelledImage:
    pixels = decode_grey_image(storage.read_bytes(image_path), image_path)
    height, width = pixels.shape
    layout = page.layout
    if not (layout.width and layout.height):
        layout = Layout(width, height, layout.regions, layout.kind)
    if width != height and (layout.width, layout.height) == (height, width):
        raise InputError(
            f"{image_path} is {width} by {height} pixels but {coco_path} says {height} by {width}: "
            "it was rotated after labelling, or labelled without its EXIF rotation"
        )
    repaired = normalise_layout(layout, Filters()).layout
    if repaired is None:
        raise InputError(f"{coco_path} gives {image_path} an invalid size or more than {MAX_REGIONS_PER_PAGE:,} boxes")
    if (scale := _MAX_LONG_SIDE / max(width, height)) < 1:
        pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    boxes = repaired.fractions * (pixels.shape[::-1] * 2)
    return build_labelled_image(pixels, boxes, [region.role for region in repaired.regions], labelled_roles)
