"""Typesets an invoice or statement in the frames of its layouts, which keep their positions and order."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from render.backend.canvas import DECORATION, RecordingCanvas
from render.painting.marks import draw_separator
from render.typesetting.business.frames import FRAME_ROLES, fill_business_frame
from render.typesetting.business.kept_tables import KeptTable, plan_kept_tables
from render.typesetting.business.state import DocumentState
from render.typesetting.business.text_areas import TextArea, compute_text_areas, estimate_body_size
from render.typesetting.business.totals import AmountColumn
from render.typesetting.context import TypesetPage
from render.typesetting.prose.frames import FrameFiller
from render.typesetting.tables.drawing import draw_table_part
from schemas.boxes import Box
from schemas.layout import Layout, Region
from schemas.roles import TABLE

BOXED_REGION_SHARE = 0.8
RUNNING_COLUMN_SHARE = 0.3  # of pre-printed pages without key-value grids, whose column rules run on below their frame
DIVIDER_SHARES = (0.45, 0.3)  # above and below a wide region
# Lengths in points.
MIN_BOXED_SIZE = (120.0, 16.0)
BOX_PADDING = 3.0
DIVIDER_OFFSET = 2.5
MIN_ALIGNED_TOTALS_WIDTH = 110.0
MAX_TOTALS_DISTANCE = 72.0  # from the content above them
MOVED_TOTALS_DISTANCE = 14.0
_BOXED_ROLES = ("party", "key_values", "totals", "other")


def typeset_kept_document(state: DocumentState) -> list[TypesetPage]:
    layouts = state.context.layouts
    if state.invoice and state.context.fit_frames and not state.style.is_preprinted:
        layouts = [move_totals_to_table(layout) for layout in layouts]
    if body_size := estimate_body_size(layouts[0], state.rng):
        state.body = state.body.resize(body_size)
    areas = [compute_text_areas(layout, state.body, state.style.is_preprinted, state.rng) for layout in layouts]
    tables = plan_kept_tables(state, areas)
    state.has_reference_block = any(region.role == "key_values" for region in layouts[0].regions)
    state.block_counts["logo"] = sum(region.role == "logo" for region in layouts[0].regions)
    pages = []
    for page, layout in enumerate(layouts):
        page_tables = {index: table for (table_page, index), table in tables.items() if table_page == page}
        pages.append(_KeptPage(state, layout, areas[page], page_tables).draw())
    return pages


def move_totals_to_table(layout: Layout) -> Layout:
    """Move each totals frame up to its table if only a long blank gap separates them."""
    regions = list(layout.regions)
    for index, totals in enumerate(regions):
        if totals.role != "totals":
            continue
        box = totals.box
        above = [other for other in regions if other is not totals and other.box.y0 < box.y0]
        nearest = max(above, key=lambda other: other.box.y1, default=None)
        if nearest and nearest.role == TABLE and box.y0 - nearest.box.y1 > MAX_TOTALS_DISTANCE:
            top = nearest.box.y1 + MOVED_TOTALS_DISTANCE
            regions[index] = totals._replace(box=box._replace(y0=top, y1=top + box.height))
    return layout.replace_regions(regions)


class _KeptPage:
    def __init__(
        self, state: DocumentState, layout: Layout, areas: Sequence[TextArea], tables: Mapping[int, KeptTable]
    ) -> None:
        self._state = state
        self._layout = layout
        self._areas = areas
        self._tables = tables
        self._main_table = min(tables.values(), key=lambda table: table.key, default=None)
        self._canvas: RecordingCanvas = state.context.create_canvas()

    @cached_property
    def _prose_filler(self) -> FrameFiller:
        return FrameFiller(self._state.context)

    def draw(self) -> TypesetPage:
        """A region that is too small for the words that its role needs becomes `other`."""
        regions = list(self._layout.regions)
        # References and totals are consumed in order, so their own regions go before those that may borrow them.
        for index in sorted(range(len(regions)), key=lambda index: regions[index].role == "other"):
            self._canvas.region = index
            area = self._areas[index].area
            if area.area <= 0 or not self._draw_region(index, regions[index]):
                regions[index] = regions[index]._replace(label=self._state.context.get_label("other"), role="other")
                if area.area > 0:
                    draw_separator(self._canvas, area, self._state.body.colour)
        self._extend_column_rules(regions)
        parents = [_find_parent(region, regions) if region.role == "caption" else None for region in regions]
        return TypesetPage(self._canvas, self._layout.replace_regions(regions), parents)

    def _draw_region(self, index: int, region: Region) -> bool:
        state, canvas, table = self._state, self._canvas, self._main_table
        area, box = self._areas[index]
        if region.role == TABLE:
            if kept := self._tables.get(index):
                draw_table_part(canvas, kept.part, kept.frame.x0, kept.frame.y0, kept.key)
            return kept is not None
        if region.role not in FRAME_ROLES:
            return self._prose_filler.fill_frame(canvas, region.role, box, region.fill)
        column = None
        if region.role == "totals" and table:
            column = AmountColumn([table.frame.x0 + x for x in table.part.xs], table.part.columns.right_paddings[-1])
            if area.x0 + MIN_ALIGNED_TOTALS_WIDTH < column.edges[-1] < area.x1:
                box = box._replace(x0=min(box.x0, column.edges[-1] - MIN_ALIGNED_TOTALS_WIDTH), x1=column.edges[-1] + 1)
            else:
                column = None
        if region.role in _BOXED_ROLES:
            area, box = self._draw_form_rules(area, box)
        is_below_table = area.y0 > (table.frame.y0 if table else self._layout.height / 2)
        return fill_business_frame(state, canvas, region, area, box, is_below_table=is_below_table, column=column)

    def _draw_form_rules(self, area: Box, box: Box) -> TextArea:
        """Box the region, or rule it off from its neighbours, as the theme says. Return what remains for text."""
        state = self._state
        is_large = area.width > MIN_BOXED_SIZE[0] and area.height > MIN_BOXED_SIZE[1]
        if state.style.is_boxed and is_large and state.rng.random() < BOXED_REGION_SHARE:
            self._canvas.draw_rectangle(area.inset(state.stroke.weight, state.stroke.weight), state.stroke)
            inner = area.inset(BOX_PADDING, BOX_PADDING)
            return TextArea(inner, box.clip(inner))
        if state.style.divider != "none" and area.width > self._layout.width / 2:
            stroke = state.stroke._replace(weight=0.8, dash=(4, 2) if state.style.divider == "dashed" else ())
            for y, share in zip((box.y0 - DIVIDER_OFFSET, box.y1 + DIVIDER_OFFSET), DIVIDER_SHARES, strict=True):
                if area.y0 + 1 < y < area.y1 - 1 and state.rng.random() < share:
                    self._canvas.draw_rule(max(box.x0, area.x0 + 1), y, min(box.x1, area.x1 - 1), y, stroke)
        return TextArea(area, box)

    def _extend_column_rules(self, regions: Sequence[Region]) -> None:
        """Labellers often end a table at its last item although the form's columns run on, through totals and notes."""
        table, rng = self._main_table, self._state.rng
        if not table or not self._state.style.is_preprinted or table.part.style.column_rules != "all":
            return
        if self._state.block_counts["grid"] or rng.random() >= RUNNING_COLUMN_SHARE:
            return
        xs = [table.frame.x0 + x for x in table.part.xs]
        below = Box(xs[0], table.frame.y0 + table.part.height, xs[-1], rng.uniform(0.7, 0.92) * self._layout.height)
        obstacles = [region.box for region in regions if region.role not in ("totals", "other")]
        bottom = min([below.y1, *(box.y0 - 3 for box in obstacles if box.y0 >= below.y0 and box.intersects(below))])
        if bottom > below.y0 + 10:
            self._canvas.region = DECORATION
            rules = [(x, below.y0, x, bottom) for x in xs]
            self._canvas.draw_rules([*rules, (xs[0], bottom, xs[-1], bottom)], self._state.thin_stroke)


def _find_parent(caption: Region, regions: Sequence[Region]) -> int | None:
    """Return the index of the table or figure that is vertically nearest to `caption`."""
    distances = {
        index: max(region.box.y0 - caption.box.y1, caption.box.y0 - region.box.y1)
        for index, region in enumerate(regions)
        if region.role in (TABLE, "figure")
    }
    return min(distances, key=distances.__getitem__, default=None)
