"""Diagrams of labelled nodes: flow charts, trees, process chains, cycles and hubs."""

import math
from itertools import pairwise
from typing import NamedTuple

from render.painting.figures.context import MIN_LABEL_SIZE, FigureContext, lighten_colour
from render.text.line_breaking import wrap_text
from render.text.style import TextStyle
from schemas.boxes import Box

type Point = tuple[float, float]

# Points.
_CELL_WIDTH_RANGE = (85, 130)
_CELL_HEIGHT_RANGE = (40, 62)
_MAX_NODE_HEIGHT = 44.0
_MIN_RING_SIZE = (230, 125)
_ARROWHEAD_LENGTH = 4.0
_NODE_WIDTH_SHARE, _NODE_HEIGHT_SHARE = 0.78, 0.6  # of a node's grid cell
_MAX_LABEL_LENGTH = 40  # characters
_LABEL_ATTEMPT_COUNT = 5
_LABEL_SCALES = (1.0, 0.85)


class _Graph(NamedTuple):
    """`edges` are polylines, each from the outline of one node to that of another."""

    nodes: list[Box]
    edges: list[list[Point]]
    is_directed: bool = True


def draw_diagram(context: FigureContext, box: Box) -> None:
    rng, canvas = context.rng, context.canvas
    builders = [_build_flow_chart, _build_chain]
    if box.width >= _MIN_RING_SIZE[0] and box.height >= _MIN_RING_SIZE[1]:
        builders += [_build_cycle, _build_hub]
    graph = rng.choice(builders)(context, box.inset(1, 1))
    colour_count = rng.choice((0, 1, 3))
    has_outline = not colour_count or rng.random() < 0.6
    radius = rng.choice((0, 0, 4, 9))
    for edge in graph.edges:
        canvas.draw_polygon(edge, context.axis)
        if graph.is_directed:
            _draw_arrowhead(context, *edge[-2:])
    for index, node in enumerate(graph.nodes):
        fill = lighten_colour(context.get_colour(index % colour_count), 0.7) if colour_count else None
        canvas.draw_rectangle(node, context.axis if has_outline else None, fill, min(radius, node.height / 2))
        _draw_node_label(context, node.inset(3, 1), index)


def wrap_whole_words(text: str, style: TextStyle, box: Box, word_separator: str) -> list[str]:
    """Return the lines of `text` in `box`, or none if they do not fit without breaking a word."""
    if word_separator and max(map(style.measure, text.split())) > box.width:
        return []
    lines = wrap_text(text, style, box.width)
    return list(lines) if len(lines) * style.height <= box.height else []


def _build_rows(box: Box, column_count: int, row_count: int) -> list[list[Box]]:
    """Return a grid of nodes that spans `box`."""
    cell_width = box.width / (column_count - 1 + _NODE_WIDTH_SHARE)
    height = min(_MAX_NODE_HEIGHT, _NODE_HEIGHT_SHARE * box.height / (row_count - 1 + _NODE_HEIGHT_SHARE))
    row_pitch = (box.height - height) / (row_count - 1)
    lefts = [box.x0 + column * cell_width for column in range(column_count)]
    tops = [box.y0 + row * row_pitch for row in range(row_count)]
    return [[Box(x, y, x + _NODE_WIDTH_SHARE * cell_width, y + height) for x in lefts] for y in tops]


def _sample_rows(context: FigureContext, box: Box) -> list[list[Box]]:
    column_count = max(1, min(5, int(box.width / context.rng.uniform(*_CELL_WIDTH_RANGE))))
    row_count = max(2, min(6, int(box.height / context.rng.uniform(*_CELL_HEIGHT_RANGE))))
    return _build_rows(box, column_count, row_count)


def _build_flow_chart(context: FigureContext, box: Box) -> _Graph:
    """Return centred rows, each node joined to the nearest above it. A tree widens downwards and has no arrows."""
    rows = _sample_rows(context, box)
    is_tree = context.rng.random() < 0.5
    graph = _Graph([], [], is_directed=not is_tree)
    parents: list[Box] = []
    for index, row in enumerate(rows):
        count = len(row) if index == len(rows) // 2 else context.rng.randint(1, len(row))
        if is_tree:
            count = 1 + (len(row) - 1) * index // (len(rows) - 1)
        shift = (box.x1 - row[count - 1].x1) / 2
        nodes = [node._replace(x0=node.x0 + shift, x1=node.x1 + shift) for node in row[:count]]
        for node in nodes if parents else ():
            parent = min(parents, key=lambda parent: abs(parent.x0 - node.x0))
            start_x, end_x = _compute_centre(parent)[0], _compute_centre(node)[0]
            middle_y = (parent.y1 + node.y0) / 2
            graph.edges.append([(start_x, parent.y1), (start_x, middle_y), (end_x, middle_y), (end_x, node.y0)])
        graph.nodes.extend(nodes)
        parents = nodes
    return graph


