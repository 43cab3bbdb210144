"""Many layouts as flat arrays, so that sampling and post-processing need no Python object per region."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise, repeat
from typing import Any, overload

import numpy as np

from schemas.boxes import Array, Box, compute_areas
from schemas.document_kind import DocumentKind
from schemas.layout import Layout, Region
from schemas.text_statistics import MISSING_TEXT_STATISTICS, TextStatistics


@dataclass(frozen=True, eq=False)
class LayoutArrays(Sequence[Layout]):
    """Layouts of one kind, one unit high. Indexing or iterating builds the `Layout` objects, once.

    Attributes:
        kind: The document kind of every page.
        classes: The label and role of each class index.
        widths: [pages] page widths.
        region_counts: [pages] numbers of regions. The other arrays list the regions page by page.
        class_indices: [regions] indices into `classes`.
        boxes: [regions, 4] frames.
        fills: [regions, 10] text statistics; NaN for a region that has none.
    """

    kind: DocumentKind
    classes: tuple[tuple[str, str], ...]
    widths: Array
    region_counts: Array
    class_indices: Array
    boxes: Array
    fills: Array

    @classmethod
    def from_layouts(cls, layouts: Sequence[Layout]) -> LayoutArrays:
        """Convert one or more layouts of one kind, scaling each to unit height. Arrays are returned unchanged."""
        if isinstance(layouts, LayoutArrays):
            return layouts
        regions = [region for layout in layouts for region in layout.regions]
        classes: dict[tuple[str, str], int] = {}
        class_indices = [classes.setdefault((region.label, region.role), len(classes)) for region in regions]
        heights = np.array([layout.height for layout in layouts], float)
        region_counts = np.array([len(layout.regions) for layout in layouts], int)
        boxes = np.fromiter(chain.from_iterable(region.box for region in regions), float).reshape(-1, 4)
        fills = np.full((len(regions), len(MISSING_TEXT_STATISTICS)), np.nan)
        if known_fills := [region.fill for region in regions if region.fill]:
            fills[[region.fill is not None for region in regions]] = known_fills
        return cls(
            kind=layouts[0].kind,
            classes=tuple(classes),
            widths=np.array([layout.width for layout in layouts]) / heights,
            region_counts=region_counts,
            class_indices=np.array(class_indices, int),
            boxes=boxes / np.repeat(heights, region_counts)[:, None],
            fills=fills,
        )

    @classmethod
    def concatenate(cls, parts: Sequence[LayoutArrays]) -> LayoutArrays:
        """Join the pages of `parts`, which have the same kind and classes."""
        names = ("widths", "region_counts", "class_indices", "boxes", "fills")
        arrays = (np.concatenate([getattr(part, name) for part in parts]) for name in names)
        return cls(parts[0].kind, parts[0].classes, *arrays)

    def __len__(self) -> int:
        return len(self.widths)

    @overload
    def __getitem__(self, index: int) -> Layout: ...

    @overload
    def __getitem__(self, index: slice) -> list[Layout]: ...

    def __getitem__(self, index: int | slice) -> Layout | list[Layout]:
        return self._layouts[index]

    def __iter__(self) -> Iterator[Layout]:
        return iter(self._layouts)

    @cached_property
    def offsets(self) -> Array:
        """[pages + 1] index of each page's first region, then the total."""
        return np.r_[0, self.region_counts.cumsum()]

    @cached_property
    def page_indices(self) -> Array:
        """[regions] index of each region's page."""
        return np.repeat(np.arange(len(self)), self.region_counts)

    @property
    def fractions(self) -> Array:
        """[regions, 4] frames as shares of the page width and height."""
        fractions = self.boxes.copy()
        fractions[:, ::2] /= self.widths[self.page_indices, None]
        return fractions

    def has_role(self, *roles: str) -> Array:
        """Return [regions] whether each region has one of `roles`."""
        return np.array([role in roles for _, role in self.classes], bool).take(self.class_indices)

    def reduce_pages(self, function: np.ufunc, values: Array) -> Array:
        """Reduce [regions, ...] `values` over each page with `function`, such as `np.minimum`. Empty pages give 0."""
        reduced = np.zeros((len(self), *values.shape[1:]), values.dtype)
        has_regions = self.region_counts > 0
        reduced[has_regions] = function.reduceat(values, self.offsets[:-1][has_regions])
        return reduced

    def compute_hulls(self, boxes: Array, mask: Array | None = None) -> Array:
        """Return the [pages, 4] hulls of [regions, 4] `boxes`, or of those in `mask`; infinite if it selects none."""
        if mask is not None:
            boxes = np.where(mask[:, None], boxes, (np.inf, np.inf, -np.inf, -np.inf))
        return np.c_[self.reduce_pages(np.minimum, boxes[:, :2]), self.reduce_pages(np.maximum, boxes[:, 2:])]

    def compute_plausibility(self) -> Array:
        """Return [pages, 3] least box width and height in page fractions, and the share of the hull that boxes cover.

        A malformed page is usually low in one of the three.
        """
        fractions = self.fractions
        min_sizes = self.reduce_pages(np.minimum, fractions[:, 2:] - fractions[:, :2])
        covered_areas = self.reduce_pages(np.add, compute_areas(fractions))
        hull_areas = compute_areas(self.compute_hulls(fractions))
        return np.c_[min_sizes, covered_areas / np.maximum(hull_areas, 1e-9)]

    def list_page_regions(self, page_indices: Array) -> Array:
        """Return the indices of the regions of these pages, in that order."""
        counts = self.region_counts[page_indices]
        shifts = self.offsets[page_indices] - (counts.cumsum() - counts)
        return np.arange(counts.sum()) + np.repeat(shifts, counts)

    def list_neighbours(self, regions: Array) -> tuple[Array, Array]:
        """Pair each of `regions` with every other region of its page; return indices into `regions`, and the others."""
        page_indices = self.page_indices[regions]
        owners = np.repeat(np.arange(len(regions)), self.region_counts[page_indices])
        neighbours = self.list_page_regions(page_indices)
        is_other = neighbours != regions[owners]
        return owners[is_other], neighbours[is_other]

    def find_first_regions(self, regions: Array) -> Array:
        """Return the first of the indices `regions` on each page that has any, in page order."""
        _, first_occurrences = np.unique(self.page_indices[regions], return_index=True)
        return regions[first_occurrences]

    def sample_page_mask(self, probability: float, rng: np.random.Generator) -> Array:
        """Select each page with `probability`, and return [regions] whether each region's page is selected."""
        return (rng.random(len(self)) < probability)[self.page_indices]

    def select_pages(self, page_indices: Array) -> LayoutArrays:
        pages = replace(self, widths=self.widths[page_indices], region_counts=self.region_counts[page_indices])
        return pages._take_rows(self.list_page_regions(page_indices))

    def select_regions(self, regions: Array) -> LayoutArrays:
        """Return the same pages with only `regions`, a boolean mask or indices in page order, which may repeat."""
        region_counts = np.bincount(self.page_indices[regions], minlength=len(self))
        return replace(self, region_counts=region_counts)._take_rows(regions)

    def _take_rows(self, rows: Array) -> LayoutArrays:
        return replace(self, class_indices=self.class_indices[rows], boxes=self.boxes[rows], fills=self.fills[rows])

    def relabel_regions(self, regions: Array, label: str, role: str) -> LayoutArrays:
        """Return a copy in which `regions` have this label and role, and no text statistics."""
        classes = self.classes if (label, role) in self.classes else (*self.classes, (label, role))
        class_indices = self.class_indices.copy()
        class_indices[regions] = classes.index((label, role))
        fills = self.fills.copy()
        fills[regions] = np.nan
        return replace(self, classes=classes, class_indices=class_indices, fills=fills)

    def replace_boxes(self, boxes: Array) -> LayoutArrays:
        return replace(self, boxes=boxes)

    def build_regions(self, indices: Array | slice) -> tuple[Region, ...]:
        """Return the regions at `indices` as objects."""
        labels, roles = np.array(self.classes, object).reshape(-1, 2)[self.class_indices[indices]].T.tolist()
        has_fill = ~np.isnan(self.fills[indices, 0])
        known_fills = _build_records(TextStatistics, self.fills[indices][has_fill].T.tolist())
        fills = [next(known_fills) if is_known else None for is_known in has_fill.tolist()]
        boxes = _build_records(Box, self.boxes[indices].T.tolist())
        return tuple(_build_records(Region, [labels, roles, boxes, fills]))

    @cached_property
    def _layouts(self) -> list[Layout]:
        regions = self.build_regions(slice(None))
        return [
            Layout(width, 1.0, regions[start:stop], self.kind)
            for width, (start, stop) in zip(self.widths.tolist(), pairwise(self.offsets.tolist()), strict=True)
        ]


def _build_records[Record: tuple[Any, ...]](
    record_type: type[Record], columns: list[Iterable[Any]]
) -> Iterator[Record]:
    """Return a named tuple for each row of `columns`. Mapping `tuple.__new__` avoids a Python call per record."""
    return map(tuple.__new__, repeat(record_type), zip(*columns, strict=True))
