"""Blocks that identify a document and its parties: title, logo, letterhead, addresses, running head and footer."""

from functools import partial

from render.content.business import Entry
from render.content.parties import Party
from render.painting.marks import draw_emblem
from render.text.style import TextStyle
from render.typesetting.business.block import CENTRE, LEFT, RIGHT, Block, Slot
from render.typesetting.business.entries import append_caption
from render.typesetting.business.state import DocumentState
from render.typesetting.tables.cells import choose_text_colour
from schemas.boxes import Box

SEPARATOR = " · "
LETTERHEAD_EMBLEM_SHARE = 0.45  # of kept letterheads
# Lengths in points.
MIN_FOOTER_WIDTH = 260.0  # of a second letterhead that is set as a footer
MIN_EMBLEM_SIZE = 24.0
MAX_EMBLEM_SIZE = 64.0
FRAME_PADDING = 5.0
WINDOW_CORNER_LENGTH = 7.0
MIN_FOOTER_COLUMN_WIDTH = 125.0


def build_title(state: DocumentState, slot: Slot) -> Block:
    block = Block(slot)
    title_style = state.context.style.title
    title = state.source.title.upper() if title_style.is_uppercase else state.source.title
    style = _shrink_to_width(title_style.text_style, title, slot.width)
    block.add_text(title, Box(0, 0, slot.width, min(slot.height, style.height)), style, slot.alignment)
    return block


def build_logo(state: DocumentState, slot: Slot) -> Block:
    """Return an emblem, with the first word of the sender's name beside it where there is room."""
    block = Block(slot)
    size = min(slot.width, slot.height, max(MIN_EMBLEM_SIZE, min(MAX_EMBLEM_SIZE, slot.line_count * slot.pitch)))
    colour = choose_text_colour(state.accent, slot.background)
    name = state.source.sender.name
    # An Arabic company name starts with its legal form.
    word = " ".join(name.split()[1:3]) if state.context.locale.script == "Arab" else name.split()[0].strip(",")
    word = word.upper() if state.rng.random() < 0.4 else word
    style = TextStyle(state.context.style.heading.font.bold, 20, colour)
    word_width = 0.0
    if slot.width > 2.2 * size and len(word) > 3 and state.rng.random() < 0.6:
        size *= 0.75
        style = _shrink_to_width(style.resize(round(0.55 * size, 1)), word, slot.width - 1.25 * size)
        word_width = 0.2 * size + style.measure(word)
    left = (slot.width - size - word_width) * slot.alignment
    block.add_painting(partial(draw_emblem, colour=colour, rng=state.rng), Box(left, 0, left + size, size))
    if word_width:
        block.add_text(word, Box(left + 1.2 * size, 0, left + size + word_width, size), style)
    return block


def build_letterhead(state: DocumentState, slot: Slot) -> Block:
    """Return the sender's name, address and contact details."""
    source, rng = state.source, state.rng
    sender = source.sender
    if state.block_counts["letterhead"] and slot.width > MIN_FOOTER_WIDTH:
        return build_footer(state, slot)
    if state.block_counts["letterhead"]:
        return _build_address(state, slot._replace(alignment=LEFT), sender, "remit_to")
    block = Block(slot)
    has_room_for_emblem = slot.is_fixed and slot.height > MIN_EMBLEM_SIZE and slot.width > 4 * MIN_EMBLEM_SIZE
    if has_room_for_emblem and not state.block_counts["logo"] and rng.random() < LETTERHEAD_EMBLEM_SHARE:
        state.block_counts["logo"] += 1
        size = min(slot.height, MAX_EMBLEM_SIZE, slot.width / 4)
        block.add_painting(partial(draw_emblem, colour=state.accent, rng=rng), Box(0, 0, size, size))
        block.add_block(build_letterhead(state, slot._replace(width=slot.width - 1.2 * size)), 1.2 * size, 0)
        return block
    detail_style = state.small if state.style.is_preprinted or state.style.era == "archive" else slot.style
    detail_style = detail_style.resize(min(detail_style.size, slot.style.size))
    name_size = round(state.style.name_size * slot.style.size, 1)
    name_style = TextStyle(state.context.style.heading.font.bold, name_size, state.style.name_colour)
    name = sender.name.upper() if state.context.style.heading.is_uppercase else sender.name
    name_style = _shrink_to_width(name_style, name, slot.width, min_size=0.9 * slot.style.size)
    detail_height = (min(slot.line_count, 4) - 1) * detail_style.height if slot.is_fixed else 0
    name_height = min(slot.height, name_style.height, max(slot.style.height, slot.height - detail_height))
    if name_style.measure(name) <= slot.width:
        block.add_text(name, Box(0, 0, slot.width, name_height), name_style, slot.alignment, sender.name_field)
        block.cursor = name_height + 1
    elif not block.append_text(name, name_style, sender.name_field):
        block.add_text(name.split()[0], Box(0, 0, slot.width, name_height), name_style, slot.alignment)
        block.cursor = name_height + 1
    if source.tagline and slot.line_count > 3 and rng.random() < 0.25:
        block.append_text(source.tagline, detail_style._replace(font=state.context.style.body.font.italic))
    details = [_format_entry(entry) for entry in source.contact_details]
    is_compact = slot.alignment == CENTRE or slot.line_count < 3
    if is_compact and detail_style.measure(" ".join(sender.address_lines)) < 0.9 * slot.width:
        block.append_text(", ".join(sender.address_lines), detail_style, sender.address_field)
        details = [SEPARATOR.join(details[:2])]
    else:
        block.append_lines(sender.address_lines, detail_style, sender.address_field)
    for detail in details[: max(int(not slot.is_fixed), slot.line_count - 3)]:
        block.append_text(detail, detail_style)
    return block


