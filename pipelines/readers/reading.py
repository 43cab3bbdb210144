"""Read one planned item, completely or not at all, and account for the images that it annotates."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from importlib import import_module
from typing import IO

from pipelines.analysis.detector import prepare_detector
from pipelines.readers.item import ImageLocator, Item
from pipelines.readers.limits import MB, check_limit
from pipelines.readers.listing import Entry
from pipelines.readers.names import is_pubmed_article
from pipelines.readers.opener import Opener
from pipelines.readers.page_images import read_page_sizes
from pipelines.readers.parsing import check_syntax
from pipelines.readers.registry import MULTI_PAGE_SUFFIXES, SAMPLE_BYTES, Reader, read_sample, select_reader
from pipelines.readers.sandbox import collect_items
from pipelines.readers.source import ImageReference, Omission, PageCoverage, SkippedFile, Source, SourcePage
from schemas.errors import InputError
from schemas.layout import Layout

_DEFAULT_PAGE_SIZE = (612, 792)  # Letter, in points
_UNREADABLE_ANNOTATIONS = "annotations unreadable: its annotation file was skipped"
_NOT_ANNOTATED = "not annotated: an annotation file names it but has no page for it"


def read_item(item: Item, opener: Opener) -> Iterator[SourcePage | Omission | SkippedFile | PageCoverage]:
    """Yield the item's pages in absolute units, and a record for everything that is left out.

    A file that cannot be read to its end yields no page: it and its images yield a SkippedFile each.
    """
    try:
        reader = _detect_reader(item.entry, opener)
        records = iterate_records(item, reader, opener)
        yield from records if reader.scope == "document" else _attach_images(records, item, reader, opener)
    except InputError as error:
        yield SkippedFile(item.entry.name, str(error))
        for image in item.images:
            yield SkippedFile(image.name, _UNREADABLE_ANNOTATIONS)


def iterate_records(item: Item, reader: Reader, opener: Opener) -> Iterator[SourcePage | Omission]:
    """Yield what `reader` finds in the item. Any InputError is raised before the first record."""
    companions = {}
    for companion in item.companions:
        check_limit(companion.size / MB, reader.max_file_mb, "MB in an auxiliary file")
        companions[posixpath.basename(companion.name).lower()] = opener.read_bytes(companion)
    with opener.prepare_call(item.entry, reader, _run_reader, reader, item.entry.key, companions) as call:
        yield from collect_items(replace(call, setup=prepare_detector) if reader.uses_detector else call)


def _run_reader(
    stream: IO[bytes], reader: Reader, name: str, companions: Mapping[str, bytes]
) -> Iterator[SourcePage | Omission]:
    """Run in the child process. Give each page the collection that decides its document kind."""
    for record in import_module(reader.module_path).read_pages(Source(name, stream, companions)):
        if isinstance(record, SourcePage):
            collection = {"document": record.document, "dataset": name, "image": posixpath.dirname(name)}[reader.scope]
            record = _mark_article(record)._replace(collection=f"{reader.module}:{collection}")
        yield record


def _mark_article(page: SourcePage) -> SourcePage:
    """Roles do not distinguish an article from a report, but a PubMed Central id does."""
    layout = page.layout
    if layout.kind != "report" or not is_pubmed_article(page.document):
        return page
    return page._replace(layout=Layout(layout.width, layout.height, layout.regions, "article"))


def _detect_reader(entry: Entry, opener: Opener) -> Reader:
    if not entry.size and entry.suffix != ".txt":  # an empty YOLO file is a page without boxes
        raise InputError("empty")
    if reader := select_reader(entry.suffix):
        return reader
    with opener.open(entry) as stream:
        sample = read_sample(stream)
    if reader := select_reader(entry.suffix, sample):
        return reader
    if entry.size <= SAMPLE_BYTES:
        check_syntax(entry.suffix, opener.read_bytes(entry))
    raise InputError(f"not a known format: {entry.suffix[1:].upper()} of no supported annotation tool")


def _attach_images(
    records: Iterable[SourcePage | Omission], item: Item, reader: Reader, opener: Opener
) -> Iterator[SourcePage | Omission | SkippedFile | PageCoverage]:
    """Give pages the sizes of their images where needed, then report the images and pages without annotations."""
    locator = ImageLocator(item)
    get_page_sizes = lru_cache(maxsize=1)(partial(_try_read_page_sizes, opener=opener))
    annotated_pages: dict[Entry, set[int]] = defaultdict(set)
    for record in records:
        if isinstance(record, Omission) or record.image is None:
            yield record
            continue
        reference = record.image
        image = locator.locate_in_inputs(reference)
        if image is None and reader.scope == "image" and item.images:  # the file was renamed after labelling
            image = item.images[0]
        if image:
            annotated_pages[image].add(reference.page_index)
            reference = ImageReference(image.name, reference.page_index)
        page = record._replace(image=reference)
        if page.is_relative or not (page.layout.width and page.layout.height):
            image = image or locator.locate(reference)
            sizes = get_page_sizes(image) if image else []
            page = _apply_size(page, sizes[reference.page_index] if 0 <= reference.page_index < len(sizes) else None)
        yield page
    for image in item.images:
        if image not in annotated_pages:
            yield SkippedFile(image.name, _NOT_ANNOTATED)
        elif image.suffix in MULTI_PAGE_SUFFIXES and (page_count := len(get_page_sizes(image))) > 1:
            yield PageCoverage(image.name, page_count, frozenset(annotated_pages[image]))


def count_unannotated_pages(coverages: Iterable[PageCoverage]) -> int:
    """Count the pages of annotated files that no annotation file describes."""
    remaining_by_file: dict[str, set[int]] = {}
    for coverage in coverages:
        remaining = remaining_by_file.setdefault(coverage.file, set(range(coverage.page_count)))
        remaining -= coverage.annotated_indices
    return sum(map(len, remaining_by_file.values()))


def _try_read_page_sizes(image: Entry, opener: Opener) -> list[tuple[float, float]]:
    """Return no sizes for an unreadable image; its annotations remain valid."""
    try:
        return read_page_sizes(image, opener)
    except InputError:
        return []


def _apply_size(page: SourcePage, size: tuple[float, float] | None) -> SourcePage:
    """Without a `size`, relative boxes get the default page size; absolute ones are left for normalisation to count."""
    if page.is_relative:
        return page._replace(layout=page.layout.resize(*size or _DEFAULT_PAGE_SIZE), is_relative=False)
    if size:
        return page._replace(layout=Layout(*size, page.layout.regions, page.layout.kind))
    return page