def _build_chain(context: FigureContext, box: Box) -> _Graph:
    """Return one sequence of steps, whose direction alternates from row to row."""
    rows = _sample_rows(context, box)
    nodes = [node for index, row in enumerate(rows) for node in (row[::-1] if index % 2 else row)]
    return _Graph(nodes, [_connect_nodes(*pair) for pair in pairwise(nodes)])


def _build_cycle(context: FigureContext, box: Box) -> _Graph:
    nodes = _build_ring(box, context.rng.choice((4, 5, 6)))
    return _Graph(nodes, [_connect_nodes(*pair) for pair in pairwise([*nodes, nodes[0]])])


def _build_hub(context: FigureContext, box: Box) -> _Graph:
    nodes = _build_ring(box, context.rng.choice((4, 6)))
    hub = box.inset((box.width - nodes[0].width) / 2, (box.height - nodes[0].height) / 2)
    return _Graph([hub, *nodes], [_connect_nodes(hub, node) for node in nodes], context.rng.random() < 0.5)


def _build_ring(box: Box, count: int) -> list[Box]:
    """Return `count` nodes on an ellipse, clockwise from the top, stretched to span `box`."""
    width, height = min(0.27 * box.width, _CELL_WIDTH_RANGE[0]), min(0.19 * box.height, _MAX_NODE_HEIGHT)
    angles = [2 * math.pi * index / count for index in range(count)]
    max_sine, min_cosine = max(map(math.sin, angles)), min(map(math.cos, angles))
    nodes = []
    for angle in angles:
        x = box.x0 + (box.width - width) * (1 + math.sin(angle) / max_sine) / 2
        y = box.y0 + (box.height - height) * (1 - math.cos(angle)) / (1 - min_cosine)
        nodes.append(Box(x, y, x + width, y + height))
    return nodes


def _compute_centre(box: Box) -> Point:
    return (box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2


def _connect_nodes(start: Box, end: Box) -> list[Point]:
    """Return the part of the line between the centres of two nodes of equal size that lies outside both."""
    (x0, y0), (x1, y1) = _compute_centre(start), _compute_centre(end)
    dx, dy = x1 - x0, y1 - y0
    inside_share = 0.5 / max(abs(dx) / start.width, abs(dy) / start.height)
    return [(x0 + share * dx, y0 + share * dy) for share in (inside_share, 1 - inside_share)]


def _draw_arrowhead(context: FigureContext, start: Point, tip: Point) -> None:
    angle = math.atan2(start[1] - tip[1], start[0] - tip[0])
    corners = [
        (tip[0] + _ARROWHEAD_LENGTH * math.cos(angle + offset), tip[1] + _ARROWHEAD_LENGTH * math.sin(angle + offset))
        for offset in (-0.45, 0.45)
    ]
    context.canvas.draw_polygon([*corners, tip], fill=context.axis.colour)


def _sample_label(context: FigureContext, box: Box) -> tuple[list[str], TextStyle]:
    """Return the lines of a heading that fits `box` in whole words, and their style. No lines if none is found."""
    for _ in range(_LABEL_ATTEMPT_COUNT):
        text = context.source.sample_heading(_MAX_LABEL_LENGTH)
        for scale in _LABEL_SCALES:
            style = context.label_style.resize(max(MIN_LABEL_SIZE, round(scale * context.label_style.size)))
            if lines := wrap_whole_words(text, style, box.inset(0.5, 0), context.source.locale.word_separator):
                return lines, style
    return [], context.label_style


def _draw_node_label(context: FigureContext, box: Box, index: int) -> None:
    lines, style = _sample_label(context, box)
    if not lines:
        context.draw_label(str(index + 1), box)
    pitch = style.height + 0.01
    top = (box.y0 + box.y1 - pitch * len(lines)) / 2
    for line_index, line in enumerate(lines):
        y = top + line_index * pitch
        context.draw_label(line, box._replace(y0=y, y1=y + pitch), style=style)
