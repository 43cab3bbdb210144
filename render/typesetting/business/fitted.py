"""Typesets an invoice or statement whose frames are fitted to their content, over one or more pages."""

from render.content.tax_summary import TaxSummaryLayout
from render.typesetting.business.block import Block
from render.typesetting.business.builders import build_block
from render.typesetting.business.entries import append_caption, build_grid
from render.typesetting.business.page_flow import PageFlow, PositionedBlock
from render.typesetting.business.plan import (
    Band,
    PagePlan,
    Stack,
    add_tax_summary_band,
    complete_boxed_plan,
    get_roles,
    plan_page,
    tabulate_references,
)
from render.typesetting.business.state import DocumentState
from render.typesetting.business.table_sources import MAIN_TABLE_KEY, TAX_SUMMARY_KEY, FixedTable
from render.typesetting.business.totals import MAX_LINE_COUNT, compute_row_height
from render.typesetting.context import TypesetPage
from render.typesetting.tables.planning import plan_compact_table, plan_table
from render.typesetting.tables.records import TableOptions, TablePlan
from schemas.boxes import Box
from schemas.layout import Region
from schemas.roles import TABLE

# Lengths in em of the body type.
MIN_TABLE_HEIGHT = 7.5
MIN_LAST_PART_HEIGHT = 17.0  # a header, a carried row and the last rows
REMITTANCE_HEIGHT = 9.0
OPTIONAL_HEAD_LIMIT = 0.45  # share of the body height below which optional bands of the head are omitted
MIN_BOXED_TABLE_SHARE = 0.35  # of the body height
LUMP_SUM_SHARE = 0.03  # of single-page invoices, which are a letter and a total without a table
PAGE_NUMBER_SHARE = 0.2  # of single pages
FILLED_FRAME_SHARE = 0.3  # of tables without filler whose items fill their planned frame
TAX_SUMMARY_SHARE = 0.25  # of unboxed invoices; it is omitted if there is no tax, or a discount or shipping
# Equally likely layouts of a tax summary, each with its least share of the body width.
BOXED_TAX_SUMMARIES: tuple[tuple[TaxSummaryLayout, float], ...] = (("grouped", 1.0), ("grouped", 1.0), ("rows", 1.0))
TAX_SUMMARIES: tuple[tuple[TaxSummaryLayout, float], ...] = (
    ("transposed", 0.0),
    ("transposed", 0.28),
    ("transposed", 0.4),
    ("rows", 0.5),
    ("grouped", 0.7),
)
MIN_PART_ROW_COUNT = 4  # on each page of a table whose theme has a `row_count`
PART_OVERHEAD_ROW_COUNT = 3  # a header and two carried rows
WRAPPED_ROW_SCALE = 1.3  # the mean height of an item over that of one line
MAX_TERMS_BLOCK_COUNT = 3
LOW_CLOSING_SHARE = 0.3  # of documents whose last band is at the bottom of the page


def typeset_fitted_document(state: DocumentState) -> list[TypesetPage]:
    """The first layout plans the document. Later pages have a running head, the table's next part and the footer."""
    context = state.context
    page_count = len(context.layouts)
    plan = plan_page(context.layouts[0], state.style, state.create_region)
    if state.style.is_boxed and state.invoice:
        plan = complete_boxed_plan(plan, state.create_region, state.rng)
    elif state.invoice and page_count == 1 and not context.keep_tables and state.rng.random() < LUMP_SUM_SHARE:
        letter = state.create_region("paragraph", plan.body.crop_fraction(0, 0, 1, state.rng.uniform(0.05, 0.2)))
        state.block_counts["introduction"] += 1  # it would refer to the table
        plan = plan._replace(table=None, head=[*plan.head, (Stack(plan.body.x0, plan.body.x1, (letter,)),)])
    elif state.invoice and not context.keep_tables and state.rng.random() < TAX_SUMMARY_SHARE:
        plan = add_tax_summary_band(plan, state.create_region)
    if state.invoice and state.style.has_reference_table and context.layouts[0].has_table and plan.table:
        plan = tabulate_references(plan, state.create_region)
    table_region = plan.table
    if table_region is None and (page_count > 1 or not state.invoice):
        table_region = state.create_region(TABLE, plan.body)
    pages = [_start_page(state, plan, index) for index in range(page_count)]
    if not state.invoice:
        state.table = state.source.build_table(1, 4)  # stands in until the summary can be built from the real table
    _add_head(state, pages[0], plan)
    table_pages = pages[_find_table_pages(state)]
    last_table_page = table_pages[-1]
    if table_region and (table := _plan_main_table(state, table_pages, plan, table_region)):
        state.table = table.content
        for page, part in zip(table_pages, table.parts, strict=False):
            has_totals = bool(state.invoice) and page is last_table_page
            page.add_table(table_region, part, MAIN_TABLE_KEY, has_totals=has_totals)
    if not state.invoice:
        _rebuild_summary(state, pages[0])
    _add_tail(state, last_table_page, plan)
    if last_table_page is not pages[-1]:
        _add_terms(state, pages[-1])
    return [page.draw() for page in pages]


