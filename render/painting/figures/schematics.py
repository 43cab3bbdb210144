"""The figures of technical papers whose rows and columns most resemble a table."""

from itertools import accumulate, pairwise
from random import Random

from render.backend.canvas import Stroke
from render.painting.figures.context import LEFT, FigureContext, build_grey
from render.text.style import WHITE
from schemas.boxes import Box

# Points.
_TRACE_HEIGHT_RANGE = (22, 50)
_TRACE_STEP = 2.5
_LATTICE_CELL_RANGE = (11, 22)
_NODE_RADIUS_RANGE = (4, 9)
_INTERVAL_ROW_HEIGHT_RANGE = (12, 22)
_MAX_LATTICE_SIDE = 12  # cells


def draw_schematic(context: FigureContext, box: Box) -> None:
    draw = context.rng.choice((_draw_traces, _draw_lattices, _draw_network, _draw_intervals))
    draw(context, box.inset(2, 2))


def _split_rows(box: Box, row_count: int) -> list[Box]:
    return [box.crop_fraction(0, index / row_count, 1, (index + 1) / row_count) for index in range(row_count)]


def _draw_traces(context: FigureContext, box: Box) -> None:
    """Draw signals over one time axis, each in its own row: noisy curves, or the square waves of a timing diagram."""
    rng, canvas = context.rng, context.canvas
    sample_levels = _sample_square_wave if rng.random() < 0.35 else _sample_noisy_curve
    is_framed = rng.random() < 0.6
    row_count = max(2, min(8, int(box.height / rng.uniform(*_TRACE_HEIGHT_RANGE))))
    for index, row in enumerate(_split_rows(box, row_count)):
        plot = Box(row.x0 + 3 * context.label_style.size, row.y0 + 2, row.x1, row.y1 - 3)
        context.draw_label(f"S{index + 1}", row._replace(x1=plot.x0 - 2), LEFT)
        if is_framed:
            canvas.draw_rectangle(plot, context.axis)
        else:
            canvas.draw_rule(plot.x0, plot.y1, plot.x1, plot.y1, context.axis)
        levels = sample_levels(int(plot.width / _TRACE_STEP), rng)
        points = [(plot.x0 + step * _TRACE_STEP, plot.y1 - level * plot.height) for step, level in enumerate(levels)]
        canvas.draw_polygon(points, Stroke(0.6, context.get_colour(0)))


def _sample_square_wave(step_count: int, rng: Random) -> list[float]:
    switch_counts = accumulate(int(rng.random() < 0.12) for _ in range(step_count))
    return [0.2 + 0.6 * (count % 2) for count in switch_counts]


def _sample_noisy_curve(step_count: int, rng: Random) -> list[float]:
    """Return an autoregressive series between 0 and 1."""
    correlation = rng.uniform(0.3, 0.97)
    changes = (rng.gauss(0, 0.2 * (1 - correlation**2) ** 0.5) for _ in range(step_count))
    deviations = accumulate(changes, lambda previous, change: correlation * previous + change)
    return [min(1.0, max(0.0, 0.5 + deviation)) for deviation in deviations]


def _draw_lattices(context: FigureContext, box: Box) -> None:
    """Draw square grids side by side with some cells shaded, as pictures of masks, boards and memory are."""
    rng, canvas = context.rng, context.canvas
    label_height = context.label_style.height + 4
    count = max(1, min(4, round(box.width / box.height)))
    side = min(box.height - label_height, 0.9 * box.width / count)
    cell_count = max(3, min(_MAX_LATTICE_SIDE, int(side / rng.uniform(*_LATTICE_CELL_RANGE))))
    shares = [index / cell_count for index in range(cell_count + 1)]
    fill, filled_share = build_grey(rng.choice((0.1, 0.5, 0.75))), rng.uniform(0.1, 0.5)
    for index in range(count):
        left = box.x0 + (box.width - side) * (index / (count - 1) if count > 1 else 0.5)
        grid = Box(left, box.y0, left + side, box.y0 + side)
        for top, bottom in pairwise(shares):
            for start, end in pairwise(shares):
                if rng.random() < filled_share:
                    canvas.draw_rectangle(grid.crop_fraction(start, top, end, bottom), fill=fill)
        rules = [grid.crop_fraction(share, 0, share, 1) for share in shares]
        canvas.draw_rules(rules + [grid.crop_fraction(0, share, 1, share) for share in shares], context.axis)
        context.draw_label(f"({'abcd'[index]})", grid._replace(y0=grid.y1 + 2, y1=grid.y1 + label_height))


def _draw_network(context: FigureContext, box: Box) -> None:
    """Draw layers of round nodes, with edges between neighbouring layers."""
    rng, canvas = context.rng, context.canvas
    radius = rng.uniform(*_NODE_RADIUS_RANGE)
    inner = box.inset(radius, radius)
    layer_count = max(2, min(7, int(inner.width / (7 * radius))))
    max_node_count = max(2, min(6, int(inner.height / (3 * radius))))
    layers = []
    for index in range(layer_count):
        x, count = inner.x0 + inner.width * index / (layer_count - 1), rng.randint(2, max_node_count)
        layers.append([(x, inner.y0 + inner.height * row / (count - 1)) for row in range(count)])
    edge_share = rng.uniform(0.3, 1)
    edges = [(*start, *end) for first, second in pairwise(layers) for start in first for end in second]
    canvas.draw_rules([edge for edge in edges if rng.random() < edge_share], context.axis)
    for layer in layers:
        for x, y in layer:
            canvas.draw_ellipse(Box(x, y, x, y).inset(-radius, -radius), context.axis, WHITE)


def _draw_intervals(context: FigureContext, box: Box) -> None:
    """Draw one labelled interval a row, as a schedule or a forest plot does."""
    rng, canvas = context.rng, context.canvas
    plot = box.crop_fraction(rng.uniform(0.25, 0.4), 0, 1, 1)
    row_count = max(3, min(14, int(box.height / rng.uniform(*_INTERVAL_ROW_HEIGHT_RANGE))))
    thickness = rng.choice((0.08, 0.5))  # share of a row
    canvas.draw_rectangle(plot, context.axis)
    if context.grid:
        canvas.draw_rules([plot.crop_fraction(step / 6, 0, step / 6, 1) for step in range(1, 6)], context.grid)
    for row in _split_rows(plot, row_count):
        label_box = row._replace(x0=box.x0, x1=plot.x0 - 3)
        length = int(2 * label_box.width / context.label_style.size)
        context.draw_label(context.source.sample_heading(length), label_box, LEFT)
        start = rng.uniform(0.02, 0.6)
        bar = row.crop_fraction(start, (1 - thickness) / 2, start + rng.uniform(0.1, 0.38), (1 + thickness) / 2)
        canvas.draw_rectangle(bar, fill=context.get_colour(0))
