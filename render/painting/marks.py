"""Procedural emblems, handwriting and barcodes. Each function paints inside `box`, in the canvas's current region."""

import math
from itertools import groupby
from random import Random

import numpy as np

from render.backend.canvas import RecordingCanvas, Stroke
from render.text.style import BLACK, Colour
from render.theme.distributions import mix_with_white
from schemas.boxes import Box

type Point = tuple[float, float]

MATRIX_MODULE_COUNT = 21
FINDER_MODULE_COUNT = 7
POINTS_PER_LOOP = 9

# Outlines in the unit square; the second of each emblem is painted in a tint.
_POLYGON_EMBLEMS: tuple[tuple[tuple[Point, ...], ...], ...] = (
    (((0, 0.9), (0.38, 0.1), (0.76, 0.9)), ((0.5, 0.9), (0.74, 0.4), (1, 0.9))),
    (
        ((0.5, 0), (1, 0.48), (0.84, 0.48), (0.5, 0.18), (0.16, 0.48), (0, 0.48)),
        ((0.2, 0.55), (0.5, 0.28), (0.8, 0.55), (0.8, 1), (0.2, 1)),
    ),
    (
        ((0, 0.1), (0.28, 0.1), (0.6, 0.5), (0.28, 0.9), (0, 0.9), (0.32, 0.5)),
        ((0.4, 0.1), (0.68, 0.1), (1, 0.5), (0.68, 0.9), (0.4, 0.9), (0.72, 0.5)),
    ),
    (((0.1, 0), (0.5, 0), (0.5, 1), (0.1, 0.62)), ((0.5, 0), (0.9, 0), (0.9, 0.62), (0.5, 1))),
    (
        ((0.06, 0.28), (0.48, 0.52), (0.48, 1), (0.06, 0.76)),
        ((0.5, 0), (0.92, 0.24), (0.5, 0.48), (0.08, 0.24)),
        ((0.94, 0.28), (0.94, 0.76), (0.52, 1), (0.52, 0.52)),
    ),
)


def draw_emblem(canvas: RecordingCanvas, box: Box, colour: Colour, rng: Random) -> None:
    """Paint a geometric logo in `colour` and a tint of it."""
    tint = mix_with_white(colour, 0.55) if min(colour) < 0.9 else (0.8, 0.8, 0.8)
    shape = rng.randrange(8)
    if shape < 3:
        for index, outline in enumerate(rng.choice(_POLYGON_EMBLEMS)):
            points = [(box.x0 + x * box.width, box.y0 + y * box.height) for x, y in outline]
            canvas.draw_polygon(points, None, tint if index == 1 else colour)
    elif shape == 3:
        bar_count = rng.randint(3, 5)
        for index in range(bar_count):
            top = 0.7 * (1 - index / (bar_count - 1))
            bar = box.crop_fraction(index / bar_count, top, (index + 0.75) / bar_count, 1)
            canvas.draw_rectangle(bar, None, tint if index % 2 else colour)
    elif shape == 4:
        canvas.draw_ellipse(box.crop_fraction(0, 0, 0.7, 0.7), None, tint)
        canvas.draw_ellipse(box.crop_fraction(0.3, 0.3, 1, 1), None, colour)
    elif shape == 5:
        for x, y in ((0, 0), (0.54, 0), (0, 0.54), (0.54, 0.54)):
            tile = box.crop_fraction(x, y, x + 0.46, y + 0.46)
            canvas.draw_rectangle(tile, None, colour if x == y else tint, rng.choice((0, 0, 0.3)) * tile.width)
    else:
        weight = min(box.width, box.height) / rng.uniform(8, 20)
        canvas.draw_ellipse(box.inset(weight / 2, weight / 2), Stroke(weight, colour), None)
        canvas.draw_polygon(_build_star(box.inset(2 * weight, 2 * weight), rng), None, colour)


def _build_star(box: Box, rng: Random) -> list[Point]:
    vertex_count = 2 * rng.choice((3, 4, 8, 12))
    radii = (0.5, rng.uniform(0.15, 0.3))
    angles = (2 * math.pi * index / vertex_count for index in range(vertex_count))
    return [
        box.crop_fraction(0.5 + radii[index % 2] * math.sin(angle), 0.5 - radii[index % 2] * math.cos(angle), 1, 1)[:2]
        for index, angle in enumerate(angles)
    ]


