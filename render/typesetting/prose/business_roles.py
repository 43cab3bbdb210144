"""Builds, for an article or report, the roles that belong to business documents, such as forms, logos and stamps."""

from functools import cached_property

from render.backend.canvas import RecordingCanvas
from render.painting.marks import draw_separator
from render.typesetting.business import state as business_state
from render.typesetting.business.block import Slot
from render.typesetting.business.builders import GRAPHIC_ROLES, build_block
from render.typesetting.context import DocumentContext
from render.typesetting.prose.blocks import Block, count_fitting_lines
from render.typesetting.prose.frames import fit_style
from schemas.boxes import Box
from schemas.text_statistics import TextStatistics


class BusinessRoleBuilder:
    def __init__(self, context: DocumentContext) -> None:
        self._context = context

    @cached_property
    def _state(self) -> business_state.DocumentState:
        return business_state.DocumentState(self._context)

    def build_blocks(self, role: str, box: Box, fill: TextStatistics | None = None) -> list[Block]:
        """Return one block of `role` inside `box`, or none if there is no room."""
        context = self._context
        if role == "rule":
            return [Block(role, box, lambda canvas, box: draw_separator(canvas, box, context.style.colours.text))]
        style = fit_style(context.style.body, box, fill, context.layouts[0].height)
        if style is None:
            return []
        line_count = count_fitting_lines(style, box.height)
        slot = Slot(box.width, box.height, line_count, style.text_style, style.line_pitch, is_fixed=True)
        content = build_block(self._state, role, slot)
        if content.is_empty or not (content.has_text or role in GRAPHIC_ROLES):
            return []
        extent = content.compute_extent().clip(Box(0, 0, box.width, box.height))

        def draw(canvas: RecordingCanvas, box: Box) -> None:
            content.draw(canvas, box.x0 - extent.x0, box.y0 - extent.y0)

        return [Block(role, Box(box.x0 + extent.x0, box.y0 + extent.y0, box.x0 + extent.x1, box.y0 + extent.y1), draw)]
