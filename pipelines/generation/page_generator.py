"""Page indices in, pages out: a pure function of the plan and the index."""

import threading
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from pipelines.generation.documents import PAGE_INDEX_DIGITS, Document, DocumentSource, assign_split
from pipelines.generation.layout_rows import LayoutRows, LayoutRowSampler
from pipelines.generation.plan import PagePlan
from pipelines.generation.sampled_documents import SampledDocuments
from pipelines.generation.stored_documents import StoredDocuments
from pipelines.generation.user_files import read_fonts
from render.page_geometry import choose_page_size, compute_image_size, scale_layout
from render.renderer import RenderedPages, Renderer
from schemas.arrow import layouts_to_table
from schemas.layout import Layout
from schemas.page import PageIdentity


class PlannedPage(NamedTuple):
    """What is known of a page before it is rendered. `counters` are added to the manifest's counts."""

    identity: PageIdentity
    split: str
    layout: Layout
    counters: Counter[str]


class PageGenerator:
    """Loads networks and fonts when they are first needed, so rendering stored layouts never imports torch."""

    def __init__(self, plan: PagePlan) -> None:
        self.plan = plan
        stored = plan.stored_layouts
        self._source: DocumentSource = StoredDocuments(plan, stored) if stored else SampledDocuments(plan)
        self._row_sampler = LayoutRowSampler(self._source) if isinstance(self._source, SampledDocuments) else None
        self._lock = threading.Lock()
        self._batch: list[Document] = []

    @cached_property
    def renderer(self) -> Renderer:
        files = self.plan.user_files
        return Renderer(self.plan.render, read_fonts(files.font_directory), files.read_content())

    def list_documents(self, indices: range) -> list[Document]:
        """Return the documents that hold the consecutive pages `indices`. The first and last may reach beyond."""
        documents: list[Document] = []
        index = indices.start
        with self._lock:
            while index < indices.stop:
                if not self._batch or not self._batch[0].start <= index < self._batch[-1].stop:
                    self._batch = self._source.load_batch(index)
                documents += [one for one in self._batch if one.stop > index and one.start < indices.stop]
                index = documents[-1].stop
        return documents

    def list_planned_pages(self, documents: list[Document], indices: range) -> list[PlannedPage]:
        """Return the pages `indices` of `documents`, which come from `list_documents`."""
        pages = []
        for document in documents:
            document_id = self._format_id(document.start)
            split = assign_split(document.split_key, self.plan.splits)
            for page_index, (layout, counters) in enumerate(zip(document.plan.layouts, document.counters, strict=True)):
                if (index := document.start + page_index) in indices:
                    identity = PageIdentity(
                        self._format_id(index), document_id, page_index, document.split_key, document.model_index
                    )
                    pages.append(PlannedPage(identity, split, layout, counters))
        return pages

    def render_pages(self, documents: list[Document], indices: range) -> RenderedPages:
        """Render the pages `indices` of `documents`, which come from `list_documents`."""
        offset = documents[0].start
        page_range = range(indices.start - offset, indices.stop - offset)
        return self.renderer.render_documents([document.plan for document in documents], page_range)

    def build_layout_rows(self, indices: range) -> LayoutRows:
        """Return the consecutive pages `indices` without rendering them."""
        if self._row_sampler:
            return self._row_sampler.sample_rows(indices)
        pages = self.list_planned_pages(self.list_documents(indices), indices)
        layouts = [self._scale_to_image(page.layout) for page in pages]
        table = layouts_to_table([page.identity for page in pages], layouts)
        return LayoutRows(table, [page.split for page in pages], Counter())

    def _scale_to_image(self, layout: Layout) -> Layout:
        """Return `layout` in the pixels of the image that would be rendered from it."""
        settings = self.plan.render
        return scale_layout(
            layout, compute_image_size(choose_page_size(layout, settings.paper or "source"), settings.dpi)
        )

    def _format_id(self, index: int) -> str:
        return f"{self.plan.identity}-{index:0{PAGE_INDEX_DIGITS}d}"


_shared_generator: PageGenerator | None = None


def get_shared_generator(plan: PagePlan) -> PageGenerator:
    """Return the process's one generator for `plan`. Some runners create a new DoFn for every shard."""
    global _shared_generator
    if _shared_generator is None or _shared_generator.plan != plan:
        _shared_generator = PageGenerator(plan)
    return _shared_generator
