"""Paragraphs in two languages side by side, as in bilingual company reports."""

from dataclasses import replace

from render.theme.value_types import Alignment
from render.typesetting.prose.blocks import Block, build_lines_block, move_blocks
from render.typesetting.prose.paragraphs import sample_paragraph_lines
from render.typesetting.prose.state import DocumentState

MIN_PARALLEL_WIDTH = 30  # em
_GUTTER = 1.8  # em


def create_second_state(state: DocumentState) -> DocumentState | None:
    """Return the state of the second locale's paragraphs, or None unless `state` is a generated bilingual report."""
    context = state.context
    if context.second_locale is None or context.user_text or state.kind != "report":
        return None
    return DocumentState(replace(context, locale=context.second_locale, second_locale=None), domain=state.prose.domain)


def build_parallel_paragraphs(
    state: DocumentState, second_state: DocumentState, width: float, line_count: int, max_line_count: int
) -> list[Block]:
    """Return a paragraph of about `line_count` lines in each locale. Lines past `max_line_count` are dropped."""
    style = replace(state.style.body, first_indent=0)
    column_width = (width - _GUTTER * style.size) / 2
    first_lines = sample_paragraph_lines(state, style, column_width, line_count)[:max_line_count]
    second_lines = sample_paragraph_lines(second_state, style, column_width, line_count)[:max_line_count]
    has_same_direction = state.locale.is_right_to_left == second_state.locale.is_right_to_left
    alignment: Alignment | None = None if has_same_direction else "right"
    first_blocks = build_lines_block("paragraph", first_lines, style, column_width)
    second_blocks = build_lines_block("paragraph", second_lines, style, column_width, alignment=alignment)
    return first_blocks + move_blocks(second_blocks, width - column_width, 0)
