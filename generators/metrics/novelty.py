"""Detects layouts that copy training pages, even if shifted, scaled or missing a box.

Pages with few regions resemble one another by chance. Such a page counts as a copy only if it is nearer to a training
page than almost all training pages of its size are to any other.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from schemas.boxes import Array, compute_areas, compute_hull, compute_ious, rescale_boxes
from schemas.layout import Layout

COPY_SIMILARITY = 0.8
MAX_COPY_SIMILARITY = 0.99  # a page this similar is a copy, however common such pages are
MIN_REGIONS_FOR_FIXED_THRESHOLD = 6
MIN_REGIONS_FOR_ALIGNMENT = 3  # shifting and scaling make smaller pages match almost any other
CHANCE_PERCENTILE = 98
CHANCE_SAMPLE_SIZE = 300  # training pages of each size
MIN_SHARED_LABEL_SHARE = 0.6  # of a layout's regions; training pages with fewer of its labels are skipped
SIZE_DIFFERENCES = range(-1, 3)  # region count of a compared training page, minus that of the layout
_UNIT_BOX = np.array([0.0, 0, 1, 1])


class Novelty(NamedTuple):
    """How near a set of layouts is to the training pages. Field names are keys in a model's config.

    Attributes:
        nearest: Mean similarity to the nearest training page, from 0 to 1.
        copy_share: Share of the layouts that are copies.
        pages: Number of layouts.
        chance_copy_share: The part of `copy_share` that chance matches between small pages would give.
    """

    nearest: float
    copy_share: float
    pages: int
    chance_copy_share: float = 0.0


class _CopyThreshold(NamedTuple):
    """The similarity from which a page of some size is a copy, and the share of real pages that reach it."""

    similarity: float
    chance_share: float


class _PageGroup(NamedTuple):
    """Training pages with the same region count, their [pages, n] label indices and their `_align_boxes`."""

    layouts: list[Layout]
    labels: Array
    alignments: Array


class TrainingPages:
    """An index of training pages for nearest-neighbour search."""

    def __init__(self, layouts: Sequence[Layout]) -> None:
        self._label_indices: dict[str, int] = {}
        self._thresholds: dict[int, _CopyThreshold] = {}
        layouts_by_size = defaultdict(list)
        for layout in layouts:
            if layout.regions:
                layouts_by_size[len(layout.regions)].append(layout)
        self._groups = {size: self._build_group(group) for size, group in layouts_by_size.items()}

    def measure_novelty(self, layouts: Sequence[Layout]) -> Novelty:
        """Return the novelty of the `layouts` that have regions."""
        layouts = [layout for layout in layouts if layout.regions]
        if not layouts:
            return Novelty(0.0, 0.0, 0)
        similarities = np.array([self.compute_similarity(layout) for layout in layouts])
        thresholds, chance_shares = np.array([self._get_threshold(len(layout.regions)) for layout in layouts]).T
        return Novelty(
            nearest=float(similarities.mean()),
            copy_share=float((similarities >= thresholds).mean()),
            pages=len(layouts),
            chance_copy_share=float(chance_shares.mean()),
        )

    def compute_similarity(self, layout: Layout, excluded_index: int | None = None) -> float:
        """Return the mean IoU of each box with its best match of the same label on the nearest training page.

        `excluded_index` leaves out that training page among those with the same region count as `layout`.
        """
        size = len(layout.regions)
        labels = self._encode_labels(layout)
        used = slice(None) if size >= MIN_REGIONS_FOR_ALIGNMENT else slice(1)
        alignments = _align_boxes(layout.fractions[None], reference_rank=0)[used]
        similarity = 0.0
        for difference in SIZE_DIFFERENCES:
            group = self._groups.get(size + difference)
            if group is None:
                continue
            has_same_label = labels[:, None] == group.labels[:, None, :]
            is_candidate = has_same_label.any(2).mean(1) >= MIN_SHARED_LABEL_SHARE
            if difference == 0 and excluded_index is not None:
                is_candidate[excluded_index] = False
            ious = compute_ious(alignments, group.alignments[used][:, is_candidate]) * has_same_label[is_candidate]
            similarity = max(similarity, float(ious.max(-1).mean(-1).max(initial=0)))
        return similarity

    def _get_threshold(self, size: int) -> _CopyThreshold:
        if size >= MIN_REGIONS_FOR_FIXED_THRESHOLD:
            return _CopyThreshold(COPY_SIMILARITY, 0.0)
        if size not in self._thresholds:
            self._thresholds[size] = self._fit_threshold(size)
        return self._thresholds[size]

    def _fit_threshold(self, size: int) -> _CopyThreshold:
        """Derive the threshold from the leave-one-out similarities of the training pages with `size` regions."""
        if size not in self._groups:
            return _CopyThreshold(MAX_COPY_SIMILARITY, 0.0)
        layouts = self._groups[size].layouts
        indices = np.linspace(0, len(layouts) - 1, min(len(layouts), CHANCE_SAMPLE_SIZE), dtype=int)
        similarities = np.array([self.compute_similarity(layouts[index], index) for index in indices])
        threshold = np.percentile(similarities, CHANCE_PERCENTILE).clip(COPY_SIMILARITY, MAX_COPY_SIMILARITY)
        return _CopyThreshold(float(threshold), float((similarities >= threshold).mean()))

    def _build_group(self, layouts: list[Layout]) -> _PageGroup:
        labels = np.array([self._encode_labels(layout) for layout in layouts])
        boxes = np.array([layout.fractions for layout in layouts])
        # The second largest box aligns a training page with a copy that lacks the largest.
        return _PageGroup(layouts, labels, _align_boxes(boxes, reference_rank=min(1, boxes.shape[1] - 1)))

    def _encode_labels(self, layout: Layout) -> Array:
        return np.array([self._label_indices.setdefault(label, len(self._label_indices)) for label in layout.labels])


def _align_boxes(boxes: Array, reference_rank: int) -> Array:
    """Return [5, pages, n, 4] versions of [pages, n, 4] `boxes`.

    They are unchanged; centred on the largest box; and normalised by the hull, by the largest box, and by the box of
    `reference_rank` in descending area.
    """
    pages = np.arange(len(boxes))
    by_area = np.argsort(-compute_areas(boxes), 1)
    largest = boxes[pages, by_area[:, 0]]
    reference = boxes[pages, by_area[:, reference_rank]]
    centred = boxes - np.tile(largest[:, :2] + largest[:, 2:], 2)[:, None] / 2
    normalised = [rescale_boxes(boxes, frame, _UNIT_BOX) for frame in (compute_hull(boxes), largest, reference)]
    return np.stack([boxes, centred, *normalised]).astype(np.float32)
