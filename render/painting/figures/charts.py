"""Draws each type of `ChartContent`."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate, pairwise

from render.backend.canvas import Stroke
from render.content.records import ChartContent
from render.painting.figures.axes import (
    Scale,
    build_scale,
    draw_axis_titles,
    draw_legend,
    draw_plot_frame,
    draw_value_axis,
    draw_vertical_grid,
)
from render.painting.figures.context import CENTRE, LEFT, RIGHT, FigureContext, lighten_colour
from render.text.style import WHITE
from schemas.boxes import Box

_BAR_GAP = 0.15  # on each side of a category's bars, as a share of the category's width
_HORIZONTAL_SHARE = 0.35  # of additive bar charts
_MIN_TITLED_HEIGHT = 100.0  # points
_PIE_SEGMENT_COUNT = 14  # straight segments in a slice's arc


def draw_chart(context: FigureContext, box: Box, chart: ChartContent) -> None:
    if box.height > _MIN_TITLED_HEIGHT and context.rng.random() < 0.5:
        title_box = box._replace(y1=box.y0 + context.title_style.height + 1)
        context.draw_label(chart.title, title_box, context.rng.choice((LEFT, CENTRE)), context.title_style)
        box = box._replace(y0=title_box.y1 + 3)
    if chart.chart_type == "pie":
        _draw_pie(context, draw_legend(context, box, chart.categories), chart)
        return
    is_positive = all(value > 0 for series in chart.series for value in series.values)
    is_additive = chart.chart_type == "stacked" or (chart.chart_type == "bar" and len(chart.series) == 1)
    is_horizontal = is_additive and is_positive and context.rng.random() < _HORIZONTAL_SHARE
    if is_horizontal:  # values are printed on the bars
        context = replace(context, palette=tuple(lighten_colour(colour, 0.6) for colour in context.palette))
    if len(chart.series) > 1 and chart.chart_type != "box":
        box = draw_legend(context, box, [series.name for series in chart.series])
    if is_horizontal:
        _draw_horizontal_bars(context, box, chart)
        return
    box = draw_axis_titles(context, box, chart.x_title, chart.y_title)
    draw = _draw_numeric_chart if chart.x_values else _draw_category_chart
    draw_plot_frame(context, draw(context, box, chart))


def _draw_category_chart(context: FigureContext, box: Box, chart: ChartContent) -> Box:
    """Return the plot area. Category labels that are too wide for their column run vertically."""
    style, count = context.label_style, len(chart.categories)
    label_width = max(map(style.measure, chart.categories)) + 2
    is_vertical = label_width > (box.width - 25) / count * 1.15
    margin = min(label_width, 0.35 * box.height) if is_vertical else style.height + 1
    plot, scale = draw_value_axis(context, box, _list_axis_values(chart), margin + 4)
    draw_vertical_grid(context, plot, count)
    columns = [plot.crop_fraction(index / count, 0, (index + 1) / count, 1) for index in range(count)]
    for column, category in zip(columns, chart.categories, strict=True):
        label_box = Box(column.x0, plot.y1 + 4, column.x1, box.y1)
        if is_vertical:
            context.draw_vertical_label(category, label_box, RIGHT)
        else:
            context.draw_label(category, label_box)
    _CATEGORY_MARKS[chart.chart_type](context, columns, scale, chart)
    return plot


def _list_axis_values(chart: ChartContent) -> list[float]:
    values = [value for series in chart.series for value in series.values]
    if chart.chart_type == "stacked":
        values += map(sum, zip(*(series.values for series in chart.series), strict=True))
    return values if chart.chart_type in ("line", "box", "scatter") else [0, *values]


def _crop_value_range(column: Box, scale: Scale, left: float, right: float, start: float, end: float) -> Box:
    """Return the part of `column` between two shares of its width and two values."""
    low, high = sorted((scale.normalise(start), scale.normalise(end)))
    return column.crop_fraction(left, 1 - high, right, 1 - low)


def _draw_bars(context: FigureContext, columns: list[Box], scale: Scale, chart: ChartContent) -> None:
    width = (1 - 2 * _BAR_GAP) / len(chart.series)
    outline = context.rng.choice((None, context.axis))
    for index, series in enumerate(chart.series):
        left = _BAR_GAP + index * width
        for column, value in zip(columns, series.values, strict=True):
            bar = _crop_value_range(column, scale, left, left + width, 0, value)
            context.canvas.draw_rectangle(bar, outline, context.get_colour(index))


def _draw_stacked_bars(context: FigureContext, columns: list[Box], scale: Scale, chart: ChartContent) -> None:
    outline = context.rng.choice((None, context.axis))
    for column, *values in zip(columns, *(series.values for series in chart.series), strict=True):
        for index, (start, end) in enumerate(pairwise(accumulate(values, initial=0.0))):
            bar = _crop_value_range(column, scale, _BAR_GAP, 1 - _BAR_GAP, start, end)
            context.canvas.draw_rectangle(bar, outline, context.get_colour(index))


def _draw_lines(context: FigureContext, columns: list[Box], scale: Scale, chart: ChartContent) -> None:
    weight, has_markers = context.rng.choice((0.7, 1.2, 1.8)), context.rng.random() < 0.6
    for index, series in enumerate(chart.series):
        points = [
            ((column.x0 + column.x1) / 2, column.y1 - scale.normalise(value) * column.height)
            for column, value in zip(columns, series.values, strict=True)
        ]
        context.canvas.draw_polygon(points, Stroke(weight, context.get_colour(index)))
        if has_markers:
            _draw_markers(context, points, index, 3.5)


def _draw_box_plots(context: FigureContext, columns: list[Box], scale: Scale, chart: ChartContent) -> None:
    for index, (column, series) in enumerate(zip(columns, chart.series, strict=True)):
        minimum, lower, median, upper, maximum = series.values
        whiskers = [(0.5, 0.5, minimum, maximum), (0.4, 0.6, minimum, minimum), (0.4, 0.6, maximum, maximum)]
        context.canvas.draw_rules([_crop_value_range(column, scale, *whisker) for whisker in whiskers], context.axis)
        fill = lighten_colour(context.get_colour(index), 0.5)
        for start, end in ((lower, median), (median, upper)):
            context.canvas.draw_rectangle(_crop_value_range(column, scale, 0.25, 0.75, start, end), context.axis, fill)


_CATEGORY_MARKS: dict[str, Callable[[FigureContext, list[Box], Scale, ChartContent], None]] = {
    "bar": _draw_bars,
    "stacked": _draw_stacked_bars,
    "line": _draw_lines,
    "box": _draw_box_plots,
}


def _draw_markers(context: FigureContext, points: list[tuple[float, float]], series_index: int, size: float) -> None:
    segments = [(x - size / 2, y, x + size / 2, y) for x, y in points]
    context.canvas.draw_rules(segments, Stroke(size, context.get_colour(series_index)))


def _draw_numeric_chart(context: FigureContext, box: Box, chart: ChartContent) -> Box:
    """Draw a scatter plot or a histogram. Return the plot area."""
    style = context.label_style
    overhang = 1.5 * style.size  # room for half of the last tick label
    plot, y_scale = draw_value_axis(
        context, box._replace(x1=box.x1 - overhang), _list_axis_values(chart), style.height + 5
    )
    x_scale = build_scale(context, chart.x_values, int(plot.width / (5 * style.size)))
    interval_count = len(x_scale.ticks) - 1
    draw_vertical_grid(context, plot, interval_count)
    half_width = min(plot.width / interval_count / 2, overhang, plot.x0 - box.x0)
    for tick, label in zip(x_scale.ticks, x_scale.labels, strict=True):
        x = plot.x0 + x_scale.normalise(tick) * plot.width
        context.draw_label(label, Box(x - half_width, plot.y1 + style.height / 2, x + half_width, box.y1))
    shares = list(map(x_scale.normalise, chart.x_values))
    for index, series in enumerate(chart.series):
        if chart.chart_type == "histogram":
            for (left, right), count in zip(pairwise(shares), series.values, strict=True):
                bar = _crop_value_range(plot, y_scale, left, right, 0, count)
                context.canvas.draw_rectangle(bar, context.axis, context.get_colour(1))
        else:
            points = [
                (plot.x0 + share * plot.width, plot.y1 - y_scale.normalise(value) * plot.height)
                for share, value in zip(shares, series.values, strict=True)
            ]
            _draw_markers(context, points, index, 2.2)
    return plot


def _draw_horizontal_bars(context: FigureContext, box: Box, chart: ChartContent) -> None:
    """Draw one labelled bar a category, split by series and with the values printed: the chart most like a table."""
    style, count = context.label_style, len(chart.categories)
    label_width = min(0.4 * box.width, max(map(style.measure, chart.categories)) + 2)
    plot = Box(box.x0 + label_width + 4, box.y0 + 1, box.x1 - 1, box.y1 - 1)
    rows = list(zip(*(series.values for series in chart.series), strict=True))
    longest = max(map(sum, rows))
    outline = context.rng.choice((None, context.axis))
    for row_index, (category, values) in enumerate(zip(chart.categories, rows, strict=True)):
        row = plot.crop_fraction(0, (row_index + _BAR_GAP) / count, 1, (row_index + 1 - _BAR_GAP) / count)
        context.draw_label(category, row._replace(x0=box.x0, x1=box.x0 + label_width), RIGHT)
        for index, (start, end) in enumerate(pairwise(accumulate(values, initial=0.0))):
            bar = row.crop_fraction(start / longest, 0, end / longest, 1)
            context.canvas.fill_background(bar, context.get_colour(index))
            context.canvas.draw_rectangle(bar, outline)
            context.draw_label(context.source.locale.format_number(end - start, int(longest < 20)), bar.inset(1, 0))
    context.canvas.draw_rule(plot.x0, plot.y0, plot.x0, plot.y1, context.axis)


def _draw_pie(context: FigureContext, box: Box, chart: ChartContent) -> None:
    radius = min(box.width, box.height) / 2 - 1
    x, y = (box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2
    values = chart.series[0].values
    angles = [math.tau * value / sum(values) for value in accumulate(values, initial=0.0)]
    for index, (start, end) in enumerate(pairwise(angles)):
        steps = (start + (end - start) * step / _PIE_SEGMENT_COUNT for step in range(_PIE_SEGMENT_COUNT + 1))
        arc = [(x + radius * math.sin(angle), y - radius * math.cos(angle)) for angle in steps]
        context.canvas.draw_polygon([(x, y), *arc], Stroke(0.8, WHITE), context.get_colour(index))
    if context.rng.random() < 0.4:
        context.canvas.draw_ellipse(Box(x, y, x, y).inset(-0.55 * radius, -0.55 * radius), fill=WHITE)
