"""A page being drawn, in points from the top left. It records what is drawn, so labels never come from a plan."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from render.backend.paths import Point, Segment, Stroke, format_ellipse, format_painted_path, format_rectangle
from render.text.font import SPACE_CODE
from render.text.glyph_runs import GlyphRun, encode_spans, has_right_to_left_text, position_runs
from render.text.line_breaking import Line
from render.text.style import Colour, TextStyle
from render.text.unicode import has_cjk, normalise_label_text
from schemas.boxes import Array, Box
from schemas.page import LineEnding

__all__ = ["GridCell", "Point", "RecordingCanvas", "Segment", "Stroke"]

DECORATION = -1  # the region index of graphics that belong to no region
NO_FIELD = -1
ANGLE_STEP_DEGREES = 0.25
PALE_TEXT_SUM = 0.8  # Text whose red, green and blue sum to more is pale.
TINTED_BACKGROUND_SUM = 2.6  # A background whose red, green and blue sum to less is tinted.
INVISIBLE_FILL_LEVEL = 0.99


class GridCell(NamedTuple):
    """`value` is a number's locale-free text. `is_total` marks a sum of other cells."""

    row: int
    column: int
    row_span: int
    column_span: int
    is_header: bool
    text: str
    value: str | None = None
    is_total: bool = False


class RecordedLine(NamedTuple):
    """`runs` are in logical order. `transform` indexes `RecordingCanvas.transforms`."""

    text: str
    runs: Sequence[GlyphRun]
    region: int
    transform: int
    field: int
    ending: LineEnding


class RecordedTable(NamedTuple):
    """`xs` are in the order of the columns, so they decrease on a mirrored page."""

    region: int
    transform: int
    key: int
    xs: Sequence[float]
    ys: Sequence[float]
    cells: Sequence[GridCell]


class RecordedField(NamedTuple):
    name: str
    value: str
    row: int | None


class Transform(NamedTuple):
    """A rotation by `degrees` clockwise, as the [3, 3] `matrix` from drawing coordinates to the page."""

    degrees: float
    matrix: Array


