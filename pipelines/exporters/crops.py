"""Crops a table from its page, upright and without skew, with its grid and words in the crop's pixels."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from render.page_mapping import compute_outline_hulls, get_corners, project_points
from schemas.boxes import Array, build_translation, compute_hull
from schemas.rows import CellRow, TableRow, WordRow
from schemas.serializers.grid import Grid, build_grid, order_left_to_right

# The stored columns that `crop_table` reads.
CROP_COLUMNS = ("tables", "words.text", "words.box", "words.line", "words.region")
_QUARTER_TURN_TOLERANCE = 1e-4


class TableCrop(NamedTuple):
    """A table's image and labels. Columns are numbered from the left, in every script.

    Attributes:
        is_sideways: Whether the table is turned by a quarter on its page.
        xs: [columns + 1] edges of the grid.
        ys: [rows + 1] edges of the grid.
        text_boxes: [cells, 4] hull of the words of each of `grid.cells`; NaN for an empty cell.
    """

    pixels: Array
    grid: Grid
    is_sideways: bool
    xs: Array
    ys: Array
    words: list[WordRow]
    text_boxes: Array


class CellExtents(NamedTuple):
    """[cells] indices of each cell's first and last grid edge along one axis."""

    starts: Array
    stops: Array


def decode_image(png: bytes) -> Array:
    """Return [height, width] grey or [height, width, 3] BGR pixels."""
    return np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED))


def crop_table(page_pixels: Array, table: TableRow, page_words: Sequence[WordRow], padding: int) -> TableCrop:
    """Return `table` with `padding` pixels of its surroundings. An unskewed table's pixels are copied unchanged."""
    grid = order_left_to_right(build_grid(table))
    cells = grid.cells
    table_corners, cell_corners = _get_corners(table, cells)
    matrix, size = _compute_rectification(table_corners, padding)
    # OpenCV puts pixel centres at integers, and labels put pixel corners there.
    pixel_matrix = build_translation(-0.5, -0.5) @ matrix @ build_translation(0.5, 0.5)
    pixels = cv2.warpPerspective(page_pixels, pixel_matrix, size, borderMode=cv2.BORDER_REPLICATE)

    cell_boxes = _map_quadrilaterals(cell_corners, matrix)
    column_extents, row_extents = get_cell_extents(cells)
    xs = _average_edges(column_extents, cell_boxes[:, 0], cell_boxes[:, 2])
    ys = _average_edges(row_extents, cell_boxes[:, 1], cell_boxes[:, 3])

    words = [word for word in page_words if word["region"] == table["region"]]
    page_boxes = np.reshape([word["box"] for word in words], (-1, 4))
    word_boxes = _map_quadrilaterals(get_corners(page_boxes), matrix).clip(0, size * 2)
    words = [word | {"box": box} for word, box in zip(words, word_boxes.tolist(), strict=True)]
    text_boxes = _compute_text_boxes(cells, xs, ys, word_boxes)
    is_sideways = bool(abs(matrix[0, 1]) > abs(matrix[0, 0]))
    return TableCrop(pixels, grid, is_sideways, xs, ys, words, text_boxes)


def get_cell_extents(cells: Sequence[CellRow]) -> tuple[CellExtents, CellExtents]:
    """Return the extents in columns and in rows."""
    spans = [(cell["column"], cell["column_span"], cell["row"], cell["row_span"]) for cell in cells]
    columns, column_spans, rows, row_spans = np.array(spans).T
    return CellExtents(columns, columns + column_spans), CellExtents(rows, rows + row_spans)


def _get_corners(table: TableRow, cells: Sequence[CellRow]) -> tuple[Array, Array]:
    """Return the table's [4, 2] and the cells' [cells, 4, 2] corners, clockwise from the upright top left."""
    if "corners" in table:
        return np.reshape(table["corners"], (4, 2)), np.reshape([cell["corners"] for cell in cells], (-1, 4, 2))
    # Format 1 has only hulls, and its sideways tables read from the bottom up.
    boxes = np.array([cell["box"] for cell in cells])
    corners = get_corners(np.vstack([compute_hull(boxes), boxes]))
    if _has_vertical_rows(table):
        corners = np.roll(corners, 1, axis=1)
    return corners[0], corners[1:]


def _has_vertical_rows(table: TableRow) -> bool:
    for bands, sideways_axis in ((table["rows"], 0), (table["columns"], 1)):
        if len(bands) > 1:
            step = np.abs(np.subtract(bands[-1], bands[0]).reshape(2, 2).sum(0))
            return bool(step.argmax() == sideways_axis)
    return False


def _compute_rectification(corners: Array, padding: int) -> tuple[Array, tuple[int, int]]:
    """Return the projective map from the page to the crop, and the crop's width and height."""
    top, right, bottom, left = np.linalg.norm(np.roll(corners, -1, axis=0) - corners, axis=1)
    width = (top + bottom) / 2
    height = (left + right) / 2
    target = get_corners(np.array([[0, 0, width, height]]))[0] + padding
    matrix = cv2.getPerspectiveTransform(corners.astype(np.float32), target.astype(np.float32))
    is_quarter_turn = np.allclose(matrix[:, :2], np.rint(matrix[:, :2]), rtol=0, atol=_QUARTER_TURN_TOLERANCE)
    if is_quarter_turn and np.abs(project_points(corners, np.rint(matrix)) - target).max() < 1:
        matrix = np.rint(matrix)
    return matrix, (round(width) + 2 * padding, round(height) + 2 * padding)


def _map_quadrilaterals(corners: Array, matrix: Array) -> Array:
    """Return [n, 4] boxes through the midpoints of the mapped sides, which skew does not enlarge as it does a hull."""
    midpoints = (corners + np.roll(corners, 1, axis=1)) / 2
    return compute_outline_hulls(project_points(midpoints, matrix))


def _average_edges(extents: CellExtents, start_positions: Array, stop_positions: Array) -> Array:
    """Return each edge's mean position among the cells that touch it. An edge that all cells span is interpolated."""
    indices = np.concatenate(extents)
    counts = np.bincount(indices)
    sums = np.bincount(indices, np.concatenate([start_positions, stop_positions]))
    touched = np.flatnonzero(counts)
    return np.interp(np.arange(len(counts)), touched, sums[touched] / counts[touched])


def _compute_text_boxes(cells: Sequence[CellRow], xs: Array, ys: Array, word_boxes: Array) -> Array:
    """A word belongs to the cell that holds its centre."""
    cell_indices = np.zeros((len(ys) - 1, len(xs) - 1), int)
    for index, cell in enumerate(cells):
        row, column = cell["row"], cell["column"]
        cell_indices[row : row + cell["row_span"], column : column + cell["column_span"]] = index
    centres = (word_boxes[:, :2] + word_boxes[:, 2:]) / 2
    word_cells = cell_indices[np.searchsorted(ys[1:-1], centres[:, 1]), np.searchsorted(xs[1:-1], centres[:, 0])]
    text_boxes = np.full((len(cells), 4), np.nan)
    np.fmin.at(text_boxes[:, :2], word_cells, word_boxes[:, :2])
    np.fmax.at(text_boxes[:, 2:], word_cells, word_boxes[:, 2:])
    return text_boxes
