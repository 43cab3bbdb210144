"""The pages of a corpus by document, with their appearance, and the summaries that several fitted values need."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from pipelines.folders import Stored
from schemas.appearance import PageAppearance, TableAppearance, parse_appearance
from schemas.arrow import LAYOUT_COLUMNS, table_to_layouts
from schemas.layout import Layout

_MIN_COLOUR_SHARE = 0.2  # of the documents
_MIN_ARCHIVE_SHARE = 0.4


class CorpusPage(NamedTuple):
    layout: Layout
    appearance: PageAppearance | None = None
    is_duplicate: bool = False


@dataclass(frozen=True)
class Corpus:
    """`documents` holds every page by document id, also empty and duplicate ones."""

    documents: dict[str, list[CorpusPage]]

    @classmethod
    def read(cls, stored: Stored) -> Corpus:
        """In a dataset, each page is a document. Datasets and format 1 corpora have no appearance."""
        key_column = "document" if stored.manifest.kind == "corpus" else "id"
        documents = defaultdict(list)
        for table in stored.read_tables([*LAYOUT_COLUMNS, key_column, "duplicate_of", "appearance"]):
            rows = table.drop_columns([name for name in LAYOUT_COLUMNS if name in table.column_names]).to_pylist()
            for row, layout in zip(rows, table_to_layouts(table), strict=True):
                appearance = parse_appearance(row["appearance"]) if row.get("appearance") else None
                documents[row[key_column]].append(CorpusPage(layout, appearance, bool(row.get("duplicate_of"))))
        return cls(dict(documents))

    @cached_property
    def training_layouts(self) -> dict[str, list[Layout]]:
        """Each document's layouts, without duplicate or empty pages."""
        layouts = {
            name: [page.layout for page in pages if page.layout.regions and not page.is_duplicate]
            for name, pages in self.documents.items()
        }
        return {name: pages for name, pages in layouts.items() if pages}

    @cached_property
    def layouts(self) -> list[Layout]:
        return [page.layout for pages in self.documents.values() for page in pages]

    @cached_property
    def roles(self) -> set[str]:
        return {region.role for layout in self.layouts for region in layout.regions}

    @cached_property
    def measured_documents(self) -> list[list[PageAppearance]]:
        """The measured pages of each document that has any."""
        documents = ([page.appearance for page in pages if page.appearance] for pages in self.documents.values())
        return list(filter(None, documents))

    @cached_property
    def measured_pages(self) -> list[PageAppearance]:
        return [page for pages in self.measured_documents for page in pages]

    @cached_property
    def has_colour(self) -> bool:
        has_accent = [any(page.accent is not None for page in pages) for pages in self.measured_documents]
        return bool(has_accent) and fmean(has_accent) >= _MIN_COLOUR_SHARE

    @cached_property
    def is_archive(self) -> bool:
        """Whether the pages are grey, and many of them are speckled scans."""
        is_archive_scan = [page.capture == "archive_scan" for page in self.measured_pages]
        return bool(is_archive_scan) and fmean(is_archive_scan) >= _MIN_ARCHIVE_SHARE and not self.has_colour


def iterate_tables(pages: Iterable[PageAppearance]) -> Iterator[TableAppearance]:
    return (table for page in pages for table in page.tables)
