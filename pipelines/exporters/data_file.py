"""Reads the pages of one data file, one row group at a time.

A column is named by its path without list levels, such as `tables.cells.text`. Converting values to Python objects is
most of an export's cost, so each exporter names only the columns that it uses.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from pipelines.exporters.holdout import DocumentSummary, Holdout
from pipelines.folders import parse_split_name
from pipelines.storage.parquet import read_column_paths, read_row_groups
from schemas.rows import PageRow

_LIST_LEVELS = ".list.element"
_BASE_COLUMNS = ("id", "width", "height", "document", "split_key")


class StoredPage(NamedTuple):
    """`split` is the page's split in the export, and `png` is its image as stored."""

    row: PageRow
    split: str
    png: bytes


class DataFile(NamedTuple):
    """One task of an export.

    Attributes:
        holdout: Moves some of this file's documents to the validation split.
        next_paths: The following data files that may hold further pages of this file's last document.
    """

    path: str
    holdout: Holdout | None = None
    next_paths: tuple[str, ...] = ()

    @property
    def split(self) -> str:
        return parse_split_name(self.path)

    @property
    def shard(self) -> str:
        """The number in the file's name, which is unique in its split."""
        return self.path.rpartition("/")[2].removesuffix(".parquet").partition("-")[2]

    def find_missing_columns(self, columns: Iterable[str]) -> list[str]:
        leaf_paths = read_column_paths(self.path)
        return [name for name in columns if not _select_paths(leaf_paths, [name])]

    def read_tables(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        """Yield each row group's id, size, document and split key, and those of `columns` that the file has."""
        return read_row_groups(self.path, _select_paths(read_column_paths(self.path), [*_BASE_COLUMNS, *columns]))

    def read_pages(self, columns: Sequence[str]) -> Iterator[StoredPage]:
        for table in self.read_tables([*columns, "image.bytes"]):
            rows = table.drop_columns("image").to_pylist()
            images = (image["bytes"].as_py() for image in table["image"])
            yield from map(StoredPage, rows, self.assign_splits(table), images, strict=True)

    def read_remaining_rows(self, document: str, columns: Sequence[str]) -> Iterator[PageRow]:
        """Yield the pages of `document`, the last in this file, that later data files hold."""
        for path in self.next_paths:
            for table in DataFile(path).read_tables(columns):
                row_count = pc.sum(pc.equal(table["document"], document)).as_py()
                yield from table.slice(0, row_count).to_pylist()
                if row_count < len(table):
                    return

    def assign_splits(self, table: pa.Table) -> list[str]:
        """Return the split of each row in the export."""
        if self.holdout is None:
            return [self.split] * len(table)
        return ["validation" if self.holdout.is_held_out(key) else self.split for key in _list_split_keys(table)]

    def count_pages(self) -> Counter[str]:
        """Return the page count of each split of the export."""
        return Counter(split for table in self.read_tables([]) for split in self.assign_splits(table))

    def summarise_documents(self) -> Iterator[DocumentSummary]:
        """Yield one summary for each page."""
        for table in self.read_tables(["tables.region"]):
            has_tables = map(bool, table["tables"].to_pylist())
            yield from map(DocumentSummary, _list_split_keys(table), has_tables, strict=True)


def _select_paths(leaf_paths: Sequence[str], columns: Sequence[str]) -> list[str]:
    prefixes = tuple(f"{name}." for name in columns)
    return [path for path in leaf_paths if f"{path.replace(_LIST_LEVELS, '')}.".startswith(prefixes)]


def _list_split_keys(table: pa.Table) -> list[str]:
    """In format 1, each page is independent of the others."""
    return table["split_key" if "split_key" in table.column_names else "id"].to_pylist()
