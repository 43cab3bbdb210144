"""The labelled boxes of a page, as `--by`, `--classes`, `--boxes` and `--totals-in-table` select them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from pipelines.exporters.registry import CELL_CLASS
from render.page_mapping import compute_outline_hulls, get_corners, project_points
from schemas.rows import PageRow
from schemas.table_totals import extend_tables_over_totals

_MIN_SIDE_PIXELS = 0.02  # a thinner box would be empty once rounded to two decimals


class PageObject(NamedTuple):
    """A region or cell of a selected class, in pixels.

    Attributes:
        class_index: The index in `ObjectSelection.classes`.
        box: The upright hull.
        corners: 8 values, clockwise from the top left; None for an ink box, and in format 1.
        region: The index in the row's `regions`; for a cell, that of its table.
    """

    class_index: int
    box: list[float]
    corners: list[float] | None
    region: int


@dataclass(frozen=True)
class ObjectSelection:
    """`classes` are in the order of their ids. See `ExportSettings` for the other attributes."""

    classes: tuple[str, ...]
    by: Literal["role", "label"] = "role"
    boxes: str = "frame"
    totals_in_table: bool = False

    @property
    def columns(self) -> list[str]:
        """The stored columns that `list_objects` reads."""
        columns = ["regions.role", "regions.box", f"regions.{self.by}"]
        columns.append("regions.ink_box" if self.boxes == "ink" else "regions.corners")
        if self.totals_in_table:
            columns.append("pdf_to_image")
        if CELL_CLASS in self.classes:
            columns += ["tables.region", "tables.cells.box", "tables.cells.corners"]
        return columns

    def list_objects(self, row: PageRow) -> list[PageObject]:
        """Return the selected objects, clipped to the page. Those with no area in it are omitted."""
        objects = []
        for candidate in (*self._iterate_regions(row), *self._iterate_cells(row)):
            x0, y0, x1, y1 = box = _clip_points(candidate.box, row)
            if min(x1 - x0, y1 - y0) >= _MIN_SIDE_PIXELS:
                corners = _clip_points(candidate.corners, row) if candidate.corners else None
                objects.append(PageObject(candidate.class_index, box, corners, candidate.region))
        return objects

    def _iterate_regions(self, row: PageRow) -> Iterator[PageObject]:
        regions = row["regions"]
        uses_ink = self.boxes == "ink"
        boxes = [(uses_ink and region["ink_box"]) or region["box"] for region in regions]
        corners = [None if uses_ink else region.get("corners") for region in regions]
        tables_by_totals: dict[int, int] = {}
        if self.totals_in_table:
            roles = [region["role"] for region in regions]
            extended_boxes, tables_by_totals = extend_tables_over_totals(
                np.reshape(boxes, (-1, 4)), roles, row["height"]
            )
            boxes = extended_boxes.tolist()
        for totals, table in tables_by_totals.items():
            if table_corners := corners[table]:
                corners[table] = _enclose_points(table_corners + regions[totals]["corners"], row)
        for index, region in enumerate(regions):
            is_drawn = not uses_ink or region["ink_box"]
            if region[self.by] in self.classes and is_drawn and index not in tables_by_totals:
                yield PageObject(self.classes.index(region[self.by]), boxes[index], corners[index], index)

    def _iterate_cells(self, row: PageRow) -> Iterator[PageObject]:
        if CELL_CLASS not in self.classes:
            return
        class_index = self.classes.index(CELL_CLASS)
        for table in row["tables"]:
            for cell in table["cells"]:
                yield PageObject(class_index, cell["box"], cell.get("corners"), table["region"])


def _clip_points(coordinates: list[float], row: PageRow) -> list[float]:
    """`coordinates` alternate between x and y."""
    limits = (float(row["width"]), float(row["height"])) * (len(coordinates) // 2)
    return [
        0.0 if value < 0 else limit if value > limit else value
        for value, limit in zip(coordinates, limits, strict=True)
    ]


def _enclose_points(coordinates: list[float], row: PageRow) -> list[float]:
    """Return the corners, in the image, of the smallest box on the unskewed page that holds the points."""
    pdf_to_image = np.reshape(row["pdf_to_image"], (3, 3))
    page_points = project_points(np.reshape(coordinates, (1, -1, 2)), np.linalg.inv(pdf_to_image))
    return project_points(get_corners(compute_outline_hulls(page_points)), pdf_to_image).ravel().tolist()
