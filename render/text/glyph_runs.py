"""Position the spans of one line as runs of one font and one direction."""

from collections.abc import Sequence
from typing import NamedTuple

from render.text.bidi import order_runs
from render.text.font import SPACE_CODE
from render.text.font_face import UNITS_PER_EM
from render.text.line_breaking import Span
from render.text.style import TextStyle
from render.text.unicode import RIGHT_TO_LEFT_CHARACTER


class GlyphRun(NamedTuple):
    """Clusters of one style and direction. Lengths are points.

    Attributes:
        codes: Cluster codes of `style.font`, in logical order.
        x: The left end.
        word_spacing: Added after each space.
        cluster_spacing: Added after each cluster.
    """

    codes: str
    style: TextStyle
    x: float
    baseline: float
    word_spacing: float = 0.0
    cluster_spacing: float = 0.0
    is_right_to_left: bool = False

    def measure_width(self) -> float:
        advance = self.style.font.measure_codes(self.codes) * self.style.size / UNITS_PER_EM
        return advance + self.codes.count(SPACE_CODE) * self.word_spacing + len(self.codes) * self.cluster_spacing


def has_right_to_left_text(text: str) -> bool:
    return not text.isascii() and RIGHT_TO_LEFT_CHARACTER.search(text) is not None


def position_runs(runs: Sequence[GlyphRun], x: float, reorder: bool, prefer_right_to_left: bool) -> list[GlyphRun]:
    """Return the line's `runs` side by side from `x`, still in logical order, and split where the direction changes.

    Args:
        reorder: Whether the line has a right-to-left character. A line without one always runs left to right.
        prefer_right_to_left: Makes the base direction right to left. Otherwise the first strong character sets it.
    """
    indexed_runs = _order_visually(runs, prefer_right_to_left) if reorder else list(enumerate(runs))
    positioned = {}
    for logical_index, run in indexed_runs:
        positioned[logical_index] = GlyphRun(run.codes, run.style, x, *run[3:])
        x += run.measure_width()
    return [positioned[index] for index in sorted(positioned)]


def encode_spans(spans: Sequence[Span], baseline: float) -> list[GlyphRun]:
    """Return a run for each span that has clusters, all at x = 0."""
    return [
        GlyphRun(codes, style, 0, baseline - rise) for text, style, rise in spans if (codes := style.font.encode(text))
    ]


def _order_visually(runs: Sequence[GlyphRun], prefer_right_to_left: bool) -> list[tuple[int, GlyphRun]]:
    """Return the directional parts of `runs` from left to right, each with the logical index of its first cluster."""
    classes = "".join([run.codes.translate(run.style.font.bidi_classes) for run in runs])
    is_right_to_left = prefer_right_to_left or not classes.lstrip("ENSTCO ()[]{}").startswith("L")
    ordered = []
    for start, end, is_reversed in order_runs(classes, is_right_to_left):
        parts = []
        run_start = 0
        for run in runs:
            codes = run.codes[max(start - run_start, 0) : max(end - run_start, 0)]
            if codes:
                codes = codes.translate(run.style.font.mirrored_codes) if is_reversed else codes
                parts.append((max(start, run_start), GlyphRun(codes, *run[1:-1], is_reversed)))
            run_start += len(run.codes)
        ordered += parts[::-1] if is_reversed else parts
    return ordered
