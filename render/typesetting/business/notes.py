"""Blocks of notes and marks: terms, signatures, stamps, barcodes, handwriting and archive numbers."""

from functools import partial

from render.backend.canvas import RecordingCanvas, Stroke
from render.painting.marks import draw_bar_code, draw_matrix_code, draw_scribble
from render.text.line_breaking import wrap_text
from render.text.style import BLACK, TextStyle
from render.typesetting.business.block import CENTRE, LEFT, Block, Slot
from render.typesetting.business.entries import append_caption, append_pairs, build_form, build_key_values
from render.typesetting.business.parties import build_title
from render.typesetting.business.state import DocumentState
from schemas.boxes import Box

PEN_COLOUR = (0.05, 0.05, 0.3)
STAMP_COLOURS = ((0.62, 0.08, 0.08), (0.1, 0.12, 0.55), (0.15, 0.15, 0.15))
MAX_INTRODUCTION_LINE_COUNT = 6  # a longer paragraph above the table continues with notes
MAX_NOTE_ATTEMPT_COUNT = 3  # sentences that may fail to fit before a block ends
# Lengths in points.
SIGNATURE_SIZE = (160.0, 52.0)
STAMP_SIZE = (130.0, 58.0)
BAR_CODE_SIZE = (150.0, 28.0)
MATRIX_CODE_SIZE = 62.0
ARCHIVE_NUMBER_SIZE = (20.0, 110.0)
MIN_SECTION_HEIGHT = 55.0  # of the parts of a large `other` region


def build_paragraph(state: DocumentState, slot: Slot) -> Block:
    """Return the introduction above the table; below it, payment terms, bank details or notes under a caption."""
    block = Block(slot._replace(alignment=LEFT))
    source, index = state.source, state.block_counts["notes"]
    if not slot.is_below_table and state.invoice and not state.block_counts["introduction"]:
        state.block_counts["introduction"] += 1
        is_printed = block.append_text(state.apply_case(state.invoice.introduction))
        if is_printed and not slot.is_fixed and slot.line_count <= MAX_INTRODUCTION_LINE_COUNT:
            return block
    elif slot.max_line_count > 2 and slot.line_count > 1 and (not slot.is_fixed or state.rng.random() < 0.3):
        state.block_counts["notes"] += 1
        if index == 1 and state.invoice and state.rng.random() < 0.6:
            append_caption(state, block, source.get_caption("bank_details"), LEFT)
            append_pairs(state, block, source.bank_details, "inline")
            return block
        if index < 2 and state.style.party_frame != "sender_line":
            has_terms = index == 0 and state.invoice is not None and state.invoice.document_type == "invoice"
            append_caption(state, block, source.get_caption("terms" if has_terms else "notes"), LEFT)
    target_height = min(slot.height, max(block.cursor + slot.pitch, slot.line_count * slot.pitch))
    separator = state.context.locale.word_separator
    failure_count = 0
    while block.cursor + slot.pitch / 2 < target_height and failure_count < MAX_NOTE_ATTEMPT_COUNT:
        text = state.take_note()
        if (target_height - block.cursor) / slot.pitch > 3 and slot.is_fixed:
            text = separator.join((text, state.take_note(), state.take_note()))
        failure_count += not block.append_text(state.apply_case(text))
    if slot.is_fixed and block.cursor < 1.5 * slot.pitch and failure_count == MAX_NOTE_ATTEMPT_COUNT:
        for line in wrap_text(state.apply_case(state.take_note()), slot.style, slot.width):
            block.append_text(line)  # the frame is too small for a whole sentence
    return block


def build_signature(state: DocumentState, slot: Slot) -> Block:
    block = Block(slot)
    box = _position_box(state, slot, *SIGNATURE_SIZE)
    if box.height < 3 * slot.style.size or state.rng.random() < 0.7:
        painter = partial(draw_scribble, colour=PEN_COLOUR, rng=state.rng)
        block.add_painting(painter, box.crop_fraction(0.15, 0.05, state.rng.uniform(0.65, 0.9), 0.66))
    if box.height >= 3 * slot.style.size:
        block.add_rule(*box.crop_fraction(0, 0.7, 1, 0.7), Stroke(0.6, slot.style.colour))
        caption = state.apply_case(state.source.get_caption("signature"))
        block.add_text(caption, box.crop_fraction(0, 0.73, 1, 1), slot.style, CENTRE)
    return block


def build_stamp(state: DocumentState, slot: Slot) -> Block:
    """Return a tilted rubber stamp with a word and the document's date."""
    rng = state.rng
    style = TextStyle(state.context.style.heading.font.bold, 17, rng.choice(STAMP_COLOURS))
    date = state.context.locale.format_date(state.source.date, "medium")
    angle, weight, has_outline = rng.uniform(-4, 4), rng.choice((0.8, 1.4, 2.2)), rng.random() < 0.75

    def draw_stamp(canvas: RecordingCanvas, box: Box) -> None:
        with canvas.rotate(box, angle) as rotated:
            face = rotated.inset(min(1.5, rotated.width / 4), min(1.5, rotated.height / 4))
            stamp = Block(slot)
            if has_outline:
                stamp.add_outline(face, Stroke(min(weight, face.height / 4, face.width / 4), style.colour))
            word = state.source.stamp.upper()
            word_style = style.resize(max(1, min(17, int(17 * 0.84 * face.width / max(1, style.measure(word))))))
            stamp.add_text(word, face.crop_fraction(0.07, 0.08, 0.93, 0.5), word_style, CENTRE)
            stamp.add_text(date, face.crop_fraction(0.07, 0.64, 0.93, 0.92), style.resize(10), CENTRE)
            stamp.draw(canvas, 0, 0)

    block = Block(slot)
    block.add_painting(draw_stamp, _position_box(state, slot, *STAMP_SIZE))
    return block


