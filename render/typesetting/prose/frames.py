"""Fills a frame that cannot change with the content of its role."""

from dataclasses import replace

from render.backend.canvas import RecordingCanvas
from render.content.records import ChartContent
from render.text.style import SIZE_STEP
from render.theme.styles import BlockStyle, BodyStyle
from render.typesetting.context import DocumentContext
from render.typesetting.prose.blocks import Block, build_text_block, compute_bottom, count_fitting_lines, move_blocks
from render.typesetting.prose.floats import build_caption, build_figure_block, sample_caption_text, sample_figure_chart
from render.typesetting.prose.formulas import build_formula
from render.typesetting.prose.lists import build_contents, build_list
from render.typesetting.prose.paragraphs import build_filling_paragraph, build_heading, build_title
from render.typesetting.prose.running_heads import RunningHeads
from render.typesetting.prose.state import DocumentState
from schemas.boxes import Box
from schemas.text_statistics import TextStatistics

TEXT_ROLES = frozenset(
    {
        "paragraph",
        "heading",
        "title",
        "list",
        "caption",
        "footnote",
        "contents",
        "formula",
        "page_header",
        "page_footer",
    }
)
MIN_FONT_SIZE = 3.0  # points
_MAX_FONT_SIZE = 60.0
_MIN_FRAME_WIDTH = 2.5  # em
_MAX_LEADING = 3.0
_MAX_PAGE_NUMBER_WIDTH = 9  # em; a wider running head holds text
_MIN_FIGURE_SIZE = 2.0  # points


def remove_padding(box: Box, fill: TextStatistics | None) -> Box:
    """Return the part of `box` that held words in the source, or `box` if that is unknown or tiny."""
    if not fill or not fill.lines:
        return box
    inner = box.crop_fraction(fill.pad_left, fill.pad_top, 1 - fill.pad_right, 1 - fill.pad_bottom)
    return inner if min(inner.width / 8, inner.height) > 2 * MIN_FONT_SIZE else box


def fit_style[Style: BlockStyle](
    style: Style, box: Box, fill: TextStatistics | None, page_height: float
) -> Style | None:
    """Return `style` at the size and leading of `fill`, reduced until a line fits `box`, or None if none can."""
    size, leading = style.size, style.leading
    has_lines = fill is not None and fill.lines >= 1
    if fill and has_lines:
        size = min(max(fill.text_height * page_height, 2 * MIN_FONT_SIZE), _MAX_FONT_SIZE)
    relative_height = style.text_style.height / style.size
    size = min(size, box.height / relative_height, box.width / _MIN_FRAME_WIDTH) // SIZE_STEP * SIZE_STEP
    if size < MIN_FONT_SIZE:
        return None
    if fill and fill.lines >= 2:
        leading = min((box.height / size - relative_height) / (round(fill.lines) - 1), _MAX_LEADING)
    return style if (size, leading) == (style.size, style.leading) else replace(style, size=size, leading=leading)


class FrameFiller:
    """Builds the content of figures and of `TEXT_ROLES` in given frames, for a document of any kind."""

    def __init__(self, context: DocumentContext, state: DocumentState | None = None) -> None:
        self._state = state or DocumentState(context)
        self._running_heads = RunningHeads(self._state)
        self._page_height = context.layouts[0].height

    def fill_frame(self, canvas: RecordingCanvas, role: str, box: Box, fill: TextStatistics | None = None) -> bool:
        """Draw content for `role` inside `box` in the current region, and return whether there was room for any."""
        blocks = self.build_blocks(role, box, fill)
        for block in blocks:
            block.draw(canvas, block.box)
        return bool(blocks)

    def build_blocks(self, role: str, box: Box, fill: TextStatistics | None = None, page_index: int = 0) -> list[Block]:
        """Return blocks inside `box`, or none if it is too small."""
        state = self._state
        if role == "figure":
            return self.build_figure(box, sample_figure_chart(state))
        if role == "caption":
            return self.build_caption(box, fill, "figure", state.increment_counter("figure"), "")
        box = remove_padding(box, fill)
        blocks = self._build_role(role, box, fill, page_index)
        if not blocks and (style := fit_style(state.style.body, box, fill, self._page_height)):
            blocks = build_filling_paragraph(state, style, box.width, box.height)
        return move_blocks(blocks, box.x0, box.y0)

    def build_figure(self, box: Box, chart: ChartContent | None) -> list[Block]:
        if min(box.width, box.height) < _MIN_FIGURE_SIZE:
            return []
        return move_blocks([build_figure_block(self._state, chart, box.width, box.height)], box.x0, box.y0)

    def build_caption(self, box: Box, fill: TextStatistics | None, role: str, number: int, title: str) -> list[Block]:
        """Return the caption of the table or figure (`role`) with `number` and `title`, lengthened to fill `box`."""
        state = self._state
        box = remove_padding(box, fill)
        style = fit_style(state.style.caption, box, fill, self._page_height)
        if style is None:
            return []
        length = state.estimate_length(style, box.width, count_fitting_lines(style, box.height) - 0.2)
        text = sample_caption_text(state, title, length - len(state.terms[role]) - 6)
        return move_blocks(build_caption(state, style, role, number, text, box.width, box.height), box.x0, box.y0)

    def _build_role(self, role: str, box: Box, fill: TextStatistics | None, page_index: int) -> list[Block]:
        state, styles = self._state, self._state.style
        width, height = box.width, box.height
        if role == "heading" or (role == "title" and state.kind == "article" and height < 2 * styles.title.size):
            heading = fit_style(replace(styles.heading, rule="none"), box, fill, self._page_height)
            return build_heading(state, heading, width, height) if heading else []
        if role in ("paragraph", "list"):
            body = fit_style(styles.body, box, fill, self._page_height)
            return self._build_list(body, box) if body and role == "list" else []
        role_styles = {"title": styles.title, "footnote": styles.note, "contents": styles.body, "formula": styles.body}
        style = fit_style(role_styles.get(role, styles.running_head), box, fill, self._page_height)
        if style is None:
            return []
        match role:
            case "title":
                return build_title(state, style, width, height)
            case "contents":
                return build_contents(state, style, width, height)
            case "formula":
                blocks = build_formula(state, style, width, height)
                return move_blocks(blocks, 0, (height - compute_bottom(blocks)) / 2)
            case "footnote":
                length = state.estimate_length(style, width, count_fitting_lines(style, height))
                return build_text_block(role, state.prose.sample_footnote(length), style, width, height)
        if width < _MAX_PAGE_NUMBER_WIDTH * style.size:
            return build_text_block(
                role, self._running_heads.format_page_number(page_index), style, width, height, "centre"
            )
        return build_text_block(role, self._running_heads.sample_text(), style, width, height)

    def _build_list(self, style: BodyStyle, box: Box) -> list[Block]:
        line_count = count_fitting_lines(style, box.height)
        return build_list(self._state, replace(style, list_indent=0), box.width, box.height, min(line_count, 4))
