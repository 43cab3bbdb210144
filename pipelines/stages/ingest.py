"""Read source files into a corpus."""

import itertools
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import batched, islice
from typing import NamedTuple

from pipelines import __version__, storage
from pipelines.appearance.reading import MAX_MEASURED_PAGES, SECONDS_PER_PAGE, AppearanceReader
from pipelines.readers.item import Item
from pipelines.readers.normalisation import Filters, normalise_layout
from pipelines.readers.ocr import describe_tesseract
from pipelines.readers.opener import Opener
from pipelines.readers.planning import InputPlan, plan_inputs
from pipelines.readers.reading import count_unannotated_pages, read_item
from pipelines.readers.registry import PAGE_IMAGE_SUFFIXES, estimate_seconds
from pipelines.readers.source import Omission, PageCoverage, SkippedFile, SourcePage
from pipelines.runners.launcher import Launcher
from pipelines.stages.corpus_shards import (
    CorpusPage,
    ShardSummary,
    build_shard_table,
    compute_duplicate_columns,
    compute_kind_columns,
    compute_page_id,
    hash_name,
    replace_columns,
    summarise_shard,
)
from pipelines.stages.job import RunJob, Summary, show_progress
from pipelines.storage.fingerprint import compute_fingerprint
from pipelines.storage.output_directory import OutputDirectory
from pipelines.storage.parquet import encode_table, read_table
from render.preview import build_contact_sheet, draw_overlay
from schemas.appearance import PageAppearance
from schemas.arrow import LAYOUT_COLUMNS, table_to_layouts
from schemas.errors import InputError
from schemas.manifest import Manifest

PAGES_PER_SHARD = 4096
TASK_SECONDS = 1.5  # estimated CPU time at which a task is closed
PREVIEW_PAGE_COUNT = 12
_MAX_FILES_IN_ERROR = 3

_Record = ShardSummary | SkippedFile | PageCoverage


class Task(NamedTuple):
    number: int
    items: list[Item]


class _NumberedPage(NamedTuple):
    """`position` counts the pages of one item, with those that filters leave out."""

    position: int
    page: SourcePage