def build_party(state: DocumentState, slot: Slot) -> Block:
    """Return the recipient's address; a second block of an invoice has the delivery address."""
    party, caption_key = state.source.recipient, "bill_to"
    if state.block_counts["party"] % 2 and state.invoice:
        party, caption_key = state.invoice.ship_to, "ship_to"
    frame_style = state.style.party_frame
    has_frame = frame_style in ("box", "window") and not state.style.is_boxed and slot.max_line_count > 3
    if not has_frame:
        return _build_address(state, slot._replace(alignment=LEFT), party, caption_key)
    inner_slot = slot._replace(
        width=slot.width - 2 * FRAME_PADDING, height=slot.height - 2 * FRAME_PADDING, alignment=LEFT
    )
    address = _build_address(state, inner_slot, party, caption_key)
    height = slot.height if slot.is_fixed else max(address.cursor, 5 * slot.pitch) + 2 * FRAME_PADDING
    frame = Box(0, 0, slot.width, min(height, slot.height)).inset(state.stroke.weight, state.stroke.weight)
    block = Block(slot)
    block.add_block(address, FRAME_PADDING, FRAME_PADDING)
    if frame_style == "box":
        block.add_outline(frame, state.stroke)
        return block
    for x in (frame.x0, frame.x1 - WINDOW_CORNER_LENGTH):
        for y in (frame.y0, frame.y1):
            block.add_rule(x, y, x + WINDOW_CORNER_LENGTH, y, state.stroke)
    for x in (frame.x0, frame.x1):
        for y in (frame.y0, frame.y1 - WINDOW_CORNER_LENGTH):
            block.add_rule(x, y, x, y + WINDOW_CORNER_LENGTH, state.stroke)
    return block


def _build_address(state: DocumentState, slot: Slot, party: Party, caption_key: str) -> Block:
    block = Block(slot)
    line_count = min(slot.line_count, slot.max_line_count) if slot.is_fixed else slot.max_line_count
    spare_count = line_count - 1 - len(party.address_lines)
    left = 0.0
    if spare_count > 0 and state.style.party_frame == "sender_line" and caption_key == "bill_to":
        sender = state.source.sender
        line = Box(0, 0, slot.width, state.small.height)
        text = SEPARATOR.join((sender.name, *sender.address_lines[:2]))
        if box := block.add_text(text, line, state.small.resize(min(state.small.size, 7))):
            block.add_rule(box.x0, line.y1 + 0.5, box.x1, line.y1 + 0.5, state.thin_stroke)
            block.cursor = line.y1 + 4
    elif state.invoice and slot.is_fixed and slot.width > 26 * slot.style.size and state.rng.random() < 0.5:
        left = 0.24 * slot.width
        caption = state.format_caption(state.source.get_caption(caption_key))
        caption_box = Box(0, 0, 0.9 * left, min(slot.height, slot.style.height))
        block.add_text(caption, caption_box, state.build_caption_style(slot.style))
    elif spare_count > 0 and state.invoice:
        append_caption(state, block, state.source.get_caption(caption_key))
    name_style = state.build_bold_style(slot.style) if not state.style.is_caption_bold and not slot.is_fixed else None
    block.append_text(state.apply_case(party.name), name_style, party.name_field, left=left)
    if party.person and spare_count > 1 and slot.line_count > 4:
        block.append_text(state.apply_case(party.person), left=left)
    address_lines = list(map(state.apply_case, party.address_lines))
    if not block.append_lines(address_lines, field=party.address_field, left=left):
        block.append_text(address_lines[0], left=left)
    if state.invoice and spare_count > 2 and slot.line_count > 5:
        block.append_text(party.phone, left=left)
    return block


