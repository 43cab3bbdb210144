"""Turn the evidence of a document's pages into layouts whose labels are roles."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from pipelines.analysis.grids import find_graphics
from pipelines.analysis.invoices import find_items_and_totals, has_invoice_wording
from pipelines.analysis.phrases import find_phrases, select_outside
from pipelines.analysis.primitives import Primitives
from pipelines.analysis.tables import find_tables
from pipelines.analysis.text_regions import find_figures, find_text_regions
from pipelines.appearance.language import detect_language
from pipelines.downstream.detection.predictions import Detection
from pipelines.readers.limits import MAX_WORDS_PER_PAGE, check_limit
from schemas.appearance import Language
from schemas.boxes import Array, Box, transform_boxes
from schemas.layout import Layout, Region
from schemas.reading_order import compute_reading_order
from schemas.roles import TABLE
from schemas.text_statistics import compute_text_statistics

_OPENING_PAGE_COUNT = 3  # pages that decide whether a document is an invoice
_INVOICE_ROLES = frozenset({"letterhead", "party", "key_values", "totals"})
_MIN_INVOICE_ROLE_COUNT = 2
_MIN_ROLE_SCORE = 0.3


class PageEvidence(NamedTuple):
    """What is known about a page before analysis.

    Attributes:
        primitives: Of the upright page.
        detections: In the same space, best first.
        to_display: The 3x3 matrix from that space to the page as a viewer shows it.
        display_size: The width and height of the displayed page.
    """

    primitives: Primitives
    detections: list[Detection]
    to_display: Array
    display_size: tuple[float, float]


def find_layouts(pages: Iterable[PageEvidence]) -> Iterator[tuple[Layout, Language | None]]:
    """Yield each displayed page's layout and language. Raise InputError if a page exceeds a limit."""
    pages = iter(pages)
    opening = list(islice(pages, _OPENING_PAGE_COUNT))
    is_invoice = bool(opening) and _is_invoice(opening)
    for page in chain(opening, pages):
        check_limit(len(page.primitives.words), MAX_WORDS_PER_PAGE, "words on a page")
        yield _build_layout(page, is_invoice), detect_language(page.primitives.texts)


def _is_invoice(opening: Sequence[PageEvidence]) -> bool:
    """The words decide. For a scan, whose words may be misread, the detector's roles on the first page suffice."""
    first = opening[0]
    if first.primitives.has_text and has_invoice_wording([page.primitives for page in opening]):
        return True
    roles = {detection.role for detection in first.detections if detection.score >= _MIN_ROLE_SCORE}
    return first.primitives.is_scanned and len(roles & _INVOICE_ROLES) >= _MIN_INVOICE_ROLE_COUNT


def _build_layout(page: PageEvidence, is_invoice: bool) -> Layout:
    primitives = page.primitives
    found = _find_regions(primitives, page.detections, is_invoice)
    found = [found[index] for index in compute_reading_order([box for _, box in found])]
    frames = np.reshape([box for _, box in found], (-1, 4))
    fills = compute_text_statistics(frames, primitives.words, primitives.texts, primitives.height)
    displayed = transform_boxes(frames, page.to_display).clip(0, page.display_size * 2)
    regions = [
        Region(role, role, Box(*box), fill if primitives.has_text else None)
        for (role, _), box, fill in zip(found, displayed.tolist(), fills, strict=True)
    ]
    return Layout(*page.display_size, tuple(regions), "invoice" if is_invoice else "report")


def _find_regions(page: Primitives, detections: list[Detection], is_invoice: bool) -> list[tuple[str, Box]]:
    """Tables claim their phrases first, then figures; the rest become text regions."""
    phrases = find_phrases(page)
    graphics = find_graphics(page, phrases)
    tables = find_tables(page, phrases, graphics, detections, is_invoice)
    regions = [(TABLE, frame) for frame in tables]
    if is_invoice:
        regions = find_items_and_totals(tables, phrases, detections, page.height)
    regions += find_figures(page, phrases, graphics.figures, detections, [box for _, box in regions], is_invoice)
    frames = [box for _, box in regions]
    return regions + find_text_regions(page, select_outside(phrases, frames), detections, frames, is_invoice)
