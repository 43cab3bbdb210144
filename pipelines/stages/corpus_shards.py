"""The Parquet shards of a corpus, and the two columns that depend on other shards: `duplicate_of` and `kind`."""

import hashlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pipelines.readers.kinds import select_collection_kind
from schemas.appearance import PageAppearance, build_appearance_array
from schemas.arrow import corpus_to_table
from schemas.document_kind import DocumentKind
from schemas.layout import Layout

_ID_LENGTH = 20  # hexadecimal digits
_DIGEST_BYTES = 8
_EMPTY_PAGE_DIGEST = bytes(_DIGEST_BYTES)


class CorpusPage(NamedTuple):
    """`id` and `document` are hashes, so that a corpus contains no source names."""

    id: str
    document: str
    number: int
    layout: Layout
    collection: str
    appearance: PageAppearance | None = None


class CollectionRun(NamedTuple):
    """Consecutive rows of one collection. `kind_counts` counts the kinds of those that have regions."""

    collection: str
    row_count: int
    kind_counts: Counter[DocumentKind]


@dataclass(frozen=True)
class ShardSummary:
    """What the final step needs of a shard. `ids` and `digests` are concatenated in row order."""

    name: str
    ids: str
    digests: bytes
    roles_by_label: dict[str, str]
    runs: list[CollectionRun]

    @property
    def row_count(self) -> int:
        return len(self.ids) // _ID_LENGTH


def compute_page_id(file_key: str, position: int) -> str:
    """Return the `id` of the page that the reader of a file yields at `position`."""
    return hash_name(f"{file_key}#{position}")


def hash_name(name: str) -> str:
    return hashlib.blake2b(name.encode(errors="backslashreplace"), digest_size=_ID_LENGTH // 2).hexdigest()


def build_shard_table(pages: Sequence[CorpusPage]) -> pa.Table:
    ids, documents, numbers, layouts, _, appearances = zip(*pages, strict=True)
    table = corpus_to_table(ids, documents, numbers, layouts)
    return replace_columns(table, {"appearance": build_appearance_array(appearances)})


def summarise_shard(name: str, pages: Sequence[CorpusPage]) -> ShardSummary:
    runs = []
    for collection, members in groupby(pages, key=lambda page: page.collection):
        layouts = [page.layout for page in members]
        runs.append(CollectionRun(collection, len(layouts), Counter(one.kind for one in layouts if one.regions)))
    return ShardSummary(
        name=name,
        ids="".join(page.id for page in pages),
        digests=b"".join(_compute_digest(page.layout) for page in pages),
        roles_by_label={region.label: region.role for page in pages for region in page.layout.regions},
        runs=runs,
    )


def _compute_digest(layout: Layout) -> bytes:
    """Return equal digests for pages with the same size and the same regions in any order."""
    if not layout.regions:
        return _EMPTY_PAGE_DIGEST
    regions = sorted(layout.regions, key=lambda region: (region.label, region.role, region.box))
    region_numbers = (region.box + (region.fill or ()) for region in regions)
    numbers = array("d", chain((layout.width, layout.height), *region_numbers))
    labels = "\n".join([region.label for region in regions])
    return hashlib.blake2b(numbers.tobytes() + labels.encode(), digest_size=_DIGEST_BYTES).digest()


def compute_duplicate_columns(shards: Sequence[ShardSummary]) -> Iterator[pa.Array]:
    """Yield each shard's `duplicate_of`: the id of the first equal page, or null. Empty pages are never duplicates."""
    ids = np.frombuffer("".join(shard.ids for shard in shards).encode(), f"S{_ID_LENGTH}")
    digests = np.frombuffer(b"".join(shard.digests for shard in shards), np.uint64)
    _, first_rows, groups = np.unique(digests, return_index=True, return_inverse=True)
    original_rows = first_rows[groups]
    is_duplicate = (original_rows != np.arange(len(ids))) & (digests != 0)
    start = 0
    for shard in shards:
        rows = slice(start, start + shard.row_count)
        yield pa.array(ids[original_rows[rows]].astype(str), mask=~is_duplicate[rows])
        start = rows.stop


def compute_kind_columns(shards: Sequence[ShardSummary]) -> Iterator[pa.Array]:
    """Yield each shard's `kind`, which is the same for all pages of a collection."""
    kind_counts: dict[str, Counter[DocumentKind]] = defaultdict(Counter)
    for shard in shards:
        for run in shard.runs:
            kind_counts[run.collection].update(run.kind_counts)
    kinds = {collection: select_collection_kind(counts) for collection, counts in kind_counts.items()}
    for shard in shards:
        yield pa.array([kinds[run.collection] for run in shard.runs for _ in range(run.row_count)])


def replace_columns(table: pa.Table, columns: dict[str, pa.Array]) -> pa.Table:
    for name, column in columns.items():
        table = table.set_column(table.column_names.index(name), table.field(name), column)
    return table
