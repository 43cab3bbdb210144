"""Draw a corpus's regions over the pages that it was read from. The corpus itself holds no source pixels."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress

import cv2

from pipelines import storage
from pipelines.folders import Stored
from pipelines.readers.item import ImageLocator, Item
from pipelines.readers.limits import MAX_PAGES_PER_FILE
from pipelines.readers.opener import Opener
from pipelines.readers.page_images import read_page_image
from pipelines.readers.planning import plan_inputs
from pipelines.readers.reading import read_item
from pipelines.readers.registry import PAGE_IMAGE_SUFFIXES
from pipelines.readers.source import ImageReference, SourcePage
from pipelines.stages.corpus_shards import compute_page_id
from pipelines.storage.output_file import check_output_file
from pipelines.storage.parquet import read_table
from render.preview import build_contact_sheet, draw_overlay
from schemas.arrow import LAYOUT_COLUMNS, table_to_layouts
from schemas.boxes import Array
from schemas.errors import InputError
from schemas.layout import Layout

PAGE_COUNT = 12
_TILE_SIZE = (660, 860)  # pixels
_SUFFIXES = (".png", ".jpg", ".jpeg")

_Paths = Sequence[str | os.PathLike[str]]


def check_preview_path(path: str, inputs: _Paths, corpus: str, overwrite: bool) -> str:
    """Return the absolute `path`. Raise InputError unless it is an image file outside `corpus` and `inputs`."""
    if not path.lower().endswith(_SUFFIXES):
        raise InputError(f"--preview must end in .png or .jpg; got {path}")
    canonical_path = storage.resolve_links(storage.resolve_path(path))
    for location in (corpus, *inputs):
        if f"{canonical_path}/".startswith(f"{storage.resolve_links(storage.resolve_path(location))}/"):
            raise InputError(f"--preview {path} must lie outside the corpus and the inputs; it is in {location}")
    input_paths = [entry.path for entry in plan_inputs(inputs).entries] if storage.is_file(canonical_path) else []
    return check_output_file(path, overwrite, input_paths)


def write_source_preview(path: str, inputs: _Paths, corpus: str) -> None:
    """Write the first PAGE_COUNT pages of `corpus` to the image file `path`. A page without an image is blank."""
    stored = Stored(corpus, "corpus")
    layouts = _read_first_layouts(stored)
    tiles = []
    with Opener() as opener:
        for item in plan_inputs(inputs, excluded_directory=stored.path).items:
            for position, reference in enumerate(_iterate_image_references(item, opener)):
                if layout := layouts.pop(compute_page_id(item.entry.key, position), None):
                    tiles.append(_draw_page(layout, item, reference, opener))
                if not layouts:
                    break
            if not layouts:
                break
    storage.write_bytes(path, build_contact_sheet(tiles, suffix=posixpath.splitext(path)[1]))


def _read_first_layouts(corpus: Stored) -> dict[str, Layout]:
    layouts: dict[str, Layout] = {}
    for file in corpus.files:
        table = read_table(file, ["id", *LAYOUT_COLUMNS]).slice(0, PAGE_COUNT - len(layouts))
        layouts.update(zip(table["id"].to_pylist(), table_to_layouts(table), strict=True))
        if len(layouts) == PAGE_COUNT:
            break
    return layouts


def _iterate_image_references(item: Item, opener: Opener) -> Iterator[ImageReference | None]:
    """Yield a reference for each page that the item may have, without analysing an unlabelled file again."""
    if item.entry.suffix in PAGE_IMAGE_SUFFIXES:
        return (ImageReference(item.entry.name, page_index) for page_index in range(MAX_PAGES_PER_FILE))
    return (record.image for record in read_item(item, opener) if isinstance(record, SourcePage))


def _draw_page(layout: Layout, item: Item, reference: ImageReference | None, opener: Opener) -> Array:
    with suppress(InputError, OSError, ValueError):  # an annotation file may give any name
        if reference and (entry := ImageLocator(item).locate(reference)):
            pixels = read_page_image(entry, reference.page_index, opener, max(_TILE_SIZE), colour=True).pixels
            return draw_overlay(layout, cv2.imencode(".bmp", pixels)[1].tobytes(), _TILE_SIZE, has_role_names=True)
    return draw_overlay(layout, size=_TILE_SIZE)
