"""Paragraphs, headings and titles. Each builder returns blocks that fit `width` by `height`, or none."""

from dataclasses import replace

from render.backend.canvas import RecordingCanvas, Stroke
from render.text.line_breaking import Line, Span, break_lines
from render.theme.styles import BlockStyle, BodyStyle, HeadingStyle
from render.typesetting.prose.blocks import (
    DECORATION,
    Block,
    build_hanging_block,
    build_lines_block,
    build_text_block,
    compute_bottom,
    convert_runs,
    count_fitting_lines,
    resize_style,
    stack_blocks,
)
from render.typesetting.prose.state import DocumentState, format_roman
from schemas.boxes import Box

_MIN_PARAGRAPH_LENGTH = 110  # characters; less may not hold a sentence
_MAX_HEADING_LENGTH = 60
_MAX_TITLE_LENGTH = 120
_MAX_EXTENSION_COUNT = 6
_SUBHEADING_PROBABILITY = 0.6
_HEADING_RULE_GAP = 0.2  # em


def compute_first_indent(style: BodyStyle, width: float) -> float:
    return min(style.first_indent * style.size, width / 5)


def sample_paragraph_lines(
    state: DocumentState, style: BodyStyle, width: float, line_count: int, *, is_minimum: bool = False
) -> list[Line]:
    """Return a whole paragraph of about `line_count` lines, or of at least that many if `is_minimum`."""
    line_length = state.estimate_length(style, width)
    spans: list[Span] = []
    length = (line_count + 0.6 * is_minimum) * line_length
    lines: list[Line] = []
    for _ in range(_MAX_EXTENSION_COUNT):
        length += _MIN_PARAGRAPH_LENGTH * is_minimum
        spans += convert_runs(state.prose.sample_paragraph(max(_MIN_PARAGRAPH_LENGTH, int(length))), style)
        lines = break_lines(spans, width, first_indent=compute_first_indent(style, width), language=state.language)
        if not is_minimum or len(lines) >= line_count:
            break
        length = (line_count - len(lines)) * line_length
    return lines


def build_filling_paragraph(state: DocumentState, style: BodyStyle, width: float, height: float) -> list[Block]:
    """Return a paragraph that is cut off at the last line that fits `height`."""
    line_count = count_fitting_lines(style, height)
    if line_count < 1 or width < 2 * style.size:
        return []
    lines = sample_paragraph_lines(state, style, width, line_count, is_minimum=True)[:line_count]
    return build_lines_block("paragraph", lines, style, width, first_indent=compute_first_indent(style, width))


def build_heading(
    state: DocumentState, style: HeadingStyle, width: float, height: float, is_subheading: bool | None = None
) -> list[Block]:
    """Return the next numbered heading or subheading, with its rule if the style has one."""
    if is_subheading is None:
        is_subheading = state.counters["section"] > 0 and state.rng.random() < _SUBHEADING_PROBABILITY
    rule = "none" if is_subheading else style.rule
    if is_subheading:
        size = min(style.size, (style.size + 2 * state.style.body.size) / 3)
        style = replace(
            resize_style(style, size), emphasis=style.subheading_emphasis, is_uppercase=False, alignment="left"
        )
    number = _advance_heading_number(state, style, is_subheading)
    line_count = min(count_fitting_lines(style, height), 2)
    text = state.prose.sample_heading(min(_MAX_HEADING_LENGTH, state.estimate_length(style, width, 0.8 * line_count)))
    if number and style.alignment != "centre" and width > 12 * style.size:
        hang = 2.6 * style.size if style.numbering == "note" else 0
        blocks = build_hanging_block("heading", number, convert_runs(text, style), style, hang, width, height)
    else:
        blocks = build_text_block("heading", f"{number} {text}".strip(), style, width, height)
    gap = _HEADING_RULE_GAP * style.size
    if rule == "none" or not blocks or compute_bottom(blocks) + gap + 1 > height:
        return blocks
    rule_blocks = build_rule(width, Stroke(0.6, style.colour))
    return stack_blocks([blocks, rule_blocks] if rule == "below" else [rule_blocks, blocks], gap)


def _advance_heading_number(state: DocumentState, style: HeadingStyle, is_subheading: bool) -> str:
    if is_subheading:
        subsection = state.increment_counter("subsection")
    else:
        state.increment_counter("section")
        subsection = state.counters["subsection"] = 0
    section = state.counters["section"]
    letter = state.locale.get_list_letter(subsection - 1)
    match style.numbering:
        case "decimal":
            return f"{section}.{subsection}" if is_subheading else f"{section}."
        case "note":
            return f"({letter})" if is_subheading else f"{section}."
        case "roman":
            return f"{letter.upper()}." if is_subheading else f"{format_roman(section)}."
        case "section":
            return f"({subsection})" if is_subheading else f"§ {section}"
    return ""


def build_rule(width: float, stroke: Stroke) -> list[Block]:
    """Return a horizontal rule that is no region."""

    def draw(canvas: RecordingCanvas, box: Box) -> None:
        y = (box.y0 + box.y1) / 2
        canvas.draw_rules([(box.x0, y, box.x1, y)], stroke)

    return [Block(DECORATION, Box(0, 0, width, stroke.weight), draw)]


def build_title(state: DocumentState, style: BlockStyle, width: float, height: float) -> list[Block]:
    line_count = min(count_fitting_lines(style, height), 3)
    length = min(_MAX_TITLE_LENGTH, state.estimate_length(style, width, 0.85 * line_count))
    return build_text_block("title", state.prose.sample_title(length), style, width, height)


def build_front_matter(state: DocumentState, width: float) -> list[Block]:
    """Return an article's title, authors and abstract."""
    style = state.style
    alignment = style.title.alignment
    authors = state.prose.sample_authors()
    abstract_style = resize_style(style.body, 0.95 * style.body.size)
    lead_in = state.locale.sample_term("abstract", state.rng) + (". " if state.locale.word_separator else " ")
    abstract = [Span(lead_in, abstract_style.build_text_style("bold"))]
    abstract += convert_runs(state.prose.sample_paragraph(state.rng.randint(500, 1100)), abstract_style)
    groups = [
        build_title(state, style.title, width, 4 * style.title.line_pitch),
        build_text_block("paragraph", authors, style.body, width, 3 * style.body.line_pitch, alignment),
        build_text_block("paragraph", abstract, abstract_style, width, 14 * abstract_style.line_pitch),
    ]
    return stack_blocks(groups, 1.3 * style.body.size)
