"""Group phrases into blocks of text, and infer a block's role from its size, position and first word."""

import re

import numpy as np

from pipelines.analysis.phrases import CAPTION, LIST_MARKER, Phrase, compute_extent, group_lines, join_text, stack_boxes
from pipelines.analysis.primitives import label_touching_boxes
from schemas.boxes import Array

Block = list[Phrase]

_MAX_MARGIN_SIZE = 14  # points; larger text gets no wider margins
# Horizontal margins in text heights, within which phrases join: of any phrase, after a list marker or a key, and
# before a value that starts with a colon.
_MARGIN, _KEY_MARGIN, _VALUE_MARGIN = 0.4, 3.4, 20
_TYPED_MARGIN = 1.2  # on a scanned invoice, whose typewritten words are far apart
_MIN_INVOICE_LINE_GAP = 1.25  # text heights; an address may be spaced more widely than the page's closest lines
_MAX_SAMPLED_PHRASES = 500
_MAX_SIZE_RATIO = 1.19  # between lines in one style
_PAGE_MARGIN_SHARE = 0.09  # of the page's height, which holds the running header or footer
_MAX_HEADING_CHARACTERS = 160
_NOTE = re.compile(r"(?i)sources?\b|notes?\b|\*")


def find_blocks(phrases: list[Phrase], is_invoice: bool, is_scanned: bool) -> list[Block]:
    """Join phrases on consecutive lines, and split the result at paragraphs and changes of style."""
    if not phrases:
        return []
    boxes = stack_boxes(phrases)
    sizes = np.array([phrase.size for phrase in phrases])
    is_key = [phrase.text.endswith(":") or bool(LIST_MARKER.fullmatch(phrase.text)) for phrase in phrases]
    is_value = [phrase.text.startswith(":") for phrase in phrases]
    line_gap = max(_estimate_line_gap(boxes), _MIN_INVOICE_LINE_GAP * np.median(sizes) if is_invoice else 0)
    margin = _TYPED_MARGIN if is_invoice and is_scanned else _MARGIN
    boxes[:, 0] -= sizes.clip(max=_MAX_MARGIN_SIZE) * np.where(is_value, _VALUE_MARGIN, margin)
    boxes[:, 2] += sizes.clip(max=_MAX_MARGIN_SIZE) * np.where(is_key, _KEY_MARGIN, margin)
    boxes[:, 1::2] += (-line_gap / 2, line_gap / 2)
    blocks: dict[int, Block] = {}
    for phrase, group in zip(phrases, label_touching_boxes(boxes).tolist(), strict=True):
        blocks.setdefault(group, []).append(phrase)
    if is_invoice and is_scanned:  # the heights of a few scanned words depend on their letters more than on their style
        return list(blocks.values())
    return [part for block in blocks.values() for part in _split_paragraphs(block)]


def _estimate_line_gap(boxes: Array) -> float:
    """Return a little more than the page's usual gap between lines."""
    x0, y0, x1, y1 = boxes[:_MAX_SAMPLED_PHRASES].T
    size = float(np.median(y1 - y0))
    gaps = y0 - y1[:, None]
    is_below = (gaps > -1) & (y0 > y0[:, None]) & (x0 < x1[:, None]) & (x0[:, None] < x1)
    nearest = np.where(is_below, gaps, np.inf).min(1)
    nearest = nearest[nearest < 2 * size]
    return max(0.4 * size, float(np.percentile(nearest, 35)) if len(nearest) else 0) + 0.25 * size


def _get_widest(phrases: list[Phrase]) -> Phrase:
    return max(phrases, key=lambda phrase: phrase.box.width)


def _split_paragraphs(block: Block) -> list[Block]:
    extent = compute_extent(block)
    lines = group_lines(block)
    parts = [list(lines[0])]
    for previous, line in zip(lines, lines[1:], strict=False):
        old, new = _get_widest(previous), _get_widest(line)
        is_resized = max(old.size, new.size) > _MAX_SIZE_RATIO * min(old.size, new.size)
        is_restyled = old.is_bold != new.is_bold and extent.width > 25 * new.size
        is_indented = previous[0].box.x0 + 0.7 * new.size < line[0].box.x0 < extent.x0 + 5 * new.size
        has_ended = previous[-1].box.x1 < extent.x1 - 2 * new.size and previous[-1].text.endswith((".", ":", "?"))
        if is_resized or is_restyled or (is_indented and has_ended):
            parts.append([])
        parts[-1] += line
    return parts


def infer_text_role(block: Block, page_height: float, body_size: float) -> str:
    """Return the block's role on a page of running text whose median word height is `body_size`."""
    box, text = compute_extent(block), join_text(block)
    line_count = text.count("\n") + 1
    relative_size = _get_widest(block).size / body_size
    if CAPTION.match(text) and line_count < 8:
        return "caption"
    if line_count <= 2 and box.y1 < _PAGE_MARGIN_SHARE * page_height and relative_size < 1.3:
        return "page_header"
    if line_count <= 2 and box.y0 > (1 - _PAGE_MARGIN_SHARE) * page_height:
        return "page_footer"
    is_emphasised = all(phrase.is_bold for phrase in block) and len(text) < _MAX_HEADING_CHARACTERS
    if line_count <= 3 and (relative_size > _MAX_SIZE_RATIO or is_emphasised):
        return "title" if relative_size > 1.7 else "heading"
    if relative_size < 0.9 and (box.y0 > 0.75 * page_height or _NOTE.match(text)):
        return "footnote"
    words = text.split()
    return "list" if len(words) > 1 and LIST_MARKER.fullmatch(words[0]) else "paragraph"
