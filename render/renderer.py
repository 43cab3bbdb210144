"""Renders layouts to one PDF and its labelled page images."""

import pickle
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import IO, NamedTuple

import numpy as np

from render.backend.pdf import PdfWriter
from render.backend.raster import PdfRasteriser, encode_png
from render.composer import ComposedPage, DocumentComposer, create_generators
from render.degradation.capture import capture_page
from render.document_plan import DocumentPlan, UserContent
from render.page_geometry import compute_image_size
from render.settings import RenderSettings
from schemas.layout import Layout
from schemas.page import Page

_CAPTURE_STREAM = 1
_MAX_RECORD_BYTES_IN_MEMORY = 32 << 20  # label records wait for the finished PDF, at up to 75 kB a page


class RenderedPages(NamedTuple):
    """`pages` are those of `pdf`. Each is rasterised when it is consumed, and has `pixels` but no `png`."""

    pdf: bytes
    pages: Iterator[Page]


class Renderer:
    """A page depends on its document's plan alone, not on the documents that are rendered with it.

    Args:
        fonts: The contents of the user's own font files, by file name.
    """

    def __init__(
        self,
        settings: RenderSettings | None = None,
        fonts: Mapping[str, bytes] | None = None,
        content: UserContent | None = None,
    ) -> None:
        self.settings = settings or RenderSettings()
        self.composer = DocumentComposer(self.settings, fonts or {}, content or UserContent())

    def render(self, layouts: Sequence[Layout], seeds: Sequence[Sequence[int]]) -> tuple[bytes, list[Page]]:
        """Render each layout as a one-page document that keeps its frames. Return the PDF, and pages with `png`."""
        plans = [DocumentPlan([layout], seed) for layout, seed in zip(layouts, seeds, strict=True)]
        pdf, pages = self.render_documents(plans)
        return pdf, list(map(encode_page, pages))

    def render_documents(self, plans: Sequence[DocumentPlan], page_range: range | None = None) -> RenderedPages:
        """Typeset whole documents, and render those of their pages, counted through all, that are in `page_range`."""
        writer = PdfWriter()
        records = tempfile.SpooledTemporaryFile(_MAX_RECORD_BYTES_IN_MEMORY)  # noqa: SIM115
        page_count = 0
        starts = accumulate((len(plan.layouts) for plan in plans), initial=0)
        for plan, start in zip(plans, starts, strict=False):
            for index, (canvas, page) in enumerate(self.composer.compose_document(plan), start):
                if page_range is None or index in page_range:
                    writer.add_page(canvas)
                    pickle.dump(page, records)
                    page_count += 1
        pdf = writer.finish()
        return RenderedPages(pdf, self._rasterise_pages(pdf, records, page_count))

    def _rasterise_pages(self, pdf: bytes, records: IO[bytes], page_count: int) -> Iterator[Page]:
        """`records` holds one pickled `ComposedPage` for each page of `pdf`, and is closed at the end."""
        with records, PdfRasteriser(pdf) as rasteriser:
            records.seek(0)
            for index in range(page_count):
                yield self._rasterise_page(rasteriser, index, pickle.load(records))

    def _rasterise_page(self, rasteriser: PdfRasteriser, index: int, page: ComposedPage) -> Page:
        layout = page.layout
        page_size = layout.width, layout.height
        width, height = compute_image_size(page_size, self.settings.dpi)
        pixels = rasteriser.rasterise(index, page_size, width, height, page.colour)
        generators = create_generators([*page.seed, _CAPTURE_STREAM])
        pixels, mapping, labels = capture_page(pixels, page.record, layout.boxes, page.capture_mode, *generators)
        corners, boxes = mapping.map_boxes(layout.boxes)
        rendered = Page(
            layout=Layout(width, height, layout.regions, layout.kind).replace_boxes(boxes.clip(0, (width, height) * 2)),
            region_corners=corners,
            parents=page.parents,
            ink_boxes=labels.ink_boxes,
            words=labels.words,
            tables=labels.tables,
            fields=labels.fields,
            pdf_to_image=mapping.matrix,
            locale=page.locale,
            scanned=page.capture_mode in ("office_scan", "archive_scan"),
            photographed=page.capture_mode == "camera",
            pixels=pixels,
        )
        return _reorder_regions(rendered, page.source_indices) if page.source_indices else rendered


def encode_page(page: Page) -> Page:
    """Return `page` with `png` in place of `pixels`."""
    assert page.pixels is not None
    return replace(page, png=encode_png(page.pixels), pixels=None)


def _reorder_regions(page: Page, new_indices: list[int]) -> Page:
    """Move region `k` to `new_indices[k]`. Words stay in reading order."""
    old_indices = np.argsort(new_indices)
    parents = (page.parents[index] for index in old_indices)
    tables = (table._replace(region=new_indices[table.region]) for table in page.tables)
    return replace(
        page,
        layout=page.layout.replace_regions(page.layout.regions[index] for index in old_indices),
        region_corners=page.region_corners[old_indices],
        parents=[None if parent is None else new_indices[parent] for parent in parents],
        ink_boxes=page.ink_boxes[old_indices],
        words=page.words._replace(line_regions=np.array(new_indices)[page.words.line_regions]),
        tables=sorted(tables, key=lambda table: table.region),
    )
