"""Measures the rules, fills, rows and columns of a table from the pixels in and round its frame."""

from typing import Any, Literal, NamedTuple

import cv2
import numpy as np

from pipelines.appearance.page_layers import MIN_FILL_CONTRAST, MIN_TEXT_CONTRAST, PageLayers
from pipelines.appearance.typeface import estimate_typeface
from render.pixels import build_kernel, find_runs
from schemas.appearance import CoarseColour, ColumnType, TableAppearance
from schemas.boxes import Array, compute_hull, find_contained_centres

_FRAME_MARGIN = 5  # pixels outside the frame in which a border may lie
_MIN_ROW_HEIGHT = 4  # pixels
_MIN_RULE_COVERAGE = 0.6  # share of the table's width that a horizontal rule spans
_MIN_COLUMN_RULE_COVERAGE = 0.45
_MIN_PARTIAL_RULE_CONTRAST = 90  # the baseline of a blurred word is fainter
_MIN_RULED_GAP_SHARE = 0.3  # of the gaps between body rows; a cell may have several lines
_MAX_HEADER_ROW_COUNT = 3
_MIN_COLUMN_GAP = 0.7  # em
_MAX_GAP_INK_SHARE = 0.15  # of the rows, which may span a gap between columns
_MIN_FILLER_HEIGHT = 6.0  # em
_MIN_TOTALS_INDENT = 0.35  # share of the table's width that is empty at the left of a row of totals
_TOTALS_SEARCH_HEIGHT = 4.0  # em below the frame
_MAX_VALUE_WIDTH = 6.5  # em, of a number or date
_MIN_DATE_WIDTH = 2.3
_MAX_EDGE_SPREAD = 0.15  # em; the mean deviation of cells that are aligned
_FILL_SAMPLE_COUNT = 24  # positions across each row
_MIN_FILLED_SHARE = 0.8  # of a row's positions, or of the body's rows
_MIN_FILLED_COLUMN_SHARE = 0.6  # of the body's rows


class PageContext(NamedTuple):
    """`font_size` and `text_width` are in pixels."""

    layers: PageLayers
    points_per_pixel: float
    font_size: float
    text_width: float


class _Rules(NamedTuple):
    """The centres of the table's full rules, in its window, and their weight in pixels of black."""

    ys: Array
    xs: Array
    weight: float | None


def measure_table(context: PageContext, frame: Array) -> TableAppearance | None:
    """Return None if the [4] `frame`, in pixels, has fewer than two rows of text."""
    layers, scale = context.layers, context.points_per_pixel
    phrases = layers.phrases[find_contained_centres(layers.phrases, frame[None])[0]]
    corners = (frame + np.array([-1, -1, 1, 1]) * _FRAME_MARGIN).clip(0, layers.text.shape[::-1] * 2)
    x0, y0, x1, y1 = corners.round().astype(int).tolist()
    window = np.s_[y0:y1, x0:x1]
    local_phrases = (phrases - (x0, y0, x0, y0)).clip(0, (x1 - x0, y1 - y0) * 2)
    rows = _find_rows(local_phrases, y1 - y0)
    if len(rows) < 2:
        return None
    typeface = estimate_typeface(layers, phrases)
    size = typeface.size if typeface else context.font_size
    centres = rows.mean(1)
    hull = compute_hull(local_phrases)
    rules = _find_rules(layers.horizontal_rules[window], layers.vertical_rules[window], hull)
    ruled_gaps = np.histogram(rules.ys, centres)[0] > 0
    has_row_rules = ruled_gaps[1:].sum() >= max(min(2, len(rows) - 2), 1, _MIN_RULED_GAP_SHARE * (len(rows) - 2))
    has_column_rules = bool(((rules.xs > hull[0] + size) & (rules.xs < hull[2] - size)).any())
    is_grid = has_row_rules or has_column_rules
    header = estimate_typeface(layers, phrases[local_phrases[:, 1] < centres[0]])
    occupancy = _compute_occupancy(local_phrases, centres, x1 - x0)
    fills = _measure_fills(layers, window, rows, hull)
    padding = _measure_padding(layers, frame)
    return TableAppearance(
        font_size=size * scale,
        row_count=len(rows),
        row_height=_measure_row_height(centres, rules.ys if has_row_rules else centres) * scale,
        column_types=_classify_columns(occupancy, size),
        width_share=min(1.0, float(frame[2] - frame[0]) / max(context.text_width, 1)),
        border=_classify_border(rules, hull, centres),
        has_header_rule=bool(ruled_gaps[:_MAX_HEADER_ROW_COUNT].any()),
        has_row_rules=bool(has_row_rules),
        has_column_rules=has_column_rules,
        has_accounting_rules=not is_grid and _has_partial_rules(layers.horizontal_rules[window], rows),
        rule_weight=rules.weight and rules.weight * scale,
        is_header_bold=header is not None and header.bold_share > 0.5,
        filler=_classify_filler(rows, rules, y1 - y0, size),
        padding_x=float(padding[0]) * scale,
        padding_y=float(padding[1]) * scale,
        totals_position=_locate_totals(layers, frame, occupancy, size),
        **fills,
    )


