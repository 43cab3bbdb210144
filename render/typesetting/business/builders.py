"""The block builder of each role."""

from collections.abc import Callable

from render.typesetting.business import entries, notes, parties, totals
from render.typesetting.business.block import Block, Slot
from render.typesetting.business.state import DocumentState

BUILDERS: dict[str, Callable[[DocumentState, Slot], Block]] = {
    "title": parties.build_title,
    "logo": parties.build_logo,
    "letterhead": parties.build_letterhead,
    "party": parties.build_party,
    "page_header": parties.build_running_head,
    "page_footer": parties.build_footer,
    "key_values": entries.build_key_values,
    "form": entries.build_form,
    "totals": totals.build_totals,
    "paragraph": notes.build_paragraph,
    "signature": notes.build_signature,
    "stamp": notes.build_stamp,
    "barcode": notes.build_barcode,
    "other": notes.build_other,
}
GRAPHIC_ROLES = frozenset({"logo", "signature", "stamp", "barcode", "other", "rule"})  # valid without words


def build_block(state: DocumentState, role: str, slot: Slot) -> Block:
    block = BUILDERS[role](state, slot)
    state.block_counts[role] += 1
    return block
