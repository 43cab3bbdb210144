import cv2
import numpy as np
import pytest

from pipelines.exporters.crops import crop_table
from tests.row_builders import CELL_HEIGHT, CELL_WIDTH, build_table_row, list_cell_texts

TEXTS = [["a", "b", "c"], ["d", None, "e"], ["f", "g", ""]]
PADDING = 5
MATRICES = {
    "upright": np.eye(3),
    "sideways": np.array([[0.0, 1, 0], [-1, 0, 400], [0, 0, 1]]),
    "skewed": np.vstack([cv2.getRotationMatrix2D((200, 200), 6, 1), [0, 0, 1]]),
    "photographed": np.array([[1, 0.1, 5], [0.05, 1, 0], [2e-4, 1e-4, 1]]),
}


def draw_page(table):
    """Fill each cell with the code point of its text, and give it a word at its centre."""
    pixels = np.full((400, 400), 255, np.uint8)
    words = []
    for cell in table["cells"]:
        if cell["text"]:
            corners = np.reshape(cell["corners"], (4, 2))
            cv2.fillConvexPoly(pixels, np.rint(corners).astype(np.int32), ord(cell["text"]))
            words.append({"region": 0, "box": [*(corners.mean(0) - 3), *(corners.mean(0) + 3)]})
    return pixels, words


def read_texts(crop):
    """Return the text whose fill lies at the centre of each cell's text box."""
    centres = (crop.text_boxes[:, :2] + crop.text_boxes[:, 2:]) / 2
    return ["" if np.isnan(x) else chr(crop.pixels[int(y), int(x)]) for x, y in centres]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("view", MATRICES)
def test_crop_table_returns_an_upright_grid_that_matches_the_pixels(view, mirrored):
    table = build_table_row(TEXTS, mirrored=mirrored, matrix=MATRICES[view])
    pixels, words = draw_page(table)
    crop = crop_table(pixels, table, words, PADDING)
    assert crop.is_sideways == (view == "sideways")
    assert list_cell_texts(crop.grid)[0] == (["c", "b", "a"] if mirrored else ["a", "b", "c"])
    assert read_texts(crop) == [cell["text"] for cell in crop.grid.cells]
    height, width = crop.pixels.shape
    assert crop.xs == pytest.approx(np.linspace(PADDING, width - PADDING, 4), abs=0.6)
    assert crop.ys == pytest.approx(np.linspace(PADDING, height - PADDING, 4), abs=0.6)


@pytest.mark.parametrize("has_corners", [False, True])
def test_crop_table_copies_the_pixels_of_a_sideways_table(has_corners):
    table = build_table_row(TEXTS, matrix=MATRICES["sideways"])
    if not has_corners:
        del table["corners"]
    pixels = np.random.default_rng(0).integers(0, 256, (400, 400, 3), np.uint8)
    expected = np.rot90(pixels, -1)[100 : 100 + 3 * CELL_HEIGHT, 100 : 100 + 3 * CELL_WIDTH]
    assert np.array_equal(crop_table(pixels, table, [], 0).pixels, expected)