def _find_rows(phrases: Array, height: int) -> Array:
    """Return the [rows, 2] top and bottom of each line of text. Lines that touch stay apart."""
    is_core = np.zeros(height, bool)
    for _, top, _, bottom in phrases.tolist():
        inset = (bottom - top) // 4
        is_core[top + inset : bottom - inset] = True
    cores = find_runs(is_core)
    insets = (cores[:, 1:] - cores[:, :1]) // 3
    rows = (cores + insets * (-1, 1)).clip(0, height)
    return rows[rows[:, 1] - rows[:, 0] >= _MIN_ROW_HEIGHT]


def _find_rules(horizontal: Array, vertical: Array, hull: Array) -> _Rules:
    row_lengths = cv2.dilate(horizontal, build_kernel(3, 1)).astype(bool).sum(1)
    column_lengths = cv2.dilate(vertical, build_kernel(1, 3)).astype(bool).sum(0)
    y_runs = find_runs(row_lengths >= _MIN_RULE_COVERAGE * (hull[2] - hull[0]))
    x_runs = find_runs(column_lengths >= _MIN_COLUMN_RULE_COVERAGE * (hull[3] - hull[1]))
    darkness = [np.median(horizontal[start:stop].sum(0)) for start, stop in y_runs.tolist()]
    return _Rules(y_runs.mean(1), x_runs.mean(1), float(np.median(darkness)) / 255 if darkness else None)


def _classify_border(
    rules: _Rules, hull: Array, centres: Array
) -> Literal["none", "top", "bottom", "horizontal", "box"]:
    if (rules.xs <= hull[0] + 2).any() and (rules.xs >= hull[2] - 2).any():
        return "box"
    has_bottom = (rules.ys > centres[-1]).any()
    if (rules.ys < centres[0]).any():
        return "horizontal" if has_bottom else "top"
    return "bottom" if has_bottom else "none"


