"""Decide one document kind for a collection of pages: a document, an annotation file, or a directory of them."""

from collections import Counter

from schemas.document_kind import DocumentKind

# Continuation pages and partly labelled pages lack invoice roles, so a minority of pages is enough. A report
# collection with an occasional date or address stays below it.
MIN_INVOICE_PAGE_SHARE = 0.2


def select_collection_kind(page_counts: Counter[DocumentKind]) -> DocumentKind:
    """Return the kind of a collection, given the kinds that its non-empty pages have on their own."""
    if not page_counts:
        return "report"
    if page_counts["invoice"] >= MIN_INVOICE_PAGE_SHARE * page_counts.total():
        return "invoice"
    return max(sorted(page_counts), key=page_counts.__getitem__)
