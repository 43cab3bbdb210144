"""An invoice's number, date and other references as a table of two columns, as some labellers count them."""

from dataclasses import replace

from render.content.records import Cell, Column, Row, TableContent
from render.typesetting.business.block import Block, Slot
from render.typesetting.business.entries import MAX_REFERENCE_COUNT, MIN_REFERENCE_COUNT
from render.typesetting.business.state import DocumentState
from render.typesetting.business.table_sources import REFERENCE_TABLE_KEY, FixedTable
from render.typesetting.tables.drawing import draw_table_part
from render.typesetting.tables.planning import plan_compact_table
from render.typesetting.tables.records import TableOptions
from schemas.boxes import Box

_MAX_PADDING_Y = 0.3  # em
_OPTIONS = TableOptions(min_width_share=0.0, has_header=False)


def build_reference_table(state: DocumentState, slot: Slot) -> Block:
    """Return the table at the slot's alignment. The block is empty if the table does not fit."""
    entries = state.take_references(min(max(slot.line_count, MIN_REFERENCE_COUNT), MAX_REFERENCE_COUNT))
    rows = (Row((Cell(state.format_caption(entry.caption)), Cell(entry.text, field=entry.field))) for entry in entries)
    content = TableContent((Column("label"), Column("code")), (), tuple(rows))
    style = state.context.style.table
    style = replace(style, padding_y=min(style.padding_y, _MAX_PADDING_Y), has_leaders=False)
    block = Block(slot)
    if plan := plan_compact_table(FixedTable(content), [Box(0, 0, slot.width, slot.height)], style, _OPTIONS):
        [part] = plan.parts
        left = (slot.width - part.width) * slot.alignment
        block.add_painting(
            lambda canvas, box: draw_table_part(canvas, part, box.x0, box.y0, REFERENCE_TABLE_KEY),
            Box(left, 0, left + part.width, part.height),
        )
    return block