def draw_scribble(canvas: RecordingCanvas, box: Box, colour: Colour, rng: Random) -> None:
    """Paint joined loops that resemble handwriting but are no text."""
    numpy_rng = np.random.default_rng(rng.getrandbits(32))
    loop_count = max(2, min(14, int(1.8 * box.width / max(box.height, 1))))
    angles = np.linspace(0, 2 * math.pi * loop_count, POINTS_PER_LOOP * loop_count)
    knots = np.linspace(0, angles[-1], 2 * loop_count)
    radii = np.interp(angles, knots, numpy_rng.random(len(knots)) ** 4 + 0.12)
    ys = (
        radii * np.sin(angles + np.interp(angles, knots, numpy_rng.normal(0, 1, len(knots))))
        - rng.uniform(-0.2, 1) * angles / angles[-1]
    )
    xs = angles / 3 + radii * np.cos(angles) - 0.7 * ys
    weight = min(rng.uniform(0.6, 1.3), box.width / 3, box.height / 3)
    inner = box.inset(weight, weight)
    xs = inner.x0 + (xs - xs.min()) / np.ptp(xs) * inner.width
    ys = inner.y0 + (ys - ys.min()) / np.ptp(ys) * inner.height
    canvas.draw_polygon(list(zip(xs.tolist(), ys.tolist(), strict=True)), Stroke(weight, colour), None)


def draw_bar_code(canvas: RecordingCanvas, box: Box, rng: Random) -> None:
    """Paint random bars, which encode nothing."""
    module_width = min(max(0.8, box.width / 140), box.width / 4)
    x = box.x0
    while x + 3 * module_width < box.x1:
        bar_width = module_width * rng.randint(1, 3)
        canvas.draw_rectangle(box._replace(x0=x, x1=x + bar_width), None, BLACK)
        x += bar_width + module_width * rng.randint(1, 3)


def draw_matrix_code(canvas: RecordingCanvas, box: Box, rng: Random) -> None:
    """Paint the finder patterns of a QR code and random modules, which encode nothing. `box` must be square."""
    module_size = box.width / (MATRIX_MODULE_COUNT + 1)
    box = box.inset(module_size / 2, module_size / 2)
    far = MATRIX_MODULE_COUNT - FINDER_MODULE_COUNT
    runs = []
    for row in range(MATRIX_MODULE_COUNT):
        column = FINDER_MODULE_COUNT + 1 if row <= FINDER_MODULE_COUNT or row >= far - 1 else 0
        end = far - 1 if row <= FINDER_MODULE_COUNT else MATRIX_MODULE_COUNT
        y = box.y0 + (row + 0.5) * module_size
        for bit, run in groupby(f"{rng.getrandbits(end - column):0{end - column}b}"):
            length = len(list(run))
            if bit == "1":
                runs.append((box.x0 + column * module_size, y, box.x0 + (column + length) * module_size, y))
            column += length
    canvas.draw_rules(runs, Stroke(module_size))
    for column, row in ((0, 0), (far, 0), (0, far)):
        x, y = box.x0 + column * module_size, box.y0 + row * module_size
        finder = Box(x, y, x + FINDER_MODULE_COUNT * module_size, y + FINDER_MODULE_COUNT * module_size)
        canvas.draw_rectangle(finder.inset(module_size / 2, module_size / 2), Stroke(module_size), None)
        canvas.draw_rectangle(finder.inset(2 * module_size, 2 * module_size), None, BLACK)


def draw_separator(canvas: RecordingCanvas, box: Box, colour: Colour) -> None:
    """Paint a thin rule along the longer axis of `box`."""
    axis = box.crop_fraction(0, 0.5, 1, 0.5) if box.width >= box.height else box.crop_fraction(0.5, 0, 0.5, 1)
    canvas.draw_rectangle(axis.inset(-0.35, -0.35).clip(box), None, colour)
