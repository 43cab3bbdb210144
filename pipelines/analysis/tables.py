"""Fit the detector's tables to the page's words and rules, and add the ruled grids that it missed."""

from functools import reduce
from itertools import dropwhile

import numpy as np

from pipelines.analysis.detector import MIN_CONFIDENT_SCORE
from pipelines.analysis.grids import Graphics, has_figure_caption, list_lines
from pipelines.analysis.invoices import count_amounts
from pipelines.analysis.phrases import (
    CAPTION,
    MIN_SENTENCE_WORDS,
    Phrase,
    compute_extent,
    group_lines,
    select_inside,
    select_outside,
)
from pipelines.analysis.primitives import Primitives, compute_covered_share
from pipelines.downstream.detection.predictions import Detection
from schemas.boxes import Array, Box
from schemas.roles import TABLE

_MAX_OVERLAP = 0.3  # share of a table's area that a better one may cover
_MIN_GRID_SHARE = 0.85  # of a detection's phrases; several grids that hold as many are separate tables
_MIN_FORM_AREA_RATIO = 1.3  # of an invoice's grid to the detection in it; a larger grid is the frame of a whole form
_RULE_DISTANCE = 12  # from a table's words to its outer rules
_MIN_PROSE_WORDS, _MAX_PROSE_SHARE = 4, 0.85  # words of a line of running text; share of such phrases in a table
_MAX_HEADER_LINE_COUNT, _MAX_HEADER_GAP = 5, 30
_MIN_CORNER_SHARE = 0.1  # of a table's width
_MIN_NUMERIC_ROW_COUNT = 3  # of a weak detection


def find_tables(
    page: Primitives, phrases: list[Phrase], graphics: Graphics, detections: list[Detection], is_invoice: bool
) -> list[Box]:
    """Return frames that are tight round the tables' rules and words."""
    lines = list_lines(page)
    tables: list[Box] = []
    for _, box, score in (detection for detection in detections if detection.role == TABLE):
        if _overlaps_any(box, tables):
            continue
        cells = select_inside(select_outside(phrases, tables), box)
        if not cells or has_figure_caption(box, phrases):
            continue
        grids = [grid for grid in graphics.grids if _overlaps_any(grid, [box]) and not _overlaps_any(grid, tables)]
        if is_invoice:
            grids = [grid for grid in grids if grid.area < _MIN_FORM_AREA_RATIO * box.area]
            is_valid = _has_items(cells, score, not tables)
        else:
            is_valid = bool(grids) or _is_tabular(cells, score, graphics.figures)
        if is_valid:
            tables += _fit_frames(box, cells, grids, lines)
    if not is_invoice:
        tables = _join_headers(tables, phrases, page.has_text)
    figures = [one.box for one in detections if one.role == "figure" and one.score >= MIN_CONFIDENT_SCORE]
    for grid in graphics.grids:
        is_form = is_invoice and count_amounts(select_inside(phrases, grid)) <= 1
        if not is_form and not _overlaps_any(grid, tables + figures):
            tables.append(grid)
    return tables


def _overlaps_any(box: Box, frames: list[Box]) -> bool:
    shares = (max(compute_covered_share(box, frame), compute_covered_share(frame, box)) for frame in frames)
    return max(shares, default=0) > _MAX_OVERLAP


def _has_items(cells: list[Phrase], score: float, is_first: bool) -> bool:
    """An invoice's addresses and references also stand in columns, so only its best table needs no amount."""
    is_confident, has_amounts = score >= MIN_CONFIDENT_SCORE, count_amounts(cells) > 0
    return is_confident or has_amounts if is_first else is_confident and has_amounts


def _is_tabular(cells: list[Phrase], score: float, figures: list[Box]) -> bool:
    """A confident detection must not be columns of prose. A weak one needs rows of numbers that are not a chart's."""
    if score < MIN_CONFIDENT_SCORE:
        row_count = sum(len(row) > 1 and row[-1].is_numeric for row in group_lines(select_outside(cells, figures)))
        return row_count >= _MIN_NUMERIC_ROW_COUNT
    return bool(np.mean([cell.word_count >= _MIN_PROSE_WORDS for cell in cells]) < _MAX_PROSE_SHARE)


