"""The rows of a dataset of sampled layouts, built from arrays so that the host keeps up with a GPU."""

import threading
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generators.layout_arrays import LayoutArrays
from pipelines.generation.documents import PAGE_INDEX_DIGITS, assign_split
from pipelines.generation.sampled_documents import ModelPages, SampledDocuments, get_batch_range
from render.page_geometry import choose_page_size, compute_image_size
from schemas.arrow import LAYOUTS, build_region_array
from schemas.arrow_arrays import build_list_array
from schemas.boxes import Array
from schemas.layout import Layout


class LayoutRows(NamedTuple):
    """Consecutive pages: their rows of the LAYOUTS schema, each one's split, and the sums of their counters."""

    table: pa.Table
    splits: list[str]
    counts: Counter[str]


class _Batch(NamedTuple):
    """`document_starts` and the values of `counters` have one entry for each row of `table`."""

    indices: range
    table: pa.Table
    document_starts: Array
    counters: dict[str, Array]


class LayoutRowSampler:
    """Gives the same ids, documents, splits and layouts as `source`, without a Python object for each of them."""

    def __init__(self, source: SampledDocuments) -> None:
        self._source = source
        self._plan = source.plan
        self._lock = threading.Lock()
        self._batch: _Batch | None = None

    def sample_rows(self, indices: range) -> LayoutRows:
        """Return the consecutive pages `indices`, with layouts in the pixels of the images that they would give."""
        tables, splits = [], []
        counts: Counter[str] = Counter()
        while indices:
            batch = self._get_batch(indices.start)
            rows = slice(indices.start - batch.indices.start, indices.stop - batch.indices.start)
            tables.append(batch.table[rows])
            splits += self._assign_splits(batch.document_starts[rows])
            counts += {name: int(values[rows].sum()) for name, values in batch.counters.items()}
            indices = range(batch.indices.stop, indices.stop)
        return LayoutRows(pa.concat_tables(tables), splits, counts)

    def _get_batch(self, index: int) -> _Batch:
        with self._lock:
            if self._batch is None or index not in self._batch.indices:
                self._batch = self._sample_batch(get_batch_range(index, self._plan.batch_size))
            return self._batch

    def _sample_batch(self, indices: range) -> _Batch:
        parts = self._source.sample_model_pages(indices)
        counters: dict[str, Array] = defaultdict(lambda: np.zeros(len(indices), int))
        for part in parts:
            for name, values in part.samples.counters.items():
                counters[name][part.indices - indices.start] = values
        order = np.concatenate([part.indices for part in parts]).argsort()
        table = pa.concat_tables(map(self._build_table, parts))
        document_starts = np.concatenate([part.document_starts for part in parts])[order]
        return _Batch(indices, table.take(order) if len(parts) > 1 else table, document_starts, counters)

    def _build_table(self, pages: ModelPages) -> pa.Table:
        layouts = LayoutArrays.from_layouts(pages.samples.layouts)
        sizes = self._compute_image_sizes(layouts)
        boxes = layouts.fractions.clip(0, 1) * np.tile(sizes, 2)[layouts.page_indices]
        labels, roles = (pa.array(names).take(layouts.class_indices) for names in zip(*layouts.classes, strict=True))
        regions = build_region_array(labels, roles, boxes, layouts.fills)
        columns = {
            "id": self._format_ids(pages.indices),
            "width": sizes[:, 0],
            "height": sizes[:, 1],
            "regions": build_list_array(layouts.region_counts.tolist(), regions),
            "kind": pa.repeat(layouts.kind, len(layouts)),
            "document": self._format_ids(pages.document_starts),
            "page": pages.indices - pages.document_starts,
            "split_key": pages.document_starts,
            "model_index": pa.repeat(pages.model_index, len(layouts)),
        }
        return pa.table(columns).cast(LAYOUTS)

    def _compute_image_sizes(self, layouts: LayoutArrays) -> Array:
        """Return [pages, 2] widths and heights in pixels, computed once for each distinct aspect ratio."""
        settings = self._plan.render
        widths, width_indices = np.unique(layouts.widths, return_inverse=True)
        empty_layouts = (Layout(width, 1.0, (), layouts.kind) for width in widths.tolist())
        page_sizes = (choose_page_size(layout, settings.paper or "source") for layout in empty_layouts)
        return np.array([compute_image_size(size, settings.dpi) for size in page_sizes])[width_indices]

    def _format_ids(self, indices: Array) -> pa.Array:
        digits = pc.ascii_lpad(pa.array(indices).cast(pa.string()), PAGE_INDEX_DIGITS, "0")
        return pc.binary_join_element_wise(self._plan.identity, digits, "-")

    def _assign_splits(self, document_starts: Array) -> list[str]:
        weights = self._plan.splits
        if len(weights) == 1:
            return list(weights) * len(document_starts)
        return [assign_split(str(start), weights) for start in document_starts.tolist()]
