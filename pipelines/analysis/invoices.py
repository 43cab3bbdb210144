"""Recognise an invoice, and its addresses, references and totals, from its words."""

import re
from collections.abc import Sequence

from pipelines.analysis.blocks import Block
from pipelines.analysis.phrases import (
    Phrase,
    compute_extent,
    find_phrases,
    group_lines,
    join_text,
    select_inside,
    select_outside,
)
from pipelines.analysis.primitives import Primitives, compute_covered_share
from pipelines.downstream.detection.config import TABLE_WITH_TOTALS
from pipelines.downstream.detection.predictions import Detection
from schemas.boxes import Box
from schemas.roles import TABLE

# OCR puts spaces between Chinese and Japanese characters.
_TITLE = re.compile(
    r"(?i)\binvoice\b|(?<!be)rechnung|gutschrift|\bfactu(r[ea]|ur)|\bavoir\b.*\d|faktura|\bfatt?ura|nota fiscal|"
    r"credit note|bill to|\bremit to|сч[её]т|发 ?票|請 ?求 ?書|فاتورة|חשבונית|बीजक|इनवॉइस"
)
_MONEY = re.compile(r"\d[.,]\d\d(?![\d.,/])|[$€£¥￥₹₪]\s?\d|\d ?円")
_TOTAL = re.compile(
    r"(?i)totaa?l|summe|(gesamt|rechnungs|zahl|netto|brutto|steuer|end)betrag|\bgesamt\b|amount due|balance|"
    r"\b(vat|tax|tva|iva|mwst|ust|btw)\b|net à payer|razem|zapłaty|итого|всего|[合总小] ?[计計]|الإجمالي|סה\"כ|योग"
)
_POSTCODE = re.compile(
    r"(^|\s)(\w{1,2}[- ])?\d{4,6},? [^\W\d]{3}|\b[A-Z]{2},? \d{5}\b|\b\d\d-\d{3} \w|\b[A-Z]{1,2}\d\w? \d[A-Z]{2}\b|"
    r"\b\d{4} [A-Z]{2} \w|〒"
)
_CONTACT = re.compile(r"(?i)tel\b|telefon|phone|fax|www\.|@|iban|\bbic\b|\bblz\b|swift|siret")
_CUSTOMER = re.compile(r"(?i)\b(bill|ship|sold) to\b|\b(customer|client|buyer|käufer|kunde)\b|empfänger")
_REFERENCE = re.compile(r"(?i)\b(no|nr|n°|date|ref|order|account)\b|nummer|nr\.|datum|#|\d[./-]\d\d?[./-]\d")
_BILLING = re.compile(
    r"(?i)(amount|balance|total) due|due date|services rendered|professional services|payable to|\b(sold|ship) to\b|"
    r"purchase order|voucher|unit price|\b(account|order|check|job|customer|client) ?(no\b|number|[#:])|"
    r"\bP\.? ?O\.? Box|(?-i:[A-Za-z], [A-Z][A-Za-z. ]+ \d{5}\b(?![.,]\d))"
)
_MAX_SHORT_PAGE_WORDS, _MAX_INVOICE_WORDS = 350, 700
_HEADER_SHARE, _FOOTER_SHARE = 0.14, 0.85  # of the page's height
_MAX_ADDRESS_LINE_WORDS, _MAX_FIELD_LINE_WORDS = 7, 9
_MAX_TOTALS_CELLS = 3
_MAX_AMOUNT_WORDS = 4
_MIN_OUTLINE_SCORE = 0.25
_MIN_OUTLINED_SHARE = 0.7  # of a table's area, inside its detection with totals
_MIN_AMOUNT_POSITION = 0.6  # share of the table's width, left of an amount of its totals


def has_invoice_wording(pages: Sequence[Primitives]) -> bool:
    """Return whether the first of a document's opening `pages` has an invoice's title, and any has an amount.

    OCR often misses one of them, so a short scan needs less. That also accepts statements and vouchers.
    """
    first = pages[0]
    if first.is_scanned and len(first.texts) < _MAX_SHORT_PAGE_WORDS:
        text = "\n".join(phrase.text for phrase in find_phrases(first))
        return bool(_TITLE.search(text) or (_MONEY.search(text) and _BILLING.search(text)))
    texts = [" ".join(page.texts) for page in pages]
    return bool(_TITLE.search(texts[0])) and len(first.texts) < _MAX_INVOICE_WORDS and any(map(_MONEY.search, texts))


def count_amounts(phrases: list[Phrase]) -> int:
    """Count the phrases that are a sum of money, rather than a sentence that mentions one."""
    return sum(phrase.word_count <= _MAX_AMOUNT_WORDS and bool(_MONEY.search(phrase.text)) for phrase in phrases)


def _is_total(line: list[Phrase]) -> bool:
    text = " ".join(phrase.text for phrase in line)
    return bool(_TOTAL.search(text) and _MONEY.search(text))