def _fit_frames(detection: Box, cells: list[Phrase], grids: list[Box], lines: Array) -> list[Box]:
    """Return the tables that one detection stands for: its ruled `grids`, or else the stacked parts of its `cells`."""
    if len(grids) > 1 and len(select_outside(cells, grids)) <= (1 - _MIN_GRID_SHARE) * len(cells):
        return grids
    rows = list(dropwhile(_is_running_text, group_lines(cells))) or [cells]
    parts = _split_stacked_tables(rows, lines)
    if grids:
        return [reduce(Box.union, grids + parts)]
    return [_include_rules(part, detection if len(parts) == 1 else part, lines) for part in parts]


def _is_running_text(row: list[Phrase]) -> bool:
    return bool(CAPTION.match(row[0].text)) or (len(row) == 1 and row[0].word_count >= MIN_SENTENCE_WORDS)


def _join_headers(tables: list[Box], phrases: list[Phrase], has_text: bool) -> list[Box]:
    """Join each table of a few lines without data to the taller one that starts directly below it.

    Without text, a header is known only by the empty corner above the row labels.
    """
    joined: list[Box] = []
    for table in sorted(tables, key=lambda box: -box.y0):
        rows = group_lines(select_inside(phrases, table))
        has_data = any(row[-1].is_numeric and not row[0].is_numeric for row in rows[1:])
        is_header = len(rows) <= _MAX_HEADER_LINE_COUNT and not has_data
        for index, body in enumerate(joined if is_header else []):
            shared, gap = body.clip(table), body._replace(y0=table.y1, y1=body.y0)
            is_above = gap.height < _MAX_HEADER_GAP and shared.width > 0.8 * table.width and body.height > table.height
            has_empty_corner = table.x0 > body.x0 + _MIN_CORNER_SHARE * body.width
            # A line of units may lie between the two.
            if is_above and (has_text or has_empty_corner) and len(select_inside(phrases, gap)) <= 1:
                joined[index] = body.union(table)
                break
        else:
            joined.append(table)
    return joined


def _split_stacked_tables(rows: list[list[Phrase]], lines: Array) -> list[Box]:
    """Split where a title follows a row of numbers and precedes a ruled header row. The title belongs to no part."""
    extent = compute_extent(cell for row in rows for cell in row)
    rule_ys = lines[np.minimum(lines[:, 2], extent.x1) - np.maximum(lines[:, 0], extent.x0) > 0.8 * extent.width, 1]

    def has_rule_between(upper: list[Phrase], lower: list[Phrase]) -> bool:
        return bool(((rule_ys > upper[0].box.y1 - 1) & (rule_ys < lower[0].box.y0 + 1)).any())

    parts = [list(rows[0])]
    for previous, row, following in zip(rows, rows[1:], [*rows[2:], []], strict=False):
        is_header_next = len(following) > 1 and not any(cell.is_numeric for cell in following)
        is_title = len(row) == 1 and len(previous) > 1 and previous[-1].is_numeric and is_header_next
        if is_title and has_rule_between(previous, row) and has_rule_between(row, following):
            parts.append([])
        else:
            parts[-1] += row
    return list(map(compute_extent, parts))


def _include_rules(words: Box, detection: Box, lines: Array) -> Box:
    """Return the hull of `words` and of the long `lines` that lie near them or inside the `detection`."""
    limit = words.union(detection).inset(-_RULE_DISTANCE, -_RULE_DISTANCE / 2)
    is_inside = (lines[:, :2] >= limit[:2]).all(1) & (lines[:, 2:] <= limit[2:]).all(1)
    is_long = ((lines[:, 2:] - lines[:, :2]) > (words.width / 2, words.height / 2)).any(1)
    return reduce(Box.union, map(Box._make, lines[is_inside & is_long].tolist()), words)
