"""Typesets whole pages from their plans: running heads, spanning floats, columns and footnotes."""

from collections import deque
from dataclasses import replace
from itertools import takewhile

from render.backend.canvas import Stroke
from render.typesetting.context import DocumentContext
from render.typesetting.prose.blocks import Block, build_text_block, compute_bottom, move_blocks, stack_blocks
from render.typesetting.prose.column_flow import ColumnFlow
from render.typesetting.prose.lists import build_footnotes
from render.typesetting.prose.page_plan import (
    FLOAT_ROLES,
    Item,
    build_page_grid,
    fit_items,
    list_body_regions,
    list_items,
)
from render.typesetting.prose.paragraphs import build_front_matter, build_rule, build_title
from render.typesetting.prose.running_heads import RunningHeads
from render.typesetting.prose.state import DocumentState
from schemas.boxes import Box
from schemas.layout import Layout
from schemas.roles import TABLE

_OPENING_PROBABILITY = 0.07  # that an article starts with its title page
# That a page's last table continues on the next page.
_PAGE_CONTINUATION_PROBABILITIES = {"article": 0.22, "report": 0.38}
_COLUMN_CONTINUATION_PROBABILITY = 0.12
_THIRD_PAGE_PROBABILITY = 0.15
_CONTENTS_PROBABILITY = 0.22  # of a report's page without floats
_REFERENCES_PROBABILITY = 0.35  # of an article's last page without floats
# That an article of a domain has displayed formulas.
_FORMULA_PROBABILITIES = {"engineering": 0.8, "environment": 0.35, "medicine": 0.1, "finance": 0.3}
_MAX_FORMULA_COUNT = 5  # on a page
_LISTING_PROBABILITY = 0.3  # of a page of an article with formulas
_LISTING_LINE_COUNT_RANGE = (9, 26)
_MIN_SIDEWAYS_HEIGHT_SHARE = 0.7  # of the body, for a planned table that may be set sideways
_SPLIT_TABLE_PROBABILITY = 0.4  # of a financial report's table of medium height
_SPLIT_HEIGHT_SHARE_RANGE = (0.2, 0.8)  # of the body
_NOTE_HEIGHT = 150.0  # points, of a typical note's introduction and table
_MIN_BAND_LINE_COUNT = 5
_MIN_SHORT_PAGE_SHARE = 0.45  # of the body that a page which ends a section fills


