"""COCO detection files. They are streamed, so that PubLayNet's whole training set fits in memory."""

import re
from array import array
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from pipelines.readers.formats.doclaynet import restore_page_size
from pipelines.readers.geometry import INVALID_BOX, build_box, compute_polygon_box, parse_number, rotate_box
from pipelines.readers.parsing import iterate_json_items
from pipelines.readers.source import Omission, Source, SourcePage, build_page, build_region
from schemas.boxes import Box
from schemas.errors import InputError
from schemas.layout import Layout, Region

_INTEGER_TEXT = re.compile(r"-?\d+\.0*")

# Compressed RLE stores each count in characters from "0", five bits at a time.
_RLE_CHARACTER_OFFSET = ord("0")
_RLE_DATA_MASK, _RLE_SIGN_BIT, _RLE_CONTINUATION_BIT = 0x1F, 0x10, 0x20


def read_pages(source: Source) -> Iterator[SourcePage | Omission]:
    """Yield a page for each of `images`, in order. The three lists may be in any order, so each takes one pass."""
    categories = _read_categories(source.stream)
    pages = _read_images(source)
    category_indices = {category_id: index for index, category_id in enumerate(categories)}
    page_indices = {image_id: index for index, image_id in enumerate(pages)}
    box_pages, box_categories, coordinates = array("i"), array("i"), array("d")
    for annotation in iterate_json_items(source.stream, "annotations"):
        page_index = page_indices.get(_normalise_id(annotation.get("image_id")))
        category_index = category_indices.get(_normalise_id(annotation.get("category_id")))
        if page_index is None or category_index is None:
            yield Omission("boxes/dropped for an unknown image or category")
            continue
        box_pages.append(page_index)
        box_categories.append(category_index)
        coordinates.extend(parse_annotation_box(annotation))

    order = np.argsort(box_pages, kind="stable")
    page_starts = np.searchsorted(np.array(box_pages)[order], np.arange(len(pages) + 1)).tolist()
    boxes = np.frombuffer(coordinates).reshape(-1, 4)
    category_array = np.array(box_categories)
    templates = list(categories.values())
    for page_index, page in enumerate(pages.values()):
        rows = order[page_starts[page_index] : page_starts[page_index + 1]]
        regions = tuple(
            Region(templates[category].label, templates[category].role, Box(*box))
            for category, box in zip(category_array[rows].tolist(), boxes[rows].tolist(), strict=True)
        )
        yield page._replace(layout=restore_page_size(Layout(page.layout.width, page.layout.height, regions)))


def _normalise_id(value: Any) -> str:
    """Return the same key for 1, 1.0, "1" and "1.0"."""
    text = str(value)
    return text.partition(".")[0] if "." in text and _INTEGER_TEXT.fullmatch(text) else text


def _read_categories(stream: IO[bytes]) -> dict[str, Region]:
    """Return a region with the label and role of each category id."""
    regions: dict[str, Region] = {}
    for category in iterate_json_items(stream, "categories"):
        region = build_region(str(category["name"] or ""), INVALID_BOX)
        if regions.setdefault(_normalise_id(category["id"]), region).label != region.label:
            raise InputError("broken: two categories have the same id")
    return regions


def _read_images(source: Source) -> dict[str, SourcePage]:
    """Return a page without regions for each image id."""
    pages = {}
    for image in iterate_json_items(source.stream, "images"):
        image_id = _normalise_id(image["id"])
        if image_id in pages:
            raise InputError("broken: two images have the same id")
        layout = Layout(parse_number(image.get("width") or 0), parse_number(image.get("height") or 0), ())
        page = build_page(str(image.get("file_name") or f"{source.name}#{image_id}"), layout)
        if "doc_name" in image:  # DocLayNet
            page = page._replace(document=str(image["doc_name"]), number=int(image.get("page_no") or 0))
        pages[image_id] = page
    if not pages:
        raise InputError("not a known format: JSON without COCO's images")
    return pages


def parse_annotation_box(annotation: dict[str, Any]) -> Box:
    """Return the upright box from `bbox`, or else from `segmentation`; INVALID_BOX if neither is usable."""
    try:
        if any(annotation.get("bbox") or ()):
            box = build_box(*map(float, annotation["bbox"][:4]))
            attributes = annotation.get("attributes")
            angle = attributes.get("rotation") if isinstance(attributes, dict) else None  # CVAT: about the centre
            return rotate_box(box, angle) if isinstance(angle, int | float) else box
        segmentation = annotation["segmentation"]
        if isinstance(segmentation, dict):
            return _compute_mask_box(segmentation)
        return compute_polygon_box(np.hstack(segmentation, dtype=float).tolist())
    except KeyError, TypeError, ValueError, ZeroDivisionError:
        return INVALID_BOX


def _compute_mask_box(mask: dict[str, Any]) -> Box:
    """Return the box of a run-length mask: column-major runs that alternate, starting with background."""
    height = int(mask["size"][0])
    counts = _decompress_counts(mask["counts"]) if isinstance(mask["counts"], str) else mask["counts"]
    coordinates: list[float] = []
    offset = 0
    for index, count in enumerate(counts):
        if index % 2 and count > 0:
            first_column, first_row = divmod(offset, height)
            last_column, last_row = divmod(offset + count - 1, height)
            if last_column > first_column:
                first_row, last_row = 0, height - 1
            coordinates += [first_column, first_row, last_column + 1, last_row + 1]
        offset += count
    return compute_polygon_box(coordinates)


def _decompress_counts(text: str) -> list[int]:
    """Decode the string form of run lengths. pycocotools' C decoder is not used, as it validates no input."""
    counts: list[int] = []
    value = shift = 0
    for character in text:
        code = ord(character) - _RLE_CHARACTER_OFFSET
        value |= (code & _RLE_DATA_MASK) << shift
        shift += _RLE_DATA_MASK.bit_length()
        if code & _RLE_CONTINUATION_BIT:
            continue
        if code & _RLE_SIGN_BIT:
            value -= 1 << shift
        is_difference = len(counts) > 2  # from the previous run of the same value
        counts.append(value + counts[-2] if is_difference else value)
        value = shift = 0
    return counts
