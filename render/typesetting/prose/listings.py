"""Algorithms in pseudo-code. Their rules and numbered lines resemble a table, but they are figures."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from render.backend.canvas import Stroke
from render.text.line_breaking import Span
from render.theme.styles import BlockStyle
from render.typesetting.prose.blocks import (
    Block,
    build_text_block,
    compute_bottom,
    merge_blocks,
    move_blocks,
    resize_style,
    stack_blocks,
)
from render.typesetting.prose.paragraphs import build_rule
from render.typesetting.prose.state import DocumentState

_MIN_LINE_COUNT, _MAX_LINE_COUNT = 5, 26
_MIN_WIDTH = 16  # em
_MAX_DEPTH = 3
_INDENT = 1.3  # em a level
_NUMBER_WIDTH = 2.0  # em
_NUMBERED_SHARE = 0.65
_RULED_SHARE = 0.8
_COMMENT_SHARE = 0.15  # of statements
_VARIABLES = ("x", "y", "w", "S", "Q", "d", "best", "cost", "count", "score", "step")
_FUNCTIONS = ("min", "max", "update", "sample", "evaluate", "normalise", "select", "merge")
_BLOCK_OPENERS = (
    ("for", "i = 1 to {a}", "do"),
    ("for", "each {a} in {b}", "do"),
    ("while", "{a} < {f}({b})", "do"),
    ("if", "{f}({a}) > {b}", "then"),
)
_ASSIGNMENTS = ("{a} := {f}({b})", "{a} := {a} + {b}[i]", "{a}[i] := {f}({a}[i - 1], {b}) / n", "{a} := 0")


class _Statement(NamedTuple):
    """`keyword` and `closing_keyword` are set in bold, before and after `text`."""

    depth: int
    keyword: str
    text: str = ""
    closing_keyword: str = ""


def build_listing(state: DocumentState, width: float, height: float) -> list[Block]:
    """Return one figure block with a titled algorithm that fits `width` by `height`, or none."""
    rng = state.rng
    style = resize_style(state.style.body, rng.uniform(0.85, 1) * state.style.body.size)
    gap = 0.3 * style.size
    line_count = min(_MAX_LINE_COUNT, int((height - 4 * gap) / style.line_pitch) - 3)
    if line_count < _MIN_LINE_COUNT or width < _MIN_WIDTH * style.size:
        return []
    label = Span(f"Algorithm {state.increment_counter('algorithm')} ", style.build_text_style("bold"))
    heading = Span(state.prose.sample_heading(state.estimate_length(style, width, 0.6)), style.text_style)
    title = build_text_block("figure", [label, heading], style, width, style.line_pitch, "left")
    lines = _build_lines(state, style, width, line_count)
    groups = [title, lines]
    if rng.random() < _RULED_SHARE:
        top, middle, bottom = (build_rule(width, Stroke(weight, style.colour)) for weight in (0.9, 0.5, 0.9))
        groups = [top, title, middle, lines, bottom]
    blocks = merge_blocks("figure", stack_blocks(groups, gap))
    return blocks if compute_bottom(blocks) <= height else []


def _build_lines(state: DocumentState, style: BlockStyle, width: float, line_count: int) -> list[Block]:
    rng = state.rng
    left = _NUMBER_WIDTH * style.size if rng.random() < _NUMBERED_SHARE else 0.0
    bold, italic = style.build_text_style("bold"), style.build_text_style("italic")
    statements = [*_sample_statements(rng, line_count - 1, 0), _Statement(0, "return", rng.choice(_VARIABLES))]
    blocks = []
    for index, statement in enumerate(statements):
        indent = left + statement.depth * _INDENT * style.size
        parts = ((statement.keyword, bold), (statement.text, italic), (statement.closing_keyword, bold))
        spans = [Span(f"{text} ", text_style) for text, text_style in parts if text]
        if not statement.keyword and rng.random() < _COMMENT_SHARE:
            comment = state.prose.sample_heading(state.estimate_length(style, width, 0.4))
            spans.append(Span(f"// {comment}", style.text_style))
        number = build_text_block("figure", f"{index + 1}:", style, 0.8 * left, style.line_pitch, "right")
        text = build_text_block("figure", spans, style, width - indent, style.line_pitch, "left")
        blocks += move_blocks(number + move_blocks(text, indent, 0), 0, index * style.line_pitch)
    return blocks


def _sample_statements(rng: Random, line_count: int, depth: int) -> Iterator[_Statement]:
    """Yield exactly `line_count` statements, in which every loop and condition is closed."""
    while line_count:
        first, second = rng.sample(_VARIABLES, 2)
        names = {"a": first, "b": second, "f": rng.choice(_FUNCTIONS)}
        if line_count < 3 or depth == _MAX_DEPTH or rng.random() < 0.55:
            yield _Statement(depth, "", rng.choice(_ASSIGNMENTS).format(**names))
            line_count -= 1
            continue
        keyword, condition, closing_keyword = rng.choice(_BLOCK_OPENERS)
        body_line_count = rng.randint(1, line_count - 2)
        yield _Statement(depth, keyword, condition.format(**names), closing_keyword)
        yield from _sample_statements(rng, body_line_count, depth + 1)
        yield _Statement(depth, f"end {keyword}")
        line_count -= body_line_count + 2
