"""Tables and figures with their captions and notes."""

from collections.abc import Sequence
from typing import NamedTuple

from render.backend.canvas import RecordingCanvas
from render.content.records import ChartContent, TableSource
from render.painting.figures import draw_figure
from render.text.line_breaking import Span
from render.text.style import TextStyle
from render.text.unicode import measure_length
from render.theme.styles import CaptionStyle
from render.theme.table_style import TableStyle
from render.typesetting.prose.blocks import (
    Block,
    build_text_block,
    compute_bottom,
    convert_runs,
    merge_blocks,
    move_blocks,
    stack_blocks,
)
from render.typesetting.prose.state import DocumentState, format_roman
from render.typesetting.tables.cells import compute_row_height
from render.typesetting.tables.drawing import draw_table_part
from render.typesetting.tables.planning import plan_table
from render.typesetting.tables.records import TableOptions, TablePart
from schemas.boxes import Box
from schemas.roles import TABLE

MIN_FIGURE_HEIGHT = 70  # points
_SEPARATORS = {"full_stop": ".", "colon": ":", "dash": " –", "space": "", "line_break": ""}
_MAX_CAPTION_LINE_COUNT = 5
_MAX_TITLE_LENGTH = 110  # characters
_MIN_DETAIL_LENGTH = 70
_MIN_BODY_ROW_COUNT = 2
_HEADER_ROW_COUNT = 2
_MAX_HEIGHT_GROWTH = 1.5  # over the planned height, for wrapped cells and tall headers
_MIN_INDENTED_WIDTH = 36  # em
_MIN_DATA_WIDTH_SHARE = 0.42
_COLUMN_COUNT_SCALE_RANGE = (0.45, 1.3)
# Only plain listings are longer than statements with sections and subtotals, and real pages have few listings.
_MAX_STRUCTURED_ROW_COUNT_RANGE = (24, 44)
_LISTING_PROBABILITY = 0.15
# Listings fit any size, so without these factors they displace statements and tables of wrapped text.
_FINANCE_SCHEMA_WEIGHTS = {
    "records": 0.2,
    "requirements": 1.2,
    "counterparties": 1.0,
    "measurements": 0.3,
    "revenue_by_country": 0.4,
}
_SCHEMA_WEIGHTS = {"measurements": 0.3, "methods": 0.7, "requirements": 2.0, "breakdown": 1.5}
_SINGLE_COLUMN_PROBABILITY = 0.012
# Most tables in the notes to financial statements have few rows, and many have only two periods.
_SHORT_TABLE_PROBABILITIES = {"finance": 0.15, "environment": 0.15, "engineering": 0.15}
_SHORT_ROW_COUNT_RANGE = (2, 8)
_MAX_SHORTENED_HEIGHT_SHARE = 0.6  # of the page width; a taller table, which may fill a page, keeps its rows
_TWO_PERIOD_PROBABILITY = 0.15
_MAX_FIGURE_ASPECT_RATIO = 3.2
_CHART_PROBABILITIES = {"article": 0.5, "report": 0.7}


class TableRequest(NamedTuple):
    """A table for a column of `width`, with one part in each of `heights`, its caption and note included.

    `planned_height` determines each part's row count. `width_share` is the planned share of `width`.
    """

    width: float
    heights: Sequence[float]
    planned_height: float
    width_share: float = 1.0
    needs_caption: bool = False


def build_caption(
    state: DocumentState, style: CaptionStyle, role: str, number: int, title: str, width: float, height: float
) -> list[Block]:
    """Return the caption of the table or figure (`role`) with `number`."""
    label_style = TextStyle(getattr(style.font, style.label_emphasis), style.size, style.label_colour)
    spans = convert_runs(title, style) if title else []
    if style.numbering == "none" and spans:
        return build_text_block("caption", [span._replace(style=label_style) for span in spans], style, width, height)
    numbers = {"chapter": f"{state.chapter_number}.{number}", "roman": format_roman(number)}
    number_text = numbers.get(style.numbering if role == TABLE or style.numbering != "roman" else "", str(number))
    label = f"{state.terms[role]} {number_text}{_SEPARATORS[style.separator] if spans else ''} "
    label_spans = [Span(label.upper() if style.is_uppercase else label, label_style)]
    if style.separator != "line_break" or role != TABLE or height < 2 * style.line_pitch:
        return build_text_block("caption", label_spans + spans, style, width, height)
    first_line = build_text_block("caption", label_spans, style, width, style.line_pitch)
    rest = build_text_block("caption", spans, style, width, height - style.line_pitch)
    return merge_blocks("caption", first_line + move_blocks(rest, 0, style.line_pitch))


