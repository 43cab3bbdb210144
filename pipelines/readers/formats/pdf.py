"""PDFs without labels. Pages are analysed with their text upright, and stored as a viewer shows them."""

from collections.abc import Iterator
from contextlib import closing
from typing import IO, NamedTuple

import cv2
import numpy as np
import pypdfium2

from pipelines.analysis.detector import detect_regions
from pipelines.analysis.layouts import PageEvidence, find_layouts
from pipelines.analysis.primitives import Primitives
from pipelines.readers.geometry import scale_size
from pipelines.readers.limits import MAX_PAGES_PER_FILE, check_limit
from pipelines.readers.pdf_graphics import extract_graphics
from pipelines.readers.pdf_text import Words, estimate_quarter_turns, extract_characters, group_words, hide_words
from pipelines.readers.scanned_pages import WORKING_SIZE, ScanReader
from pipelines.readers.source import ImageReference, Omission, Source, SourcePage
from render.backend.raster import PDFIUM_LOCK, rasterise_page
from schemas.boxes import Array, compute_intersection_areas, transform_boxes
from schemas.errors import InputError

_DEFAULT_PIXELS_PER_POINT = 150 / 72
_MAX_DEFAULT_LONG_SIDE = 5000  # pixels; limits the default resolution of posters and plans
_DETECTION_LONG_SIDE = 800  # pixels
_MIN_SCAN_COVERAGE = 0.5  # share of the page's area under pictures
_MAX_STAMP_CHARACTERS = 250  # visible text that a scan may carry, such as a Bates number or a filing header
_MIN_VISIBLE_CONTRAST = 4  # grey levels; small light text is faint at _DETECTION_LONG_SIDE


class _PageSpace(NamedTuple):
    """A page's size with the origin at its top left, and the 3x3 `matrix` that maps PDF space to it."""

    matrix: Array
    width: float
    height: float


class PdfFile:
    """The pages of a PDF. pdfium is not thread-safe, so hold PDFIUM_LOCK if other threads use it."""

    def __init__(self, stream: IO[bytes]) -> None:
        try:
            self.document = pypdfium2.PdfDocument(stream.read())
        except pypdfium2.PdfiumError as error:
            is_encrypted = "password" in str(error).lower()
            raise InputError("encrypted" if is_encrypted else "broken: not a readable PDF file") from error
        self.page_count = len(self.document)
        check_limit(self.page_count, MAX_PAGES_PER_FILE, "pages")

    def close(self) -> None:
        self.document.close()

    def get_page_size(self, page_index: int) -> tuple[float, float]:
        """Return the displayed width and height in points."""
        return self.document.get_page_size(page_index)

    def render_page(self, page_index: int, long_side: int | None, colour: bool) -> Array:
        width, height = self.get_page_size(page_index)
        default_long_side = min(_MAX_DEFAULT_LONG_SIDE, max(width, height) * _DEFAULT_PIXELS_PER_POINT)
        with closing(self.document[page_index]) as page:
            return rasterise_page(page, *scale_size(width, height, long_side or default_long_side), colour)


def open_pages(stream: IO[bytes]) -> PdfFile:
    return PdfFile(stream)


def read_pages(source: Source) -> Iterator[SourcePage | Omission]:
    scan_reader = ScanReader()
    with PDFIUM_LOCK, closing(PdfFile(source.stream)) as file:
        pages = (_extract_page(page, scan_reader) for page in file.document)
        for page_index, (layout, language) in enumerate(find_layouts(pages)):
            yield SourcePage(
                source.name, page_index, layout, ImageReference(source.name, page_index), language=language
            )
    yield from scan_reader.recogniser.list_omissions()


def _build_page_space(page: pypdfium2.PdfPage, quarter_turns: int) -> _PageSpace:
    """Return the space of the page's crop box after clockwise `quarter_turns`."""
    left, bottom, right, top = page.get_bbox()
    matrix = np.array([[1, 0, -left], [0, -1, top], [0, 0, 1.0]])
    width, height = right - left, top - bottom
    for _ in range(quarter_turns % 4):
        matrix = np.array([[0, -1, height], [1, 0, 0], [0, 0, 1]]) @ matrix
        width, height = height, width
    return _PageSpace(matrix, width, height)


def _extract_page(page: pypdfium2.PdfPage, scan_reader: ScanReader) -> PageEvidence:
    """Extract the primitives from the page's objects, or from its pixels if it is a scan; then close the page."""
    with closing(page), closing(page.get_textpage()) as text_page:
        display_turns = page.get_rotation() // 90
        display = _build_page_space(page, display_turns)
        display_size = (display.width, display.height)
        characters = extract_characters(text_page)
        upright_turns = estimate_quarter_turns(characters) if len(characters.text) > 1 else display_turns
        upright = _build_page_space(page, upright_turns)
        to_display = display.matrix @ np.linalg.inv(upright.matrix)
        words = group_words(text_page, characters, upright.matrix)
        graphics = {name: transform_boxes(boxes, upright.matrix) for name, boxes in extract_graphics(page).items()}
        picture_area = compute_intersection_areas(graphics["pictures"], np.array([[0, 0, *upright[1:]]])).sum()
        is_covered = picture_area > _MIN_SCAN_COVERAGE * display.width * display.height
        if not words.texts and len(graphics["pictures"]) + len(graphics["curves"]) > 0:
            return scan_reader.read_page(rasterise_page(page, *scale_size(*display_size, WORKING_SIZE)), display_size)
        scan = rasterise_page(page, *scale_size(*display_size, WORKING_SIZE)) if is_covered else None
        grey = rasterise_page(page, *scale_size(*display_size, _DETECTION_LONG_SIDE))
        words = words._replace(boxes=transform_boxes(words.boxes, to_display))
        is_visible = _find_visible_words(page, text_page, words, grey)
    visible = words.select(is_visible)
    if scan is not None and sum(map(len, visible.texts)) <= _MAX_STAMP_CHARACTERS:
        is_searchable = len(visible.texts) < len(words.texts) / 2
        return scan_reader.read_page(scan, display_size, (words.boxes, words.texts) if is_searchable else None)
    boxes = transform_boxes(visible.boxes, np.linalg.inv(to_display))
    shapes = (graphics["rules"], graphics["panels"], graphics["pictures"], graphics["curves"])
    primitives = Primitives(upright.width, upright.height, boxes, visible.texts, visible.is_bold, *shapes)
    detections = detect_regions(np.rot90(grey, display_turns - upright_turns), upright.width)
    return PageEvidence(primitives.clip_shapes(), detections, to_display, display_size)


def _find_visible_words(page: pypdfium2.PdfPage, text_page: pypdfium2.PdfTextPage, words: Words, grey: Array) -> Array:
    """Return whether each word changes the page's pixels `grey`. White, covered and off-page words do not.

    The boxes of `words` are on the displayed page, whose text is hidden afterwards.
    """
    if not words.texts:
        return np.zeros(0, bool)
    hide_words(text_page, words)
    height, width = grey.shape
    is_changed = cv2.absdiff(grey, rasterise_page(page, width, height)) >= _MIN_VISIBLE_CONTRAST
    sums = cv2.integral(is_changed.astype(np.uint8))
    boxes = words.boxes * width / page.get_width() + (0, 0, 1, 1)
    x0, y0, x1, y1 = boxes.clip(0, (width, height) * 2).astype(int).T
    return (sums[y1, x1] + sums[y0, x0] > sums[y0, x1] + sums[y1, x0]) & (words.boxes[:, 3] > words.boxes[:, 1])
