"""The kinds of document that a model samples and the renderer typesets."""

from collections.abc import Iterable
from typing import Literal, get_args

DocumentKind = Literal["invoice", "statement", "article", "report"]
DOCUMENT_KINDS: tuple[DocumentKind, ...] = get_args(DocumentKind)

_INVOICE_ROLES = frozenset({"letterhead", "party", "key_values", "totals"})


def infer_document_kind(roles: Iterable[str]) -> DocumentKind:
    """Return the kind of an input that states none, such as a format 1 file or a label file.

    Call this where the input is read. Later steps use the stored kind.
    """
    return "report" if _INVOICE_ROLES.isdisjoint(roles) else "invoice"
