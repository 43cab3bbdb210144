"""Fits a model's generation defaults and theme to its corpus."""

from collections import Counter
from dataclasses import replace
from statistics import fmean, median
from typing import NamedTuple

from generators.config import ModelConfig
from pipelines.appearance.corpus import Corpus, iterate_tables
from pipelines.appearance.locales import assign_locales
from pipelines.appearance.theme_fitting import fit_theme
from render.page_geometry import find_standard_paper
from schemas.generation_defaults import GenerationDefaults
from schemas.roles import TABLE

MAX_DOCUMENT_PAGES = 8  # longer documents count as this long
_MIN_PAPER_SHARE = 0.8  # of the pages; without such a majority, pages keep their sampled aspect ratio
_MIN_PADDING = 1.5  # points; less is the imprecision of tight labels
_MAX_PADDING = 40.0
_MIN_TOTALS_SHARE = 0.2  # of the tables
_PRIOR_TABLE_SHARE = 0.85
_PRIOR_PAGE_COUNT = 5  # the weight of _PRIOR_TABLE_SHARE


class FittedAppearance(NamedTuple):
    """`theme` is TOML, or None if no page of the corpus was measured."""

    defaults: GenerationDefaults
    theme: str | None = None


def fit_appearance(corpus: Corpus, config: ModelConfig, is_fine_tuned: bool) -> FittedAppearance:
    """Return the defaults of a model with `config`, which keeps its own for whatever `corpus` does not determine."""
    defaults = replace(config.defaults, table_share=_fit_table_share(corpus, config))
    is_business = config.kind in ("invoice", "statement")
    if not is_fine_tuned:
        defaults = replace(defaults, keep_frames=is_business and config.has_fill)
    if not corpus.measured_documents:
        return FittedAppearance(defaults)
    paper = _fit_paper(corpus)
    locales = assign_locales(corpus.measured_documents, defaults.locales, paper)
    theme = fit_theme(corpus, locales, config.kind, defaults.themes)
    has_fills = config.has_fill or (defaults.keep_frames and bool(config.layout_bank_roles))
    scan_shares = (fmean(page.capture != "digital" for page in pages) for pages in corpus.measured_documents)
    defaults = replace(
        defaults,
        themes=theme.parent_weights,
        locales={name: float(f"{count / len(locales):.3g}") for name, count in Counter(locales).most_common()},
        scan=round(fmean(scan_shares), 2),
        colour=corpus.has_colour,
        paper=paper,
        page_count_weights=_fit_page_counts(corpus),
        keep_frames=is_business and corpus.is_archive and has_fills,
        table_padding=_fit_table_padding(corpus),
        totals_in_table=config.kind == "invoice" and _are_totals_in_tables(corpus),
    )
    return FittedAppearance(defaults, theme.text)


def _fit_table_share(corpus: Corpus, config: ModelConfig) -> float | None:
    """Return the share of pages with a table, smoothed so that a corpus of tables still gives some without."""
    table_labels = {label for label, role in config.roles.items() if role == TABLE}
    if not table_labels:
        return None
    table_page_count = sum(not table_labels.isdisjoint(layout.labels) for layout in corpus.layouts)
    share = (table_page_count + _PRIOR_TABLE_SHARE * _PRIOR_PAGE_COUNT) / (len(corpus.layouts) + _PRIOR_PAGE_COUNT)
    return float(f"{share:.2g}")


def _fit_paper(corpus: Corpus) -> str:
    [(paper, count)] = Counter(map(find_standard_paper, corpus.layouts)).most_common(1)
    return paper if paper and count >= _MIN_PAPER_SHARE * len(corpus.layouts) else "source"


def _fit_page_counts(corpus: Corpus) -> list[float]:
    counts = Counter(min(len(pages), MAX_DOCUMENT_PAGES) for pages in corpus.documents.values())
    return [float(f"{counts[length] / counts.total():.2g}") for length in range(1, max(counts) + 1)]


def _fit_table_padding(corpus: Corpus) -> list[float]:
    """Return the median padding. Nothing on a page predicts the spread, so to a detector it would be noise."""
    paddings = [(table.padding_x, table.padding_y) for table in iterate_tables(corpus.measured_pages)]
    medians = [round(min(median(values), _MAX_PADDING), 1) for values in zip(*paddings, strict=True)]
    return medians if max(medians, default=0) >= _MIN_PADDING else []


def _are_totals_in_tables(corpus: Corpus) -> bool:
    """A corpus that labels totals keeps them apart."""
    positions = Counter(table.totals_position for table in iterate_tables(corpus.measured_pages))
    is_common = positions["inside"] > max(positions["below"], _MIN_TOTALS_SHARE * positions.total())
    return is_common and "totals" not in corpus.roles