class RecordingCanvas:
    """Collects PDF operations and the record from which labels are built. Set `region` before drawing.

    With `mirrored`, every x becomes `width - x`, but glyphs and images are not flipped, so a typesetter that works
    from left to right produces a right-to-left page. Everything recorded is in the coordinates of the final page.

    Attributes:
        operations: In painting order: PDF operators, lines of text, and changes of the current transform.
        ink_boxes: For each graphic: region, transform, x0, y0, x1, y1.
        has_low_contrast: Whether some text is pale or on a tint, so that harsh scanning would lose it.
    """

    def __init__(self, width: float, height: float, mirrored: bool = False) -> None:
        self.width = width
        self.height = height
        self.mirrored = mirrored
        self.region = DECORATION
        self.operations: list[str | RecordedLine | Transform] = []
        self.transforms = [Transform(0, np.eye(3))]
        self.lines: list[RecordedLine] = []
        self.ink_boxes: list[tuple[float, ...]] = []
        self.tables: list[RecordedTable] = []
        self.fields: list[RecordedField] = []
        self._has_tinted_background = False
        self._transform = 0
        self._mirror_operator = f"-1 0 0 1 {width:.2f} 0 cm " if mirrored else ""

    @property
    def has_low_contrast(self) -> bool:
        colours = {line.runs[0].style.colour for line in self.lines}
        return self._has_tinted_background or any(sum(colour) > PALE_TEXT_SUM for colour in colours)

    def add_field(self, name: str, value: str, row: int | None = None) -> int:
        """Return an index to pass as `field`. The field's text and box come from the lines drawn with it."""
        self.fields.append(RecordedField(name, value, row))
        return len(self.fields) - 1

    def add_table(self, key: int, xs: Sequence[float], ys: Sequence[float], cells: Sequence[GridCell]) -> None:
        """Record a grid by its column and row edges. The parts of a continued table share `key`."""
        xs = [self.width - x for x in xs] if self.mirrored else xs
        self.tables.append(RecordedTable(self.region, self._transform, key, xs, ys, cells))

    def add_ink_box(self, box: Segment) -> None:
        """Count `box` among the current region's ink."""
        x0, y0, x1, y1 = box
        if self.mirrored:
            x0, x1 = self.width - x1, self.width - x0
        self.ink_boxes.append((self.region, self._transform, x0, y0, x1, y1))

    def draw_text(
        self,
        text: str,
        x: float,
        baseline: float,
        style: TextStyle,
        *,
        word_spacing: float = 0.0,
        field: int = NO_FIELD,
        ending: LineEnding = "break",
    ) -> None:
        """Draw one line whose left end is `x`. Blank text draws nothing."""
        text = normalise_label_text(text)
        run = GlyphRun(style.font.encode(text), style, x, baseline, word_spacing)
        self._add_line(text, [run], x, field, ending)

    def draw_line(
        self, line: Line, x: float, baseline: float, *, justify_width: float | None = None, field: int = NO_FIELD
    ) -> None:
        """Draw a line of `break_lines`, stretched to `justify_width`: at its spaces, or in CJK at every character."""
        text = normalise_label_text(line.text)
        runs = encode_spans(line.spans, baseline)
        if justify_width is not None and justify_width > line.width:
            runs = _justify_runs(runs, justify_width - line.width, has_cjk(text))
        if runs:
            runs[0] = GlyphRun(runs[0].codes, runs[0].style, x, *runs[0][3:])
        self._add_line(text, runs, x, field, line.ending)

    def draw_rule(self, x0: float, y0: float, x1: float, y1: float, stroke: Stroke) -> None:
        self.draw_rules([(x0, y0, x1, y1)], stroke)

    def draw_rules(self, segments: Sequence[Segment], stroke: Stroke) -> None:
        if segments:
            x0, y0, x1, y1 = zip(*segments, strict=True)
            path = " ".join(["%.2f %.2f m %.2f %.2f l" % tuple(segment) for segment in segments])  # noqa: UP031
            self._draw_path(path, (min(x0 + x1), min(y0 + y1), max(x0 + x1), max(y0 + y1)), stroke, None)

    def draw_rectangle(
        self, box: Box, stroke: Stroke | None = None, fill: Colour | None = None, radius: float = 0
    ) -> None:
        self._draw_path(format_rectangle(box, radius), box, stroke, fill)

    def fill_background(self, box: Box, colour: Colour, radius: float = 0) -> None:
        """Fill a rectangle that text will be drawn on."""
        self._has_tinted_background |= sum(colour) < TINTED_BACKGROUND_SUM
        self.draw_rectangle(box, fill=colour, radius=radius)

    def draw_polygon(self, points: Iterable[Point], stroke: Stroke | None = None, fill: Colour | None = None) -> None:
        """The path is open unless it is filled."""
        xs, ys = zip(*points, strict=True)
        path = " l ".join([f"{x:.1f} {y:.1f}" for x, y in zip(xs, ys, strict=True)]).replace(" l ", " m ", 1)
        self._draw_path(f"{path} l", (min(xs), min(ys), max(xs), max(ys)), stroke, fill, "1 j ")

    def draw_ellipse(self, box: Box, stroke: Stroke | None = None, fill: Colour | None = None) -> None:
        self._draw_path(format_ellipse(box), box, stroke, fill)

    def draw_image(self, box: Box, pixels: Array) -> None:
        """Stretch [rows, columns, 3] RGB bytes over `box`."""
        x = self.width - box.x1 if self.mirrored else box.x0
        matrix = f"{box.width:.2f} 0 0 {-box.height:.2f} {x:.2f} {box.y1:.2f} cm"
        header = f"/W {pixels.shape[1]} /H {pixels.shape[0]} /BPC 8 /CS /RGB /I true /F /AHx"
        self.operations.append(f"q {matrix} BI {header} ID {pixels.tobytes().hex()}>\nEI Q")
        self.add_ink_box(box)

    @contextmanager
    def rotate(self, box: Box, degrees: float) -> Iterator[Box]:
        """Draw rotated clockwise about the centre of `box`. Yields the largest like box that then lies inside it."""
        degrees = round(degrees / ANGLE_STEP_DEGREES) * ANGLE_STEP_DEGREES
        x, y = (box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2
        degrees = -degrees if self.mirrored else degrees
        rotation = _build_rotation(degrees, self.width - x if self.mirrored else x, y)
        outer_index = self._transform
        outer = self.transforms[outer_index]
        self._transform = len(self.transforms)
        self.transforms.append(Transform(outer.degrees + degrees, outer.matrix @ rotation))
        self.operations.append(self.transforms[-1])

        cos, sin = abs(float(rotation[0, 0])), abs(float(rotation[1, 0]))
        width, height = (box.height, box.width) if sin > cos else (box.width, box.height)
        minor, major = sorted((sin, cos))
        scale = min(width / (width * major + height * minor), height / (height * major + width * minor))
        yield Box(x, y, x, y).inset(-width * scale / 2, -height * scale / 2)
        self._transform = outer_index
        self.operations.append(outer)

    def _add_line(self, text: str, runs: list[GlyphRun], x: float, field: int, ending: LineEnding) -> None:
        """`runs[0]` must start at `x`."""
        if not text or text.isspace():
            return
        reorder = has_right_to_left_text(text)
        if self.mirrored:
            x = self.width - x - sum(map(GlyphRun.measure_width, runs))
        if reorder or self.mirrored or len(runs) > 1:
            runs = position_runs(runs, x, reorder, self.mirrored)
        line = RecordedLine(text.strip(), runs, self.region, self._transform, field, ending)
        self.lines.append(line)
        self.operations.append(line)

    def _draw_path(
        self, path: str, extent: Segment, stroke: Stroke | None, fill: Colour | None, state: str = ""
    ) -> None:
        if not stroke and not fill:
            return
        self.operations.append(f"q {self._mirror_operator}{state}{format_painted_path(path, stroke, fill)} Q")
        margin = stroke.weight / 2 if stroke else 0
        if stroke or (fill and min(fill) < INVISIBLE_FILL_LEVEL):
            self.add_ink_box((extent[0] - margin, extent[1] - margin, extent[2] + margin, extent[3] + margin))


def _justify_runs(runs: list[GlyphRun], extra_width: float, at_every_cluster: bool) -> list[GlyphRun]:
    codes = "".join([run.codes for run in runs])
    if at_every_cluster:
        return [run._replace(cluster_spacing=extra_width / len(codes)) for run in runs]
    space_count = codes.count(SPACE_CODE)
    return [GlyphRun(*run[:4], extra_width / space_count) for run in runs] if space_count else runs


def _build_rotation(degrees: float, x: float, y: float) -> Array:
    cos, sin = round(math.cos(math.radians(degrees)), 6), round(math.sin(math.radians(degrees)), 6)
    return np.array([[cos, -sin, x - cos * x + sin * y], [sin, cos, y - sin * x - cos * y], [0, 0, 1]])
