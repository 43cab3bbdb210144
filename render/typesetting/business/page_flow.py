"""Stacks the bands of one page from the top, fitting each region's frame to its block. Lengths are in points."""

from typing import NamedTuple

from render.backend.canvas import DECORATION
from render.painting.decorations import draw_decoration
from render.text.style import Colour
from render.typesetting.business.block import CENTRE, LEFT, RIGHT, Block, Slot, translate_box
from render.typesetting.business.builders import build_block
from render.typesetting.business.plan import Band, Stack, get_roles
from render.typesetting.business.reference_table import build_reference_table
from render.typesetting.business.state import DocumentState
from render.typesetting.business.totals import AmountColumn, build_totals
from render.typesetting.context import TypesetPage
from render.typesetting.tables.drawing import draw_table_part
from render.typesetting.tables.records import TablePart
from schemas.boxes import Box
from schemas.layout import Region
from schemas.roles import TABLE

CELL_PADDING = 4.0  # inside the cells of a boxed page
FILL_PADDING = 10.0  # between text and the edge of a masthead or footer fill
MAX_FOOTER_HEIGHT = 56.0
_MASTHEAD_ROLES = frozenset({"title", "logo", "letterhead", "key_values"})
_UNPADDED_ROLES = frozenset({"form", "totals"})  # they have their own rules and padding


class PositionedBlock(NamedTuple):
    region: Region
    block: Block
    x: float
    y: float