def _find_table_pages(state: DocumentState) -> slice:
    """An invoice has a cover page if its first layout lacks a table, and a page of terms if its last one does."""
    has_table = [layout.has_table for layout in state.context.layouts]
    if not state.invoice or len(has_table) == 1:
        return slice(None)
    start = 0 if has_table[0] else 1
    has_terms_page = not has_table[-1] and len(has_table) > start + 1
    return slice(start, -1 if has_terms_page else None)


def _add_terms(state: DocumentState, page: PageFlow) -> None:
    body = page.body
    for _ in range(state.rng.randint(1, MAX_TERMS_BLOCK_COUNT)):
        region = state.create_region("paragraph", body.crop_fraction(0, 0, 1, state.rng.uniform(0.03, 0.1)))
        page.add_band((Stack(body.x0, body.x1, (region,)),), is_below_table=True)


def _start_page(state: DocumentState, plan: PagePlan, index: int) -> PageFlow:
    page = PageFlow(state, plan.body)
    page_count = len(state.context.layouts)
    page_number = ""
    if page_count > 1 or state.rng.random() < PAGE_NUMBER_SHARE:
        template = state.context.locale.sample_term("page_of", state.source.create_rng("page_of"))
        page_number = template.format(page=index + 1, count=page_count)
    page.add_footer(plan.footer, page_number)
    if index:
        page.add_band((Stack(plan.body.x0, plan.body.x1, (state.create_region("page_header", plan.body),)),))
    return page


def _add_head(state: DocumentState, page: PageFlow, plan: PagePlan) -> None:
    state.has_reference_block = not {"key_values", TABLE}.isdisjoint(get_roles(plan.head))
    optional_roles = {"paragraph", "other", "barcode", "stamp", "signature"}
    if state.has_reference_block:
        optional_roles.add("form")
    page.add_masthead(plan.head[0])
    for band in plan.head[1:]:
        is_crowded = page.y > plan.body.y0 + OPTIONAL_HEAD_LIMIT * plan.body.height
        if not (is_crowded and optional_roles.issuperset(get_roles([band]))):
            page.add_band(band)


def _estimate_band_height(band: Band) -> float:
    return max(sum(region.box.height for region in stack.regions) for stack in band)


def _estimate_tail_heights(state: DocumentState, page: PageFlow, plan: PagePlan) -> tuple[float, float]:
    """Return the height that the totals need, and that which the bands after them would like."""
    closing_bands = plan.tail[1:] if state.invoice else plan.tail
    closing_height = sum(_estimate_band_height(band) + page.band_gap for band in closing_bands)
    if not state.invoice:
        return 0.0, closing_height
    closing_height += state.style.has_remittance_slip * (REMITTANCE_HEIGHT * state.body.size + page.band_gap)
    line_count = len(state.invoice.build_totals(state.invoice.build_table(1, 2), MAX_LINE_COUNT))
    return (line_count + state.style.total_size - 0.8) * compute_row_height(state, state.body), closing_height


