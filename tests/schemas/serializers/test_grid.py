import numpy as np
import pytest

from schemas.serializers.grid import build_grid, join_grids, order_left_to_right
from tests.row_builders import build_table_row, list_cell_texts

HEADER = ["Item", "Amount"]
QUARTER_TURN = np.array([[0.0, 1, 0], [-1, 0, 500], [0, 0, 1]])


@pytest.mark.parametrize("matrix", [None, QUARTER_TURN])
@pytest.mark.parametrize("mirrored", [False, True])
def test_build_grid_detects_the_direction_of_upright_and_sideways_tables(matrix, mirrored):
    grid = build_grid(build_table_row([HEADER, ["a", "1"]], mirrored=mirrored, matrix=matrix))
    assert grid.is_right_to_left == mirrored
    assert list_cell_texts(grid) == [HEADER, ["a", "1"]]


def test_order_left_to_right_mirrors_spanning_cells():
    grid = order_left_to_right(build_grid(build_table_row([["a", None, "b"]], mirrored=True)))
    assert [(cell["text"], cell["column"]) for cell in grid.cells] == [("b", 0), ("a", 1)]


@pytest.mark.parametrize("header", [[], [HEADER]])
def test_join_grids_removes_repeated_headers_and_carried_rows(header):
    first = build_table_row([HEADER, ["a", "1"], ["b", "2"], ["Carried", "3"]], totals=["3"])
    second_rows = [*header, ["Brought", "3"], ["c", "4"], ["Total", "7"]]
    second = build_table_row(second_rows, header_row_count=len(header), totals=["3", "7"])
    joined = join_grids([build_grid(first), build_grid(second)], has_carried_rows=True)
    assert list_cell_texts(joined) == [HEADER, ["a", "1"], ["b", "2"], ["c", "4"], ["Total", "7"]]


def test_join_grids_keeps_a_subtotal_and_an_equal_total():
    first = build_table_row([HEADER, ["a", "1"], ["b", "2"], ["Subtotal", "3"]], totals=["3"])
    second = build_table_row([HEADER, ["Total", "3"]], totals=["3"])
    joined = join_grids([build_grid(first), build_grid(second)], has_carried_rows=True)
    assert list_cell_texts(joined)[-2:] == [["Subtotal", "3"], ["Total", "3"]]