def build_barcode(state: DocumentState, slot: Slot) -> Block:
    block = Block(slot)
    side = min(slot.width, slot.height, MATRIX_CODE_SIZE)
    if slot.width < 2.2 * side and state.style.era == "modern":
        block.add_painting(partial(draw_matrix_code, rng=state.rng), _position_box(state, slot, side, side))
    else:
        block.add_painting(partial(draw_bar_code, rng=state.rng), _position_box(state, slot, *BAR_CODE_SIZE))
    return block


def build_handwriting(state: DocumentState, slot: Slot) -> Block:
    """Return one to three lines of a clerk's annotation."""
    rng = state.rng
    block = Block(slot)
    box = _position_box(state, slot, rng.uniform(70, 200), rng.randint(1, 3) * rng.uniform(22, 34))
    line_count = max(1, min(3, int(box.height / 22)))
    style = TextStyle(state.context.fonts.sample_family("handwriting", rng).regular, rng.choice((14, 18)), PEN_COLOUR)
    for index in range(line_count):
        line = box.crop_fraction(0, index / line_count, 1, (index + 1) / line_count)
        text = rng.choice((state.source.stamp, f"{rng.randrange(1000)}-{rng.randrange(10_000)}"))
        if rng.random() < 0.6 or not block.add_text(text, line.inset(4, 0), style, rng.random()):
            block.add_painting(partial(draw_scribble, colour=PEN_COLOUR, rng=rng), line)
    return block


def build_archive_number(state: DocumentState, slot: Slot) -> Block:
    """Return the serial number that an archive stamps sideways on each page."""
    rng = state.rng
    font = rng.choice((state.context.style.heading.font.bold, slot.style.font))
    style = TextStyle(font, rng.choice((11, 13, 15, 17)), BLACK)
    number, angle = str(rng.randrange(10**7, 10 ** rng.randint(8, 10))), rng.choice((90, 90, 90, -90))

    def draw_number(canvas: RecordingCanvas, box: Box) -> None:
        with canvas.rotate(box, angle) as rotated:
            line = Block(slot)
            size = max(1, min(style.size, int(style.size * (rotated.width - 2) / style.measure(number))))
            if not line.add_text(number, rotated.inset(1, 0), style.resize(size), CENTRE):
                line.add_fill(rotated.crop_fraction(0, 0.45, 1, 0.55), BLACK)
            line.draw(canvas, 0, 0)

    block = Block(slot)
    block.add_painting(draw_number, _position_box(state, slot, *ARCHIVE_NUMBER_SIZE))
    return block


def build_other(state: DocumentState, slot: Slot) -> Block:
    """Return what the slot's shape and line count suggest. A `line_count` of 0 means ink without legible words."""
    rng, is_preprinted = state.rng, state.style.is_preprinted
    if not slot.is_fixed:
        return build_paragraph(state, slot)
    if slot.height > 1.6 * slot.width and slot.width < 80:
        return build_archive_number(state, slot)
    if not slot.line_count:
        return rng.choice((build_handwriting, build_handwriting, build_signature, build_stamp))(state, slot)
    if is_preprinted and slot.height > 40 and slot.width > 200 and rng.random() < 0.12 + 0.06 * slot.line_count:
        return build_form(state, slot._replace(line_count=slot.max_line_count))  # OCR misses most small print
    is_title_sized = slot.line_count == 1 and slot.height < 45 and slot.width < 200
    if is_title_sized and not slot.is_below_table and not state.block_counts["title"]:
        state.block_counts["title"] += 1
        return build_title(state, slot._replace(alignment=CENTRE))
    block = Block(slot)
    if slot.height > 75 and slot.width > 200 and slot.is_below_table and not state.block_counts["archive_number"]:
        state.block_counts["archive_number"] += 1
        slot = slot._replace(width=slot.width - 30)
        block.add_block(build_archive_number(state, slot._replace(width=22)), slot.width + 8, 0)
    section_count = max(1, min(3, slot.line_count, int(slot.height / MIN_SECTION_HEIGHT)))
    for index in range(section_count):
        line_count = max(1, round(slot.line_count / section_count * rng.uniform(0.8, 1.6)))
        width = slot.width * (rng.uniform(0.5, 0.8) if slot.width > 250 and rng.random() < 0.4 else 1)
        height = slot.height / section_count - 3 * (section_count > 1)
        pitch = min(slot.pitch, 1.25 * slot.style.height)
        section = slot._replace(width=width, height=height, line_count=line_count, pitch=pitch)
        mark_weight = (height > 28 and line_count < 6) * (1 if slot.is_below_table or width < 250 else 0.3)
        builders = (build_paragraph, build_key_values, build_form, build_signature, build_handwriting, build_stamp)
        weights = (20, 4, 6 if is_preprinted else 0.7, 3 * mark_weight, 3 * mark_weight, 2 * mark_weight)
        [build_section] = rng.choices(builders, weights)
        left = (slot.width - width) * rng.random()
        block.add_block(build_section(state, section), left, index * slot.height / section_count)
    return block


def _position_box(state: DocumentState, slot: Slot, width: float, height: float) -> Box:
    """Return a box of at most this size: at a random position in a fixed slot, and otherwise aligned at its top."""
    width, height = min(width, slot.width), min(height, slot.height)
    x = (slot.width - width) * (state.rng.random() if slot.is_fixed else slot.alignment)
    y = (slot.height - height) * state.rng.random() if slot.is_fixed else 0.0
    return Box(x, y, x + width, y + height)