def _plan_main_table(state: DocumentState, pages: list[PageFlow], plan: PagePlan, region: Region) -> TablePlan | None:
    rng, style, last_page = state.rng, state.style, pages[-1]
    totals_height, closing_height = _estimate_tail_heights(state, last_page, plan)
    min_height = MIN_TABLE_HEIGHT * state.body.size
    free_height = last_page.bottom - last_page.y - totals_height
    height = max(free_height - closing_height, min(free_height, min_height))
    options = TableOptions(
        filler=style.table_filler,
        max_column_count=style.max_column_count,
        has_carried_rows=style.has_carried_rows,
        decimal_separator=state.context.locale.decimal_separator,
    )
    if len(pages) > 1:
        if state.invoice and style.row_count:
            options = options._replace(max_row_count=len(pages) * max(style.row_count, MIN_PART_ROW_COUNT))
        height = min(free_height, max(MIN_LAST_PART_HEIGHT * state.body.size, height * rng.uniform(0.15, 1)))
    else:
        fills_frame = not state.invoice or (style.table_filler == "none" and rng.random() < FILLED_FRAME_SHARE)
        if state.invoice and style.row_count:
            fills_frame = False
        if not fills_frame:
            options = options._replace(max_row_count=style.row_count or state.source.row_count_hint)
        if style.is_boxed:
            height = min(height, max(region.box.height, MIN_BOXED_TABLE_SHARE * plan.body.height))
        elif fills_frame or style.table_filler != "none":
            height = min(height, max(region.box.height, min_height))
    frames = [plan.body._replace(y0=page.y, y1=page.bottom) for page in pages]
    frames[-1] = frames[-1]._replace(y1=last_page.y + height)
    if len(pages) > 1 and state.invoice and style.row_count:
        # Rows fill the first frames first, so each part is limited to the height of its share of them.
        row_height = WRAPPED_ROW_SCALE * compute_row_height(state, state.body)
        part_height = (max(style.row_count, MIN_PART_ROW_COUNT) + PART_OVERHEAD_ROW_COUNT) * row_height
        frames = [frame._replace(y1=min(frame.y1, frame.y0 + part_height)) for frame in frames]
    if min(frame.height for frame in frames) < state.body.height:
        return None
    return plan_compact_table(state.source, frames, state.context.style.table, options)


def _rebuild_summary(state: DocumentState, page: PageFlow) -> None:
    """Replace the account summary, which precedes the table, with one of the table's true sums."""
    for index, positioned in enumerate(page.blocks):
        if positioned.region.role == "totals":
            state.totals = []
            page.blocks[index] = positioned._replace(block=build_block(state, "totals", positioned.block.slot))


def _add_tail(state: DocumentState, page: PageFlow, plan: PagePlan) -> None:
    state.has_reference_block = True
    for band in plan.tail:
        region = band[0].regions[0]
        if region.role == TABLE:
            _add_tax_summary(state, page, region)
            continue
        is_closing = band is plan.tail[-1] and band is not plan.tail[0] and not state.style.has_remittance_slip
        if is_closing and not state.style.is_boxed and state.rng.random() < LOW_CLOSING_SHARE:
            page.y = max(page.y, page.bottom - 1.3 * _estimate_band_height(band))
        top = page.y
        page.add_band(band, is_below_table=True)
        if page.y == top and band is plan.tail[0]:  # a delivery note has no totals
            page.y += page.band_gap
    if state.style.has_remittance_slip:
        _add_remittance_slip(state, page)


def _add_tax_summary(state: DocumentState, page: PageFlow, region: Region) -> None:
    if not (state.invoice and state.table and len(state.totals) > 1):
        return
    layout, width_share = state.rng.choice(BOXED_TAX_SUMMARIES if state.style.is_boxed else TAX_SUMMARIES)
    content = state.invoice.build_tax_summary(state.table, layout)
    frame = Box(page.body.x0, page.y, page.body.x1, page.bottom)
    options = TableOptions(min_width_share=width_share, decimal_separator=state.context.locale.decimal_separator)
    if content and (table := plan_table(FixedTable(content), [frame], state.context.style.table, options)):
        page.add_table(region, table.parts[0], TAX_SUMMARY_KEY)


def _add_remittance_slip(state: DocumentState, page: PageFlow) -> None:
    height = REMITTANCE_HEIGHT * state.body.size
    entries = state.invoice.build_remittance(state.totals) if state.invoice else []
    if not entries or page.y + height > page.bottom:
        return
    page.y = page.bottom - height + state.body.size
    page.add_cut_line()
    block = Block(page.create_slot(page.body.width, page.bottom - page.y))
    append_caption(state, block, state.source.get_caption("remittance"))
    row_height = min(3.2 * state.body.height, block.slot.height - block.cursor - 4)
    block.add_block(build_grid(state, block.slot, [entries], "columns", row_height), 0, block.cursor + 2)
    page.blocks.append(PositionedBlock(state.create_region("form", page.body), block, page.body.x0, page.y))
