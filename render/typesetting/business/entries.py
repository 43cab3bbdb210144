"""Blocks of captions with values: plain key-value lists, and the ruled grids that detectors mistake for tables."""

from collections.abc import Sequence
from itertools import accumulate, batched

from render.content.business import Entry
from render.typesetting.business.block import CENTRE, LEFT, RIGHT, Block, Slot
from render.typesetting.business.state import DocumentState
from render.typesetting.tables.cells import choose_text_colour
from schemas.boxes import Box

# Lengths in em.
WIDE_SLOT_WIDTH = 34.0  # wider slots have several columns
STACKED_COLUMN_WIDTH = 9.5
CAPTION_GAP = 1.0
CELL_PADDING = 0.4
MAX_REFERENCE_COUNT = 6
MIN_REFERENCE_COUNT = 3
MAX_FORM_ROW_COUNT = 9
MAX_FORM_ENTRY_COUNT = 12


def build_key_values(state: DocumentState, slot: Slot) -> Block:
    """Return the document's references, or below the table the sender's bank details."""
    block = Block(slot)
    is_wide = slot.width > WIDE_SLOT_WIDTH * slot.style.size
    if slot.is_below_table and not slot.is_fixed:
        append_caption(state, block, state.source.get_caption("bank_details"))
        append_pairs(state, block, state.source.bank_details, "tabbed")
        return block
    line_count = slot.line_count if slot.is_fixed else min(max(slot.line_count, 3), MAX_REFERENCE_COUNT)
    line_count = min(line_count, slot.max_line_count)
    is_stacked = state.style.references == "stacked" or (is_wide and not slot.is_fixed)
    column_count = _count_columns(slot)
    if is_stacked and line_count > 1 and column_count > 1:
        row_count = line_count // 2 if slot.is_fixed else -(-MIN_REFERENCE_COUNT // column_count)
        append_stacked_entries(state, block, state.take_references(row_count * column_count), column_count)
    elif is_wide:
        for left, right in ((0.0, 0.52), (0.58, 1.0)):
            column = Block(slot._replace(width=slot.width * (right - left), alignment=LEFT))
            append_pairs(state, column, state.take_references(line_count), state.style.references)
            block.add_block(column, slot.width * left, 0)
    else:
        append_pairs(state, block, state.take_references(line_count), state.style.references)
    return block


def append_caption(state: DocumentState, block: Block, caption: str, alignment: float | None = None) -> None:
    """Append the heading of a block, on a band if the theme has `caption_fill`."""
    slot = block.slot
    style = state.build_caption_style(slot.style)
    fill = state.style.caption_fill
    if not fill:
        block.append_text(state.format_caption(caption), style, alignment=alignment)
        return
    band = Box(0, block.cursor, slot.width, block.cursor + style.height + 3)
    if band.y1 + slot.style.height < slot.height:
        block.add_fill(band, fill)
        style = style._replace(colour=choose_text_colour(style.colour, fill))
        block.add_text(state.format_caption(caption, has_colon=False), band.inset(4, 0), style)
        block.cursor = band.y1 + 2


def append_pairs(state: DocumentState, block: Block, entries: Sequence[Entry], arrangement: str) -> None:
    """Append one line an entry. A value that does not fit beside its caption goes below it, or replaces it."""
    slot = block.slot
    style = slot.style
    caption_style = state.build_caption_style(style)
    gap = CAPTION_GAP * style.size
    captions = [state.format_caption(entry.caption) for entry in entries]
    if arrangement == "inline":
        captions = [caption.removesuffix(":") + ":" for caption in captions]
    values = [state.apply_case(entry.text) for entry in entries]
    caption_widths = list(map(caption_style.measure, captions))
    value_widths = list(map(style.measure, values))
    widest_value = max(value_widths, default=0)
    natural_width = max(caption_widths, default=0) + gap + widest_value
    if arrangement != "inline" and natural_width < slot.width:
        natural_width += min(slot.width - natural_width, (6 if slot.is_fixed else 1.5) * gap) * (arrangement != "right")
    is_aligned = arrangement != "inline" and natural_width <= slot.width + 1e-6
    for entry, caption, value, caption_width, value_width in zip(
        entries, captions, values, caption_widths, value_widths, strict=True
    ):
        line = Box(0, block.cursor, slot.width, block.cursor + max(style.height, caption_style.height))
        if line.y1 > slot.height + 1e-6:
            line = line._replace(y1=slot.height)
        width = natural_width if is_aligned else caption_width + gap / 2 + value_width
        if width > 1.2 * slot.width:
            if block.cursor + slot.pitch + style.height <= slot.height:
                block.append_text(caption, caption_style)
            block.append_text(value, field=entry.field)
            continue
        scale = min(1.0, slot.width / width)
        left = (slot.width - width * scale) * slot.alignment
        right = left + width * scale
        tab = right - (widest_value if is_aligned else value_width) * scale
        caption_box = line._replace(x0=left, x1=tab - gap / 2 * scale)
        block.add_text(caption, caption_box, caption_style, RIGHT if arrangement == "right" else LEFT)
        value_alignment = RIGHT if arrangement in ("right", "justified") else LEFT
        block.add_text(value, line._replace(x0=tab, x1=right), style, value_alignment, entry.field)
        block.cursor += max(slot.pitch, line.height)


