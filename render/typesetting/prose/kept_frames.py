"""Typesets articles and reports whose regions all stay where the layout has them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from render.theme.table_style import TableStyle
from render.typesetting.context import DocumentContext, TypesetPage
from render.typesetting.prose.blocks import Block, merge_blocks, move_blocks
from render.typesetting.prose.business_roles import BusinessRoleBuilder
from render.typesetting.prose.floats import (
    build_table_block,
    build_table_options,
    sample_figure_chart,
    sample_table_source,
)
from render.typesetting.prose.frames import TEXT_ROLES, FrameFiller, remove_padding
from render.typesetting.prose.page_plan import FLOAT_ROLES
from render.typesetting.prose.state import DocumentState
from render.typesetting.tables.planning import plan_compact_table, plan_table
from render.typesetting.tables.records import TablePlan
from schemas.boxes import Box, remove_overlaps
from schemas.layout import Layout, Region
from schemas.reading_order import compute_reading_order
from schemas.roles import TABLE

_MARGIN_ROLES = ("page_header", "page_footer", "footnote")
_MAX_NOTE_DISTANCE = 16  # points between a table and a footnote that belongs to it
_MAX_WIDTH_DIFFERENCE = 0.03  # relative, between the parts of a continued table
_MIN_FILLED_SHARE = 0.95  # of a table frame's height
_MAX_TABLE_ATTEMPT_COUNT = 4
_TABLE_FONT_SIZE_RANGE = (5.5, 16.0)  # points, for sizes from text statistics


class _Frame(NamedTuple):
    """`area` is the part of the region that no other region has."""

    region: Region
    area: Box


class _TablePart(NamedTuple):
    block: Block
    title: str
    is_continued: bool


def typeset_kept_frames(context: DocumentContext) -> list[TypesetPage]:
    """Return pages with every region of `context.layouts`. With `fit_frames`, frames shrink to their content.

    A region that has no room for its content becomes `other`.
    """
    typesetter = _KeptFrameTypesetter(context)
    return [typesetter.typeset_page(index) for index in range(len(context.layouts))]


def _list_frames(layout: Layout, keeps_order: bool) -> list[_Frame]:
    tables = {index for index, region in enumerate(layout.regions) if region.role == TABLE}
    areas = [Box(*box) for box in remove_overlaps(layout.boxes, tables).tolist()]
    order = range(len(areas)) if keeps_order else compute_reading_order(areas)
    return [_Frame(layout.regions[index], areas[index]) for index in order]


def _find_parent(frames: Sequence[_Frame], child: _Frame) -> int | None:
    """Return the index of the nearest table or figure of a caption, or of the table directly above a footnote."""
    box = child.area
    distances = []
    for index, (region, area) in enumerate(frames):
        dx = max(0.0, area.x0 - box.x1, box.x0 - area.x1)
        dy = max(0.0, area.y0 - box.y1, box.y0 - area.y1)
        is_note = region.role == TABLE and not dx and 0 <= box.y0 - area.y1 <= _MAX_NOTE_DISTANCE
        if region.role in FLOAT_ROLES and (child.region.role == "caption" or is_note):
            distances.append((dx + dy, index))
    return min(distances)[1] if distances else None


class _KeptFrameTypesetter:
    def __init__(self, context: DocumentContext) -> None:
        self._context = context
        self._state = DocumentState(context)
        self._filler = FrameFiller(context, self._state)
        self._business_roles = BusinessRoleBuilder(context)
        self._pages = [_list_frames(layout, not context.fit_frames) for layout in context.layouts]
        self._table_parts: dict[tuple[int, int], _TablePart] = {}  # by page index and frame index
        self._figure_titles: dict[tuple[int, int | None], str] = {}

    def typeset_page(self, page_index: int) -> TypesetPage:
        context = self._context
        frames = list(self._pages[page_index])
        contents: dict[int, list[Block]] = {}
        for index, (region, area) in enumerate(frames):
            if region.role != "caption":
                contents[index] = self._build_content(page_index, index)
                if not contents[index]:
                    frames[index] = _Frame(region._replace(label="other", role="other"), area)
        parents = [
            _find_parent(frames, frame) if frame.region.role in ("caption", "footnote") else None for frame in frames
        ]
        canvas = context.create_canvas()
        regions = []
        for index, (region, _) in enumerate(frames):
            if region.role == "caption":
                contents[index] = self._build_caption(page_index, frames, index, parents[index])
                if not contents[index]:
                    region, parents[index] = region._replace(label="other", role="other"), None
            canvas.region = index
            for block in merge_blocks(region.role, contents[index]):
                block.draw(canvas, block.box)
                region = region._replace(box=block.box) if context.fit_frames else region
            regions.append(region)
        return TypesetPage(canvas, context.layouts[page_index].replace_regions(regions), parents)

    def _build_content(self, page_index: int, index: int) -> list[Block]:
        region, area = self._pages[page_index][index]
        if min(area.width, area.height) <= 0:
            return []
        if region.role == TABLE:
            if (page_index, index) not in self._table_parts:
                self._plan_table(page_index, index)
            part = self._table_parts.get((page_index, index))
            return [part.block] if part else []
        if region.role == "figure":
            chart = sample_figure_chart(self._state)
            self._figure_titles[page_index, index] = chart.title if chart else ""
            return self._filler.build_figure(area, chart)
        if region.role in TEXT_ROLES:
            return self._filler.build_blocks(region.role, area, region.fill, page_index)
        blocks = self._business_roles.build_blocks(region.role, area, region.fill)
        return blocks or self._filler.build_blocks("paragraph", area, region.fill)

    def _build_caption(self, page_index: int, frames: Sequence[_Frame], index: int, parent: int | None) -> list[Block]:
        state = self._state
        region, area = frames[index]
        part = None if parent is None else self._table_parts.get((page_index, parent))
        if part is None:
            title = self._figure_titles.get((page_index, parent), "")
            return self._filler.build_caption(area, region.fill, "figure", state.increment_counter("figure"), title)
        if part.is_continued and state.counters[TABLE]:
            title = f"({state.terms['continued']})"
            return self._filler.build_caption(area, region.fill, TABLE, state.counters[TABLE], title)
        return self._filler.build_caption(area, region.fill, TABLE, state.increment_counter(TABLE), part.title)

    def _list_body_indices(self, page_index: int) -> list[int]:
        frames = self._pages[page_index]
        return [index for index, frame in enumerate(frames) if frame.region.role not in (*_MARGIN_ROLES, "caption")]

    def _find_table_frames(self, page_index: int, index: int) -> list[tuple[int, int]]:
        """Return the frame, and the frames of equal width that continue it from the top of the following pages."""
        keys = [(page_index, index)]
        width = self._pages[page_index][index].area.width
        while page_index + 1 < len(self._pages) and self._list_body_indices(page_index)[-1] == index:
            page_index += 1
            index = next(iter(self._list_body_indices(page_index)), -1)
            if index < 0:
                break
            region, area = self._pages[page_index][index]
            if region.role != TABLE or abs(area.width - width) > _MAX_WIDTH_DIFFERENCE * width:
                break
            keys.append((page_index, index))
        return keys

    def _plan_filling_table(self, style: TableStyle, boxes: Sequence[Box]) -> TablePlan | None:
        """Return a table that reaches the bottom of its last frame. A schema with too few rows is sampled again."""
        state = self._state
        options = build_table_options(state)._replace(filler="spread")
        for attempt in range(1, _MAX_TABLE_ATTEMPT_COUNT + 1):
            if attempt == _MAX_TABLE_ATTEMPT_COUNT:
                options = options._replace(filler="blank_rows")
            source = sample_table_source(state, style, boxes[0].width, sum(box.height for box in boxes))
            plan = plan_table(source, boxes, style, options) if len(boxes) > 1 else None
            plan = plan or plan_compact_table(source, boxes[:1], style, options)
            if plan and plan.parts[-1].height >= _MIN_FILLED_SHARE * boxes[len(plan.parts) - 1].height:
                break
        return plan

    def _plan_table(self, page_index: int, index: int) -> None:
        state = self._state
        style = state.style.table
        fill = self._pages[page_index][index].region.fill
        if fill and fill.lines:
            low, high = _TABLE_FONT_SIZE_RANGE
            style = replace(
                style, size=round(2 * min(max(fill.text_height * self._context.layouts[0].height, low), high)) / 2
            )
        keys = self._find_table_frames(page_index, index)
        frames = [self._pages[page][frame] for page, frame in keys]
        boxes = [remove_padding(frame.area, frame.region.fill) for frame in frames]
        plan = self._plan_filling_table(style, boxes)
        if plan is None:
            return
        table_key = state.increment_counter("table_key") - 1
        for key, box, part in zip(keys, boxes, plan.parts, strict=False):
            (block,) = move_blocks([build_table_block(part, table_key)], box.x0, box.y0)
            self._table_parts[key] = _TablePart(block, plan.content.title, key != keys[0])
