"""Enlarges the frames of required regions that are too small for their content, so that they keep their labels."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from render.typesetting.context import DocumentContext, TypesetPage
from schemas.boxes import Array, Box, compute_areas, remove_overlaps
from schemas.errors import InputError
from schemas.layout import Layout
from schemas.roles import TABLE

_MIN_FRAME_SIZES = ((30, 12), (60, 20), (100, 32), (140, 48))  # width and height in points, one pair for each attempt
_STRETCH_ITERATION_COUNT = 8


def typeset_required_regions(
    typeset: Callable[[DocumentContext], list[TypesetPage]], context: DocumentContext, required_counts: Counter[str]
) -> list[TypesetPage]:
    """Return `typeset(context)`, repeated with larger frames until each page has `required_counts` regions by label.

    Raises:
        InputError: A page has no room for that many regions.
    """
    pages = typeset(context)
    missing_labels = _find_missing_labels(pages, required_counts)
    enlarged_labels: set[str] = set()
    for min_size in _MIN_FRAME_SIZES:
        if not missing_labels:
            break
        enlarged_labels |= missing_labels
        layouts = [enlarge_frames(layout, enlarged_labels, min_size) for layout in context.layouts]
        pages = typeset(replace(context, layouts=layouts))
        missing_labels = _find_missing_labels(pages, required_counts)
    if missing_labels:
        counts = ",".join(f"{label}={required_counts[label]}" for label in sorted(missing_labels))
        raise InputError(f"a page has no room for the content of the required regions {counts}; request fewer regions")
    return pages


def enlarge_frames(layout: Layout, labels: Collection[str], min_size: tuple[float, float]) -> Layout:
    """Return `layout` without overlaps, and stretched until frames with `labels` approach `min_size`.

    The stretch is monotonic along each axis, so frames keep their order and alignment.
    """
    tables = {index for index, region in enumerate(layout.regions) if region.role == TABLE}
    boxes = remove_overlaps(layout.boxes, tables)
    is_selected = np.array([label in labels for label in layout.labels])
    # A frame that another covers entirely has nothing to stretch, so it moves below the others.
    for index in np.flatnonzero(is_selected & (compute_areas(boxes) <= 0)):
        left, right, bottom = boxes[:, 0].min(), boxes[:, 2].max(), boxes[:, 3].max()
        boxes[index] = left, bottom, right, bottom + min_size[1]
    for axis, page_length in enumerate((layout.width, layout.height)):
        boxes[:, axis::2] = _stretch_intervals(boxes[:, axis::2], is_selected * min_size[axis], page_length)
    regions = zip(layout.regions, boxes.tolist(), strict=True)
    return layout.replace_regions(region._replace(box=Box(*box)) for region, box in regions)


def _find_missing_labels(pages: list[TypesetPage], required_counts: Counter[str]) -> set[str]:
    return {label for page in pages for label in required_counts - Counter(page.layout.labels)}


def _stretch_intervals(intervals: Array, min_lengths: Array, page_length: float) -> Array:
    """Return [n, 2] `intervals` stretched towards [n] `min_lengths`. All other gaps shrink in proportion."""
    edges, indices = np.unique(np.r_[0, page_length, intervals.ravel()], return_inverse=True)
    edge_indices = indices[2:].reshape(-1, 2)
    gaps = np.diff(edges)
    for _ in range(_STRETCH_ITERATION_COUNT):
        for (start, stop), min_length in zip(edge_indices, min_lengths, strict=True):
            length = gaps[start:stop].sum()
            if 0 < length < min_length:
                gaps[start:stop] *= min_length / length
        gaps *= page_length / gaps.sum()
    return np.r_[0, gaps.cumsum()][edge_indices]