@dataclass(frozen=True)
class IngestJob:
    filters: Filters
    output: OutputDirectory
    plan: Manifest

    def process_task(self, task: Task) -> Summary[_Record]:
        """Write the task's pages to shards in scratch storage."""
        summary: Summary[_Record] = Summary()

        def iterate_pages() -> Iterator[CorpusPage]:
            for record in _read_items(task.items, self.filters):
                if isinstance(record, CorpusPage):
                    yield record
                elif isinstance(record, Omission):
                    summary.counts[record.counter] += record.amount
                else:
                    summary.records.append(record)

        for shard_index, pages in enumerate(batched(iterate_pages(), PAGES_PER_SHARD, strict=False)):
            name = f"data/corpus-{task.number:06d}-{shard_index:04d}.parquet"
            data = encode_table(build_shard_table(pages), PAGES_PER_SHARD)
            storage.write_bytes(self.output.get_scratch_path(name), data)
            summary.records.append(summarise_shard(name, pages))
            label_counts = Counter(region.label for page in pages for region in page.layout.regions)
            summary.counts.update({f"regions/{label}": count for label, count in label_counts.items()})
            summary.counts.update(pages=len(pages), files=1)
            summary.counts.update("measured_pages" for page in pages if page.appearance)
        return summary

    def finalise(self, summary: Summary[_Record]) -> None:
        """Complete the shards, and replace the corpus with them. Raise InputError if no page has a region."""
        shards = [record for record in summary.records if isinstance(record, ShardSummary)]
        shards.sort(key=lambda shard: shard.name)
        unreadable_files = sorted({record for record in summary.records if isinstance(record, SkippedFile)})
        skipped = self.plan.skipped + [file._asdict() for file in unreadable_files]
        counts = summary.counts + Counter(f"skipped/{file['reason'].partition(':')[0]}" for file in skipped)
        coverages = [record for record in summary.records if isinstance(record, PageCoverage)]
        counts += Counter({"pages_left_out/as unannotated in an annotated file": count_unannotated_pages(coverages)})
        roles_by_label = {label: role for shard in shards for label, role in shard.roles_by_label.items()}
        if not roles_by_label:
            raise InputError(_describe_empty_corpus(skipped, counts))
        duplicate_count = self._complete_shards(shards)
        manifest = replace(
            self.plan,
            labels=dict(sorted(roles_by_label.items())),
            counts=dict(sorted(counts.items())) | {"duplicates": duplicate_count},
            skipped=skipped,
            row_counts={shard.name: shard.row_count for shard in shards},
        )
        self._replace_corpus(manifest, self._draw_preview(shards))

    def _complete_shards(self, shards: Sequence[ShardSummary]) -> int:
        """Rewrite the shards whose `duplicate_of` or `kind` changes. Return the number of duplicates."""
        duplicate_count = 0
        columns = zip(compute_duplicate_columns(shards), compute_kind_columns(shards), strict=True)
        for shard, (duplicate_of, kinds) in zip(shards, columns, strict=True):
            path = self.output.get_scratch_path(shard.name)
            shard_duplicate_count = len(duplicate_of) - duplicate_of.null_count
            duplicate_count += shard_duplicate_count
            if shard_duplicate_count or read_table(path, ["kind"])["kind"].to_pylist() != kinds.to_pylist():
                table = replace_columns(read_table(path), {"duplicate_of": duplicate_of, "kind": kinds})
                storage.write_bytes(path, encode_table(table, PAGES_PER_SHARD))
        return duplicate_count

    def _draw_preview(self, shards: Sequence[ShardSummary]) -> bytes:
        """Return a PNG of the first pages that have regions."""
        tables = (read_table(self.output.get_scratch_path(shard.name), LAYOUT_COLUMNS) for shard in shards)
        slices = (
            table.slice(start, PREVIEW_PAGE_COUNT)
            for table in tables
            for start in range(0, len(table), PREVIEW_PAGE_COUNT)
        )
        layouts = (layout for rows in slices for layout in table_to_layouts(rows) if layout.regions)
        return build_contact_sheet([draw_overlay(layout) for layout in islice(layouts, PREVIEW_PAGE_COUNT)])

    def _replace_corpus(self, manifest: Manifest, preview: bytes) -> None:
        """Copy the data files from scratch storage. An existing corpus stays intact until this step."""
        inventory = self.output.check_files(is_output_name=manifest.row_counts.__contains__)
        self.output.begin(self.plan, inventory)
        with self.output.open_writer() as writer:
            for name in manifest.row_counts:
                writer.write(name, storage.read_bytes(self.output.get_scratch_path(name)))
            writer.write("preview.png", preview)
        self.output.finish(manifest)


class IngestPages(RunJob):
    """The whole pipeline, to attach to one of your own after `claim`. Inputs are listed when it is built."""

    job: IngestJob

    def __init__(
        self, inputs: Sequence[str | os.PathLike[str]], output: str | os.PathLike[str], filters: Filters | None = None
    ) -> None:
        filters = filters or Filters()
        directory = OutputDirectory(storage.resolve_path(output))
        input_plan = plan_inputs(inputs, excluded_directory=directory.path)
        skipped = [file._asdict() for file in input_plan.skipped]
        if not input_plan.items:
            raise InputError(_describe_empty_corpus(skipped, Counter()))
        settings = _describe_inputs(input_plan) | asdict(filters)
        plan = Manifest("corpus", settings, skipped=skipped, environment={"versions": {"pagefoundry": __version__}})
        tasks = _split_into_tasks(input_plan.items)
        seconds = sum(map(_estimate_item_seconds, input_plan.items))
        input_paths = {entry.path for entry in input_plan.entries}
        super().__init__(IngestJob(filters, directory, plan), tasks, directory, plan, seconds, input_paths)

    def prepare_output(self, overwrite: bool) -> None:
        """Only check the directory: `IngestJob.finalise` replaces its files, once there are pages."""
        self.output.check_settings(self.plan, overwrite)
        self.output.check_files(input_paths=self.input_paths)


