"""Running heads, footers and page numbers in the margins of a page."""

from dataclasses import replace

import numpy as np

from render.backend.canvas import RecordingCanvas, Stroke
from render.text.style import BLACK, WHITE, Colour
from render.theme.distributions import mix_with_white
from render.theme.value_types import Alignment
from render.typesetting.prose.blocks import (
    DECORATION,
    Block,
    build_text_block,
    compute_bottom,
    merge_blocks,
    move_blocks,
    resize_style,
)
from render.typesetting.prose.paragraphs import build_rule
from render.typesetting.prose.state import DocumentState
from render.typesetting.tables.cells import choose_text_colour
from schemas.boxes import Box

_MIN_EDGE_DISTANCE = 8  # points between a running head and the page's edge
_EDGE_BAR_WIDTH = 16  # points
_GRADIENT_STEP_COUNT = 24
_SIDE_TAB_SIZE = (20, 105)  # points


class RunningHeads:
    """The texts that every page of one document repeats."""

    def __init__(self, state: DocumentState) -> None:
        self._state = state
        self._style = state.style.running_head
        self._publication = state.prose.sample_running_head()
        self._section = state.prose.sample_heading(36)
        self._page_count = len(state.context.layouts)
        self._first_number = state.first_page_number
        self._number_pattern = "– {page} –" if self._style.number_format == "dashes" else "{page}"
        if self._style.number_format == "page_of":
            self._number_pattern = state.locale.sample_term("page_of", state.rng)
            if self._page_count > 1:
                self._first_number = 1
            else:
                self._page_count = self._first_number + state.rng.randint(1, 12)
        self._header_position = state.rng.uniform(0.5, 0.68)  # share of the top margin
        self._footer_position = state.rng.uniform(0.25, 0.45)  # share of the bottom margin

    def format_page_number(self, page_index: int) -> str:
        return self._number_pattern.format(page=self._first_number + page_index, count=self._page_count)

    def sample_text(self) -> str:
        return self._state.rng.choice((self._publication, self._section))

    def _get_sides(self, page_index: int) -> tuple[Alignment, Alignment]:
        """Return the outer and the inner side of the page."""
        return ("right", "left") if (self._first_number + page_index) % 2 else ("left", "right")

    def _build_line(self, role: str, texts: dict[Alignment, str], width: float) -> list[Block]:
        """Return one block for each of `texts` by alignment. The longest text gets the width that the others leave."""
        style = self._style
        blocks = []
        lengths = sum(map(len, texts.values()))
        for alignment in ("left", "centre", "right"):
            if text := texts.get(alignment):
                share = 1.0 if len(texts) == 1 else 0.1 + 0.75 * len(text) / lengths
                if "centre" in texts and len(texts) > 1:
                    share = 0.6 if alignment == "centre" else 0.19
                left = width * (1 - share) * {"left": 0, "centre": 0.5, "right": 1}[alignment]
                block = build_text_block(role, text, style, width * share, style.line_pitch, alignment)
                blocks += move_blocks(block, left, 0)
        return blocks

    def build_header(self, page_index: int, body: Box, page: Box) -> list[Block]:
        """Return the blocks above `body`, and the side tab."""
        style = self._style
        outer, inner = self._get_sides(page_index)
        texts: dict[Alignment, str] = {}
        if style.header == "split":
            texts = {inner: self._publication, outer: self._section}
        elif style.header == "centre":
            texts = {"centre": self._section if style.is_uppercase else self._publication}
        elif style.header != "none":
            texts = {outer if style.header == "outer" else "left": self._publication}
        if style.number_position == "header" and style.header_rule != "tab":
            texts = {inner if side == outer else side: text for side, text in reversed(texts.items())}
            texts[outer] = self.format_page_number(page_index)
        height = style.text_style.height
        top = min(self._header_position * body.y0 - height / 2, body.y0 - 2.2 * height)
        if top < _MIN_EDGE_DISTANCE:
            return []
        if style.header_rule == "tab":
            return self._build_tab_header(page_index, body, page, top) + self._build_side_tab(outer, body, page)
        blocks = move_blocks(self._build_line("page_header", texts, body.width), body.x0, top)
        if style.header_rule == "band":
            band = Box(0, max(0, top - 2 * height), page.x1, top + 1.6 * height)
            blocks.insert(0, _build_fill(DECORATION, band, mix_with_white(self._state.style.colours.accent, 0.16)))
        elif style.header_rule != "none":
            stroke = Stroke(1.4 if style.header_rule == "thick" else 0.5, style.colour)
            blocks += move_blocks(build_rule(body.width, stroke), body.x0, top + 1.25 * height)
            if style.header_rule == "both":
                blocks += move_blocks(build_rule(body.width, stroke), body.x0, top - 0.35 * height)
        return blocks + self._build_side_tab(outer, body, page)

    def build_section_title(self, width: float) -> list[Block]:
        """Return the title that some reports repeat at the top of each page's body."""
        title = self._state.style.title
        if not self._style.has_section_title:
            return []
        style = resize_style(title, 0.8 * title.size)
        return build_text_block("page_header", self._section, style, width, style.line_pitch)

    def _build_tab_header(self, page_index: int, body: Box, page: Box, top: float) -> list[Block]:
        """Return the chapter number on a filled tab at the outer edge, and the section's name beside it."""
        style = self._style
        outer, _ = self._get_sides(page_index)
        accent = self._state.style.colours.accent
        number_style = replace(
            resize_style(style, 1.7 * style.size), emphasis="bold", colour=choose_text_colour(WHITE, accent)
        )
        tab_width = 2.6 * number_style.size
        left = max(0, body.x0 - tab_width) if outer == "left" else min(body.x1, page.x1 - tab_width)
        middle = top + style.text_style.height / 2
        tab = Box(left, max(0, middle - number_style.size), left + tab_width, middle + 0.8 * number_style.size)
        text = str(self._state.chapter_number)
        number = build_text_block("page_header", text, number_style, tab_width, tab.height, "centre")
        move_blocks(number, left, (tab.y0 + tab.y1 - compute_bottom(number)) / 2)
        tab_blocks = merge_blocks("page_header", [_build_fill("page_header", tab, accent), *number]) if number else []
        text = self._publication if style.has_section_title else self._section
        name = self._build_line("page_header", {outer: text}, body.width - 2 * tab_width)
        move_blocks(name, body.x0 + tab_width, top)
        return tab_blocks + name if outer == "left" else name + tab_blocks

    def _build_side_tab(self, side: Alignment, body: Box, page: Box) -> list[Block]:
        width, height = _SIDE_TAB_SIZE
        if not self._style.has_side_tab or min(body.x0, page.x1 - body.x1) < width + 8 or body.height < 5 * height:
            return []
        left = 0 if side == "left" else page.x1 - width
        top = body.y0 + (self._state.chapter_number % 5) * height
        tab = Box(left, top, left + width, top + height)
        fill = mix_with_white(self._state.style.colours.accent, 0.25)
        style = replace(self._style, size=min(self._style.size, 8), colour=BLACK)
        text = build_text_block("page_header", self._section, style, height - 10, style.line_pitch, "centre")
        move_blocks(text, (tab.x0 + tab.x1 - height) / 2 + 5, (tab.y0 + tab.y1 - compute_bottom(text)) / 2)
        for block in text:
            block.rotation_frame = tab
        return [_build_fill(DECORATION, tab, fill), *text]

    def build_decoration(self, page_index: int, body: Box, page: Box) -> list[Block]:
        """Return a gradient along the bottom edge or a bar at the outer edge, in the accent colour."""
        accent = self._state.style.colours.accent
        if self._style.decoration == "edge_bar":
            width = min(_EDGE_BAR_WIDTH, body.x0 / 3, (page.x1 - body.x1) / 3)
            left = 0 if self._get_sides(page_index)[0] == "left" else page.x1 - width
            top = self._state.chapter_number % 3 * page.y1 / 3
            return [_build_fill(DECORATION, Box(left, top, left + width, top + page.y1 / 3), accent)]
        if self._style.decoration != "gradient":
            return []
        strengths = np.linspace(0, 1, _GRADIENT_STEP_COUNT)[:, None, None] ** 2
        pixels = np.rint(255 * (1 - strengths * (1 - np.array(accent)))).astype(np.uint8)
        band = page._replace(y0=(page.y1 + body.y1) / 2)
        return [Block(DECORATION, band, lambda canvas, box: canvas.draw_image(box, pixels))]

    def build_footer(self, page_index: int, body: Box, page: Box) -> list[Block]:
        style = self._style
        outer, inner = self._get_sides(page_index)
        texts: dict[Alignment, str] = {}
        if style.footer == "text":
            texts[inner] = self._publication
        if style.number_position != "header" or style.header_rule == "tab":
            is_centred = style.number_position == "centre" and not texts
            texts["centre" if is_centred else outer] = self.format_page_number(page_index)
        height = style.text_style.height
        top = body.y1 + max(1.3 * height, self._footer_position * (page.y1 - body.y1))
        if top + height > page.y1 - _MIN_EDGE_DISTANCE:
            return []
        blocks = move_blocks(self._build_line("page_footer", texts, body.width), body.x0, top)
        if style.has_footer_rule:
            blocks += move_blocks(build_rule(body.width, Stroke(0.5, style.colour)), body.x0, top - 0.5 * height)
        return blocks


def _build_fill(role: str, box: Box, colour: Colour) -> Block:
    def draw(canvas: RecordingCanvas, box: Box) -> None:
        canvas.fill_background(box, colour)

    return Block(role, box, draw)
