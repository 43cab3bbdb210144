"""One self-contained HTML file about a dataset: its statistics beside a corpus's, and pages with their labels."""

import base64
from collections.abc import Iterable, Sequence
from importlib import resources
from itertools import chain, islice
from typing import NamedTuple

import jinja2
import numpy as np

from generators.metrics.geometry import compute_alignment, compute_overlap
from pipelines.exporters.data_file import DataFile, StoredPage
from pipelines.exporters.page_json import LABEL_COLUMNS
from pipelines.folders import Stored
from render.preview import COLOURS
from schemas.layout import Layout
from schemas.roles import TABLE
from schemas.rows import PageRow
from schemas.serializers.blocks import build_page_blocks
from schemas.serializers.document import join_paragraphs
from schemas.serializers.markdown import format_markdown

MEASURED_PAGE_COUNT = 5000


class _PageView(NamedTuple):
    """`markup` is the page's Markdown, or None for a format 1 dataset."""

    row: PageRow
    png_base64: str
    markup: str | None


def build_report(dataset: str, corpus: str | None = None, pages: int = 24) -> str:
    """Return the HTML text, which shows the first `pages` pages."""
    stored = Stored(dataset, "dataset")
    stored.require_images()
    sources = {"Dataset": stored}
    if corpus:
        sources["Corpus"] = Stored(corpus, "corpus", "dataset")
    columns = {name: compute_statistics(source.layouts(MEASURED_PAGE_COUNT)) for name, source in sources.items()}
    stored_pages = chain.from_iterable(DataFile(path).read_pages(LABEL_COLUMNS) for path in stored.files)
    has_markup = not DataFile(stored.files[0]).find_missing_columns(["lines.ending"])
    views = [_build_page_view(page, has_markup) for page in islice(stored_pages, pages)]
    roles = sorted({region["role"] for view in views for region in view.row["regions"]})
    template = resources.files("pipelines.downstream").joinpath("report.html").read_text("utf-8")
    return jinja2.Template(template, autoescape=True, trim_blocks=True).render(
        manifest=stored.manifest,
        columns=columns,
        names=list(dict.fromkeys(chain.from_iterable(columns.values()))),
        views=views,
        colours={role: f"rgb{COLOURS[role][::-1]}" for role in roles},
    )


def compute_statistics(layouts: Sequence[Layout]) -> dict[str, float]:
    """Return the values of the report's table, by row heading."""
    table_shares = list(map(_list_table_shares, layouts))
    statistics = {
        "Pages measured": len(layouts),
        "Landscape pages, %": 100 * _compute_mean(layout.width > layout.height for layout in layouts),
        "Pages with a table, %": 100 * _compute_mean(map(bool, table_shares)),
        "Pages with several tables, %": 100 * _compute_mean(len(shares) > 1 for shares in table_shares),
        "A table's share of the page, %": 100 * _compute_mean(chain.from_iterable(table_shares)),
        "Overlap": _compute_mean(map(compute_overlap, layouts)),
        "Alignment": _compute_mean(map(compute_alignment, layouts)),
        "Regions a page": _compute_mean(len(layout.regions) for layout in layouts),
    }
    for label in sorted({label for layout in layouts for label in layout.labels}):
        statistics[f"of them {label}"] = _compute_mean(layout.labels.count(label) for layout in layouts)
    return statistics


def _build_page_view(page: StoredPage, has_markup: bool) -> _PageView:
    markup = format_markdown(join_paragraphs(build_page_blocks(page.row))) if has_markup else None
    return _PageView(page.row, base64.b64encode(page.png).decode(), markup)


def _list_table_shares(layout: Layout) -> list[float]:
    """Return each table's share of the page area."""
    return [region.box.area / (layout.width * layout.height) for region in layout.regions if region.role == TABLE]


def _compute_mean(values: Iterable[float]) -> float:
    """Return 0 for no values."""
    return float(np.mean(list(values) or [0]))
