"""Preview images: regions drawn over pages, bare layouts with their visibility graphs, and contact sheets."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from schemas.boxes import Array
from schemas.layout import Layout
from schemas.roles import ROLES, TABLE
from schemas.visibility import layout_to_edges

TILE_SIZE = (330, 430)  # width and height in pixels
TILE_GAP_PIXELS = 8
SHEET_LEVEL = 205
TINT_OPACITY = 0.15
ROLE_TEXT_HEIGHT_PIXELS = 9
_ROLE_TEXT_SCALE = 0.32
_EDGE_COLOUR, _NODE_COLOUR, _TABLE_COLOUR = (70, 70, 70), (0, 0, 0), (40, 30, 225)


def _build_role_colours() -> dict[str, tuple[int, ...]]:
    """Return a BGR colour for each role. Hues avoid red, which is reserved for tables."""
    hsv = np.array([[(25 + index * 47 % 125, 220, 190) for index in range(len(ROLES))]], np.uint8)
    colours = cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR)[0].tolist()
    return dict(zip(ROLES, map(tuple, colours), strict=True)) | {TABLE: _TABLE_COLOUR}


COLOURS = _build_role_colours()


def draw_overlay(
    layout: Layout, image: bytes | None = None, size: tuple[int, int] = TILE_SIZE, has_role_names: bool = False
) -> Array:
    """Return BGR pixels, within `size`, of the regions' frames over the encoded `image`.

    Without an image or with `has_role_names`, regions are tinted and named. Without one, the visibility graph is drawn.
    """
    scale = min(size[0] / layout.width, size[1] / layout.height)
    width, height = max(1, round(layout.width * scale)), max(1, round(layout.height * scale))
    boxes = np.rint(layout.boxes * scale).astype(int)
    if image:
        page = np.asarray(cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR))
        pixels = cv2.resize(page, (width, height), interpolation=cv2.INTER_AREA)
    else:
        pixels = np.full((height, width, 3), 255, np.uint8)
    for region, box in zip(layout.regions, boxes.tolist(), strict=True):
        if has_role_names or not image:
            _draw_role(pixels, region.role, box)
        thickness = 2 if region.role == TABLE else 1
        cv2.rectangle(pixels, box[:2], box[2:], COLOURS[region.role], thickness)
    if not image:
        _draw_visibility_graph(pixels, layout, boxes)
    return pixels


def _draw_role(pixels: Array, role: str, box: list[int]) -> None:
    x0, y0, x1, y1 = box
    colour = COLOURS[role]
    pixels[y0:y1, x0:x1] = pixels[y0:y1, x0:x1] * (1 - TINT_OPACITY) + np.array(colour) * TINT_OPACITY
    if y1 - y0 > ROLE_TEXT_HEIGHT_PIXELS:
        origin = (x0 + 2, y0 + ROLE_TEXT_HEIGHT_PIXELS)
        cv2.putText(pixels, role, origin, cv2.FONT_HERSHEY_SIMPLEX, _ROLE_TEXT_SCALE, colour, 1, cv2.LINE_AA)


def _draw_visibility_graph(pixels: Array, layout: Layout, boxes: Array) -> None:
    centres = ((boxes[:, :2] + boxes[:, 2:]) // 2).tolist()
    for source, target, _ in layout_to_edges(layout).tolist():
        cv2.line(pixels, centres[source], centres[target], _EDGE_COLOUR, 1, cv2.LINE_AA)
    for centre in centres:
        cv2.circle(pixels, centre, 2, _NODE_COLOUR, cv2.FILLED, cv2.LINE_AA)


def build_contact_sheet(tiles: Sequence[Array], column_count: int = 4, suffix: str = ".png") -> bytes:
    """Arrange BGR `tiles` in rows, and encode them in the image format that `suffix` names."""
    column_count = min(column_count, len(tiles))
    row_count = math.ceil(len(tiles) / column_count)
    cell_height, cell_width = (max(tile.shape[axis] for tile in tiles) + TILE_GAP_PIXELS for axis in (0, 1))
    shape = (row_count * cell_height + TILE_GAP_PIXELS, column_count * cell_width + TILE_GAP_PIXELS, 3)
    sheet = np.full(shape, SHEET_LEVEL, np.uint8)
    for index, tile in enumerate(tiles):
        row, column = divmod(index, column_count)
        y, x = TILE_GAP_PIXELS + row * cell_height, TILE_GAP_PIXELS + column * cell_width
        sheet[y : y + tile.shape[0], x : x + tile.shape[1]] = tile
    return cv2.imencode(suffix, sheet)[1].tobytes()
