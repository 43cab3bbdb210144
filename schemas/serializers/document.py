"""Joins blocks that a column or page break separates."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from schemas.page import join_texts
from schemas.serializers.blocks import BUSINESS_KINDS, RUNNING_ROLES, Block
from schemas.serializers.grid import join_grids

# Roles that may stand between the two parts of a paragraph.
_FLOATING_ROLES = RUNNING_ROLES | {"table", "figure", "caption", "footnote", "rule"}


def join_pages(pages: Iterable[Sequence[Block]], kind: str) -> list[Block]:
    """Return the blocks of a document of `kind`: without running heads, and with tables and paragraphs in one piece."""
    blocks = [block for page in pages for block in page if block.role not in RUNNING_ROLES]
    return join_paragraphs(_join_tables(blocks, has_carried_rows=kind in BUSINESS_KINDS))


def join_paragraphs(blocks: Iterable[Block]) -> list[Block]:
    """Append each paragraph to the one before it, if that one's last line does not end it."""
    joined: list[Block] = []
    open_index = None
    for block in blocks:
        is_paragraph = block.role == "paragraph" and bool(block.texts)
        if is_paragraph and open_index is not None:
            joined[open_index] = _append_paragraph(joined[open_index], block)
        else:
            joined.append(block)
            if block.role in _FLOATING_ROLES:
                continue
            open_index = len(joined) - 1
        if not is_paragraph or block.ending == "break":
            open_index = None
    return joined


def _append_paragraph(first: Block, second: Block) -> Block:
    shared_text = join_texts(first.texts[-1], first.ending, second.texts[0])
    return first._replace(texts=[*first.texts[:-1], shared_text, *second.texts[1:]], ending=second.ending)


def _join_tables(blocks: Sequence[Block], has_carried_rows: bool) -> list[Block]:
    """Put each table at its first part. Captions of later parts, which only say that it continues, are removed."""
    parts_by_table = defaultdict(list)
    for block in blocks:
        if block.grid:
            parts_by_table[block.table_id].append(block)
    captioned = {(block.page, block.parent) for block in blocks if block.role == "caption"}
    later_parts = set()
    recaptioned_parts = set()
    for first_part, *parts in parts_by_table.values():
        keys = {(part.page, part.region) for part in parts}
        later_parts |= keys
        if (first_part.page, first_part.region) in captioned:
            recaptioned_parts |= keys

    joined = []
    for block in blocks:
        is_repeated_caption = block.role == "caption" and (block.page, block.parent) in recaptioned_parts
        if is_repeated_caption or (block.page, block.region) in later_parts:
            continue
        if block.grid:
            grids = [part.grid for part in parts_by_table[block.table_id] if part.grid]
            block = block._replace(grid=join_grids(grids, has_carried_rows))
        joined.append(block)
    return joined