class PageFlow:
    """`y` is the top of the next band, and `bottom` the limit that the footer leaves."""

    def __init__(self, state: DocumentState, body: Box) -> None:
        self.state = state
        self.body = body
        self.y = body.y0
        self.bottom = body.y1
        self.band_gap = 0.0 if state.style.is_boxed else state.style.band_spacing * state.body.size
        self.blocks: list[PositionedBlock] = []
        layout = state.context.layouts[0]
        self._page = Box(0, 0, layout.width, layout.height)
        self._footer_blocks: list[PositionedBlock] = []
        self._background = Block(self.create_slot(layout.width, layout.height))
        self._amount_column: AmountColumn | None = None

    def create_slot(self, width: float, height: float, planned_height: float = 0.0) -> Slot:
        pitch = self.state.context.style.body.line_pitch
        return Slot(width, height, max(1, round(planned_height / pitch)), self.state.body, pitch)

    def add_masthead(self, band: Band) -> None:
        """Add the first band, on the theme's masthead fill or above its rule."""
        style = self.state.style
        is_plain = style.is_boxed or not _MASTHEAD_ROLES.issuperset(get_roles([band]))
        fill = None if is_plain else style.masthead_fill
        self.add_band(band, background=fill)
        y = self.y - self.band_gap + FILL_PADDING
        if fill:
            self._background.add_fill(self._page._replace(y1=y + FILL_PADDING), fill)
            self.y += 2 * FILL_PADDING
        elif style.has_masthead_rule and not is_plain:
            self._background.add_rule(
                self.body.x0, y, self.body.x1, y, self.state.stroke._replace(colour=self.state.accent)
            )
            self.y += FILL_PADDING

    def add_band(self, band: Band, *, is_below_table: bool = False, background: Colour | None = None) -> None:
        """Add the regions of `band` that fit above `bottom`."""
        is_boxed = self.state.style.is_boxed
        if is_boxed:
            band = self._join_stacks(band)
        follows_table = self._amount_column is not None and "totals" in get_roles([band])
        bottom = max(self._add_stack(stack, is_below_table, background, follows_table) for stack in band)
        self._amount_column = None
        if bottom <= self.y:
            return
        if is_boxed:
            stroke = self.state.stroke
            self._background.add_outline(
                Box(self.body.x0, self.y, self.body.x1, bottom).inset(stroke.weight / 2, 0), stroke
            )
            for stack in band[1:]:
                self._background.add_rule(stack.left, self.y, stack.left, bottom, stroke)
        self.y = bottom + self.band_gap

    def add_table(self, region: Region, part: TablePart, key: int, *, has_totals: bool = False) -> None:
        """Add a table part across the body. With `has_totals`, the totals of the next band adjoin it."""
        block = Block(self.create_slot(part.width, part.height))
        block.add_painting(
            lambda canvas, box: draw_table_part(canvas, part, box.x0, box.y0, key), Box(0, 0, part.width, part.height)
        )
        self.blocks.append(PositionedBlock(region, block, self.body.x0, self.y))
        self.y += part.height + (0 if has_totals else self.band_gap)
        if has_totals:
            self._amount_column = AmountColumn([self.body.x0 + x for x in part.xs], part.columns.right_paddings[-1])

    def add_footer(self, region: Region | None, page_number: str) -> None:
        """Reserve the bottom of the body for the footer and, below it, `page_number`. Either may be absent."""
        state = self.state
        fill = state.style.footer_fill if region else None
        slot = self.create_slot(self.body.width, MAX_FOOTER_HEIGHT, region.box.height if region else 0)
        slot = slot._replace(background=fill, alignment=RIGHT if state.style.footer == "columns" else CENTRE)
        number_block = Block(slot)
        number_block.append_text(page_number, state.small)
        blocks = [number_block, build_block(state, "page_footer", slot)] if region else [number_block]
        for block in blocks:
            if block.has_text:
                self.bottom -= block.compute_extent().y1
                footer = state.create_region("page_footer", self.body)
                self._footer_blocks.insert(0, PositionedBlock(footer, block, self.body.x0, self.bottom))
                self.bottom -= 3
        if fill:
            self.bottom -= FILL_PADDING
            self._background.add_fill(self._page._replace(y0=self.bottom), fill)
        elif region and state.style.footer == "columns":
            self._background.add_rule(self.body.x0, self.bottom, self.body.x1, self.bottom, state.thin_stroke)
        self.bottom -= state.body.size

    def add_cut_line(self) -> None:
        """Add a dashed rule across the page, such as the one above a remittance slip."""
        self._background.add_rule(0, self.y, self._page.x1, self.y, self.state.stroke._replace(weight=0.6, dash=(4, 3)))
        self.y += self.state.body.size

    def draw(self) -> TypesetPage:
        state = self.state
        canvas = state.context.create_canvas()
        canvas.region = DECORATION
        if state.style.page_fill:
            canvas.fill_background(self._page, state.style.page_fill)
        self._background.draw(canvas, 0, 0)
        rng = state.source.create_rng("decoration")  # the same on every page
        draw_decoration(canvas, self.body, state.style.decoration, state.accent, rng)
        regions: list[Region] = []
        for region, block, x, y in (*self.blocks, *self._footer_blocks):
            canvas.region = len(regions)
            block.draw(canvas, x, y)
            regions.append(Region(region.label, region.role, translate_box(block.compute_extent(), x, y)))
        return TypesetPage(canvas, state.context.layouts[0].replace_regions(regions), [None] * len(regions))

    def _join_stacks(self, band: Band) -> Band:
        """Widen the stacks until they adjoin and span the body. Lone totals keep their width."""
        if len(band) == 1 and get_roles([band]) == ["totals"]:
            return band
        edges = [self.body.x0, *(stack.left for stack in band[1:]), self.body.x1]
        return tuple(stack._replace(left=edges[i], right=edges[i + 1]) for i, stack in enumerate(band))

    def _choose_alignment(self, stack: Stack, role: str) -> float:
        left_space, right_space = stack.left - self.body.x0, self.body.x1 - stack.right
        if abs(left_space - right_space) < 0.08 * self.body.width and role in ("title", "letterhead", "logo"):
            return CENTRE if left_space > 1 or self.state.style.is_boxed else LEFT
        if self.state.style.is_boxed and role in ("key_values", "letterhead"):
            return LEFT
        return RIGHT if right_space < 1 < left_space else LEFT

    def _add_stack(self, stack: Stack, is_below_table: bool, background: Colour | None, follows_table: bool) -> float:
        """Add the stack's regions from `y`, and return the bottom of the last one."""
        is_boxed = self.state.style.is_boxed
        bottom = self.y
        gap = self.band_gap if follows_table and stack.regions[0].role != "totals" else 0.0
        for region in stack.regions:
            padding = CELL_PADDING if is_boxed and region.role not in _UNPADDED_ROLES else 0.0
            x, y = stack.left + padding, bottom + gap + padding
            slot = self.create_slot(stack.right - padding - x, self.bottom - padding - y, region.box.height)
            if slot.height < slot.style.height:
                break
            alignment = self._choose_alignment(stack, region.role)
            block = self._build_block(
                region.role, slot._replace(alignment=alignment, is_below_table=is_below_table, background=background), x
            )
            if not block.is_empty:
                self.blocks.append(PositionedBlock(region, block, x, y))
                bottom = y + block.compute_extent().y1 + padding
                gap = 0.0 if is_boxed else max(0.6 * self.state.body.size, self.band_gap / 2.5)
        return bottom

    def _build_block(self, role: str, slot: Slot, x: float) -> Block:
        column = self._amount_column
        if role == "totals" and column:
            return build_totals(self.state, slot, column._replace(edges=[edge - x for edge in column.edges]))
        return build_reference_table(self.state, slot) if role == TABLE else build_block(self.state, role, slot)
