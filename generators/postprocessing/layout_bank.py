"""Layouts sampled from a base model, which supply the regions and text statistics that a corpus lacks.

Many corpora label only tables and have no words, and tables on blank pages train a poor detector.
"""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from generators.postprocessing.step import StepContext
from generators.postprocessing.tables import MIN_REGION_SIZE
from schemas.boxes import Array, Box, compute_hull, remove_overlaps
from schemas.layout import Layout, Region
from schemas.roles import TABLE
from schemas.text_statistics import MISSING_TEXT_STATISTICS, TextStatistics

MAX_PAGES = 2048  # float16 represents integers exactly up to this
NEIGHBOUR_COUNT = 12  # a lookup returns a random one of this many nearest neighbours
MAX_BANDS = 4
MAX_FILLS_PER_ROLE = 512
HEIGHT_WEIGHT = 4  # in the distance between boxes; text statistics depend most on the height

# Columns of `LayoutBank.rows`.
_PAGE = 0
_ASPECT = 1
_ROLE = 2
_BOX = slice(3, 7)
_FILL = slice(7, None)


class _BandIndex(NamedTuple):
    """The rows of each page whose tables form a given number of bands, and [pages, 1 + 4 * bands] search keys."""

    pages: list[Array]
    keys: Array


class LayoutBank:
    """A table with one row per region.

    Attributes:
        rows: [regions, 17] page index, aspect ratio, index into `roles`, box in page fractions and text statistics
            (NaN if unknown), rounded to float16 as they are stored.
        roles: The roles that occur.
    """

    def __init__(self, rows: Array, roles: Sequence[str]) -> None:
        self.rows = rows.astype(np.float16).astype(float)
        self.roles = list(roles)

    @classmethod
    def from_layouts(cls, layouts: Sequence[Layout]) -> LayoutBank:
        roles = sorted({region.role for layout in layouts for region in layout.regions})
        rows = []
        for page_index, layout in enumerate(layouts):
            for region, box in zip(layout.regions, layout.fractions.tolist(), strict=True):
                fill = region.fill or MISSING_TEXT_STATISTICS
                rows.append((page_index, layout.width / layout.height, roles.index(region.role), *box, *fill))
        return cls(np.array(rows), roles)

    def add_regions(self, layout: Layout, roles: Collection[str], rng: np.random.Generator) -> Layout:
        """Add the regions in `roles` of a bank page with similar tables, stretched so that the tables coincide.

        `layout` is one unit high. An added region is trimmed where it overlaps another.
        """
        is_table = [region.role == TABLE for region in layout.regions]
        anchors = layout.fractions[is_table] if any(is_table) else layout.fractions
        bands = _compute_bands(anchors, len(self._band_indices))
        index = self._band_indices[len(bands) - 1]
        match = _sample_neighbour(index.keys, np.r_[layout.width, bands.flat], rng)
        rows = self._filter_roles(index.pages[match], roles)
        boxes = _align_bands(rows[:, _BOX], index.keys[match, 1:].reshape(-1, 4), bands)
        boxes[:, ::2] *= layout.width
        own_count = len(layout.regions)
        boxes = remove_overlaps(np.r_[layout.boxes, boxes], range(own_count))[own_count:]
        return layout.replace_regions(layout.regions + self._build_regions(rows, boxes))

    def sample_tableless_page(self, layout: Layout, roles: Collection[str], rng: np.random.Generator) -> Layout:
        """Return the regions in `roles` of a random bank page, or `layout` if that page has a table or none of them."""
        rows = self._pages[rng.integers(len(self._pages))]
        if self.roles.index(TABLE) in rows[:, _ROLE]:
            return layout
        width = float(rows[0, _ASPECT])
        rows = self._filter_roles(rows, roles)
        regions = self._build_regions(rows, rows[:, _BOX] * (width, 1, width, 1))
        return Layout(width, 1.0, regions, layout.kind) if regions else layout

    def add_fills(self, layout: Layout, rng: np.random.Generator) -> Layout:
        """Give each region without text statistics those of a similar bank region of the same role."""
        regions = []
        for region, box in zip(layout.regions, layout.fractions, strict=True):
            if not region.fill and region.role in self.fill_rows_by_role:
                rows = self.fill_rows_by_role[region.role]
                match = _sample_neighbour(_compute_fill_keys(rows[:, _BOX]), _compute_fill_keys(box), rng)
                region = region._replace(fill=_rescale_fill(rows[match], box[3] - box[1]))
            regions.append(region)
        return layout.replace_regions(regions)

    @cached_property
    def fill_rows_by_role(self) -> dict[str, Array]:
        """Up to MAX_FILLS_PER_ROLE rows that have text statistics, for each role that has any."""
        rows = self.rows[~np.isnan(self.rows[:, -1])]
        return {
            self.roles[int(role_index)]: rows[rows[:, _ROLE] == role_index][:MAX_FILLS_PER_ROLE]
            for role_index in set(rows[:, _ROLE])
        }

    def _filter_roles(self, rows: Array, roles: Collection[str]) -> Array:
        return rows[[self.roles[int(role_index)] in roles for role_index in rows[:, _ROLE]]]

    def _build_regions(self, rows: Array, boxes: Array) -> tuple[Region, ...]:
        regions = []
        for row, box in zip(rows, map(Box._make, boxes.tolist()), strict=True):
            if min(box.width, box.height) > MIN_REGION_SIZE:
                role = self.roles[int(row[_ROLE])]
                regions.append(Region(role, role, box, _rescale_fill(row, box.height)))
        return tuple(regions)

    @cached_property
    def _pages(self) -> list[Array]:
        return np.split(self.rows, np.flatnonzero(np.diff(self.rows[:, _PAGE])) + 1)

    @cached_property
    def _band_indices(self) -> list[_BandIndex]:
        """An index for 1 band, then for 2, 3, ... bands while at least NEIGHBOUR_COUNT pages have that many."""
        indices = [self._build_band_index(band_count) for band_count in range(1, MAX_BANDS + 1)]
        return indices[:1] + [index for index in indices[1:] if len(index.pages) >= NEIGHBOUR_COUNT]

    def _build_band_index(self, band_count: int) -> _BandIndex:
        pages = []
        keys = []
        for rows in self._pages:
            tables = rows[rows[:, _ROLE] == self.roles.index(TABLE), _BOX]
            if len(tables) >= band_count and len(bands := _compute_bands(tables, band_count)) == band_count:
                pages.append(rows)
                keys.append(np.r_[rows[0, _ASPECT], bands.flat])
        return _BandIndex(pages, np.array(keys))


