"""One invoice or statement while it is typeset: its content, its text styles, and what has been printed so far."""

from collections import Counter, deque
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, cycle, islice

from render.backend.canvas import Stroke
from render.content.business import Entry
from render.content.invoice import InvoiceSource
from render.content.records import TableContent
from render.content.statement import StatementSource
from render.text.style import TextStyle
from render.typesetting.context import DocumentContext
from render.typesetting.tables.records import TableOptions
from schemas.boxes import Box
from schemas.layout import Region

type BusinessSource = InvoiceSource | StatementSource

MAX_SOURCE_ATTEMPT_COUNT = 6
MIN_SMALL_PRINT_SIZE = 6.0  # points
PREPRINTED_SCALE = 0.75  # of the body size


def are_frames_kept(context: DocumentContext) -> bool:
    return not context.fit_frames or context.keep_labels or context.keep_frames


def create_source(context: DocumentContext) -> BusinessSource:
    """An invoice is resampled a few times if it has fewer columns than the theme's `min_column_count`."""
    era, min_column_count = context.style.business.era, context.style.business.min_column_count
    if context.layouts[0].kind == "statement":
        return StatementSource(context.locale, context.rng, era=era, second_locale=context.second_locale)
    for _ in range(MAX_SOURCE_ATTEMPT_COUNT):
        source = InvoiceSource(context.locale, context.rng, context.catalog, era, context.second_locale)
        if (
            min_column_count == 1
            or len(source.build_table(1, TableOptions().max_column_count).columns) >= min_column_count
        ):
            break
    if source.document_type == "delivery_note" and are_frames_kept(context):  # it has nothing for a totals frame
        return InvoiceSource(context.locale, context.rng, context.catalog, era, context.second_locale, "invoice")
    return source


def _iterate_details(source: BusinessSource) -> Iterator[Entry]:
    """A generator, so that only the details that are printed are sampled."""
    yield from source.order_details if isinstance(source, InvoiceSource) else source.contact_details
    yield from source.legal_details


class DocumentState:
    """Shared by the block builders of one document, which consume its entries and sentences in order.

    Attributes:
        invoice: `source` if it is an invoice, else None.
        table: The main table, once it has been planned.
        totals: The totals of `table` as first printed; every later region repeats their last entry.
        block_counts: The number of blocks built so far, by role or by kind of content, such as `notes`.
    """

    def __init__(self, context: DocumentContext) -> None:
        style = context.style
        self.context = context
        self.rng = context.rng
        self.style = style.business
        self.source = create_source(context)
        self.invoice = self.source if isinstance(self.source, InvoiceSource) else None
        self.table: TableContent | None = None
        self.totals: list[Entry] = []
        self.block_counts: Counter[str] = Counter()
        self.has_reference_block = False
        self.body = style.body.text_style
        self.small = style.note.text_style
        self.accent = style.colours.accent
        self.stroke = Stroke(style.table.border_weight, style.table.border_colour)
        self.thin_stroke = Stroke(style.table.rule_weight, style.table.rule_colour)
        self._references = deque(self.source.references)

    def create_region(self, role: str, box: Box) -> Region:
        return Region(self.context.get_label(role), role, box)

    def apply_case(self, text: str) -> str:
        return text.upper() if self.context.style.body.is_uppercase else text

    def format_caption(self, caption: str, *, has_colon: bool = True) -> str:
        caption = caption.upper() if self.style.is_caption_uppercase else self.apply_case(caption)
        return caption + ":" if caption and has_colon and self.style.has_colons else caption

    def build_bold_style(self, style: TextStyle) -> TextStyle:
        return style._replace(font=self.context.style.body.font.bold)

    def build_caption_style(self, style: TextStyle) -> TextStyle:
        """Return the style of captions beside values in `style`. Pre-printed captions have their own small type."""
        family, size = self.context.style.body.font, style.size
        if self.style.is_preprinted:
            family, size = self.context.style.heading.font, max(MIN_SMALL_PRINT_SIZE, round(size * PREPRINTED_SCALE, 1))
        return TextStyle(family.bold if self.style.is_caption_bold else family.regular, size, self.style.caption_colour)

    def take_references(self, count: int) -> list[Entry]:
        """Return the next `count` entries: unprinted references, and then order details."""
        references = [self._references.popleft() for _ in range(min(count, len(self._references)))]
        return references + self.take_details(count - len(references))

    def take_details(self, count: int) -> list[Entry]:
        return list(islice(self._details, count))

    def take_note(self) -> str:
        return next(self._notes)

    def take_totals(self, max_line_count: int) -> list[Entry]:
        """Return the totals of the main table. Without a table, they are the total of items that are not listed."""
        if self.totals:
            return self.totals[-1:]
        if self.table is None and self.invoice:
            max_line_count = min(3, max_line_count)
        table = self.table or self.source.build_table(self.source.row_count_hint, 4)
        self.totals = self.source.build_totals(table, max_line_count)
        return self.totals

    @cached_property
    def _details(self) -> Iterator[Entry]:
        return cycle(_iterate_details(self.source))

    @cached_property
    def _notes(self) -> Iterator[str]:
        return chain([self.invoice.payment_terms] if self.invoice else [], cycle(self.source.notes))
