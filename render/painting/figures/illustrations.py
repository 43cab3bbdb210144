"""Figures without axes: photograph-like pictures, heat maps and blots."""

import cv2
import numpy as np

from render.backend.canvas import Stroke
from render.painting.figures.context import RIGHT, FigureContext, build_grey, lighten_colour
from schemas.boxes import Box

_PHOTOGRAPH_SIZE = (48, 40)  # pixels, which the PDF viewer interpolates
_NOISE_OCTAVES = ((3, 35.0), (7, 18.0), (20, 10.0))  # grid size and amplitude in grey levels


def draw_photograph(context: FigureContext, box: Box) -> None:
    """Draw noise at three scales with hard-edged shapes, as a photograph or a micrograph looks from afar."""
    rng = np.random.default_rng(context.rng.getrandbits(64))
    layers = [
        amplitude * cv2.resize(rng.normal(0, 1, (size, size)), _PHOTOGRAPH_SIZE, interpolation=cv2.INTER_CUBIC)
        for size, amplitude in _NOISE_OCTAVES
    ]
    shapes = rng.uniform(-80, 80) * (layers[0] + layers[1] > 15) + rng.uniform(-60, 60) * (layers[2] > 12)
    brightness = rng.uniform(60, 180) + np.sum(layers, 0) + shapes
    context.canvas.draw_image(box, (brightness[..., None] * rng.uniform(0.8, 1.15, 3)).clip(0, 240).astype(np.uint8))


def draw_heat_map(context: FigureContext, box: Box) -> None:
    """Draw a numbered grid of shaded cells, or the same grid as the dark bands of a blot."""
    rng, height = context.rng, context.label_style.height + 1
    plot = Box(box.x0 + 3 * context.label_style.size, box.y0 + height + 2, box.x1 - 1, box.y1 - 1)
    column_count = max(2, min(12, int(plot.width / rng.uniform(16, 45))))
    row_count = max(2, min(10, int(plot.height / rng.uniform(14, 40))))
    is_blot = rng.random() < 0.4
    for column in range(column_count):
        band = plot.crop_fraction(column / column_count, 0, (column + 1) / column_count, 1)
        context.draw_label(str(column + 1), band._replace(y0=box.y0, y1=box.y0 + height))
    for row in range(row_count):
        band = plot.crop_fraction(0, (row + 0.12 * is_blot) / row_count, 1, (row + 1 - 0.12 * is_blot) / row_count)
        context.draw_label(str(10 * (row_count - row)), band._replace(x0=box.x0, x1=plot.x0 - 3), RIGHT)
        if is_blot:
            context.canvas.draw_rectangle(band, Stroke(0.5), build_grey(0.85))
        for column in range(column_count):
            cell = band.crop_fraction(column / column_count, 0, (column + 1) / column_count, 1)
            colour = lighten_colour(build_grey(0.1) if is_blot else context.get_colour(0), 0.85 * rng.random())
            if is_blot:
                context.canvas.draw_ellipse(cell.crop_fraction(0.12, 0.36, 0.88, 0.64), fill=colour)
            else:
                context.canvas.draw_rectangle(cell, fill=colour)