def add_text_statistics(layouts: Sequence[Layout], context: StepContext) -> Sequence[Layout]:
    """Take missing text statistics from the model's layout bank, if it has one."""
    if context.layout_bank is None:
        return layouts
    return [context.layout_bank.add_fills(layout, context.rng) for layout in layouts]


def add_inherited_regions(layouts: Sequence[Layout], context: StepContext) -> Sequence[Layout]:
    """Add regions of the model's inherited roles, if it has any."""
    roles = context.config.inherited_roles
    if context.layout_bank is None or not roles:
        return layouts
    return [context.layout_bank.add_regions(layout, roles, context.rng) for layout in layouts]


def mix_in_tableless_pages(layouts: Sequence[Layout], context: StepContext) -> Sequence[Layout]:
    """Replace some pages with bank pages that have no table, since training omits pages without labels."""
    roles = context.config.inherited_roles
    if context.layout_bank is None or not roles:
        return layouts
    return [context.layout_bank.sample_tableless_page(layout, roles, context.rng) for layout in layouts]


def _compute_bands(boxes: Array, max_count: int) -> Array:
    """Split `boxes` at the widest vertical gaps into at most `max_count` groups; return their hulls, top first."""
    if len(boxes) == 1:
        return boxes
    boxes = boxes[boxes[:, 1].argsort()]
    gaps = boxes[1:, 1] - np.maximum.accumulate(boxes[:-1, 3])
    split_indices = sorted(index + 1 for index in np.argsort(-gaps)[: max_count - 1] if gaps[index] > 0)
    return np.array([compute_hull(band) for band in np.split(boxes, split_indices)])


def _align_bands(boxes: Array, source: Array, target: Array) -> Array:
    """Apply to `boxes` the piecewise linear map of the page that takes the bands `source` to `target`."""
    aligned = np.empty_like(boxes)
    aligned[:, ::2] = np.interp(boxes[:, ::2], [0, *compute_hull(source)[::2], 1], [0, *compute_hull(target)[::2], 1])
    aligned[:, 1::2] = np.interp(boxes[:, 1::2], [0, *source[:, 1::2].flat, 1], [0, *target[:, 1::2].flat, 1])
    return aligned


def _compute_fill_keys(boxes: Array) -> Array:
    """Return [..., 3] x0, x1 and weighted height."""
    return boxes @ np.array([[1, 0, 0], [0, 0, -HEIGHT_WEIGHT], [0, 1, 0], [0, 0, HEIGHT_WEIGHT]])


def _sample_neighbour(keys: Array, query: Array, rng: np.random.Generator) -> int:
    """Return the index of one of the rows of `keys` nearest to `query`."""
    distances = np.square(keys - query).sum(1)
    rank = rng.integers(min(NEIGHBOUR_COUNT, len(keys)))
    return int(np.argsort(distances, kind="stable")[rank])


def _rescale_fill(row: Array, height: float) -> TextStatistics | None:
    """Return the row's text statistics with the line count scaled to a box of `height`."""
    if np.isnan(row[-1]):
        return None
    fill = TextStatistics(*row[_FILL].tolist())
    if not fill.lines:
        return fill
    line_count = max(1, round(fill.lines * height / Box(*row[_BOX]).height))
    return fill._replace(lines=float(line_count))