def build_footer(state: DocumentState, slot: Slot) -> Block:
    """Return small print: columns of company and bank details, centred contact lines, or a closing message."""
    source = state.source
    slot = slot._replace(style=state.small, pitch=1.08 * state.small.height, alignment=CENTRE)
    block = Block(slot)
    column_count = min(4, int(slot.width / MIN_FOOTER_COLUMN_WIDTH))
    if state.style.footer == "columns" and column_count > 2 and slot.max_line_count > 2:
        column_width = slot.width / column_count
        columns = [source.contact_details, source.legal_details, source.bank_details][4 - column_count :]
        block.append_lines([source.sender.name, *source.sender.address_lines], right=column_width - 6, alignment=LEFT)
        for index, entries in enumerate(columns, start=1):
            column = Block(slot._replace(width=column_width - 6 * (index < len(columns)), alignment=LEFT))
            for entry in entries[:3]:
                _append_inline_entry(column, entry)
            block.add_block(column, index * column_width, 0)
    elif state.style.footer == "message":
        block.append_text(source.notes[-1], state.build_bold_style(state.body))
        block.append_text(SEPARATOR.join(entry.text for entry in source.contact_details[:3]))
    if not block.has_text:
        block.append_text(SEPARATOR.join((source.sender.name, *source.sender.address_lines)))
        for entries in (source.contact_details, source.legal_details[:2])[: slot.line_count]:
            block.append_text(SEPARATOR.join(map(_format_entry, entries)))
    if not block.has_text:
        block.add_text(source.sender.name, Box(0, 0, slot.width, slot.height), slot.style, CENTRE)
    return block


def build_running_head(state: DocumentState, slot: Slot) -> Block:
    """Return the head of a continuation page: the sender, and the document's title and first reference."""
    block = Block(slot)
    source = state.source
    reference = source.references[0]
    name_style = TextStyle(state.context.style.heading.font.bold, slot.style.size + 1, state.style.name_colour)
    line = Box(0, 0, slot.width, min(slot.height, max(name_style.height, slot.style.height)))
    block.add_text(source.sender.name, line.crop_fraction(0, 0, 0.48, 1), name_style, LEFT, source.sender.name_field)
    value_box = block.add_text(reference.text, line.crop_fraction(0.7, 0, 1, 1), slot.style, RIGHT, reference.field)
    if value_box:
        caption_box = line._replace(x0=line.width / 2, x1=value_box.x0 - slot.style.size / 2)
        block.add_text(
            state.format_caption(reference.caption), caption_box, state.build_caption_style(slot.style), RIGHT
        )
    return block


def _format_entry(entry: Entry) -> str:
    return entry.text if entry.key in ("email", "website") else f"{entry.caption}: {entry.text}"


def _append_inline_entry(block: Block, entry: Entry) -> None:
    """Append the caption and value on one line if they fit it; a field's value is a text of its own."""
    style = block.slot.style
    left = style.measure(entry.caption + ": ")
    if not entry.field:
        block.append_text(_format_entry(entry))
    elif left + 0.87 * style.measure(entry.text) > block.slot.width:
        block.append_text(entry.caption + ":")
        block.append_text(entry.text, field=entry.field)
    elif block.cursor + style.height <= block.slot.height:
        line = Box(0, block.cursor, block.slot.width, block.cursor + style.height)
        block.add_text(entry.caption + ":", line, style)
        block.add_text(entry.text, line._replace(x0=left), style, LEFT, entry.field)
        block.cursor += block.slot.pitch


def _shrink_to_width(style: TextStyle, text: str, width: float, min_size: float = 0.0) -> TextStyle:
    scale = width / max(style.measure(text), 1)
    return style if scale >= 1 else style.resize(max(round(min_size, 1), int(10 * style.size * scale) / 10, 1))
