"""Chooses the shipped model that is nearest to a corpus."""

from collections import Counter
from statistics import fmean, median

from pipelines.appearance.corpus import Corpus, iterate_tables
from schemas.roles import TABLE

MAX_SMALL_CORPUS_PAGES = 2000  # larger corpora are trained from random weights
_MAX_BUSINESS_PROSE_SHARE = 0.15  # median over the pages
_MIN_STATEMENT_ROW_COUNT = 12
_MIN_ARTICLE_COLUMN_COUNT = 1.5  # mean over the pages


def choose_base_model(corpus: Corpus) -> str | None:
    """Return the name of a shipped model, or None if `corpus` is large enough to need none."""
    layouts = [layout for pages in corpus.training_layouts.values() for layout in pages]
    if not 0 < len(layouts) <= MAX_SMALL_CORPUS_PAGES:
        return None
    [(kind, _)] = Counter(layout.kind for layout in layouts).most_common(1)
    if kind == "statement":
        return "statement"
    if kind == "invoice" or _looks_like_business_documents(corpus):
        return _choose_business_model(corpus)
    column_counts = [page.column_count for page in corpus.measured_pages if page.column_count]
    return "article" if kind == "article" or fmean(column_counts or [1]) >= _MIN_ARTICLE_COLUMN_COUNT else "report"


def _looks_like_business_documents(corpus: Corpus) -> bool:
    """Where only tables are labelled, the scarcity of running text identifies invoices and statements."""
    prose_shares = [page.prose_share for page in corpus.measured_pages if page.prose_share is not None]
    is_partly_labelled = TABLE in corpus.roles and "paragraph" not in corpus.roles
    return is_partly_labelled and bool(prose_shares) and median(prose_shares) <= _MAX_BUSINESS_PROSE_SHARE


def _choose_business_model(corpus: Corpus) -> str:
    if corpus.is_archive:
        return "invoice"
    lists_transactions = [
        table.column_types[:1] == ("date",) and table.row_count >= _MIN_STATEMENT_ROW_COUNT
        for table in iterate_tables(corpus.measured_pages)
    ]
    return "statement" if fmean(lists_transactions or [False]) >= 0.5 else "invoice-modern"
