"""Find ruled tables and figures from a page's rules and shapes."""

from typing import NamedTuple

import numpy as np

from pipelines.analysis.phrases import CAPTION, MIN_SENTENCE_WORDS, Phrase, select_inside, stack_boxes
from pipelines.analysis.primitives import Primitives, label_touching_boxes, merge_nearby_boxes
from schemas.boxes import Array, Box, compute_areas, compute_group_hulls, compute_hull, find_contained_centres

_SNAP_DISTANCE = 2.0  # rules this close are connected
_MAX_SHAPE_SHARE, _MAX_PICTURE_SHARE = 0.6, 0.8  # of the page's area; a larger one is a background
_MIN_GRID_WIDTH, _MIN_GRID_HEIGHT = 40, 14
_MIN_DIVIDER_SHARE = 0.35  # of a grid's height; the boxes of a flow chart have shorter sides
_MIN_FILLED_CELL_SHARE = 0.25
_MAX_CAPTION_DISTANCE = 45
_MIN_FIGURE_SIDE, _MIN_SCANNED_FIGURE_SIDE = 24, 40
_MAX_PHRASES_OVER_PICTURE = 7
_SHAPE_MARGIN, _AXIS_LABEL_MARGIN, _MAX_AXIS_LABEL_WIDTH = 5, 14, 80
_PANEL_SIDES = ([0, 1, 2, 1], [0, 3, 2, 3], [0, 1, 0, 3], [2, 1, 2, 3])


class Graphics(NamedTuple):
    """`grids` are ruled tables. `figures` include their axis labels."""

    grids: list[Box]
    figures: list[Box]


def list_lines(page: Primitives) -> Array:
    """Return the page's rules and the sides of its panels."""
    panels = _drop_backgrounds(page.panels, page, _MAX_SHAPE_SHARE)
    return np.concatenate([page.rules, *(panels[:, side] for side in _PANEL_SIDES)])


def find_graphics(page: Primitives, phrases: list[Phrase]) -> Graphics:
    """Classify each connected group of lines as a grid, a chart or neither, and group the other shapes."""
    pictures = _drop_backgrounds(page.pictures, page, _MAX_PICTURE_SHARE)
    pictures = pictures[find_contained_centres(stack_boxes(phrases), pictures).sum(1) <= _MAX_PHRASES_OVER_PICTURE]
    shapes = [pictures, _drop_backgrounds(page.curves, page, _MAX_SHAPE_SHARE)]
    lines = list_lines(page)
    groups = label_touching_boxes(lines + _SNAP_DISTANCE * np.array([-1, -1, 1, 1]))
    grids = []
    for group, frame in enumerate(map(Box._make, compute_group_hulls(lines, groups).tolist())):
        if frame.width < _MIN_GRID_WIDTH or frame.height < _MIN_GRID_HEIGHT:
            continue
        if _is_chart(frame, page, phrases):
            shapes.append(np.array([frame]))
        elif grid := _find_grid(lines[groups == group], select_inside(phrases, frame)):
            grids.append(_exclude_side_chart(grid, lines[groups == group], page.curves))
    return Graphics(grids, _group_figures(np.concatenate(shapes), page, phrases, grids))


def _drop_backgrounds(boxes: Array, page: Primitives, max_share: float) -> Array:
    return boxes[compute_areas(boxes) < max_share * page.width * page.height]


def _select_boxes(boxes: Array, frame: Box) -> Array:
    return boxes[find_contained_centres(boxes, np.array([frame]))[0]]


def _is_chart(frame: Box, page: Primitives, phrases: list[Phrase]) -> bool:
    """Return whether the frame holds plotted curves or bars, or has a figure's caption."""
    texts = stack_boxes(select_inside(phrases, frame))
    curves = _select_boxes(page.curves, frame)
    curves = curves[compute_areas(curves) < frame.area]  # a larger one surrounds the frame
    if compute_areas(curves).sum() > 0.1 * frame.area or len(curves) > max(8, len(texts)):
        return True
    panels = _select_boxes(page.panels, frame)
    return _has_bars(panels[~find_contained_centres(texts, panels).any(1)]) or has_figure_caption(frame, phrases)


def has_figure_caption(frame: Box, phrases: list[Phrase]) -> bool:
    """Return whether there are captions near the frame, and all of them are of figures."""
    surroundings = frame.inset(-_SNAP_DISTANCE, -_MAX_CAPTION_DISTANCE)
    matches = [CAPTION.match(phrase.text) for phrase in phrases if phrase.box.intersects(surroundings)]
    return {bool(match["figure"]) for match in matches if match} == {True}


