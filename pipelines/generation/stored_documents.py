"""Documents whose layouts are read from a corpus or dataset, in order and again from the start if more are needed."""

from bisect import bisect_right
from collections import Counter
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, batched, groupby
from typing import NamedTuple

from pipelines.folders import Stored
from pipelines.generation.documents import RENDERING_STREAM, Document
from pipelines.generation.plan import PagePlan, StoredLayouts, get_theme_name
from pipelines.storage.fingerprint import compute_fingerprint
from pipelines.storage.parquet import read_table
from render.document_plan import DocumentPlan
from render.theme.loading import Theme, parse_theme_file
from schemas.arrow import LAYOUT_COLUMNS, table_to_layouts
from schemas.document_kind import DocumentKind
from schemas.errors import InputError
from schemas.layout import Layout

# Hexadecimal digits of a key that is derived from a source document. Datasets store it, and a corpus's `document`
# hashes a file name, so a longer key would confirm a guessed name.
_SPLIT_KEY_LENGTH = 3


class _StoredPage(NamedTuple):
    index: int  # type: ignore[assignment]
    document: str
    layout: Layout
    split_key: str
    model_index: int | None


class _DataFiles(NamedTuple):
    """`starts` holds the index of each file's first row, and then the row count."""

    paths: list[str]
    starts: list[int]


class StoredDocuments:
    """Every use of a source document's layouts is in one split, also after a chain of `--layouts` runs."""

    def __init__(self, plan: PagePlan, layouts: StoredLayouts) -> None:
        self.plan = plan
        self._layouts = layouts

    @cached_property
    def _files(self) -> _DataFiles:
        stored = Stored(self._layouts.path, "corpus", "dataset")
        if stored.identity != self._layouts.identity:
            raise InputError(f"{stored.path} was changed while its layouts were being rendered")
        return _DataFiles(stored.files, [0, *accumulate(stored.row_counts.values())])

    @cached_property
    def _themes(self) -> dict[int, Theme]:
        return {index: parse_theme_file(data, get_theme_name(index)) for index, data in self._layouts.themes.items()}

    def load_batch(self, index: int) -> list[Document]:
        """Return the documents of the file that holds the layout for `index`."""
        row = index % self._files.starts[-1]
        file_index = bisect_right(self._files.starts, row) - 1
        columns = [*LAYOUT_COLUMNS, "id", "document", "split_key", "model_index"]
        table = read_table(self._files.paths[file_index], columns)
        # A format 1 dataset has one page a document.
        sources = table["document" if "document" in table.column_names else "id"].to_pylist()
        has_keys = "split_key" in table.column_names
        split_keys = table["split_key"].to_pylist() if has_keys else map(self._derive_split_key, sources)
        has_models = "model_index" in table.column_names
        model_indices = table["model_index"].to_pylist() if has_models else [None] * len(table)
        start = index - row + self._files.starts[file_index]
        indices = range(start, start + len(table))
        pages = map(_StoredPage, indices, sources, table_to_layouts(table), split_keys, model_indices, strict=True)
        return [
            self._build_document(part)
            for _, group in groupby(pages, _get_group_key)
            for part in batched(group, self.plan.max_document_pages, strict=False)
        ]

    def _build_document(self, pages: tuple[_StoredPage, ...]) -> Document:
        start, _, _, split_key, model_index = pages[0]
        plan = DocumentPlan([page.layout for page in pages], (self.plan.seed, RENDERING_STREAM, start))
        if model_index is not None:
            plan = replace(plan, defaults=self._layouts.defaults[model_index], theme=self._themes.get(model_index))
        return Document(start, plan, split_key, model_index, [Counter() for _ in pages])

    def _derive_split_key(self, document: str) -> str:
        return compute_fingerprint(self._representatives.get(document, document).encode(), _SPLIT_KEY_LENGTH)

    @cached_property
    def _representatives(self) -> dict[str, str]:
        """Maps each set of source documents that duplicate pages connect to one of its members."""
        if not self._layouts.has_duplicates:
            return {}
        import networkx as nx

        tables = (read_table(path, ["id", "document", "duplicate_of"]) for path in self._files.paths)
        rows = [row for table in tables for row in table.to_pylist()]
        documents = {row["id"]: row["document"] for row in rows}
        graph = nx.Graph([(row["document"], documents[row["duplicate_of"]]) for row in rows if row["duplicate_of"]])
        keys: dict[str, str] = {}
        for component in nx.connected_components(graph):
            keys |= dict.fromkeys(component, min(component))
        return keys


def _get_group_key(page: _StoredPage) -> tuple[str, DocumentKind, float, float]:
    """Consecutive pages with equal keys are one document."""
    return page.document, page.layout.kind, page.layout.width, page.layout.height
