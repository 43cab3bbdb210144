"""Lists, footnotes, references and tables of contents. Each builder returns blocks that fit `width` by `height`."""

from collections.abc import Callable
from itertools import count

from render.backend.canvas import RecordingCanvas
from render.content.records import TextRun
from render.theme.styles import BlockStyle, BodyStyle
from render.typesetting.prose.blocks import (
    Block,
    build_hanging_block,
    build_text_block,
    compute_bottom,
    convert_runs,
    count_fitting_lines,
    merge_blocks,
    move_blocks,
)
from render.typesetting.prose.state import DocumentState, format_roman
from render.typesetting.tables.drawing import draw_leader
from schemas.boxes import Box

_MIN_ITEM_LENGTH = 30  # characters
_MAX_ITEM_LENGTH = 420
_MIN_TERM_COLUMN_WIDTH = 15  # em

# Takes the item's index and the lines that remain; returns its marker and text.
_ItemSampler = Callable[[int, int], tuple[str, str | list[TextRun]]]


def _build_items(
    role: str, sample_item: _ItemSampler, style: BlockStyle, width: float, height: float, hang: float, gap: float
) -> list[Block]:
    """Return one block an item, until the next item does not fit. Only a first item is cut off."""
    blocks: list[Block] = []
    top = 0.0
    for index in count():
        line_count = count_fitting_lines(style, height - top)
        if line_count < 1:
            break
        marker, text = sample_item(index, line_count)
        max_height = height + (style.line_pitch if blocks else 0)
        item = build_hanging_block(role, marker, convert_runs(text, style), style, hang, width, max_height - top)
        if not item or top + compute_bottom(item) > height + 1e-6:
            break
        blocks += move_blocks(item, 0, top)
        top = compute_bottom(item) + style.line_pitch - style.text_style.height + gap
    return blocks


def _format_marker(state: DocumentState, style: BodyStyle, index: int) -> str:
    match style.list_marker:
        case "number":
            return f"{index + 1}."
        case "letter":
            return f"({state.locale.get_list_letter(index)})"
        case "roman":
            return f"({format_roman(index + 1).lower()})"
    return "•" if style.list_marker == "bullet" else "–"


def build_list(
    state: DocumentState, style: BodyStyle, width: float, height: float, item_line_count: int
) -> list[Block]:
    """Return one block an item. Items have up to about `item_line_count` lines."""
    indent = min(style.list_indent * style.size, width / 10)
    hang = (1.3 if style.list_marker in ("bullet", "dash") else 2.3) * style.size
    line_length = state.estimate_length(style, width - indent - hang)

    def sample_item(index: int, line_count: int) -> tuple[str, str]:
        length = line_length * min(line_count, item_line_count) * state.rng.uniform(0.55, 0.95)
        return _format_marker(state, style, index), state.prose.sample_list_item(_clamp_item_length(length))

    gap = style.paragraph_spacing * style.size * (0.6 if item_line_count > 1 else 0.25)
    return move_blocks(_build_items("list", sample_item, style, width - indent, height, hang, gap), indent, 0)


def _clamp_item_length(length: float) -> int:
    return int(min(_MAX_ITEM_LENGTH, max(_MIN_ITEM_LENGTH, length)))


def build_term_columns(state: DocumentState, style: BodyStyle, width: float, height: float) -> list[Block]:
    """Return a list of short terms in two or three columns, which resembles a table but is none."""
    column_count = min(3, int(width / (_MIN_TERM_COLUMN_WIDTH * style.size)))
    if column_count < 2:
        return build_list(state, style, width, height, 1)
    column_width = width / column_count
    length = state.estimate_length(style, column_width, 0.75)

    def sample_item(index: int, line_count: int) -> tuple[str, str]:
        return "•", state.prose.sample_heading(length)

    blocks = []
    for column in range(column_count):
        items = _build_items("list", sample_item, style, column_width - style.size, height, 1.2 * style.size, 1)
        blocks += move_blocks(merge_blocks("list", items), column * column_width, 0)
    return blocks


def build_footnotes(state: DocumentState, style: BlockStyle, width: float, height: float) -> list[Block]:
    line_length = state.estimate_length(style, width)

    def sample_item(index: int, line_count: int) -> tuple[str, str]:
        length = _clamp_item_length(line_length * min(line_count, 2) * state.rng.uniform(0.6, 0.9))
        return str(state.counters["footnote"] + index + 1), state.prose.sample_footnote(length)

    blocks = _build_items("footnote", sample_item, style, width, height, 1.4 * style.size, 0.15 * style.size)
    state.counters["footnote"] += len(blocks)
    return blocks


def build_references(state: DocumentState, style: BlockStyle, width: float, height: float) -> list[Block]:
    pattern = "[{}]" if state.chapter_number % 2 else "{}."

    def sample_item(index: int, line_count: int) -> tuple[str, list[TextRun]]:
        return pattern.format(state.counters["reference"] + index + 1), state.prose.sample_reference()

    blocks = _build_items("list", sample_item, style, width, height, 2.4 * style.size, 0.2 * style.size)
    state.counters["reference"] += len(blocks)
    return blocks


def build_contents(state: DocumentState, style: BlockStyle, width: float, height: float) -> list[Block]:
    """Return a table of contents as one block: numbered entries, with page numbers at the right."""
    rng = state.rng
    pitch = style.line_pitch * rng.uniform(1.1, 1.6)
    has_leaders = rng.random() < 0.7
    number_width = style.text_style.measure("0000")
    entries: list[Block] = []
    section = subsection = 0
    page_number = rng.randint(1, 6)
    for index in range(int((height - style.text_style.height) / pitch + 1)):
        is_subsection = section > 0 and rng.random() < 0.7
        section += not is_subsection
        subsection = subsection + 1 if is_subsection else 0
        indent = 1.6 * style.size * is_subsection
        text_width = width - indent - number_width
        text = state.prose.sample_heading(state.estimate_length(style, text_width, 0.7))
        text_style = style.build_text_style("regular" if is_subsection else "bold")
        spans = [span._replace(style=text_style) for span in convert_runs(text, style)]
        marker = f"{section}.{subsection}" if is_subsection else str(section)
        hang = (2.6 if is_subsection else 1.6) * style.size
        entry = build_hanging_block("contents", marker, spans, style, hang, text_width, style.text_style.height)
        if not entry:
            break
        entry += build_text_block("contents", str(page_number), style, width - indent, style.line_pitch, "right")
        if has_leaders:
            entry += _build_leader(entry[0].box.x1, width - indent - number_width, style)
        entries += move_blocks(entry, indent, index * pitch)
        page_number = min(999, page_number + rng.randint(0, 5))
    return merge_blocks("contents", entries)


def _build_leader(start: float, end: float, style: BlockStyle) -> list[Block]:
    def draw(canvas: RecordingCanvas, box: Box) -> None:
        draw_leader(canvas, box.x0, box.x1, box.y0 + style.text_style.ascent, style.size)

    return [Block("contents", Box(start, 0, end, style.text_style.height), draw)] if end > start else []
