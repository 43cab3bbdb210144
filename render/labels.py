"""From the record of a canvas to the labels of its page."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from render.backend.canvas import DECORATION, NO_FIELD, RecordedLine, RecordedTable, RecordingCanvas
from render.page_mapping import PageMapping, compute_outline_hulls, get_corners, project_points
from render.text.unicode import normalise_label_text, split_words
from render.text.word_boxes import compute_word_boxes
from schemas.boxes import Array, compute_group_hulls
from schemas.page import Field, Table, Words, join_texts


class PageLabels(NamedTuple):
    """The parts of a `Page` that come from drawing, in pixels. `ink_boxes` is NaN for a region without ink."""

    words: Words
    ink_boxes: Array
    tables: list[Table]
    fields: list[Field]


class _TableRecord(NamedTuple):
    """A table in points, with one array or list for each attribute of its cells.

    Attributes:
        corners: [1 + rows + columns + cells, 4, 2] corners of the table, its rows, its columns and its cells.
    """

    region: int
    key: int
    row_count: int
    corners: Array
    spans: Array
    texts: list[str]
    values: list[str | None]
    totals: list[bool]


class PageRecord:
    """What the labels need of a finished canvas, in points and in arrays, which are small and quick to pickle.

    Lines are ordered by region index, and within a region in the order drawn.
    """

    def __init__(self, canvas: RecordingCanvas, region_count: int) -> None:
        """Raises ValueError if text was drawn outside the regions `0:region_count`."""
        lines = sorted(canvas.lines, key=lambda line: line.region)
        for line in lines[:1] + lines[-1:]:
            if not 0 <= line.region < region_count:
                raise ValueError(f"{line.text!r} was drawn with region={line.region}, but region_count={region_count}")
        self.region_count = region_count
        self.page_size = (canvas.width, canvas.height)
        self.has_low_contrast = canvas.has_low_contrast
        self._matrices = [transform.matrix for transform in canvas.transforms]
        self._tables = list(map(self._record_table, sorted(canvas.tables, key=lambda table: table.region)))

        self._line_texts = [line.text for line in lines]
        self._line_endings = [line.ending for line in lines]
        self._line_regions = np.array([line.region for line in lines], int)
        self._word_lines, boxes = compute_word_boxes([line.runs for line in lines])
        line_transforms = np.array([line.transform for line in lines], int)
        self._word_corners = self._transform_boxes(boxes, line_transforms[self._word_lines])

        graphics = np.array([row for row in canvas.ink_boxes if row[0] != DECORATION]).reshape(-1, 6)
        self._graphic_regions = graphics[:, 0].astype(int)
        self._graphic_corners = self._transform_boxes(graphics[:, 2:], graphics[:, 1])

        self._line_fields = np.full(len(lines), NO_FIELD)
        self._fields = []
        for index, (canvas_index, line_indices) in enumerate(_group_field_lines(lines).items()):
            self._line_fields[line_indices] = index
            self._fields.append((*canvas.fields[canvas_index], _join_lines([lines[i] for i in line_indices])))

    def build_labels(self, mapping: PageMapping, width: int, height: int) -> PageLabels:
        """Map everything into an image of `width` by `height` pixels. Word, line and ink boxes are clipped to it."""
        limits = np.array((width, height) * 2)
        word_boxes = mapping.map_quadrilaterals(self._word_corners, follow_edges=False)[1].clip(0, limits)
        line_boxes = compute_group_hulls(word_boxes, self._word_lines, len(self._line_texts))
        words = Words(
            texts=split_words(" ".join(self._line_texts)),
            boxes=word_boxes,
            lines=self._word_lines,
            fields=self._line_fields[self._word_lines],
            line_texts=self._line_texts,
            line_boxes=line_boxes,
            line_regions=self._line_regions,
            line_endings=self._line_endings,
        )
        graphic_boxes = mapping.map_quadrilaterals(self._graphic_corners)[1].clip(0, limits)
        ink_boxes = compute_group_hulls(
            np.concatenate([line_boxes, graphic_boxes]),
            np.concatenate([self._line_regions, self._graphic_regions]),
            self.region_count,
        )
        tables = [_build_table(table, mapping) for table in self._tables]
        return PageLabels(words, ink_boxes, tables, self._build_fields(line_boxes))

    def compute_text_hulls(self) -> Array:
        """Return the [n, 4] hull, in points, of the words of each region that has words."""
        boxes = compute_outline_hulls(self._word_corners)
        hulls = compute_group_hulls(boxes, self._line_regions[self._word_lines], self.region_count)
        return hulls[~np.isnan(hulls[:, 0])]

    def _transform_boxes(self, boxes: Array, transform_indices: Array) -> Array:
        """Return the [n, 4, 2] corners on the page of boxes that were drawn under the given transforms."""
        corners = get_corners(boxes)
        for index, matrix in enumerate(self._matrices[1:], 1):
            selected = transform_indices == index
            corners[selected] = project_points(corners[selected], matrix)
        return corners

    def _build_fields(self, line_boxes: Array) -> list[Field]:
        if not self._fields:
            return []
        selected = self._line_fields != NO_FIELD
        boxes = compute_group_hulls(line_boxes[selected], self._line_fields[selected], len(self._fields))
        return [
            Field(name, text, value, box, row)
            for (name, value, row, text), box in zip(self._fields, boxes.tolist(), strict=True)
        ]

    def _record_table(self, table: RecordedTable) -> _TableRecord:
        xs, ys = np.array(table.xs, float), np.array(table.ys, float)
        row_count, column_count = len(ys) - 1, len(xs) - 1
        spans = np.fromiter(chain.from_iterable([cell[:5] for cell in table.cells]), int).reshape(-1, 5)
        bands = [
            (0, 0, row_count, column_count),
            *[(row, 0, 1, column_count) for row in range(row_count)],
            *[(0, column, row_count, 1) for column in range(column_count)],
        ]
        rows, columns, row_spans, column_spans = np.concatenate([bands, spans[:, :4]]).T
        sides = xs[columns], xs[columns + column_spans]
        boxes = np.stack([np.minimum(*sides), ys[rows], np.maximum(*sides), ys[rows + row_spans]], axis=1)
        page_corners = get_corners(boxes)
        if table.transform:
            page_corners = project_points(page_corners, self._matrices[table.transform])
        return _TableRecord(
            region=table.region,
            key=table.key,
            row_count=row_count,
            corners=page_corners,
            spans=spans,
            texts=[normalise_label_text(cell.text) for cell in table.cells],
            values=[cell.value for cell in table.cells],
            totals=[cell.is_total for cell in table.cells],
        )


def _build_table(table: _TableRecord, mapping: PageMapping) -> Table:
    corners, hulls = mapping.map_quadrilaterals(table.corners)
    first_column, first_cell = 1 + table.row_count, len(hulls) - len(table.spans)
    return Table(
        region=table.region,
        key=table.key,
        corners=corners[0],
        rows=hulls[1:first_column],
        columns=hulls[first_column:first_cell],
        spans=table.spans,
        texts=table.texts,
        values=table.values,
        totals=table.totals,
        boxes=hulls[first_cell:],
        cell_corners=corners[first_cell:],
    )


def _group_field_lines(lines: Sequence[RecordedLine]) -> dict[int, list[int]]:
    """Return the line indices of each field that was drawn, by the canvas's field index, in reading order."""
    line_indices: dict[int, list[int]] = {}
    for index, line in enumerate(lines):
        if line.field != NO_FIELD:
            line_indices.setdefault(line.field, []).append(index)
    return line_indices


def _join_lines(lines: Sequence[RecordedLine]) -> str:
    text = lines[0].text
    for previous, line in pairwise(lines):
        text = join_texts(text, previous.ending, line.text)
    return text
