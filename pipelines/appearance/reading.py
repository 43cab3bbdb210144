"""Finds the image of each page that a reader yields, and measures it within the limits on reading a file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib import import_module
from itertools import groupby
from typing import IO, NamedTuple, cast

from pipelines.readers.item import ImageLocator, Item
from pipelines.readers.listing import Entry
from pipelines.readers.opener import Opener
from pipelines.readers.registry import Reader, select_reader
from pipelines.readers.sandbox import collect_items
from pipelines.readers.source import SourcePage
from schemas.appearance import Language, PageAppearance
from schemas.errors import InputError
from schemas.layout import Layout

MAX_MEASURED_PAGES = 1000  # of one file, which one worker reads; a theme gains nothing from more
SECONDS_PER_PAGE = 0.1
_MAX_MISSING_IMAGES = 20  # in a row, after which no more are searched for near the annotation file
_FIRST_OCR_PAGE_COUNT = 8  # of a task's pages; of the later ones, every _OCR_INTERVAL-th has its language recognised
_OCR_INTERVAL = 12
_MEASUREMENT_MODULE = "pipelines.appearance.file_measurement"


class PageRequest(NamedTuple):
    """A page to measure. `language` is that which its reader found."""

    page_index: int
    layout: Layout
    language: Language | None
    may_use_ocr: bool


class AppearanceReader:
    """Measures the pages of one ingest task."""

    def __init__(self, opener: Opener) -> None:
        self._opener = opener
        self._page_count = 0
        self._missing_count = 0

    def measure_pages(self, item: Item, pages: Sequence[SourcePage]) -> Iterator[PageAppearance | None]:
        """Yield each page's appearance, or None if its image is missing or unreadable: its boxes remain valid."""
        locator = ImageLocator(item)
        for entry, group in groupby(pages, lambda page: self._locate_image(locator, page)):
            file_pages = list(group)
            try:
                appearances = self._measure_file(entry, file_pages) if entry else None
            except InputError:
                appearances = None
            yield from appearances or [None] * len(file_pages)

    def _locate_image(self, locator: ImageLocator, page: SourcePage) -> Entry | None:
        if page.image is None:
            return None
        if self._missing_count >= _MAX_MISSING_IMAGES:
            return locator.locate_in_inputs(page.image)
        try:
            entry = locator.locate(page.image)
        except InputError, OSError, ValueError:  # the annotation file may give any name
            entry = None
        self._missing_count = 0 if entry else self._missing_count + 1
        return entry

    def _measure_file(self, entry: Entry, pages: list[SourcePage]) -> list[PageAppearance | None]:
        requests = []
        for page in pages:
            may_use_ocr = self._page_count < _FIRST_OCR_PAGE_COUNT or self._page_count % _OCR_INTERVAL == 0
            requests.append(
                PageRequest(page.image.page_index if page.image else 0, page.layout, page.language, may_use_ocr)
            )
            self._page_count += 1
        is_pdf = entry.suffix == ".pdf"
        reader = cast(Reader, select_reader(entry.suffix))
        with self._opener.prepare_call(entry, reader, _measure_in_child, is_pdf, requests) as call:
            return list(collect_items(call if is_pdf else replace(call, module=_MEASUREMENT_MODULE)))


def _measure_in_child(stream: IO[bytes], is_pdf: bool, requests: list[PageRequest]) -> Iterator[PageAppearance | None]:
    """The import is deferred so that the parent process loads no decoder."""
    module = import_module(_MEASUREMENT_MODULE)
    return module.measure_pdf_pages(stream, requests) if is_pdf else module.measure_image_pages(stream, requests)
