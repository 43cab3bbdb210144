"""The boxes of all words on a page, computed from cluster metrics in a few array operations."""

from collections.abc import Sequence
from itertools import accumulate, chain

import numpy as np

from render.text.font import LETTER_CLASS, MARK_CLASS, METRIC_COLUMNS, SPACE_CLASS, Font
from render.text.font_face import UNITS_PER_EM
from render.text.glyph_runs import GlyphRun
from schemas.boxes import Array


def compute_word_boxes(lines: Sequence[Sequence[GlyphRun]]) -> tuple[Array, Array]:
    """Return the line index [words] and the box [words, 4] of each word, in the order of `split_words`.

    A box holds the ink and the advance of the word's clusters, and at least `MIN_ASCENT` and `MIN_DESCENT`.
    It is computed for each piece, the part of a word within one run, and the pieces of a word are then merged.

    Args:
        lines: The runs of each line, in logical order. No run is empty.
    """
    if not lines:
        return np.zeros(0, int), np.zeros((0, 4))
    codes, styles, *columns = zip(*chain.from_iterable(lines), strict=True)
    fonts, sizes, _ = zip(*styles, strict=True)
    run_lengths = np.fromiter(map(len, codes), int)
    run_ends = np.cumsum(run_lengths)
    run_starts = run_ends - run_lengths
    advance, left, right, ascent, descent, word_class = _gather_metrics(codes, fonts, run_lengths)

    line_run_counts = np.fromiter(map(len, lines), int)
    continues_word = _find_word_continuations(word_class, run_starts[np.cumsum(line_run_counts) - line_run_counts])
    is_piece_start = ~continues_word
    is_piece_start[run_starts] = True
    is_space = word_class == SPACE_CLASS
    starts = np.flatnonzero(is_piece_start & ~is_space)
    runs = np.searchsorted(run_ends, starts, "right")

    # The pen's position before each cluster and after the last, in points from the start of the page's text.
    run_x, run_baseline, word_spacing, cluster_spacing, run_is_reversed = np.array(columns, float)
    run_scale = np.array(sizes) / UNITS_PER_EM
    cluster_scale = np.repeat(run_scale, run_lengths)
    step = advance * cluster_scale
    if word_spacing.any() or cluster_spacing.any():
        step += np.repeat(cluster_spacing, run_lengths) + is_space * np.repeat(word_spacing, run_lengths)
    pen = np.concatenate([[0], np.cumsum(step)])
    origin = pen[:-1]
    run_offset = run_x - pen[run_starts]
    if run_is_reversed.any():
        origin = np.where(np.repeat(run_is_reversed > 0, run_lengths), -pen[1:], origin)
        run_offset = np.where(run_is_reversed > 0, run_x + pen[run_ends], run_offset)

    # A reduction runs to the next piece, so it includes the spaces after its own. They are given no extent.
    lefts, rights = origin + left * cluster_scale, origin + right * cluster_scale
    lefts[is_space] = np.inf
    rights[is_space] = -np.inf
    boxes = np.empty((len(starts), 4))
    boxes[:, 0] = np.minimum.reduceat(lefts, starts) + run_offset[runs]
    boxes[:, 1] = run_baseline[runs] - np.maximum.reduceat(ascent, starts) * run_scale[runs]
    boxes[:, 2] = np.maximum.reduceat(rights, starts) + run_offset[runs]
    boxes[:, 3] = run_baseline[runs] + np.maximum.reduceat(descent, starts) * run_scale[runs]

    piece_lines = np.repeat(np.arange(len(lines)), line_run_counts)[runs]
    word_starts = np.flatnonzero(~continues_word[starts])
    if len(word_starts) < len(starts):
        boxes = np.hstack(
            [np.minimum.reduceat(boxes[:, :2], word_starts), np.maximum.reduceat(boxes[:, 2:], word_starts)]
        )
    return piece_lines[word_starts], boxes


def _find_word_continuations(word_class: Array, line_starts: Array) -> Array:
    """Return whether each cluster is in the same word as the one before it."""
    is_mark = word_class == MARK_CLASS
    is_letter = (word_class == LETTER_CLASS) | is_mark
    continues_word = np.zeros(len(word_class), bool)
    # A mark is a cluster of its own only where it could not be shaped with its base, which is rare.
    for index in np.setdiff1d(np.flatnonzero(is_mark), line_starts) if is_mark.any() else ():
        if not is_letter[index - 1] and word_class[index - 1] != SPACE_CLASS:
            is_letter[index] = False
            continues_word[index] = True
    continues_word[1:] |= is_letter[1:] & is_letter[:-1]
    continues_word[line_starts] = False
    return continues_word


def _gather_metrics(codes: Sequence[str], fonts: Sequence[Font], run_lengths: Array) -> Array:
    """Return [len(METRIC_COLUMNS), clusters] metrics for the concatenated `codes` of runs in `fonts`."""
    tables = {font: font.metrics.tobytes() for font in dict.fromkeys(fonts)}
    metrics = np.frombuffer(b"".join(tables.values()), np.intc).reshape(-1, len(METRIC_COLUMNS))
    row_counts = [len(table) // metrics.strides[0] for table in tables.values()]
    first_rows = dict(zip(tables, accumulate(row_counts, initial=0), strict=False))
    rows = np.frombuffer("".join(codes).encode("utf-32-le", "surrogatepass"), "<u4")
    return metrics.T.take(rows + np.repeat([first_rows[font] for font in fonts], run_lengths), axis=1)
