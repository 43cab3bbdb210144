"""Value scales, plot areas and legends."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from render.painting.figures.context import LEFT, RIGHT, FigureContext
from schemas.boxes import Box

_ROUND_STEPS = (1, 2, 5, 10)
_TICK_LENGTH = 2.0  # points
_SWATCH_WIDTH = 10.0  # points, with the gap to its label
_MIN_PLOT_SIZE = 45.0  # points that a legend or an axis title must leave


class Scale(NamedTuple):
    """A linear axis whose `ticks` are round numbers. `labels` are the ticks as printed."""

    ticks: list[float]
    labels: list[str]

    def normalise(self, value: float) -> float:
        """Return the position of `value`, from 0 at the first tick to 1 at the last."""
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


def build_scale(context: FigureContext, values: Iterable[float], max_interval_count: int) -> Scale:
    """Return a scale that covers `values` with about `max_interval_count` intervals or fewer."""
    low, *_, high = sorted([*values] * 2)
    raw_step = ((high - low) or 1) / max(2, min(7, max_interval_count))
    magnitude = 10 ** math.floor(math.log10(raw_step))
    step = next(factor * magnitude for factor in _ROUND_STEPS if factor * magnitude >= raw_step)
    first = math.floor(low / step)
    ticks = [index * step for index in range(first, max(first + 1, math.ceil(high / step)) + 1)]
    decimals = max(0, -math.floor(math.log10(step)))
    return Scale(ticks, [context.source.locale.format_number(tick, decimals) for tick in ticks])


def draw_legend(context: FigureContext, box: Box, names: Sequence[str]) -> Box:
    """Draw a legend beside or below the plot if there is room. Return the part of `box` that remains."""
    pitch = context.label_style.height + 3
    widths = [context.label_style.measure(name) + _SWATCH_WIDTH + 6 for name in names]
    fits_below = sum(widths) < box.width and box.height - pitch > _MIN_PLOT_SIZE
    fits_beside = max(widths) < 0.45 * box.width and pitch * len(names) < box.height
    if fits_beside and (not fits_below or context.rng.random() < 0.3):
        top = (box.y0 + box.y1 - pitch * len(names)) / 2
        left = box.x1 - max(widths)
        for index, name in enumerate(names):
            _draw_legend_entry(context, Box(left, top + index * pitch, box.x1, top + (index + 1) * pitch), name, index)
        return box._replace(x1=left - 6)
    if fits_below:
        left = (box.x0 + box.x1 - sum(widths)) / 2
        for index, (name, width) in enumerate(zip(names, widths, strict=True)):
            _draw_legend_entry(context, Box(left, box.y1 - pitch, left + width, box.y1), name, index)
            left += width
        return box._replace(y1=box.y1 - pitch - 2)
    return box


def draw_axis_titles(context: FigureContext, box: Box, x_title: str, y_title: str) -> Box:
    """Draw the titles that there is room for. Return the part of `box` that remains."""
    thickness = context.label_style.height + 2
    if y_title and box.width > 2 * _MIN_PLOT_SIZE:
        context.draw_vertical_label(y_title, box._replace(x1=box.x0 + thickness))
        box = box._replace(x0=box.x0 + thickness)
    if x_title and box.height > 2 * _MIN_PLOT_SIZE:
        context.draw_label(x_title, box._replace(y0=box.y1 - thickness))
        box = box._replace(y1=box.y1 - thickness)
    return box


def draw_value_axis(
    context: FigureContext, box: Box, values: Iterable[float], bottom_margin: float
) -> tuple[Box, Scale]:
    """Draw the vertical axis's labels, the background and the horizontal grid. Return the plot area and its scale."""
    style = context.label_style
    scale = build_scale(context, values, int((box.height - bottom_margin) / (2.6 * style.height)))
    label_width = min(box.width / 3, max(map(style.measure, scale.labels)) + 2)
    plot = Box(box.x0 + label_width + 2 * _TICK_LENGTH, box.y0 + style.height / 2, box.x1 - 1, box.y1 - bottom_margin)
    context.canvas.draw_rectangle(plot, fill=context.plot_fill)
    ys = [plot.y1 - scale.normalise(tick) * plot.height for tick in scale.ticks]
    half_height = min(style.height + 0.01, ys[0] - ys[1]) / 2
    for y, label in zip(ys, scale.labels, strict=True):
        context.draw_label(label, Box(box.x0, y - half_height, box.x0 + label_width, y + half_height), RIGHT)
    if context.grid:
        context.canvas.draw_rules([(plot.x0, y, plot.x1, y) for y in ys], context.grid)
    context.canvas.draw_rules([(plot.x0 - _TICK_LENGTH, y, plot.x0, y) for y in ys], context.axis)
    return plot, scale


def draw_vertical_grid(context: FigureContext, plot: Box, interval_count: int) -> None:
    xs = [plot.x0 + plot.width * index / interval_count for index in range(interval_count + 1)]
    if context.grid and context.has_vertical_grid:
        context.canvas.draw_rules([(x, plot.y0, x, plot.y1) for x in xs], context.grid)
    context.canvas.draw_rules([(x, plot.y1, x, plot.y1 + _TICK_LENGTH) for x in xs], context.axis)


def draw_plot_frame(context: FigureContext, plot: Box) -> None:
    if context.has_plot_frame:
        context.canvas.draw_rectangle(plot, context.axis)
    else:
        context.canvas.draw_polygon([(plot.x0, plot.y0), (plot.x0, plot.y1), (plot.x1, plot.y1)], context.axis)


def _draw_legend_entry(context: FigureContext, box: Box, name: str, index: int) -> None:
    y = (box.y0 + box.y1) / 2
    context.canvas.draw_rectangle(Box(box.x0, y - 3, box.x0 + 6, y + 3), fill=context.get_colour(index))
    context.draw_label(name, box._replace(x0=box.x0 + _SWATCH_WIDTH), LEFT)
