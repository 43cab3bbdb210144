"""Fills a frame that cannot change with the block of its role."""

from render.backend.canvas import RecordingCanvas
from render.painting.marks import draw_separator
from render.typesetting.business.block import Block, Slot
from render.typesetting.business.builders import BUILDERS, GRAPHIC_ROLES, build_block
from render.typesetting.business.state import DocumentState
from render.typesetting.business.text_areas import create_fixed_slot, inset_for_ink
from render.typesetting.business.totals import AmountColumn, build_totals
from schemas.boxes import Box
from schemas.layout import Region

FRAME_ROLES = frozenset({*BUILDERS, "rule"})
MIN_BLOCK_SIZE = 6.0  # points


def fill_business_frame(
    state: DocumentState,
    canvas: RecordingCanvas,
    region: Region,
    area: Box,
    text_box: Box | None = None,
    *,
    is_below_table: bool = False,
    column: AmountColumn | None = None,
) -> bool:
    """Draw `region`, whose role is one of `FRAME_ROLES`, into the canvas's current region.

    Args:
        area: The part of the frame that may have ink.
        text_box: The part of `area` for text; all of it by default.
        column: For totals, the table's columns in page coordinates.

    Returns:
        False, with nothing drawn, if the role needs words and none fit.
    """
    box = inset_for_ink(text_box or area, area)
    if region.role != "rule" and min(box.width, box.height) >= MIN_BLOCK_SIZE:
        slot = create_fixed_slot(region, box, state.body, canvas.width, is_below_table)
        block = _build_block(state, region.role, slot, box.x0, column)
        if block.has_text or (region.role in GRAPHIC_ROLES and not block.is_empty):
            block.draw(canvas, box.x0, box.y0)
            return True
    if text_box and text_box != area:
        return fill_business_frame(state, canvas, region, area, is_below_table=is_below_table)
    if region.role in GRAPHIC_ROLES:
        draw_separator(canvas, area, state.body.colour)
    return region.role in GRAPHIC_ROLES


def _build_block(state: DocumentState, role: str, slot: Slot, x: float, column: AmountColumn | None) -> Block:
    if role == "totals" and column:
        return build_totals(state, slot, column._replace(edges=[edge - x for edge in column.edges]))
    return build_block(state, role, slot)