def _has_partial_rules(horizontal: Array, rows: Array) -> bool:
    """Return whether there is a rule below the header that leaves the labels at the left clear."""
    is_rule = horizontal[rows[min(len(rows) - 1, _MAX_HEADER_ROW_COUNT), 0] :] >= _MIN_PARTIAL_RULE_CONTRAST
    return bool((is_rule.any(1) & ~is_rule[:, : is_rule.shape[1] // 4].any(1)).any())


def _measure_row_height(centres: Array, boundaries: Array) -> float:
    """Return the height of a one-line row, from the distances between `boundaries`: row rules or text lines."""
    line_pitch = float(np.quantile(np.diff(centres), 0.6))
    distances = np.diff(boundaries)
    distances = distances[distances >= 0.8 * np.diff(centres).min()]
    return min(1.3 * line_pitch, float(np.quantile(distances, 0.45))) if len(distances) else line_pitch


def _compute_occupancy(phrases: Array, centres: Array, width: int) -> Array:
    """Return [rows, width] flags of where each row has text."""
    occupancy = np.zeros((len(centres), width), bool)
    rows = abs(phrases[:, 1::2].mean(1)[:, None] - centres).argmin(1)
    for row, (left, _, right, _) in zip(rows.tolist(), phrases.tolist(), strict=True):
        occupancy[row, left:right] = True
    return occupancy


def _classify_columns(occupancy: Array, size: float) -> tuple[ColumnType, ...]:
    """Type each column by its cells' alignment: numbers end together, and dates have one width."""
    is_used = occupancy.sum(0) > _MAX_GAP_INK_SHARE * (len(occupancy) - 2)
    gap = build_kernel(1, int(_MIN_COLUMN_GAP * size) | 1)
    columns = find_runs(cv2.morphologyEx(is_used[None].astype(np.uint8), cv2.MORPH_CLOSE, gap)[0]).tolist()
    return tuple(
        _classify_column(occupancy[1:, start:stop], size, is_first=index == 0)
        for index, (start, stop) in enumerate(columns)
    )


def _classify_column(occupancy: Array, size: float, is_first: bool) -> ColumnType:
    cells = occupancy[occupancy.any(1)]
    width = np.median(cells.sum(1)) / size if len(cells) else np.inf
    if width > _MAX_VALUE_WIDTH:
        return "text"
    edges = cells.argmax(1), cells[:, ::-1].argmax(1)
    left_spread, right_spread = (abs(edge - np.median(edge)).mean() / size for edge in edges)
    if is_first and width > _MIN_DATE_WIDTH and max(left_spread, right_spread) < _MAX_EDGE_SPREAD:
        return "date"
    return "number" if right_spread <= left_spread + _MAX_EDGE_SPREAD else "text"


def _measure_fills(layers: PageLayers, window: tuple[slice, slice], rows: Array, hull: Array) -> dict[str, Any]:
    """Return the `*_fill` fields, from the background of each row at positions across the table."""
    ys = rows.mean(1).astype(int)
    xs = np.linspace(hull[0], hull[2] - 1, _FILL_SAMPLE_COUNT).astype(int)
    levels = layers.background[window][ys][:, xs]
    is_filled = layers.is_filled[window][ys][:, xs]

    def measure_colour(selected: Array) -> CoarseColour | None:
        row_indices, column_indices = np.nonzero(selected & is_filled)
        if not len(row_indices):
            return None
        return layers.measure_fill_colour(window[0].start + ys[row_indices], window[1].start + xs[column_indices])

    is_row_filled = is_filled.mean(1) > _MIN_FILLED_SHARE
    is_body = (np.arange(len(rows)) > 0)[:, None]
    body_rows = is_row_filled[1:]
    is_body_filled = body_rows.mean() > _MIN_FILLED_SHARE
    is_striped = not is_body_filled and len(find_runs(body_rows)) >= max(2, len(body_rows) / 6)
    has_header_fill = is_row_filled[0] and (
        not is_body_filled or np.median(levels[0]) < np.median(levels[1:]) - MIN_FILL_CONTRAST
    )
    is_column_filled = (is_filled[1:].mean(0) > _MIN_FILLED_COLUMN_SHARE) & (not is_body_filled and not is_striped)
    return {
        "header_fill": measure_colour(~is_body) if has_header_fill else None,
        "body_fill": measure_colour(is_body) if is_body_filled else None,
        "zebra_fill": measure_colour(is_body) if is_striped else None,
        "label_fill": measure_colour(is_body & is_column_filled) if is_column_filled[:2].all() else None,
        "highlight_fill": None if is_column_filled[1] else measure_colour(is_body & is_column_filled),
    }


def _classify_filler(rows: Array, rules: _Rules, height: int, size: float) -> Literal["none", "blank_rows", "open_row"]:
    tops, bottoms = rows[:, 1], np.r_[rows[1:, 0], height]
    largest = (bottoms - tops).argmax()
    if bottoms[largest] - tops[largest] < _MIN_FILLER_HEIGHT * size:
        return "none"
    rule_count = ((rules.ys > tops[largest]) & (rules.ys < bottoms[largest])).sum()
    return "blank_rows" if rule_count > 3 else "open_row"


def _measure_padding(layers: PageLayers, frame: Array) -> Array:
    """Return the [2] mean horizontal and vertical distance from `frame` to the ink, rules and fills inside it."""
    x0, y0, x1, y1 = frame.round().astype(int).tolist()
    window = np.s_[y0:y1, x0:x1]
    rules = cv2.max(layers.horizontal_rules[window], layers.vertical_rules[window])
    is_ink = (layers.contrast[window] > MIN_TEXT_CONTRAST) | (rules > 0)
    is_ink |= layers.is_filled[window]
    # A speck marks too few pixels of its row or column.
    used_columns, used_rows = (np.flatnonzero(is_ink.sum(axis) > 2) for axis in (0, 1))
    if not len(used_columns) or not len(used_rows):
        return np.zeros(2)
    return np.array([x1 - x0 - np.ptp(used_columns) - 1, y1 - y0 - np.ptp(used_rows) - 1]) / 2


def _locate_totals(
    layers: PageLayers, frame: Array, occupancy: Array, size: float
) -> Literal["inside", "below"] | None:
    """Totals are rows that end at the table's right edge and have nothing on their left."""
    starts = occupancy.argmax(1) / occupancy.shape[1]
    reaches_right = occupancy[:, int(0.85 * occupancy.shape[1]) :].any(1)
    if ((starts > _MIN_TOTALS_INDENT) & reaches_right)[max(2, len(starts) - 3) :].any():
        return "inside"
    strip = np.array([[frame[0], frame[3], frame[2], frame[3] + _TOTALS_SEARCH_HEIGHT * size]])
    below = layers.phrases[find_contained_centres(layers.phrases, strip)[0]]
    is_amount = below[:, 0] > frame[0] + 0.75 * (frame[2] - frame[0])
    return "below" if is_amount.any() else None
