"""A page as labelled boxes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from schemas.boxes import Array, Box
from schemas.document_kind import DocumentKind, infer_document_kind
from schemas.roles import TABLE
from schemas.text_statistics import TextStatistics

# Thresholds of `Region.is_sparse_table`.
_MIN_SPARSE_HEIGHT = 0.125  # share of the page height
_MIN_SPARSE_BOTTOM_PADDING = 0.25  # share of the frame height
_SPARSE_LINE_PITCH = 1 / 22  # share of the page height


class Region(NamedTuple):
    """A labelled box.

    Attributes:
        label: The source's own class name.
        role: How the region is rendered; one of `schemas.roles.ROLES`.
        box: The frame, in the layout's units.
        fill: Statistics of the region's words, or None if the source has no words.
    """

    label: str
    role: str
    box: Box
    fill: TextStatistics | None = None

    def is_sparse_table(self, page_height: float) -> bool:
        """Return whether this is a tall table frame with few text lines, which is typical of a pre-printed form."""
        height = self.box.height / page_height
        if self.role != TABLE or not self.fill or height <= _MIN_SPARSE_HEIGHT:
            return False
        return self.fill.pad_bottom > _MIN_SPARSE_BOTTOM_PADDING or height > self.fill.lines * _SPARSE_LINE_PITCH


@dataclass(frozen=True, slots=True, init=False)
class Layout:
    """The regions of one page, in the units of `width` and `height`."""

    width: float
    height: float
    regions: tuple[Region, ...]
    kind: DocumentKind

    def __init__(
        self, width: float, height: float, regions: tuple[Region, ...], kind: DocumentKind | None = None
    ) -> None:
        """Without `kind`, the roles of `regions` determine it; layouts derived from this one keep it."""
        object.__setattr__(self, "width", width)
        object.__setattr__(self, "height", height)
        object.__setattr__(self, "regions", regions)
        object.__setattr__(self, "kind", kind or infer_document_kind(region.role for region in regions))

    @property
    def labels(self) -> list[str]:
        return [region.label for region in self.regions]

    @property
    def has_table(self) -> bool:
        return any(region.role == TABLE for region in self.regions)

    @property
    def boxes(self) -> Array:
        """[regions, 4] frames."""
        return np.array([region.box for region in self.regions], float).reshape(-1, 4)

    @property
    def fractions(self) -> Array:
        """[regions, 4] frames as shares of the page width and height."""
        return self.boxes / (self.width, self.height, self.width, self.height)

    def replace_regions(self, regions: Iterable[Region]) -> Layout:
        """Return a layout of the same size and kind with other regions."""
        return Layout(self.width, self.height, tuple(regions), self.kind)

    def replace_boxes(self, boxes: Array) -> Layout:
        """Return the same regions with the [regions, 4] frames `boxes`."""
        return self.replace_regions(
            Region(region.label, region.role, Box(*box), region.fill)
            for region, box in zip(self.regions, boxes.tolist(), strict=True)
        )

    def resize(self, width: float, height: float) -> Layout:
        """Return the layout scaled to a page of `width` by `height`."""
        boxes = self.fractions * (width, height, width, height)
        return Layout(width, height, self.regions, self.kind).replace_boxes(boxes)
