"""Decode the pixels of input pages, as a viewer shows them and within the limits on reading a file."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from importlib import import_module
from typing import IO, NamedTuple, Protocol, cast

from pipelines.readers.listing import Entry, InputPaths, Listing, list_inputs
from pipelines.readers.opener import Opener
from pipelines.readers.registry import PAGE_IMAGE_SUFFIXES, Reader, select_reader
from pipelines.readers.sandbox import collect_items, stream_items
from pipelines.readers.source import SkippedFile
from schemas.boxes import Array
from schemas.errors import InputError


class PageImage(NamedTuple):
    """One page of a PDF or an image file.

    Attributes:
        entry: The file.
        page_index: From 0.
        page_count: Of the file.
        width: In the units of the page's layout: points in a PDF, otherwise pixels at full resolution.
        height: Likewise.
        pixels: uint8, [rows, columns] grey or [rows, columns, 3] BGR.
    """

    entry: Entry
    page_index: int
    page_count: int
    width: float
    height: float
    pixels: Array


class PagedFile(Protocol):
    """What `open_pages(stream)` returns in the readers of PAGE_IMAGE_SUFFIXES."""

    page_count: int

    def get_page_size(self, page_index: int) -> tuple[float, float]: ...

    def render_page(self, page_index: int, long_side: int | None, colour: bool) -> Array: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class _RenderRequest:
    entry: Entry
    long_side: int | None
    colour: bool
    page_index: int | None = None  # None selects every page


def list_image_files(inputs: InputPaths, excluded_directory: str | None = None) -> Listing:
    """List the PDFs and images of `inputs`, annotated or not. Other files are reported as skipped."""
    entries, skipped = list_inputs(inputs, excluded_directory)
    other_files = [entry for entry in entries if entry.suffix not in PAGE_IMAGE_SUFFIXES]
    skipped += [SkippedFile(entry.name, "not a PDF or an image") for entry in other_files]
    return Listing([entry for entry in entries if entry.suffix in PAGE_IMAGE_SUFFIXES], skipped)


def iterate_page_images(
    entry: Entry, opener: Opener, long_side: int | None = None, colour: bool = False, *, atomic: bool = True
) -> Iterator[PageImage]:
    """Yield the pages of one file. Raise InputError if it cannot be read.

    Args:
        entry: A PDF or an image file.
        opener: Opens `entry`.
        long_side: Pixels along the longer side. None keeps an image's resolution and renders a PDF at 150 dpi.
        colour: BGR instead of grey.
        atomic: Decode all pages to a temporary file first, so that any error precedes the first page. Pass False to
            stop early or to save disk space.
    """
    reader = _get_reader(entry)
    with opener.prepare_call(entry, reader, _render_pages, reader, _RenderRequest(entry, long_side, colour)) as call:
        yield from collect_items(call) if atomic else stream_items(call)


def read_page_image(
    entry: Entry, page_index: int, opener: Opener, long_side: int | None = None, colour: bool = False
) -> PageImage:
    """Return one page of a file, such as the result of `ImageLocator.locate`. See `iterate_page_images`."""
    reader = _get_reader(entry)
    request = _RenderRequest(entry, long_side, colour, page_index)
    with opener.prepare_call(entry, reader, _render_pages, reader, request) as call:
        [image] = stream_items(call)
    return image


def read_page_sizes(entry: Entry, opener: Opener) -> list[tuple[float, float]]:
    """Return the width and height of each page, without decoding pixels. Raise InputError if that fails."""
    reader = _get_reader(entry)
    with opener.prepare_call(entry, reader, _measure_pages, reader) as call:
        return list(stream_items(call))


def _get_reader(entry: Entry) -> Reader:
    if not entry.size:
        raise InputError("empty")
    if entry.suffix not in PAGE_IMAGE_SUFFIXES:
        raise InputError("not a PDF or an image")
    return cast(Reader, select_reader(entry.suffix))


def _open_pages(stream: IO[bytes], reader: Reader) -> closing[PagedFile]:
    return closing(import_module(reader.module_path).open_pages(stream))


def _measure_pages(stream: IO[bytes], reader: Reader) -> list[tuple[float, float]]:
    with _open_pages(stream, reader) as file:
        return [file.get_page_size(page_index) for page_index in range(file.page_count)]


def _render_pages(stream: IO[bytes], reader: Reader, request: _RenderRequest) -> Iterator[PageImage]:
    with _open_pages(stream, reader) as file:
        page_indices = range(file.page_count) if request.page_index is None else [request.page_index]
        for page_index in page_indices:
            if not 0 <= page_index < file.page_count:
                raise InputError(f"no such page: page_index is {page_index} and page_count is {file.page_count}")
            width, height = file.get_page_size(page_index)
            pixels = file.render_page(page_index, request.long_side, request.colour)
            yield PageImage(request.entry, page_index, file.page_count, width, height, pixels)