class PageFlow:
    """Typesets the pages of one document in order."""

    def __init__(self, context: DocumentContext) -> None:
        first_layout = context.layouts[0]
        is_opening = _has_title(context) or (
            first_layout.kind == "article" and context.rng.random() < _OPENING_PROBABILITY
        )
        self._state = DocumentState(context, is_opening)
        self._is_opening = is_opening
        self._style = context.style
        self._rng = context.rng
        self._grid = build_page_grid(first_layout, context.style)
        self._columns = ColumnFlow(self._state)
        self._running_heads = RunningHeads(self._state)
        formula_probability = _FORMULA_PROBABILITIES.get(self._state.prose.domain, 0.0)
        self._has_formulas = self._state.kind == "article" and self._rng.random() < formula_probability
        self._float_gap = self._style.page.float_spacing * self._style.body.size + 2

    def typeset_page(self, page_index: int) -> list[Block]:
        """Return the blocks of the page in reading order."""
        layout = self._state.context.layouts[page_index]
        grid = self._grid
        items = list_items(layout, grid)
        header = self._running_heads.build_decoration(page_index, grid.body, grid.page)
        header += self._running_heads.build_header(page_index, grid.body, grid.page)
        footer = self._running_heads.build_footer(page_index, grid.body, grid.page)
        top_blocks = move_blocks(self._build_page_opening(page_index, items), grid.body.x0, grid.body.y0)
        body = grid.body._replace(y0=compute_bottom(top_blocks) + self._float_gap) if top_blocks else grid.body
        if self._columns.continued_items:
            items.insert(0, self._columns.continued_items.popleft())
            if self._columns.continued_items:
                del items[1:]
        elif not top_blocks and (sideways := self._build_sideways_table(items, body)):
            return header + sideways + footer
        else:
            items = self._vary_items(items, page_index, body)
        footnotes = [] if items and items[0].blocks else self._build_footnotes(layout, body)
        if footnotes:
            body = body._replace(y1=footnotes[0].box.y0 - self._style.body.size)
        return header + top_blocks + self._fill_body(items, body, page_index) + footnotes + footer

    def _build_page_opening(self, page_index: int, items: list[Item]) -> list[Block]:
        """Return what stands above the columns: the document's title, or the section's title."""
        width = self._grid.body.width
        if page_index > 0 or not self._is_opening or self._grid.body.height < 40 * self._style.body.size:
            return self._running_heads.build_section_title(width)
        if items and items[0].role == "title":
            del items[0]
        if self._state.kind == "article":
            return build_front_matter(self._state, width)
        return build_title(self._state, self._style.title, width, 3 * self._style.title.line_pitch)

    def _build_sideways_table(self, items: list[Item], body: Box) -> list[Block]:
        """Return the page's table rotated to fill `body`, on some pages that a table was planned to fill."""
        table = max((item for item in items if item.role == TABLE), key=lambda item: item.height, default=None)
        if table is None or table.height < _MIN_SIDEWAYS_HEIGHT_SHARE * body.height or body.width > body.height:
            return []
        if self._rng.random() >= self._style.page.sideways_share:
            return []
        offset = (body.height - body.width) / 2
        item = Item(TABLE, body.width, table.label)
        blocks = self._columns.fill_column(deque([item]), body.inset(-offset, offset), is_last=True, adds_text=False)
        for block in blocks:
            block.rotation_frame = body
        return blocks

    def _vary_items(self, items: list[Item], page_index: int, body: Box) -> list[Item]:
        """Add what layouts do not tell apart from text, and detectors mistake for tables."""
        state, rng = self._state, self._rng
        items = self._limit_formulas(self._add_formulas(items) if self._has_formulas else items)
        if self._has_formulas and not state.locale.is_right_to_left and rng.random() < _LISTING_PROBABILITY:
            listing = Item("listing", rng.uniform(*_LISTING_LINE_COUNT_RANGE) * self._style.body.line_pitch)
            items.insert(rng.randint(0, len(items) // 2), listing)
        if state.kind == "report" and state.prose.domain == "finance":
            items = [part for item in items for part in self._split_table(item, body)]
        if any(item.role in FLOAT_ROLES for item in items):
            return items
        if state.kind == "report" and page_index == 0 and rng.random() < _CONTENTS_PROBABILITY:
            contents = Item("contents", rng.uniform(0.6, 1) * body.height, is_wide=True)
            return [self._build_heading_item("contents", is_wide=True), contents]
        is_last_page = page_index == len(state.context.layouts) - 1
        if state.kind == "article" and is_last_page and rng.random() < _REFERENCES_PROBABILITY:
            references = [Item("references", body.height) for _ in range(self._grid.column_count)]
            return [*items[: rng.randint(0, 3)], self._build_heading_item("references", is_wide=False), *references]
        return items

    def _split_table(self, item: Item, body: Box) -> list[Item]:
        """Return `item`, or several short tables with a paragraph between each two, as financial notes have."""
        low, high = _SPLIT_HEIGHT_SHARE_RANGE
        if item.role != TABLE or not low < item.height / body.height < high:
            return [item]
        if self._rng.random() >= _SPLIT_TABLE_PROBABILITY:
            return [item]
        count = max(2, round(item.height / _NOTE_HEIGHT))
        items: list[Item] = []
        for _ in range(count):
            height = self._rng.randint(1, 3) * self._style.body.line_pitch
            introduction = Item("paragraph", height, is_wide=item.is_wide)
            items += introduction, replace(item, height=self._rng.uniform(0.7, 1.2) * item.height / count)
        return items[1:]

    def _add_formulas(self, items: list[Item]) -> list[Item]:
        for index in reversed(range(len(items))):
            if items[index].role == "paragraph" and self._rng.random() < 0.3:
                items.insert(index + 1, Item("formula", 2.5 * self._style.body.size))
        return items

    def _limit_formulas(self, items: list[Item]) -> list[Item]:
        """Drop the formulas beyond a page's limit, or all of them if the document's domain has none."""
        max_count = _MAX_FORMULA_COUNT if self._state.prose.domain in _FORMULA_PROBABILITIES else 0
        surplus_indices = [index for index, item in enumerate(items) if item.role == "formula"][max_count:]
        return [item for index, item in enumerate(items) if index not in surplus_indices]

    def _build_heading_item(self, term: str, *, is_wide: bool) -> Item:
        style = self._style.heading
        width = self._grid.body.width if is_wide else self._grid.column_width
        text = self._state.locale.sample_term(term, self._rng)
        blocks = build_text_block("heading", text, style, width, style.line_pitch)
        return Item("heading", style.line_pitch, is_wide=is_wide, blocks=blocks)

    def _build_footnotes(self, layout: Layout, body: Box) -> list[Block]:
        """Return a short rule and footnotes that end at the bottom of `body`, on some pages."""
        style = self._style.note
        is_planned = any(region.role == "footnote" and region.box.y0 > body.y1 * 0.8 for region in layout.regions)
        if not (is_planned or self._rng.random() < style.footnote_share) or body.height < 30 * style.line_pitch:
            return []
        notes = build_footnotes(self._state, style, body.width, self._rng.uniform(1.2, 5) * style.line_pitch)
        if not notes:
            return []
        blocks = stack_blocks([build_rule(body.width / 3, Stroke(0.5, style.colour)), notes], style.size / 2)
        return move_blocks(blocks, body.x0, body.y1 - compute_bottom(blocks))

    def _fill_body(self, items: list[Item], body: Box, page_index: int) -> list[Block]:
        continuation = self._sample_page_continuation(items, page_index)
        # The last page of a section ends early.
        is_short = not continuation and self._rng.random() < self._style.page.short_page_share
        if any(item.role == "contents" for item in items) or self._columns.continued_items:
            return self._fill_wide_band(items, body, adds_text=False)
        if self._grid.column_count > 1:
            return self._fill_bands(items, body, continuation, is_short)
        blocks = self._fill_wide_band(items, body, adds_text=not is_short, continuation=continuation)
        top = compute_bottom(blocks) + self._float_gap if blocks else body.y0
        if is_short and top < body.y0 + _MIN_SHORT_PAGE_SHARE * body.height:
            bottom = body.y0 + self._rng.uniform(_MIN_SHORT_PAGE_SHARE, 0.8) * body.height
            blocks += self._fill_columns([], body._replace(y0=top, y1=bottom))
        return blocks

    def _fill_bands(self, items: list[Item], body: Box, continuation: tuple[float, ...], is_short: bool) -> list[Block]:
        """Typeset wide items above the columns, or below them if they end the plan or continue on the next page."""
        bottom_item = None
        if continuation:
            bottom_item = next(item for item in reversed(items) if item.role == TABLE)
        elif len(items) > 1 and items[-1].is_wide and not is_short and items[-1].height < body.height / 2:
            bottom_item = items[-1]
        items = [item for item in items if item is not bottom_item]
        reserved = min(self._estimate_height(bottom_item), 0.6 * body.height) if bottom_item else 0.0
        box = body._replace(y1=body.y1 - reserved)
        blocks = self._fill_wide_band([item for item in items if item.is_wide], box, adds_text=False)
        if blocks:
            box = box._replace(y0=compute_bottom(blocks) + self._float_gap)
        if is_short:
            box = box._replace(y1=box.y1 - self._rng.uniform(0.1, 1 - _MIN_SHORT_PAGE_SHARE) * box.height)
        blocks += self._fill_columns([item for item in items if not item.is_wide], box)
        if bottom_item:
            box = body._replace(y0=compute_bottom(blocks) + self._float_gap) if blocks else body
            bottom_item.height = box.height
            blocks += self._fill_wide_band([bottom_item], box, adds_text=False, continuation=continuation)
            if not self._columns.continued_items:
                blocks += self._fill_columns(
                    [], body._replace(y0=max(body.y0, compute_bottom(blocks) + self._float_gap))
                )
        return blocks

    def _estimate_height(self, item: Item) -> float:
        has_caption = item.role in FLOAT_ROLES and not item.blocks
        return item.height + self._float_gap + 3 * self._style.caption.line_pitch * has_caption

    def _fit_items(self, items: list[Item], capacity: float) -> deque[Item]:
        body = self._style.body
        spacing = (0.4 + body.paragraph_spacing) * body.size
        return deque(fit_items(items, capacity, spacing, self._float_gap + 2 * self._style.caption.line_pitch))

    def _fill_wide_band(
        self, items: list[Item], box: Box, *, adds_text: bool, continuation: tuple[float, ...] = ()
    ) -> list[Block]:
        queue = self._fit_items(items, box.height)
        if adds_text:
            self._columns.continue_paragraph(queue)
        return self._columns.fill_column(queue, box, is_last=True, adds_text=adds_text, continuation=continuation)

    def _fill_columns(self, items: list[Item], box: Box) -> list[Block]:
        grid = self._grid
        if box.height < _MIN_BAND_LINE_COUNT * self._style.body.line_pitch:
            return []
        queue = self._fit_items(items, grid.column_count * box.height)
        blocks = []
        for index in range(grid.column_count):
            left = grid.get_column_left(index)
            is_last = index == grid.column_count - 1
            continuation: tuple[float, ...] = ()
            if not is_last and self._rng.random() < _COLUMN_CONTINUATION_PROBABILITY:
                continuation = (self._rng.uniform(0.35, 1) * box.height,)
            self._columns.continue_paragraph(queue)
            column = Box(left, box.y0, left + grid.column_width, box.y1)
            blocks += self._columns.fill_column(
                queue, column, is_last=is_last, adds_text=True, continuation=continuation
            )
            if continuation and self._columns.continued_items:
                queue.appendleft(self._columns.continued_items.pop())
        return blocks

    def _sample_page_continuation(self, items: list[Item], page_index: int) -> tuple[float, ...]:
        """Return the heights, on later pages, of the parts that continue this page's last table, if it continues."""
        context = self._state.context
        later_layouts = context.layouts[page_index + 1 :]
        if context.keep_tables:
            later_layouts = list(takewhile(lambda layout: layout.has_table, later_layouts))
        later_page_count = len(later_layouts)
        has_table = any(item.role == TABLE and not item.blocks for item in items)
        probability = _PAGE_CONTINUATION_PROBABILITIES[self._state.kind]
        if not later_page_count or not has_table or self._rng.random() >= probability:
            return ()
        section_title = self._running_heads.build_section_title(self._grid.body.width)
        height = self._grid.body.height - (compute_bottom(section_title) + self._float_gap) * bool(section_title)
        full_page_count = later_page_count > 1 and self._rng.random() < _THIRD_PAGE_PROBABILITY
        return (*[height] * full_page_count, self._rng.uniform(0.15, 0.65) * height)


def _has_title(context: DocumentContext) -> bool:
    """Return whether the first page starts with a title. A model without headings uses its title label for them."""
    regions = list_body_regions(context.layouts[0])
    return bool(regions) and regions[0].role == "title" and "heading" in context.roles.values()
