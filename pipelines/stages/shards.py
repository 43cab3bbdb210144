"""Generates and commits one shard of a dataset, and writes the manifest when all are done."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import pyarrow as pa
import pyarrow.compute as pc

from pipelines import storage
from pipelines.folders import parse_split_name
from pipelines.generation.page_generator import PlannedPage, get_shared_generator
from pipelines.generation.plan import PagePlan
from pipelines.stages.card import build_dataset_card
from pipelines.stages.job import Summary
from pipelines.storage.output_directory import OutputDirectory
from pipelines.storage.parquet import ParquetSpool
from render.preview import build_contact_sheet, draw_overlay
from render.renderer import encode_page
from schemas.arrow import pages_to_table, table_to_layouts
from schemas.errors import InputError
from schemas.manifest import Manifest
from schemas.page import Page
from schemas.roles import ROLES, TABLE

MAX_ROW_GROUP_SIZE = 100  # rendered pages
MAX_ROW_GROUP_BYTES = 16 << 20  # of images
PREVIEW_PAGE_COUNT = 8
_SHARD_FILE = re.compile(r"data/\w+-(\d{9})\.parquet|pdf/(\d{9})\.pdf|shards/(\d{9})\.json")
# Takes a relative file name and its content, and returns the size in bytes.
FileWriter = Callable[[str, bytes | Iterable[bytes]], int | None]


class DataFileRows(NamedTuple):
    name: str
    row_count: int


class ShardMarker(NamedTuple):
    """The content of `shards/<first index>.json`. `sizes` (in bytes) and `row_counts` are by relative file name."""

    identity: str
    sizes: dict[str, int]
    counts: dict[str, int]
    row_counts: dict[str, int]


class _RowGroup(NamedTuple):
    """Consecutive pages, and the split of each."""

    table: pa.Table
    splits: list[str]


@dataclass(frozen=True)
class ShardJob:
    page_plan: PagePlan
    count: int
    shard_size: int
    layouts_only: bool
    output: OutputDirectory
    plan: Manifest

    def process_task(self, first_index: int) -> Summary[DataFileRows]:
        """Write the shard that starts at `first_index`, unless its marker shows that it is complete."""
        indices = range(first_index, min(first_index + self.shard_size, self.count))
        marker = self._read_valid_marker(indices) or self._write_shard(indices)
        return Summary(Counter(marker.counts), [DataFileRows(*item) for item in marker.row_counts.items()])

    def finalise(self, summary: Summary[DataFileRows]) -> None:
        counts = {"resampled": 0} | dict(sorted(summary.counts.items()))
        # A region that the typesetter adds is labelled with its role, unless the model has a label for that role.
        labels = {role: role for role in ROLES if f"regions/{role}" in counts} | self.plan.labels
        manifest = replace(self.plan, labels=labels, counts=counts, row_counts=dict(sorted(summary.records)))
        self.output.write_file("README.md", build_dataset_card(manifest))
        self.output.finish(manifest)

    def is_output_name(self, name: str) -> bool:
        first_index = parse_first_index(name)
        if first_index is None or first_index not in range(0, self.count, self.shard_size):
            return False
        return not name.startswith("data/") or parse_split_name(name) in self.page_plan.splits

    def check_first_page(self) -> None:
        """Generate one page on the CPU and discard it, which raises InputError if the plan is infeasible."""
        job = replace(self, page_plan=replace(self.page_plan, device="cpu"))
        job.encode_shard(range(1), lambda name, data: None)

    def encode_shard(self, indices: range, write_file: FileWriter) -> ShardMarker:
        """Generate the pages `indices`, pass each of their files to `write_file`, and return the marker."""
        cv2.setNumThreads(1)  # a worker has one core
        generator = get_shared_generator(self.page_plan)
        counts: Counter[str] = Counter()
        sizes: dict[str, int] = {}
        if self.layouts_only:
            rows = generator.build_layout_rows(indices)
            counts.update(rows.counts)
            row_groups: Iterable[_RowGroup] = [_RowGroup(rows.table, rows.splits)]
        else:
            documents = generator.list_documents(indices)
            planned = generator.list_planned_pages(documents, indices)
            for page in planned:
                counts.update(page.counters)
            pdf, pages = generator.render_pages(documents, indices)
            pdf_name = _get_pdf_name(indices)
            sizes[pdf_name] = write_file(pdf_name, pdf) or 0
            row_groups = _build_page_rows(planned, pages, pdf_name)
        row_counts = {}
        with ExitStack() as stack:
            spools: dict[str, ParquetSpool] = {}
            for group in row_groups:
                if indices.start == 0 and not spools:
                    write_file("preview.png", _draw_preview(group.table[:PREVIEW_PAGE_COUNT]))
                counts.update(_count_regions(group.table))
                for split, table in _partition_by_split(group):
                    if split not in spools:
                        spools[split] = stack.enter_context(closing(ParquetSpool(table.schema)))
                    spools[split].append_row_group(table)
            for split, spool in sorted(spools.items()):
                name = f"data/{split}-{indices.start:09d}.parquet"
                sizes[name] = write_file(name, spool.read_chunks()) or 0
                row_counts[name] = spool.row_count
                counts.update({f"pages/{split}": spool.row_count, "files": 1})
        counts["bytes"] = sum(sizes.values())
        return ShardMarker(self.page_plan.identity, sizes, counts, row_counts)

    def _write_shard(self, indices: range) -> ShardMarker:
        """The marker is written last, so a shard that was interrupted is generated again."""
        with self.output.open_writer() as writer:
            marker = self.encode_shard(indices, writer.write)
            writer.write(_get_marker_name(indices), json.dumps(marker._asdict()).encode())
        return marker

    def _read_valid_marker(self, indices: range) -> ShardMarker | None:
        """Return None unless the shard has this job's pages, and each of its files has the recorded size."""
        try:
            marker = ShardMarker(**json.loads(storage.read_bytes(self.output.get_path(_get_marker_name(indices)))))
        except InputError, ValueError, TypeError:
            return None
        if marker.identity != self.page_plan.identity or marker.counts["pages"] != len(indices):
            return None
        is_intact = all(storage.get_size(self.output.get_path(name)) == size for name, size in marker.sizes.items())
        return marker if is_intact else None


