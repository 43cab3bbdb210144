"""Plans the tables of an invoice or statement whose frames are kept."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from render.content.records import TableSource
from render.theme.table_style import TableStyle
from render.typesetting.business.state import DocumentState, create_source
from render.typesetting.business.table_sources import MAIN_TABLE_KEY, AnnotatedTable, UnlabelledTable
from render.typesetting.business.text_areas import TextArea
from render.typesetting.tables.planning import plan_compact_table
from render.typesetting.tables.records import TableOptions, TablePart
from schemas.boxes import Box
from schemas.layout import Layout, Region
from schemas.roles import TABLE

ROWS_PER_RECOGNISED_LINE = 1.3  # OCR misses lines, so text statistics undercount them
HEADER_SHARE = 0.55  # of typed tables; ruled ones always have a header
SPARSE_RULED_SHARE = 0.9  # of tall tables with few lines, which are pre-printed forms
ROW_PITCH_RANGE = (1.4, 3.0)  # in lines; rows further apart than this would not read as one table
WORDY_DIGIT_SHARE_RANGE = (0.08, 0.3)  # a typed table with fewer digits is mostly prose
# Shares of typed tables.
INTRODUCTION_SHARES = {False: 0.25, True: 0.6}  # by whether the table is mostly prose
PARAGRAPH_SHARE = 0.4
CLOSING_REMARK_SHARE = 0.15
GROUPED_SHARE = 0.55
INDENTED_SHARE = 0.5
GAPS_SHARE = 0.75
MAX_HEADING_COUNT = 5
SAME_WIDTH_TOLERANCE = 0.05
_MARGINAL_ROLES = ("page_header", "page_footer", "footnote")

type RegionIndex = tuple[int, int]  # page, and region on it


class KeptTable(NamedTuple):
    part: TablePart
    frame: Box
    key: int


def plan_kept_tables(state: DocumentState, areas: Sequence[Sequence[TextArea]]) -> dict[RegionIndex, KeptTable]:
    """Return a part for each table region that has room for one. The largest table has the document's items."""
    layouts = state.context.layouts
    chains = _find_table_chains(layouts)
    chains.sort(key=lambda chain: -sum(areas[page][index].area.area for page, index in chain))
    tables = {}
    for key, chain in enumerate(chains, start=MAIN_TABLE_KEY):
        is_main = state.table is None
        source: TableSource = state.source if is_main else UnlabelledTable(create_source(state.context))
        region = layouts[chain[0][0]].regions[chain[0][1]]
        style, options = _choose_style(state, region, layouts[0].height)
        frames = [_choose_frame(state, areas[page][index], style) for page, index in chain]
        if region.fill and region.fill.lines and len(chain) == 1:
            options = options._replace(max_row_count=_count_rows(state, region.fill.lines, frames[0], options))
            if state.invoice and state.style.era == "archive" and style.column_rules == "none":
                is_wordy = region.fill.digits < state.rng.uniform(*WORDY_DIGIT_SHARE_RANGE)
                source = _annotate_table(state, source, is_wordy)
                if options.filler == "spread" and state.rng.random() < GAPS_SHARE:
                    options = options._replace(filler="gaps")
                if is_wordy:
                    options = options._replace(max_column_count=state.rng.choice((2, 2, 3, 4)))
        if plan := plan_compact_table(source, frames, style, options):
            state.table = plan.content if is_main else state.table
            for index, part, frame in zip(chain, plan.parts, frames, strict=False):
                tables[index] = KeptTable(part, frame, key)
    return tables


def _find_table_chains(layouts: Sequence[Layout]) -> list[list[RegionIndex]]:
    """Group table regions by table. One continues if it ends a page's body and one as wide starts the next."""
    chains: list[list[RegionIndex]] = []
    open_chain: list[RegionIndex] = []
    open_width = 0.0
    for page, layout in enumerate(layouts):
        body_boxes = [region.box for region in layout.regions if region.role not in _MARGINAL_ROLES]
        previous_chain, previous_width, open_chain = open_chain, open_width, []
        for index, region in enumerate(layout.regions):
            if region.role != TABLE:
                continue
            box = region.box
            is_as_wide = abs(box.width - previous_width) <= SAME_WIDTH_TOLERANCE * box.width
            if previous_chain and is_as_wide and all(other.y0 >= box.y0 for other in body_boxes):
                chain, previous_chain = previous_chain, []
            else:
                chain = []
                chains.append(chain)
            chain.append((page, index))
            if all(other.y1 <= box.y1 for other in body_boxes):
                open_chain, open_width = chain, box.width
    return chains


def _choose_style(state: DocumentState, region: Region, page_height: float) -> tuple[TableStyle, TableOptions]:
    """Return the theme's table style at the body size, with a filler that makes the table span its frame."""
    style, filler = state.context.style.table, state.style.table_filler
    if region.fill:
        style = replace(style, size=state.body.size)
    is_archive = state.style.era == "archive"
    if is_archive and region.is_sparse_table(page_height) and state.rng.random() < SPARSE_RULED_SHARE:
        style = replace(style, border="box", header_rule="full", column_rules="all", rule_dash="solid")
    if filler in ("none", "spread") or is_archive:
        filler = "spread" if style.column_rules != "all" else "blank_rows" if style.has_row_rules else "open_row"
    has_header = filler != "spread" or not is_archive or state.rng.random() < HEADER_SHARE
    options = TableOptions(filler=filler, has_header=has_header, has_carried_rows=state.style.has_carried_rows)
    if state.invoice and filler != "spread" and not region.fill and len(state.context.layouts) == 1:
        options = options._replace(max_row_count=state.invoice.row_count_hint)
    return style, options._replace(decimal_separator=state.context.locale.decimal_separator)


def _choose_frame(state: DocumentState, text_area: TextArea, style: TableStyle) -> Box:
    """A ruled table's border lies between its text and the edge of its area."""
    area, box = text_area
    if style.column_rules != "all":
        return box if box.height > 1.5 * style.size else area
    return area if state.style.is_boxed else area.inset(min(14, 0.03 * area.width), min(3, area.height / 8)).union(box)


def _count_rows(state: DocumentState, line_count: float, frame: Box, options: TableOptions) -> int:
    row_count = ROWS_PER_RECOGNISED_LINE * (line_count - options.has_header)
    if options.filler == "spread":
        row_count = max(row_count, frame.height / state.body.height / state.rng.uniform(*ROW_PITCH_RANGE) - 1)
    return max(1, round(row_count))


def _annotate_table(state: DocumentState, source: TableSource, is_wordy: bool) -> TableSource:
    rng = state.rng
    leading_texts = []
    if state.invoice and rng.random() < INTRODUCTION_SHARES[is_wordy]:
        leading_texts.append(state.invoice.introduction)
    if is_wordy and rng.random() < PARAGRAPH_SHARE:
        leading_texts.append(state.context.locale.word_separator.join((state.take_note(), state.take_note())))
    trailing_texts = (state.take_note(),) if rng.random() < CLOSING_REMARK_SHARE else ()
    details = state.take_details(MAX_HEADING_COUNT) if rng.random() < GROUPED_SHARE else []
    headings = tuple(f"{entry.caption}: {entry.text}" for entry in details)
    indent = rng.randint(1, 3) if (headings or leading_texts) and rng.random() < INDENTED_SHARE else 0
    return AnnotatedTable(source, tuple(leading_texts), trailing_texts, headings, rng.randint(1, 4), indent)
