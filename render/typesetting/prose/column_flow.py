"""Fills one column with the items of a plan, and with added text where they run out."""

from collections import deque
from dataclasses import replace

from render.text.line_breaking import Line
from render.typesetting.prose.blocks import (
    Block,
    build_lines_block,
    build_text_block,
    compute_bottom,
    count_fitting_lines,
    merge_blocks,
    move_blocks,
)
from render.typesetting.prose.business_roles import BusinessRoleBuilder
from render.typesetting.prose.floats import TableRequest, build_figure_group, build_table_groups
from render.typesetting.prose.formulas import build_formula
from render.typesetting.prose.listings import build_listing
from render.typesetting.prose.lists import build_contents, build_list, build_references, build_term_columns
from render.typesetting.prose.page_plan import FLOAT_ROLES, Item
from render.typesetting.prose.paragraphs import build_heading, compute_first_indent, sample_paragraph_lines
from render.typesetting.prose.parallel_text import MIN_PARALLEL_WIDTH, build_parallel_paragraphs, create_second_state
from render.typesetting.prose.state import DocumentState
from schemas.boxes import Box
from schemas.roles import TABLE

_HEADING_ROLES = ("heading", "title")
_MIN_LINES_BELOW_HEADING = 3
_MIN_PARAGRAPH_LINE_COUNT = 2
_MAX_PARAGRAPH_LENGTHS = {"article": 1500, "report": 750}  # characters
# Paragraphs hold whole sentences, so they come out shorter than requested.
_PARAGRAPH_SCALES = {"article": 1.25, "report": 1.1}
_MIN_TABLE_HEIGHT = 5.5  # em
_MAX_FORMULA_HEIGHT = 12  # em
_MIN_SHOWN_FLOAT_SHARE = 0.6  # of its planned height; with less room, a float moves to the next column
_ADDED_LINE_COUNT_RANGES = {"article": (5, 15), "report": (2.5, 8)}
_ADDED_HEADING_PROBABILITIES = {"article": 0.2, "report": 0.4}
_ADDED_LIST_PROBABILITY = 0.08
_INTRODUCTION_PROBABILITY = 0.6
_STACKED_CAPTION_PROBABILITY = 0.85  # that a table directly below another has a caption in any theme
_TERM_COLUMNS_PROBABILITY = 0.12
_MAX_FAILURE_COUNT = 40