def _has_bars(panels: Array) -> bool:
    """Bars share a thickness, differ in length and stand side by side, unlike the empty cells of one column."""
    sizes = np.rint(panels[:, 2:] - panels[:, :2])
    for axis in (0, 1) if len(panels) else ():
        thicknesses, counts = np.unique(sizes[:, axis], return_counts=True)
        is_bar = abs(sizes[:, axis] - thicknesses[counts.argmax()]) <= 1
        length_count = len(np.unique(sizes[is_bar, 1 - axis] // 2))
        position_count = len(_cluster_positions(panels[is_bar, axis]))
        if min(length_count, position_count) >= 4 and length_count >= 0.4 * is_bar.sum():
            return True
    return False


def _cluster_positions(positions: Array) -> Array:
    """Return the smallest of each run of nearly equal positions."""
    ordered = np.sort(positions)
    return ordered[np.diff(ordered, prepend=-np.inf) > 1.5 * _SNAP_DISTANCE]


def _find_grid(lines: Array, phrases: list[Phrase]) -> Box | None:
    """Return the part of the connected `lines` that is divided into columns, if text fills enough of its cells."""
    if len(phrases) < 2:
        return None
    widths, heights = (lines[:, 2:] - lines[:, :2]).T
    centres = stack_boxes(phrases).reshape(-1, 2, 2).mean(1)
    is_interior = (lines[:, 0] > centres[:, 0].min()) & (lines[:, 2] < centres[:, 0].max())
    dividers = lines[(heights > np.maximum(widths, 6)) & is_interior]
    xs = _cluster_positions(dividers[:, 0])
    ys = _cluster_positions(lines[widths > np.maximum(heights, 10), 1])
    frame = Box(*compute_hull(lines).tolist())
    lengths = np.bincount(np.searchsorted(xs, dividers[:, 0], "right"), dividers[:, 3] - dividers[:, 1])
    if lengths.max(initial=0) < _MIN_DIVIDER_SHARE * frame.height:
        return None
    frame = _exclude_title_and_notes(frame, Box(*compute_hull(dividers).tolist()), phrases)
    centres = centres[(centres[:, 1] > frame.y0) & (centres[:, 1] < frame.y1)]
    cells = np.unique(np.c_[np.searchsorted(ys, centres[:, 1]), np.searchsorted(xs, centres[:, 0])], axis=0)
    cell_counts = np.unique(cells[:, 0], return_counts=True)[1]  # of each row that has text
    if len(cells) < _MIN_FILLED_CELL_SHARE * len(cell_counts) * len(np.unique(cells[:, 1])):
        return None
    number_count = sum(phrase.is_numeric for phrase in phrases)
    if len(cell_counts) < 0.3 * (len(ys) - 1) and number_count >= len(phrases) / 2:  # the grid lines of a plot
        return None
    is_single_row = len(xs) >= 2 and len(cells) >= 2 and len(cell_counts) == 1 and number_count > 0
    return frame if (cell_counts > 1).sum() >= 2 or is_single_row or number_count >= 6 else None


def _exclude_title_and_notes(frame: Box, divided: Box, phrases: list[Phrase]) -> Box:
    """Cut off the sentences that share the frame above and below its `divided` part."""
    for phrase in phrases:
        if phrase.word_count >= MIN_SENTENCE_WORDS or CAPTION.match(phrase.text):
            if phrase.box.y1 < divided.y0 + _SNAP_DISTANCE:
                frame = frame._replace(y0=divided.y0)
            elif phrase.box.y0 > divided.y1 - _SNAP_DISTANCE:
                frame = frame._replace(y1=divided.y1)
    return frame


def _exclude_side_chart(grid: Box, lines: Array, curves: Array) -> Box:
    """Narrow the grid to the span of its inner horizontal rules, if the rest of it holds curves."""
    inner = _select_boxes(
        lines[lines[:, 2] - lines[:, 0] > lines[:, 3] - lines[:, 1]], grid.inset(0, _MIN_GRID_HEIGHT / 2)
    )
    if not len(inner):
        return grid
    ruled = grid._replace(x0=float(inner[:, 0].min()), x1=float(inner[:, 2].max()))
    return ruled if len(_select_boxes(curves, grid)) > len(_select_boxes(curves, ruled)) else grid


def _group_figures(shapes: Array, page: Primitives, phrases: list[Phrase], grids: list[Box]) -> list[Box]:
    shapes = shapes[~find_contained_centres(shapes, np.reshape(grids, (-1, 4))).any(0)]
    labels = [one for one in phrases if one.box.width < _MAX_AXIS_LABEL_WIDTH and not CAPTION.match(one.text)]
    min_side = _MIN_SCANNED_FIGURE_SIDE if page.is_scanned else _MIN_FIGURE_SIDE
    figures = []
    for frame in map(Box._make, merge_nearby_boxes(shapes, _SHAPE_MARGIN).tolist()):
        inside = select_inside(phrases, frame)
        has_sentences = sum(phrase.word_count > 5 for phrase in inside) > 3
        is_background = sum(phrase.box.area for phrase in inside) > (0.1 if has_sentences else 0.25) * frame.area
        if is_background or min(frame.width, frame.height) < min_side:
            continue
        if min(frame.width, frame.height) > 3 * min_side:
            surroundings = frame.inset(-_AXIS_LABEL_MARGIN, -_AXIS_LABEL_MARGIN)
            boxes = [frame, *(label.box for label in labels if label.box.intersects(surroundings))]
            frame = Box(*compute_hull(np.array(boxes)).tolist())
        figures.append(frame)
    return list(map(Box._make, merge_nearby_boxes(np.reshape(figures, (-1, 4)), 0).tolist()))
