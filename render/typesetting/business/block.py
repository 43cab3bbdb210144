"""A display list for one region, which is measured before it is positioned and drawn. Lengths are in points."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from render.backend.canvas import RecordingCanvas, Stroke
from render.content.records import FieldValue
from render.text.line_breaking import wrap_text
from render.text.style import Colour, TextStyle
from render.typesetting.tables.cells import choose_text_colour
from schemas.boxes import Box
from schemas.page import LineEnding

LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0
MIN_FONT_SIZE = 5.0
MIN_FONT_SCALE = 0.72  # of a line that is shrunk to fit its width
MIN_UNWRAPPED_SCALE = 0.85  # a field that would have to shrink further is wrapped
GLYPH_OVERHANG = 0.18  # em by which ink may pass the ends of a line
_TOLERANCE = 1e-6
_FIRST_IDEOGRAPH = "\u2e80"

type Painter = Callable[[RecordingCanvas, Box], object]
type Segment = tuple[float, float, float, float]


class Slot(NamedTuple):
    """The space that a block may use, and the type to set in it.

    Attributes:
        height: The upper limit of the block's height.
        line_count: The number of lines that the layout suggests.
        pitch: The distance between baselines.
        alignment: 0 for left, 0.5 for centred and 1 for right.
        is_below_table: Whether the slot follows the document's main table.
        is_fixed: Whether the region keeps its frame, so that the content should span it.
        background: The fill behind the slot; text that lacks contrast with it becomes white or black.
    """

    width: float
    height: float
    line_count: int
    style: TextStyle
    pitch: float
    alignment: float = LEFT
    is_below_table: bool = False
    is_fixed: bool = False
    background: Colour | None = None

    @property
    def max_line_count(self) -> int:
        return int((self.height - self.style.height + _TOLERANCE) // self.pitch) + 1


class _Text(NamedTuple):
    text: str
    x: float
    baseline: float
    style: TextStyle
    field: FieldValue | None
    ending: LineEnding


class Block:
    """Coordinates are relative to the slot's top left corner. `cursor` is the top of the next appended line."""

    def __init__(self, slot: Slot) -> None:
        self.slot = slot
        self.cursor = 0.0
        self._texts: list[_Text] = []
        self._paintings: list[tuple[Painter, Box]] = []
        self._boxes: list[Segment] = []

    @property
    def has_text(self) -> bool:
        return bool(self._texts)

    @property
    def is_empty(self) -> bool:
        return not self._boxes

    def compute_extent(self) -> Box:
        """Return the hull of everything added, or an empty box at the origin."""
        x0, y0, x1, y1 = zip(*self._boxes or [(0, 0, 0, 0)], strict=True)
        return Box(min(x0), min(y0), max(x1), max(y1))

    def add_text(
        self, text: str, box: Box, style: TextStyle, alignment: float = LEFT, field: FieldValue | None = None
    ) -> Box | None:
        """Add one line, centred vertically in `box` and shrunk to fit it. Return its box, or None if it cannot fit."""
        if not text:
            return None
        if style.height > box.height + _TOLERANCE:
            style = style.resize(int(10 * style.size * box.height / style.height) / 10)
        width = style.measure(text)
        if width > box.width + _TOLERANCE:
            if box.width < MIN_FONT_SCALE * width:
                return None
            style = style.resize(int(10 * style.size * box.width / width) / 10)
            width = style.measure(text)
        if style.size < MIN_FONT_SIZE:
            return None
        x = box.x0 + (box.width - width) * alignment
        top = (box.y0 + box.y1 - style.height) / 2
        self._add_line(text, x, top, width, style, field, "break")
        return Box(x, top, x + width, top + style.height)

    def append_text(
        self,
        text: str,
        style: TextStyle | None = None,
        field: FieldValue | None = None,
        *,
        left: float = 0.0,
        right: float | None = None,
        alignment: float | None = None,
    ) -> bool:
        """Add `text` at the cursor, wrapped between `left` and `right`. Add nothing unless all of it fits."""
        return self.append_lines([text], style, field, left=left, right=right, alignment=alignment)

    def append_lines(
        self,
        texts: Sequence[str],
        style: TextStyle | None = None,
        field: FieldValue | None = None,
        *,
        left: float = 0.0,
        right: float | None = None,
        alignment: float | None = None,
    ) -> bool:
        """Like `append_text`, for several lines that together are one `field`."""
        slot = self.slot
        style = style or slot.style
        width = (slot.width if right is None else right) - left
        if not all(texts) or not texts or width < style.size:
            return False
        longest = max(map(style.measure, texts))
        can_shrink = field is not None and style.size * MIN_UNWRAPPED_SCALE > MIN_FONT_SIZE
        if can_shrink and longest > width >= longest * MIN_UNWRAPPED_SCALE:
            style = style.resize(int(10 * style.size * width / longest) / 10)
        lines = _wrap_lines(texts, style, width) if longest > width else [(text, "break") for text in texts]
        pitch = style.height + max(0.0, slot.pitch - slot.style.height)
        if not lines or self.cursor + (len(lines) - 1) * pitch + style.height > slot.height + _TOLERANCE:
            return False
        alignment = slot.alignment if alignment is None else alignment
        for line, ending in lines:
            line_width = style.measure(line)
            self._add_line(line, left + (width - line_width) * alignment, self.cursor, line_width, style, field, ending)
            self.cursor += pitch
        return True

    def add_painting(self, painter: Painter, box: Box, overhang: float = 0.0) -> None:
        """Call `painter(canvas, box)` when the block is drawn, before its text. Ink may pass `box` by `overhang`."""
        self._paintings.append((painter, box))
        self._boxes.append(box.inset(-overhang, -overhang))

    def add_fill(self, box: Box, colour: Colour) -> None:
        self.add_painting(lambda canvas, area: canvas.fill_background(area, colour), box)

    def add_outline(self, box: Box, stroke: Stroke) -> None:
        self.add_painting(lambda canvas, area: canvas.draw_rectangle(area, stroke, None), box, stroke.weight / 2)

    def add_rule(self, x0: float, y0: float, x1: float, y1: float, stroke: Stroke) -> None:
        """Add a horizontal or vertical rule."""
        self.add_painting(lambda canvas, line: canvas.draw_rules([line], stroke), Box(x0, y0, x1, y1))
        dx, dy = (0, stroke.weight / 2) if y0 == y1 else (stroke.weight / 2, 0)
        self._boxes[-1] = (x0 - dx, y0 - dy, x1 + dx, y1 + dy)

    def add_block(self, block: Block, x: float, y: float) -> None:
        """Copy the content of `block`, with its origin at (`x`, `y`)."""
        self._texts += [text._replace(x=text.x + x, baseline=text.baseline + y) for text in block._texts]
        self._paintings += [(painter, translate_box(box, x, y)) for painter, box in block._paintings]
        self._boxes += [translate_box(box, x, y) for box in block._boxes]

    def draw(self, canvas: RecordingCanvas, x: float, y: float) -> None:
        """Draw into the canvas's current region, with the origin at (`x`, `y`)."""
        for painter, box in self._paintings:
            painter(canvas, translate_box(box, x, y))
        previous_field, field_index = None, -1
        for text, left, baseline, style, field, ending in self._texts:
            if field is not previous_field:
                previous_field = field
                field_index = canvas.add_field(field.name, field.value, field.row) if field else -1
            canvas.draw_text(text, x + left, y + baseline, style, field=field_index, ending=ending)

    def _add_line(
        self, text: str, x: float, top: float, width: float, style: TextStyle, field: FieldValue | None, end: LineEnding
    ) -> None:
        if self.slot.background:
            style = style._replace(colour=choose_text_colour(style.colour, self.slot.background))
        self._texts.append(_Text(text, x, top + style.ascent, style, field, end))
        overhang = GLYPH_OVERHANG * style.size
        self._boxes.append((x - overhang, top, x + width + overhang, top + style.height))


def translate_box(box: Segment, dx: float, dy: float) -> Box:
    return Box(box[0] + dx, box[1] + dy, box[2] + dx, box[3] + dy)


def _wrap_lines(texts: Sequence[str], style: TextStyle, width: float) -> list[tuple[str, LineEnding]]:
    """Return each line with its ending, or no lines if `width` would split a word of an alphabetic script."""
    lines: list[tuple[str, LineEnding]] = []
    for text in texts:
        *wrapped, last = wrap_text(text, style, width)
        if max(text) < _FIRST_IDEOGRAPH and any(line + " " not in text and line[-1] not in "-/" for line in wrapped):
            return []
        lines += [(line, "space" if line + " " in text else "none") for line in wrapped]
        lines.append((last, "break"))
    return lines
