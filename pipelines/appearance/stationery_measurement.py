"""Measures the fills, bars and frame that lie outside a page's tables."""

from typing import NamedTuple

import numpy as np

from pipelines.appearance.page_layers import MIN_FILL_CONTRAST, PageLayers
from render.pixels import find_runs
from schemas.appearance import CoarseColour, PageDecoration, StationeryAppearance, quantise_colour
from schemas.boxes import Array

_MIN_BAND_COVERAGE = 0.8  # share of its bounding rectangle that a band, strip or side of a frame fills
_MAX_BAND_OFFSET = 0.08  # from the page's edge to a band or frame, as a share of the page's side
_MIN_CAPTION_FILL_WIDTH = 0.2  # of the page's width; a narrower strip is usually part of a logo
_MAX_CAPTION_FILL_HEIGHT = 3.5  # of the caption's height
_MIN_FRAME_CLEARANCE = 8  # pixels from a table; a nearer rule is the table's border
_MIN_PAGE_FILL_LEVEL = 200
_SAMPLE_STEP = 8  # pixels


class _EdgeBand(NamedTuple):
    """A band across the top or bottom of the page. One without text is a bar."""

    rows: slice = slice(0, 0)
    fill: CoarseColour | None = None
    is_bar: bool = False


def measure_stationery(layers: PageLayers, frames: Array, phrases: Array, is_digital: bool) -> StationeryAppearance:
    """`frames` are the tables' boxes, and `phrases` those of the text outside them, in pixels.

    The paper's tint and the marks at its edges are measured only if `is_digital`, since a scanner causes both.
    """
    is_filled = layers.is_filled.copy()
    for x0, y0, x1, y1 in frames.astype(int).tolist():
        is_filled[y0:y1, x0:x1] = False
    top, bottom = _find_edge_bands(layers, is_filled, phrases)
    decoration = _classify_decoration(layers, is_filled, frames, top, bottom) if is_digital else "none"
    is_filled[top.rows] = is_filled[bottom.rows] = False
    return StationeryAppearance(
        page_fill=_measure_page_fill(layers) if is_digital else None,
        masthead_fill=top.fill,
        footer_fill=bottom.fill,
        caption_fill=_measure_caption_fill(layers, is_filled, phrases),
        decoration=decoration,
    )


def _find_edge_bands(layers: PageLayers, is_filled: Array, phrases: Array) -> tuple[_EdgeBand, _EdgeBand]:
    height = len(is_filled)
    runs = find_runs(is_filled.mean(1) >= _MIN_BAND_COVERAGE).tolist()
    centres = phrases[:, 1::2].mean(1)

    def measure_band(start: int, stop: int) -> _EdgeBand:
        if not ((centres >= start) & (centres < stop)).any():
            return _EdgeBand(slice(start, stop), is_bar=True)
        ys, xs = np.nonzero(is_filled[start:stop, ::_SAMPLE_STEP])
        return _EdgeBand(slice(start, stop), layers.measure_fill_colour(start + ys, _SAMPLE_STEP * xs))

    has_top = runs and runs[0][0] <= _MAX_BAND_OFFSET * height
    has_bottom = runs and runs[-1][1] >= (1 - _MAX_BAND_OFFSET) * height
    return measure_band(*runs[0]) if has_top else _EdgeBand(), measure_band(*runs[-1]) if has_bottom else _EdgeBand()


def _classify_decoration(
    layers: PageLayers, is_filled: Array, frames: Array, top: _EdgeBand, bottom: _EdgeBand
) -> PageDecoration:
    width = is_filled.shape[1]
    left = min(_MAX_BAND_OFFSET * width, frames[:, 0].min(initial=width) - _MIN_FRAME_CLEARANCE)
    right = max((1 - _MAX_BAND_OFFSET) * width, frames[:, 2].max(initial=0) + _MIN_FRAME_CLEARANCE)
    filled_xs = np.flatnonzero(is_filled.mean(0) >= _MIN_BAND_COVERAGE)
    ruled_xs = np.flatnonzero((layers.vertical_rules > 0).mean(0) >= _MIN_BAND_COVERAGE)
    marked_xs = np.union1d(filled_xs, ruled_xs)
    if (marked_xs < left).any() and (marked_xs > right).any():
        return "frame"
    if (filled_xs < left).any():
        return "sidebar"
    if top.is_bar:
        return "bars" if bottom.is_bar else "top_bar"
    return "bottom_bar" if bottom.is_bar else "none"


def _measure_page_fill(layers: PageLayers) -> CoarseColour | None:
    if not _MIN_PAGE_FILL_LEVEL <= layers.paper_level < 255 - MIN_FILL_CONTRAST:
        return None
    samples = np.s_[::_SAMPLE_STEP, ::_SAMPLE_STEP]
    is_paper = abs(layers.background[samples] - layers.paper_level) <= MIN_FILL_CONTRAST
    return quantise_colour(np.median(layers.colour[samples][is_paper], axis=0)[::-1] / 255) if is_paper.any() else None


def _measure_caption_fill(layers: PageLayers, is_filled: Array, phrases: Array) -> CoarseColour | None:
    """Return the fill behind the first phrase that lies on a strip of one line, as the caption of an address may."""
    for x0, y0, x1, y1 in phrases.tolist():
        x, y = (x0 + x1) // 2, (y0 + y1) // 2
        if not is_filled[y, x]:
            continue
        left, right = _find_enclosing_run(is_filled[y], x)
        top, bottom = _find_enclosing_run(is_filled[:, x], y)
        is_wide = right - left >= _MIN_CAPTION_FILL_WIDTH * is_filled.shape[1]
        is_one_line = y1 - y0 < bottom - top <= _MAX_CAPTION_FILL_HEIGHT * (y1 - y0)
        if is_wide and is_one_line and is_filled[top:bottom, left:right].mean() >= _MIN_BAND_COVERAGE:
            return layers.measure_fill_colour(np.full(right - left, y), np.arange(left, right))
    return None


def _find_enclosing_run(flags: Array, index: int) -> tuple[int, int]:
    """Return the start and stop of the run of true `flags` that holds `index`."""
    runs = find_runs(flags)
    start, stop = runs[runs[:, 1] > index][0].tolist()
    return start, stop