def append_stacked_entries(state: DocumentState, block: Block, entries: Sequence[Entry], column_count: int) -> None:
    """Append rows of `column_count` entries, each with its caption above its value."""
    slot = block.slot
    caption_style = state.build_caption_style(slot.style)
    column_width = slot.width / column_count
    for row in batched(entries, column_count, strict=False):
        top = bottom = block.cursor
        for index, entry in enumerate(row):
            block.cursor = top
            left = index * column_width + slot.style.size * slot.alignment
            right = left + column_width - slot.style.size
            block.append_text(
                state.format_caption(entry.caption, has_colon=False), caption_style, left=left, right=right
            )
            block.append_text(state.apply_case(entry.text), field=entry.field, left=left, right=right)
            bottom = max(bottom, block.cursor)
        block.cursor = bottom + (0 if slot.is_fixed else slot.style.size / 2)


def build_form(state: DocumentState, slot: Slot) -> Block:
    """Return a ruled grid of references, or of order details if another block prints the references."""
    is_wide = slot.width > WIDE_SLOT_WIDTH * slot.style.size
    arrangement = state.style.form
    if arrangement == "rows" and is_wide and not slot.is_fixed:
        arrangement = "columns"
    elif arrangement != "rows" and _count_columns(slot) == 1 and not slot.is_fixed:
        arrangement = "rows"
    row_height = slot.style.height + 2 * CELL_PADDING * slot.style.size / 1.5
    column_count = 1 if arrangement == "rows" else _count_columns(slot)
    if arrangement != "rows":
        row_height += state.build_caption_style(slot.style).height + 2 * (arrangement == "columns")
    row_count = max(1, round(slot.line_count * slot.pitch / row_height))
    if not slot.is_fixed:
        row_count = 1 if is_wide and arrangement == "columns" else max(row_count, -(-3 // column_count))
        row_count = min(row_count, 6, -(-MAX_FORM_ENTRY_COUNT // column_count))
    row_count = min(row_count, MAX_FORM_ROW_COUNT, int((slot.height - state.stroke.weight) / row_height))
    if row_count < 1:
        return build_key_values(state, slot)
    if arrangement == "cells" and not slot.is_fixed:
        row_height = min(row_height * state.rng.uniform(1, 1.25), (slot.height - state.stroke.weight) / row_count)
    elif slot.is_fixed:
        row_height = min((slot.height - state.stroke.weight) / row_count, 1.8 * row_height)
    count = row_count * column_count
    if slot.is_below_table and not slot.is_fixed and not is_wide:
        entries = [*state.source.bank_details, *state.source.legal_details][:count]
    else:
        entries = state.take_details(count) if state.has_reference_block else state.take_references(count)
    return build_grid(state, slot, list(batched(entries, column_count, strict=False)), arrangement, row_height)


def build_grid(
    state: DocumentState, slot: Slot, rows: Sequence[Sequence[Entry]], arrangement: str, row_height: float
) -> Block:
    """Return `rows` in ruled cells. `arrangement` is a value of the theme key `business.form`."""
    block = Block(slot)
    state.block_counts["grid"] += 1
    half_weight = state.stroke.weight / 2
    frame = Box(half_weight, half_weight, slot.width - half_weight, half_weight + len(rows) * row_height)
    fill = None if arrangement == "cells" else state.context.style.table.header_fill or state.style.caption_fill
    caption_style = state.build_caption_style(slot.style)
    caption_style = caption_style._replace(colour=choose_text_colour(caption_style.colour, fill))
    if arrangement == "cells" and not state.style.is_preprinted:
        caption_style = caption_style.resize(round(0.85 * caption_style.size, 1))
    alignment = CENTRE if arrangement == "columns" else LEFT
    padding = CELL_PADDING * slot.style.size
    rules = []
    for row_index, row in enumerate(rows):
        top = frame.y0 + row_index * row_height
        captions = [state.format_caption(entry.caption, has_colon=False) for entry in row]
        needs = [
            max(caption_style.measure(caption), slot.style.measure(state.apply_case(entry.text))) + 4 * padding
            for caption, entry in zip(captions, row, strict=True)
        ]
        xs = list(accumulate((frame.width * need / sum(needs) for need in needs), initial=frame.x0))
        if row_index:
            rules.append((frame.x0, top, frame.x1, top))
        rules += [(x, top, x, top + row_height) for x in xs[1:-1]]
        for index, (caption, entry) in enumerate(zip(captions, row, strict=True)):
            cell = Box(xs[index], top, xs[index + 1], top + row_height)
            if arrangement == "rows":
                caption_box, value_box = cell.crop_fraction(0, 0, 0.46, 1), cell.crop_fraction(0.46, 0, 1, 1)
                rules.append(value_box.crop_fraction(0, 0, 0, 1))
            else:
                caption_box, value_box = cell.crop_fraction(0, 0, 1, 0.48), cell.crop_fraction(0, 0.48, 1, 1)
                rules += [value_box.crop_fraction(0, 0, 1, 0)] if arrangement == "columns" else []
            if fill:
                block.add_fill(caption_box, fill)
            block.add_text(caption, caption_box.inset(padding, 0.4), caption_style, alignment)
            value = state.apply_case(entry.text)
            block.add_text(value, value_box.inset(padding, 0.4), slot.style, alignment, entry.field)
    for rule in rules:
        block.add_rule(*rule, state.thin_stroke._replace(weight=min(state.thin_stroke.weight, state.stroke.weight)))
    block.add_outline(frame, state.stroke)
    return block


def _count_columns(slot: Slot) -> int:
    return max(1, min(MAX_REFERENCE_COUNT - 1, int(slot.width / slot.style.size / STACKED_COLUMN_WIDTH)))