def ingest(
    inputs: Sequence[str | os.PathLike[str]],
    output: str | os.PathLike[str],
    filters: Filters | None = None,
    *,
    overwrite: bool = False,
    beam_flags: Sequence[str] = (),
) -> Manifest | None:
    """Read `inputs` into the corpus `output`. Return None if the job was only built or submitted."""
    launcher = Launcher(beam_flags)
    launcher.check_paths(map(str, [*inputs, output]))
    transform = IngestPages(inputs, output, filters)
    if existing := transform.find_identical_output(overwrite):
        return existing
    progress = show_progress(transform.output.get_scratch_path("data"), len(transform.tasks), "batch")
    return transform.launch(launcher, overwrite, progress)


def _describe_inputs(plan: InputPlan) -> dict[str, str]:
    """Return what determines the corpus besides the filters. A rerun reuses a corpus only if this is unchanged."""
    description = {"inputs": compute_fingerprint([(entry.key, entry.size, entry.version) for entry in plan.entries])}
    if any(item.entry.suffix in PAGE_IMAGE_SUFFIXES for item in plan.items):
        description["ocr"] = describe_tesseract()
    return description


def _split_into_tasks(items: Iterable[Item]) -> list[Task]:
    tasks: list[Task] = []
    task_seconds = TASK_SECONDS
    for item in items:
        if task_seconds >= TASK_SECONDS:
            tasks.append(Task(len(tasks), []))
            task_seconds = 0.0
        tasks[-1].items.append(item)
        task_seconds += _estimate_item_seconds(item)
    return tasks


def _estimate_item_seconds(item: Item) -> float:
    image_count = 1 if item.entry.suffix in PAGE_IMAGE_SUFFIXES else min(len(item.images), MAX_MEASURED_PAGES)
    return estimate_seconds(item.entry.suffix, item.entry.size) + image_count * SECONDS_PER_PAGE


def _read_items(
    items: Iterable[Item], filters: Filters
) -> Iterator[CorpusPage | Omission | SkippedFile | PageCoverage]:
    with Opener() as opener:
        appearance_reader = AppearanceReader(opener)
        for item in items:
            records = _read_normalised_pages(item, filters, opener)
            first_pages = []
            for record in records:
                if not isinstance(record, _NumberedPage):
                    yield record
                    continue
                first_pages.append(record)
                if len(first_pages) == MAX_MEASURED_PAGES:
                    break
            appearances = appearance_reader.measure_pages(item, [record.page for record in first_pages])
            for record, appearance in zip(first_pages, appearances, strict=True):
                yield _build_corpus_page(item, record, appearance)
            for record in records:
                yield _build_corpus_page(item, record) if isinstance(record, _NumberedPage) else record


def _read_normalised_pages(
    item: Item, filters: Filters, opener: Opener
) -> Iterator[_NumberedPage | Omission | SkippedFile | PageCoverage]:
    positions = itertools.count()
    for record in read_item(item, opener):
        if not isinstance(record, SourcePage):
            yield record
            continue
        position = next(positions)
        layout, changes = normalise_layout(record.layout, filters)
        yield from map(Omission, changes)
        if layout:
            yield _NumberedPage(position, record._replace(layout=layout))


def _build_corpus_page(item: Item, record: _NumberedPage, appearance: PageAppearance | None = None) -> CorpusPage:
    page = record.page
    page_id = compute_page_id(item.entry.key, record.position)
    return CorpusPage(page_id, hash_name(page.document), page.number, page.layout, page.collection, appearance)


def _describe_empty_corpus(skipped: list[dict[str, str]], counts: Counter[str]) -> str:
    causes = [f"{file['file']}: {file['reason']}" for file in skipped[:_MAX_FILES_IN_ERROR]]
    if len(skipped) > _MAX_FILES_IN_ERROR:
        causes.append(f"and {len(skipped) - _MAX_FILES_IN_ERROR} more")
    for name, count in counts.items():
        if name.startswith(("pages", "boxes")):
            causes.append(f"{count} {name.replace('_', ' ').replace('/', ' ')}")
    if not causes:
        return "no page with a region could be read: the inputs contain no files"
    return f"no page with a region could be read ({'; '.join(causes)})"