def _build_page_rows(planned: Sequence[PlannedPage], pages: Iterator[Page], pdf_name: str) -> Iterator[_RowGroup]:
    """Encode `pages` as they are rasterised, so that only one row group is in memory."""
    start = 0
    group: list[Page] = []
    byte_count = 0
    for stop, page in enumerate(map(encode_page, pages), 1):
        group.append(page)
        byte_count += len(page.png)
        if len(group) == MAX_ROW_GROUP_SIZE or byte_count > MAX_ROW_GROUP_BYTES or stop == len(planned):
            members = planned[start:stop]
            table = pages_to_table([member.identity for member in members], group, pdf_name, start)
            yield _RowGroup(table, [member.split for member in members])
            start, group, byte_count = stop, [], 0


def _partition_by_split(group: _RowGroup) -> Iterator[tuple[str, pa.Table]]:
    splits = dict.fromkeys(group.splits)
    for split in splits:
        yield split, group.table if len(splits) == 1 else group.table.filter([one == split for one in group.splits])


def _get_pdf_name(indices: range) -> str:
    return f"pdf/{indices.start:09d}.pdf"


def _get_marker_name(indices: range) -> str:
    return f"shards/{indices.start:09d}.json"


def parse_first_index(name: str) -> int | None:
    """Return the first page index of the shard that a relative file name belongs to, or None for another file."""
    match = _SHARD_FILE.fullmatch(name)
    return int(match[1] or match[2] or match[3]) if match else None


def _draw_preview(table: pa.Table) -> bytes:
    has_images = "image" in table.column_names
    images = pc.struct_field(table["image"], "bytes").to_pylist() if has_images else [None] * len(table)
    return build_contact_sheet(list(map(draw_overlay, table_to_layouts(table), images, strict=True)))


def _count_regions(table: pa.Table) -> Counter[str]:
    regions = pc.list_flatten(table["regions"])
    label_counts = pc.value_counts(pc.struct_field(regions, "label")).to_pylist()
    counts = Counter({f"regions/{entry['values']}": entry["counts"] for entry in label_counts})
    is_table = pc.equal(pc.struct_field(regions, "role"), TABLE)
    counts["pages"] = len(table)
    counts["pages_with_tables"] = len(pc.list_parent_indices(table["regions"]).filter(is_table).unique())
    return counts
