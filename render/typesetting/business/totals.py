"""The totals of an invoice, which line up with its amount column, and the account summary of a statement."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from render.content.business import Entry
from render.text.style import TextStyle
from render.typesetting.business.block import LEFT, MIN_FONT_SIZE, RIGHT, Block, Slot
from render.typesetting.business.entries import WIDE_SLOT_WIDTH, append_caption, append_stacked_entries, build_grid
from render.typesetting.business.state import DocumentState
from render.typesetting.tables.cells import choose_text_colour
from schemas.boxes import Box

MAX_LINE_COUNT = 7
MIN_CELL_PADDING = 3.0  # points
MAX_ROW_PADDING = 0.45  # em
MAX_CAPTION_DISTANCE = 20.0  # em from the amounts, beyond which captions are right-aligned
CLOSING_RULE_SHARE = 0.5
_BOXED_STYLES = ("grid", "amount_cells")


class AmountColumn(NamedTuple):
    """Column `edges` of the table above, relative to the slot, and the right padding of its last column."""

    edges: Sequence[float]
    padding: float


def compute_row_height(state: DocumentState, style: TextStyle) -> float:
    padding = min(MAX_ROW_PADDING, max(0.12, state.context.style.table.padding_y))
    return style.height + 2 * padding * style.size


def build_totals(state: DocumentState, slot: Slot, column: AmountColumn | None = None) -> Block:
    """Return one row a total. With `column`, amounts and rules line up with the table above."""
    if not state.invoice:
        return _build_account_summary(state, slot)
    row_height = min(slot.height - 1, slot.pitch if slot.is_fixed else compute_row_height(state, slot.style))
    if row_height <= 0:
        return Block(slot)
    extra_height = row_height * (state.style.total_size - 1) * (not slot.is_fixed)
    line_count = max(1, int((slot.height - 1 - extra_height + 1e-6) / row_height))
    entries = state.take_totals(min(line_count, slot.line_count if slot.is_fixed else MAX_LINE_COUNT))
    block = Block(slot)
    _append_rows(state, block, entries, row_height, column)
    return block


def _build_account_summary(state: DocumentState, slot: Slot) -> Block:
    entries = state.take_totals(MAX_LINE_COUNT)
    block = Block(slot)
    is_wide = slot.width > WIDE_SLOT_WIDTH * slot.style.size
    if is_wide and state.style.totals in ("grid", "rows") and slot.height > 4 * slot.style.height:
        return build_grid(state, slot, [entries], "columns", 3.2 * slot.style.height)
    if slot.max_line_count > (3 if is_wide else len(entries) + 1):
        append_caption(state, block, state.source.get_caption("summary"), LEFT)
    if is_wide:
        append_stacked_entries(state, block, entries, len(entries))
        return block
    row_height = min(compute_row_height(state, slot.style), (slot.height - block.cursor - 1) / len(entries))
    if row_height < 0.75 * slot.style.height:
        entries, row_height = entries[-1:], min(slot.height - block.cursor - 1, slot.style.height)
    _append_rows(state, block, entries, row_height, None)
    return block


def _build_row_styles(state: DocumentState, slot: Slot, entries: Sequence[Entry]) -> list[TextStyle]:
    """Return a style a row, the last bold, at a size at which each caption fits beside the widest amount."""
    bold = state.build_bold_style(slot.style)
    bold = bold._replace(colour=choose_text_colour(bold.colour, state.style.total_fill))
    width = max(bold.measure(state.format_caption(entry.caption)) for entry in entries)
    width += max(bold.measure(entry.text) for entry in entries) + 2 * slot.style.size
    max_size = max(MIN_FONT_SIZE, slot.style.size * slot.width / width)
    total_scale = state.style.total_size if state.invoice and not slot.is_fixed else 1.0
    style = slot.style.resize(min(slot.style.size, max_size))
    return [*[style] * (len(entries) - 1), bold.resize(min(total_scale * slot.style.size, max_size))]


def _append_rows(
    state: DocumentState, block: Block, entries: Sequence[Entry], row_height: float, column: AmountColumn | None
) -> None:
    if not entries:
        return
    slot, theme = block.slot, state.style
    is_boxed = theme.totals in _BOXED_STYLES
    styles = _build_row_styles(state, slot, entries)
    captions = [state.format_caption(entry.caption, has_colon=not is_boxed) for entry in entries]
    padding = max(column.padding if column else 0.0, MIN_CELL_PADDING if is_boxed or theme.total_fill else 0.0)
    right = min(slot.width - state.stroke.weight / 2, column.edges[-1] if column else slot.width)
    amount_width = max(style.measure(entry.text) for style, entry in zip(styles, entries, strict=True))
    caption_width = max(style.measure(text) for style, text in zip(styles, captions, strict=True))
    left, divider = _choose_edges(state, column, right, caption_width + 2 * padding + 4, amount_width + 2 * padding + 2)
    is_far = divider - left > MAX_CAPTION_DISTANCE * slot.style.size
    caption_alignment = RIGHT if state.invoice and (theme.references == "right" or is_far) else LEFT

    heights = [*[row_height] * (len(entries) - 1), row_height * max(1.0, styles[-1].size / slot.style.size)]
    ys = list(accumulate(heights, initial=block.cursor + state.stroke.weight / 2))
    _add_rules(state, block, (left, divider, right), ys)
    for index, (entry, caption, style) in enumerate(zip(entries, captions, styles, strict=True)):
        top, bottom = ys[index], ys[index + 1]
        block.add_text(caption, Box(left + padding, top, divider - padding - 2, bottom), style, caption_alignment)
        block.add_text(entry.text, Box(divider + 1, top, right - padding, bottom), style, RIGHT, entry.field)
    block.cursor = ys[-1]


def _add_rules(state: DocumentState, block: Block, xs: tuple[float, float, float], ys: Sequence[float]) -> None:
    """Add the fill and rules of the theme's `totals` style. `xs` and `ys` are the edges of columns and rows."""
    theme = state.style
    left, divider, right = xs
    if theme.total_fill:
        block.add_fill(Box(left, ys[-2], right, ys[-1]), theme.total_fill)
    start = divider if theme.totals == "amount_cells" or (theme.totals, theme.era) == ("ruled", "archive") else left
    if theme.totals in ("rows", *_BOXED_STYLES):
        for y in ys[1:-1]:
            block.add_rule(start, y, right, y, state.thin_stroke)
    if theme.totals == "grid":
        block.add_rule(divider, ys[0], divider, ys[-1], state.thin_stroke)
    if theme.totals in _BOXED_STYLES:
        block.add_outline(Box(start, ys[0], right, ys[-1]), state.stroke)
    elif theme.totals == "ruled" and not theme.total_fill:
        if len(ys) > 2:
            block.add_rule(start, ys[-2], right, ys[-2], state.stroke)
        if state.rng.random() < CLOSING_RULE_SHARE:
            block.add_rule(start, ys[-1], right, ys[-1], state.stroke)


def _choose_edges(
    state: DocumentState, column: AmountColumn | None, right: float, caption_width: float, amount_width: float
) -> tuple[float, float]:
    """Return the left edges of the captions and of the amounts, on the table's column edges where they fit."""
    left = state.stroke.weight / 2
    divider = max(left, right - amount_width)
    if column is None:
        return left, divider
    inner_edges = [edge for edge in column.edges[:-1] if edge >= 0]
    if inner_edges and right - inner_edges[-1] > 0.9 * amount_width and inner_edges[-1] > 0.85 * caption_width:
        divider = inner_edges[-1]
    if state.style.totals == "grid" and inner_edges and inner_edges[0] < divider - caption_width:
        left = inner_edges[0]
    return left, divider
