"""Blocks: content that is measured and positioned but not yet drawn. Lengths are in points."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from render.backend.canvas import RecordingCanvas
from render.content.records import TextRun
from render.text.line_breaking import Line, Span, break_lines
from render.text.unicode import measure_length
from render.theme.styles import BlockStyle
from render.theme.value_types import Alignment
from schemas.boxes import Box

DECORATION = ""  # the role of a block that is no region
SUPERSCRIPT_SCALE = 0.68
_ALIGNMENT_FACTORS = {"left": 0.0, "justify": 0.0, "centre": 0.5, "right": 1.0}
_MAX_ADDED_WORD_SPACE = 1.1  # em; a looser line is set ragged
_FIT_TOLERANCE = 1e-6

DrawFunction = Callable[[RecordingCanvas, Box], None]


@dataclass(eq=False, slots=True)
class Block:
    """One region. `draw` paints the content in the box that it is given, which has the size of `box`.

    Attributes:
        label: The label from the layout, or None for a region that the typesetter added.
        parent: The table or figure of a caption or note.
        rotation_frame: If set, the block is drawn rotated anticlockwise by 90 degrees about this box's centre.
    """

    role: str
    box: Box
    draw: DrawFunction
    label: str | None = None
    parent: Block | None = None
    rotation_frame: Box | None = None


def resize_style[Style: BlockStyle](style: Style, size: float) -> Style:
    """Return `style` at `size` points, rounded down as `TextStyle.resize` does."""
    return replace(style, size=style.text_style.resize(size).size)


def move_blocks(blocks: list[Block], dx: float, dy: float) -> list[Block]:
    """Translate `blocks` in place and return them."""
    for block in blocks:
        x0, y0, x1, y1 = block.box
        block.box = Box(x0 + dx, y0 + dy, x1 + dx, y1 + dy)
    return blocks


def compute_bottom(blocks: Iterable[Block]) -> float:
    return max((block.box.y1 for block in blocks), default=0.0)


def stack_blocks(groups: Iterable[list[Block]], gap: float) -> list[Block]:
    """Return the blocks of `groups`, each group `gap` below the one before. Empty groups take no room."""
    stacked: list[Block] = []
    for group in groups:
        stacked += move_blocks(group, 0, compute_bottom(stacked) + gap if stacked else 0)
    return stacked


def merge_blocks(role: str, blocks: Sequence[Block]) -> list[Block]:
    """Return one block of `role` that draws all of `blocks`, or none if there are none."""
    if not blocks:
        return []
    hull = blocks[0].box
    for block in blocks[1:]:
        hull = hull.union(block.box)

    def draw(canvas: RecordingCanvas, box: Box) -> None:
        dx, dy = box.x0 - hull.x0, box.y0 - hull.y0
        for block in blocks:
            x0, y0, x1, y1 = block.box
            block.draw(canvas, Box(x0 + dx, y0 + dy, x1 + dx, y1 + dy))

    return [Block(role, hull, draw)]


def count_fitting_lines(style: BlockStyle, height: float) -> int:
    free_height = height - style.text_style.height + _FIT_TOLERANCE
    return 1 + int(free_height / style.line_pitch) if free_height >= 0 else 0


def estimate_line_length(style: BlockStyle, width: float, sample_text: str) -> float:
    """Return how many half-width characters like those of `sample_text` fit in `width`."""
    text = sample_text.upper() if style.is_uppercase else sample_text
    return width * measure_length(text) / style.text_style.measure(text)


def convert_runs(runs: str | Iterable[TextRun], style: BlockStyle) -> list[Span]:
    """Return the spans that set `runs`, or a plain string, in `style`."""
    spans = []
    for text, emphasis in [TextRun(runs)] if isinstance(runs, str) else runs:
        text = text.upper() if style.is_uppercase else text
        if emphasis == "superscript":
            rise = style.text_style.ascent * (1 - SUPERSCRIPT_SCALE)
            spans.append(Span(text, style.text_style.resize(style.size * SUPERSCRIPT_SCALE), rise))
        else:
            spans.append(Span(text, style.text_style if emphasis == "regular" else style.build_text_style(emphasis)))
    return spans


def build_lines_block(
    role: str,
    lines: Sequence[Line],
    style: BlockStyle,
    width: float,
    *,
    first_indent: float = 0.0,
    alignment: Alignment | None = None,
) -> list[Block]:
    """Return a block whose box is tight round `lines` set in a column of `width`, or none if there are no lines."""
    if not lines:
        return []
    alignment = alignment or style.alignment
    factor = _ALIGNMENT_FACTORS[alignment]
    placements = []
    left, right = width, 0.0
    for index, line in enumerate(lines):
        indent = 0.0 if index else first_indent
        free_width = width - indent - line.width
        is_justified = alignment == "justify" and line.ending != "break" and _can_justify(line, free_width, style.size)
        x = indent + free_width * factor
        placements.append((line, x, width - indent if is_justified else None))
        left = min(left, x)
        right = max(right, width if is_justified else x + line.width)
    pitch, ascent = style.line_pitch, style.text_style.ascent

    def draw(canvas: RecordingCanvas, box: Box) -> None:
        for index, (line, x, justify_width) in enumerate(placements):
            canvas.draw_line(line, box.x0 + x - left, box.y0 + ascent + index * pitch, justify_width=justify_width)

    return [Block(role, Box(left, 0, right, (len(lines) - 1) * pitch + style.text_style.height), draw)]


def _can_justify(line: Line, free_width: float, size: float) -> bool:
    if free_width < 2 * size:
        return True
    space_count = sum(span.text.count(" ") for span in line.spans)
    return free_width <= _MAX_ADDED_WORD_SPACE * size * space_count


def build_text_block(
    role: str,
    text: str | list[Span],
    style: BlockStyle,
    width: float,
    height: float,
    alignment: Alignment | None = None,
) -> list[Block]:
    """Return a block with as many lines of `text` as fit `width` by `height`, or none if no line fits."""
    line_count = count_fitting_lines(style, height)
    if line_count < 1 or width < 1.5 * style.size or not text:
        return []
    spans = convert_runs(text, style) if isinstance(text, str) else text
    return build_lines_block(
        role, break_lines(spans, width, max_line_count=line_count), style, width, alignment=alignment
    )


def build_hanging_block(
    role: str, marker: str, text: list[Span], style: BlockStyle, hang: float, width: float, height: float
) -> list[Block]:
    """Return a block of `text` indented by `hang`, with `marker` in the indent."""
    hang = max(hang, style.text_style.measure(marker) + style.size / 2)
    alignment: Alignment = "justify" if style.alignment == "justify" else "left"
    body = build_text_block(role, text, style, width - hang, height, alignment)
    if not body:
        return []
    marker_line = Line((Span(marker, style.text_style),), style.text_style.measure(marker), "space")
    marker_block = build_lines_block(role, [marker_line], style, hang, alignment="left")
    return merge_blocks(role, marker_block + move_blocks(body, hang, 0))