class ColumnFlow:
    """Typesets the columns of one document in order. A paragraph that a column cuts off continues in the next."""

    def __init__(self, state: DocumentState) -> None:
        self._state = state
        self._second_state = create_second_state(state)
        self._style = state.style
        self._business_roles = BusinessRoleBuilder(state.context)
        self._pending_lines: list[Line] = []
        self._pending_width = 0.0
        self._previous_role = ""
        self.continued_items: deque[Item] = deque()

    def fill_column(
        self, items: deque[Item], box: Box, *, is_last: bool, adds_text: bool, continuation: tuple[float, ...] = ()
    ) -> list[Block]:
        """Typeset `items` from the top of `box`, removing those that are done, and return blocks on the page.

        Args:
            is_last: No later column takes the remaining items, so floats shrink to fit instead of waiting.
            adds_text: Fill the column once `items` are used up.
            continuation: If not empty, the last table reaches the bottom of `box` and continues in parts of these
                heights, which are appended to `continued_items`.
        """
        blocks: list[Block] = []
        deferred: list[Item] = []
        bottom = box.y0
        failure_count = 0
        self._previous_role = ""
        while (items or adds_text) and failure_count < _MAX_FAILURE_COUNT:
            item = items.popleft() if items else self._sample_added_item()
            if item.role in _HEADING_ROLES and not adds_text and all(other.role in _HEADING_ROLES for other in items):
                break
            top = bottom + self._compute_gap(item.role) if blocks else bottom
            max_height = box.y1 - top
            is_float = item.role in FLOAT_ROLES
            if (
                is_float
                and not is_last
                and not item.blocks
                and max_height < _MIN_SHOWN_FLOAT_SHARE * min(item.height, box.height)
            ):
                deferred.append(item)
                continue
            if self._needs_introduction(item, max_height):
                items.extendleft((item, Item("introduction", 0)))
                continue
            continues = item.role == TABLE and not any(other.role == TABLE for other in items)
            group = self._build_item(item, box.width, max_height, continuation if continues else ())
            if not group:
                if item.role == "paragraph" and not any(other.role in FLOAT_ROLES for other in items):
                    break
                if is_float and not is_last:
                    deferred.append(item)
                failure_count += 1
                continue
            for block in group:
                if block.role == item.role or (block.role == "heading" and item.role == "title"):
                    block.label = item.label
            blocks += move_blocks(group, box.x0, top)
            bottom = compute_bottom(group)
            self._previous_role = item.role
            if continues and continuation and self.continued_items:
                break
        items.extendleft(reversed(deferred))
        return blocks

    def _sample_added_item(self) -> Item:
        rng, pitch = self._state.rng, self._style.body.line_pitch
        if self._previous_role not in _HEADING_ROLES and rng.random() < _ADDED_HEADING_PROBABILITIES[self._state.kind]:
            return Item("heading", pitch)
        if self._previous_role == "paragraph" and rng.random() < _ADDED_LIST_PROBABILITY:
            return Item("list", rng.uniform(4, 9) * pitch, part_count=4)
        return Item("paragraph", rng.uniform(*_ADDED_LINE_COUNT_RANGES[self._state.kind]) * pitch)

    def _needs_introduction(self, item: Item, max_height: float) -> bool:
        """Return whether a sentence should lead into the table `item`, as in documents that caption few tables."""
        if item.role != TABLE or item.blocks or self._previous_role in ("introduction", ""):
            return False
        probability = _INTRODUCTION_PROBABILITY * (1 - self._style.caption.table_share)
        return max_height > 12 * self._style.body.line_pitch and self._state.rng.random() < probability

    def _compute_gap(self, role: str) -> float:
        """Return the space between the previous item's box and that of an item with `role`."""
        style, previous = self._style, self._previous_role
        body = style.body
        leading = body.line_pitch - body.text_style.height
        if previous in _HEADING_ROLES:
            return leading + style.heading.space_after * body.size + 0.3 * body.size * (role in FLOAT_ROLES)
        spacing = body.paragraph_spacing
        if role in _HEADING_ROLES:
            spacing = max(spacing, style.heading.space_before)
        if role in FLOAT_ROLES or previous in FLOAT_ROLES:
            spacing = max(spacing, style.page.float_spacing * (0.8 if previous == "introduction" else 1))
        elif role != previous:
            spacing = max(spacing, 0.5)
        return leading + spacing * body.size

    def _build_item(self, item: Item, width: float, max_height: float, continuation: tuple[float, ...]) -> list[Block]:
        state, style = self._state, self._style
        height = min(max_height, max(item.height, 2.2 * style.body.line_pitch))
        if item.blocks:
            return item.blocks
        match item.role:
            case "paragraph":
                return self._build_paragraph(item, width, max_height)
            case "introduction":
                text = state.prose.sample_table_introduction()
                return build_text_block("paragraph", text, style.body, width, max_height)
            case "heading" | "title":
                return self._build_heading(width, max_height)
            case "list":
                return self._build_list(item, width, min(max_height, max(height, 3.5 * style.body.line_pitch)))
            case "references":
                item.role = "list"
                return self._merge_list(build_references(state, style.note, width, max_height), item)
            case "contents":
                return build_contents(state, style.body, width, height)
            case "formula":
                return build_formula(state, style.body, width, min(max_height, _MAX_FORMULA_HEIGHT * style.body.size))
            case "listing":
                item.role = "figure"
                return build_listing(state, width, height)
            case "figure":
                return build_figure_group(state, width, max_height, item.height, item.width_share)
            case "table":
                return self._build_table(item, width, max_height, continuation)
        if max_height < item.height:
            return []
        return self._business_roles.build_blocks(item.role, Box(0, 0, item.width_share * width, item.height))

    def _build_paragraph(self, item: Item, width: float, max_height: float) -> list[Block]:
        style = self._style.body
        max_line_count = count_fitting_lines(style, max_height)
        lines = self._pending_lines if abs(self._pending_width - width) < 1e-6 else []
        if max_line_count < (1 if lines else _MIN_PARAGRAPH_LINE_COUNT):
            return []
        indent = 0.0
        if not lines:
            state = self._state
            height = item.height * _PARAGRAPH_SCALES[state.kind]
            longest_line_count = max(2, _MAX_PARAGRAPH_LENGTHS[state.kind] // state.estimate_length(style, width))
            line_count = min(max(round(height / style.line_pitch), 2), longest_line_count, max_line_count + 3)
            if self._second_state and width >= MIN_PARALLEL_WIDTH * style.size:
                self._pending_lines = []
                line_count = min(line_count, max_line_count)
                return build_parallel_paragraphs(state, self._second_state, width, line_count, max_line_count)
            lines = sample_paragraph_lines(state, style, width, line_count)
            indent = compute_first_indent(style, width)
        self._pending_lines = lines[max_line_count:]
        self._pending_width = width
        return build_lines_block("paragraph", lines[:max_line_count], style, width, first_indent=indent)

    def continue_paragraph(self, items: deque[Item]) -> None:
        """Insert the remainder of a paragraph that the previous column cut off, after any leading floats."""
        if self._pending_lines:
            index = next((index for index, item in enumerate(items) if item.role not in FLOAT_ROLES), len(items))
            items.insert(index, Item("paragraph", self._style.body.line_pitch))

    def _build_heading(self, width: float, max_height: float) -> list[Block]:
        style = self._style
        height = max_height - (_MIN_LINES_BELOW_HEADING + style.heading.space_after) * style.body.line_pitch
        if height < style.heading.line_pitch or self._previous_role in _HEADING_ROLES:
            return []
        self._pending_lines = []
        return build_heading(self._state, style.heading, width, height)

    def _build_list(self, item: Item, width: float, height: float) -> list[Block]:
        style = replace(self._style.body, first_indent=0)
        if height < 2 * style.line_pitch:
            return []
        if self._state.rng.random() < _TERM_COLUMNS_PROBABILITY:
            return build_term_columns(self._state, style, width, min(height, 8 * style.line_pitch))
        item_line_count = round(item.height / style.line_pitch / max(item.part_count, 3))
        return self._merge_list(build_list(self._state, style, width, height, max(1, min(item_line_count, 4))), item)

    def _merge_list(self, blocks: list[Block], item: Item) -> list[Block]:
        """Return one region an item if the model's label names items, as DocLayNet's does, and else one region."""
        label = item.label or self._state.context.get_label("list")
        return blocks if "item" in label.lower() else merge_blocks("list", blocks)

    def _build_table(self, item: Item, width: float, max_height: float, continuation: tuple[float, ...]) -> list[Block]:
        min_height = _MIN_TABLE_HEIGHT * self._style.table.size
        if max_height < min_height:
            return []
        planned_height = (
            max(max_height, *continuation) if continuation else min(max_height, max(item.height, min_height))
        )
        needs_caption = self._previous_role == TABLE and self._state.rng.random() < _STACKED_CAPTION_PROBABILITY
        request = TableRequest(width, (max_height, *continuation), planned_height, item.width_share, needs_caption)
        groups = build_table_groups(self._state, request)
        if not groups and not continuation and planned_height < max_height:
            # Tall headers or wrapped cells need more than the planned height.
            groups = build_table_groups(
                self._state, request._replace(planned_height=min(max_height, 2.5 * planned_height))
            )
        for group in groups[1:]:
            self.continued_items.append(Item(TABLE, compute_bottom(group), item.label, is_wide=True, blocks=group))
        return groups[0] if groups else []