def find_items_and_totals(
    tables: list[Box], phrases: list[Phrase], detections: list[Detection], page_height: float
) -> list[tuple[str, Box]]:
    """Return the roles and frames of an invoice's `tables` and of the totals inside or below them."""
    regions: list[tuple[str, Box]] = []
    for table in tables:
        parts = _split_table(table, select_inside(phrases, table), page_height)
        if parts == [(TABLE, table)]:
            others = [*(box for _, box in regions), *(other for other in tables if other is not table)]
            extended = _attach_totals(table, select_outside(phrases, others), detections)
            parts = parts if any(box.intersects(other) for _, box in extended for other in others) else extended
        regions += parts
    return regions


def _split_table(frame: Box, phrases: list[Phrase], page_height: float) -> list[tuple[str, Box]]:
    """Return the roles and frames of what looks like a table: items, totals, or nothing if it is contact details."""
    text = join_text(phrases)
    detail_count = len(_CONTACT.findall(text)) + len(_POSTCODE.findall(text))
    if not count_amounts(phrases) and detail_count >= (1 if frame.y0 > _FOOTER_SHARE * page_height else 2):
        return []
    lines = group_lines(phrases)
    max_cell_count = max(_MAX_TOTALS_CELLS, max(map(len, lines), default=0) / 2)
    first_total = None
    for index in reversed(range(len(lines))):
        if len(lines[index]) > max_cell_count:
            break
        if _is_total(lines[index]):
            first_total = index
    if first_total is None:
        return [(TABLE, frame)]
    if first_total == 0:
        return [("totals", frame)]
    items = compute_extent(phrase for line in lines[:first_total] for phrase in line)
    totals = compute_extent(phrase for line in lines[first_total:] for phrase in line)
    boundary = max(totals.y0 - totals.height / len(lines[first_total:]) / 4, (items.y1 + totals.y0) / 2)
    return [(TABLE, frame._replace(y1=boundary)), ("totals", totals._replace(y0=boundary))]


def _attach_totals(table: Box, phrases: list[Phrase], detections: list[Detection]) -> list[tuple[str, Box]]:
    """Return the table, and the totals that the detector joins to it among the free `phrases`, if there are any.

    The blank rows between the two belong to the table.
    """
    outlines = (one.box for one in detections if one.role == TABLE_WITH_TOTALS and one.score >= _MIN_OUTLINE_SCORE)
    outline = next((box for box in outlines if compute_covered_share(table, box) > _MIN_OUTLINED_SHARE), table)
    below = select_inside(phrases, outline._replace(y0=table.y1))
    amount_left = table.x0 + _MIN_AMOUNT_POSITION * table.width
    lines = [line[-_MAX_TOTALS_CELLS:] for line in group_lines(below) if line[-1].box.x0 > amount_left]
    cells = [cell for line in lines for cell in line if len(line) == 2 or cell.box.x1 > table.x0 + table.width / 2]
    if not cells:
        return [(TABLE, table)]
    totals = compute_extent(cells)
    return [(TABLE, table._replace(y1=max(table.y1, totals.y0 - cells[0].size))), ("totals", totals)]


def join_keys_and_values(blocks: list[Block]) -> list[Block]:
    """Join each block of amounts or references to the nearest block on its left that has the same lines."""
    joined: list[Block] = []
    extents: list[Box] = []
    for block in sorted(blocks, key=compute_extent):
        box = compute_extent(block)
        value_count = sum(phrase.word_count <= 3 and any(map(str.isdigit, phrase.text)) for phrase in block)
        is_value = value_count > len(block) / 2 and not is_address(block)
        for index in reversed(range(len(joined) if is_value else 0)):
            keys = extents[index]
            if keys.clip(box).height > 0.7 * max(keys.height, box.height) and not is_address(joined[index]):
                joined[index] = joined[index] + block
                extents[index] = keys.union(box)
                break
        else:
            joined.append(block)
            extents.append(box)
    return joined


def is_address(block: Block) -> bool:
    line_count = len(group_lines(block))
    is_narrow = sum(phrase.word_count for phrase in block) < _MAX_ADDRESS_LINE_WORDS * line_count
    return line_count > 1 and is_narrow and any(_POSTCODE.search(phrase.text) for phrase in block)


def infer_invoice_role(block: Block, page_height: float) -> str | None:
    """Return the role that the block's words indicate, or None if they are not particular to an invoice."""
    box, lines, text = compute_extent(block), group_lines(block), join_text(block)
    has_short_lines = sum(phrase.word_count for phrase in block) < _MAX_FIELD_LINE_WORDS * len(lines)
    if has_short_lines and any(map(_is_total, lines)):
        return "totals"
    is_in_margin = box.y1 < _HEADER_SHARE * page_height or box.y0 > _FOOTER_SHARE * page_height
    if is_in_margin and (_POSTCODE.search(text) or _CONTACT.search(text)):
        return "letterhead"
    if is_address(block):
        return "letterhead" if _CONTACT.search(text) and not _CUSTOMER.search(text) else "party"
    has_keys = _REFERENCE.search(text) or text.count(":") >= len(lines) / 2
    return "key_values" if has_short_lines and has_keys and any(map(str.isdigit, text)) else None