def sample_caption_text(state: DocumentState, title: str, length: int) -> str:
    """Return `title`, or a sampled one if it is empty, followed by sentences up to `length` characters in all."""
    title = title or state.prose.sample_heading(max(min(length, _MAX_TITLE_LENGTH), _MIN_DETAIL_LENGTH // 4))
    if length - measure_length(title) < _MIN_DETAIL_LENGTH:
        return title
    runs = state.prose.sample_paragraph(length - measure_length(title))
    sentences = [run.text for run in runs if run.emphasis != "superscript"]
    return state.locale.word_separator.join([title + state.locale.data["formats"]["full_stop"], *sentences])


def _sample_caption_line_count(state: DocumentState) -> int:
    """Return the lines to reserve for a caption: more than two if it has sentences after its title."""
    is_long = state.rng.random() < state.style.caption.long_share
    return state.rng.randint(3, _MAX_CAPTION_LINE_COUNT) if is_long else 2


def _build_sampled_caption(
    state: DocumentState, role: str, title: str, width: float, height: float, line_count: int
) -> list[Block]:
    style = state.style.caption
    length = state.estimate_length(style, width, line_count - 1.3)
    text = sample_caption_text(state, title, length) if line_count > 2 or not title else title
    return build_caption(state, style, role, state.counters[role], text, width, height)


def _estimate_row_count(style: TableStyle, height: float) -> int:
    return max(_MIN_BODY_ROW_COUNT, round(height / compute_row_height(style)) - _HEADER_ROW_COUNT)


def sample_table_source(
    state: DocumentState, style: TableStyle, width: float, height: float, is_fixed: bool = True
) -> TableSource:
    """Return a source whose natural size suits a frame of `width` by `height`. Unless `is_fixed`, it may be shorter."""
    row_count = _estimate_row_count(style, height)
    if state.rng.random() >= _LISTING_PROBABILITY and not is_fixed:
        row_count = min(row_count, state.rng.randint(*_MAX_STRUCTURED_ROW_COUNT_RANGE))
    content = state.style.content
    data_width = max(width / style.size - content.label_column_width, _MIN_DATA_WIDTH_SHARE * width / style.size)
    column_count = 1 + round(data_width / content.data_column_width * state.rng.uniform(*_COLUMN_COUNT_SCALE_RANGE))
    if row_count > _MAX_STRUCTURED_ROW_COUNT_RANGE[0]:
        column_count += 1  # long tables are seldom narrow
    if state.prose.domain != "finance":
        return state.prose.sample_table_source(row_count, max(2, column_count), _SCHEMA_WEIGHTS)
    if row_count <= _MAX_STRUCTURED_ROW_COUNT_RANGE[0] and state.rng.random() < _TWO_PERIOD_PROBABILITY:
        column_count = min(column_count, 3)
    return state.prose.sample_table_source(row_count, max(2, column_count), _FINANCE_SCHEMA_WEIGHTS)


def _sample_flowing_source(state: DocumentState, request: TableRequest, width: float) -> tuple[TableSource, int]:
    """Return a source for `request` and the limit on its rows. A table of one part may be short or have one column."""
    style, rng = state.style.table, state.rng
    height = sum(min(height, request.planned_height) for height in request.heights)
    is_continued = len(request.heights) > 1
    if not is_continued and height < _MAX_SHORTENED_HEIGHT_SHARE * state.context.layouts[0].width:
        short_height = (rng.randint(*_SHORT_ROW_COUNT_RANGE) + _HEADER_ROW_COUNT) * compute_row_height(style)
        if rng.random() < _SINGLE_COLUMN_PROBABILITY:
            row_count = _estimate_row_count(style, min(height, short_height))
            return state.prose.sample_table_source(row_count, 1), row_count
        if rng.random() < _SHORT_TABLE_PROBABILITIES.get(state.prose.domain, 0.0):
            height = min(height, short_height)
    return sample_table_source(state, style, width, height, is_continued), _estimate_row_count(style, height)


def build_table_options(state: DocumentState, min_width_share: float = 1.0) -> TableOptions:
    return TableOptions(
        min_width_share=min_width_share,
        currency_symbol=state.locale.currency_symbol,
        decimal_separator=state.locale.decimal_separator,
    )


def build_table_block(part: TablePart, key: int) -> Block:
    def draw(canvas: RecordingCanvas, box: Box) -> None:
        draw_table_part(canvas, part, box.x0, box.y0, key)

    return Block(TABLE, Box(0, 0, part.width, part.height), draw)


def build_table_groups(state: DocumentState, request: TableRequest) -> list[list[Block]]:
    """Return the blocks of each part of a table, or no group if too few rows fit."""
    rng, style = state.rng, state.style
    width = request.width
    has_caption = request.needs_caption or rng.random() < style.caption.table_share
    has_note = rng.random() < style.note.table_share
    is_full_width = rng.random() < style.table.full_width_share
    options = build_table_options(state, 1.0 if is_full_width else min(request.width_share, rng.uniform(0.45, 0.9)))
    indent = style.table.indent * style.table.size if width >= _MIN_INDENTED_WIDTH * style.table.size else 0.0
    is_centred = style.table.alignment == "centre"
    frame_width = width - indent * (1 + is_centred)
    source_width = frame_width * (1 + options.min_width_share) / 2
    source, max_row_count = _sample_flowing_source(state, request, source_width)
    options = options._replace(uses_all_frames=False, max_row_count=max_row_count)
    gap = style.caption.gap * style.caption.size
    caption_line_count = _sample_caption_line_count(state)

    # The title is known only once the table is planned, so the caption's height is an estimate.
    reserved = has_caption * (gap + style.caption.line_pitch * caption_line_count)
    heights = [min(height - reserved, _MAX_HEIGHT_GROWTH * request.planned_height) for height in request.heights]
    plan = plan_table(source, [Box(0, 0, frame_width, height) for height in heights], style.table, options)
    if plan is None or len(plan.content.rows) < _MIN_BODY_ROW_COUNT:
        return []
    key = state.increment_counter("table_key") - 1
    state.counters[TABLE] += has_caption
    groups = []
    for index, (part, height) in enumerate(zip(plan.parts, request.heights, strict=False)):
        table = build_table_block(part, key)
        left = (width - part.width) / 2 if is_centred else indent
        move_blocks([table], left, 0)
        max_height = min(height - part.height - gap, _MAX_CAPTION_LINE_COUNT * style.caption.line_pitch)
        caption = []
        if has_caption and index == 0:
            caption = _build_sampled_caption(state, TABLE, plan.content.title, width, max_height, caption_line_count)
        elif has_caption and style.table.is_header_repeated:
            caption = _build_sampled_caption(state, TABLE, f"({state.terms['continued']})", width, max_height, 1)
        note = []
        if has_note and index == len(plan.parts) - 1:
            max_height = height - part.height - compute_bottom(caption) - 2 * gap
            note = move_blocks(_build_table_note(state, plan.content.note, width - left, max_height), left, 0)
        for block in caption + note:
            block.parent = table
        order = [caption, [table], note] if style.caption.table_position == "above" else [[table], note, caption]
        groups.append(stack_blocks(order, gap))
    return groups


def _build_table_note(state: DocumentState, note: str, width: float, height: float) -> list[Block]:
    """Return `note`, or a sampled one if it is empty. A note that does not fit `height` is omitted."""
    style = state.style.note
    text = note or state.prose.sample_footnote(max(60, state.estimate_length(style, width, state.rng.uniform(0.5, 2))))
    blocks = build_text_block("footnote", text, style, width, height + style.line_pitch)
    return blocks if compute_bottom(blocks) <= height else []


def sample_figure_chart(state: DocumentState) -> ChartContent | None:
    """Return the chart that a figure shows, or None for a diagram or picture."""
    return state.prose.sample_chart() if state.rng.random() < _CHART_PROBABILITIES[state.kind] else None


def build_figure_block(state: DocumentState, chart: ChartContent | None, width: float, height: float) -> Block:
    def draw(canvas: RecordingCanvas, box: Box) -> None:
        draw_figure(canvas, box, state.prose, state.style, state.rng, chart=chart)

    return Block("figure", Box(0, 0, width, height), draw)


def build_figure_group(
    state: DocumentState, width: float, height: float, planned_height: float, width_share: float
) -> list[Block]:
    """Return a figure and its caption that fit `width` by `height`, or no blocks if the figure would be too small."""
    style = state.style.caption
    gap = 1.4 * style.gap * style.size
    max_caption_height = min(_MAX_CAPTION_LINE_COUNT * style.line_pitch, height - gap - MIN_FIGURE_HEIGHT)
    if max_caption_height < 2 * style.line_pitch:
        return []
    state.increment_counter("figure")
    chart = sample_figure_chart(state)
    title = chart.title if chart else ""
    caption = _build_sampled_caption(
        state, "figure", title, width, max_caption_height, _sample_caption_line_count(state)
    )
    figure_width = width * max(width_share, 0.55)
    min_height = max(MIN_FIGURE_HEIGHT, figure_width / _MAX_FIGURE_ASPECT_RATIO)
    figure_height = min(max(planned_height, min_height), height - compute_bottom(caption) - gap)
    figure_width = min(figure_width, _MAX_FIGURE_ASPECT_RATIO * figure_height)
    figure = build_figure_block(state, chart, figure_width, figure_height)
    move_blocks([figure], (width - figure_width) / 2, 0)
    for block in caption:
        block.parent = figure
    is_caption_above = state.kind == "report" and style.table_position == "above" and style.alignment != "centre"
    return stack_blocks([caption, [figure]] if is_caption_above else [[figure], caption], gap)
