"""The shape of every pipeline: tasks that write their own files, a merge of small summaries, and a final step.

Page bytes are never shuffled, and there is one sink, which is what all three runners support.
"""

import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

import apache_beam as beam
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions

from pipelines import storage
from pipelines.progress import create_progress_bar
from pipelines.runners import beam_internals
from pipelines.runners.launcher import Launcher
from pipelines.storage.output_directory import OutputDirectory
from schemas.manifest import Manifest

MAX_GRAPH_ELEMENTS = 1024  # a longer range of tasks is expanded by the workers
REMOTE_POLL_SECONDS = 30
MIN_LOCAL_POLL_SECONDS = 0.3
POLL_SECONDS_PER_FILE = 0.0002


@dataclass
class Summary[Record]:
    """What tasks report to the final step. `counts` are added, and `records` are concatenated in no order."""

    counts: Counter[str] = field(default_factory=Counter)
    records: list[Record] = field(default_factory=list)


class Job(Protocol):
    """Holds only paths and settings, since it is pickled. Runners retry, so both steps must be idempotent."""

    def process_task(self, task: Any) -> Summary[Any]: ...

    def finalise(self, summary: Summary[Any]) -> None:
        """Write the remaining files and call `OutputDirectory.finish`."""


class RunJob(beam.PTransform):
    """Runs `job` on each of `tasks`, writing to `output`.

    `plan` is the manifest as far as it is known in advance. `estimated_seconds` is the whole job's CPU time.
    `input_paths` are the files, and the directories of files, that the output must not replace.
    """

    def __init__(
        self,
        job: Job,
        tasks: Sequence[Any],
        output: OutputDirectory,
        plan: Manifest,
        estimated_seconds: float,
        input_paths: Collection[str] = (),
    ) -> None:
        super().__init__()
        self.job = job
        self.tasks = tasks
        self.output = output
        self.plan = plan
        self.estimated_seconds = estimated_seconds
        self.input_paths = input_paths

    def claim(self, overwrite: bool = False) -> None:
        """Lock, check and prepare the output directory. The pipeline's final step releases the lock.

        Raise InputError if another run holds the lock, or if this run would lose a file.
        """
        with self.output.hold_lock(self.plan.kind):
            self.prepare_output(overwrite)

    def prepare_output(self, overwrite: bool) -> None:
        """Delete the earlier run's files, once this run is known to be possible."""
        self.output.check_settings(self.plan, overwrite)
        inventory = self.output.check_files(False, self.input_paths, self.is_output_name)
        if inventory.unchanged:
            self.check_feasibility()
        self.output.begin(self.plan, inventory)

    def find_identical_output(self, overwrite: bool) -> Manifest | None:
        """Return the manifest of a complete earlier run of this plan, unless one of its files is lost."""
        if not self.output.is_complete:
            return None
        existing = self.output.check_settings(self.plan, overwrite)
        if existing is None or not self.plan.counts.items() <= existing.counts.items():
            return None
        inventory = self.output.list_inventory()
        return None if inventory.missing or inventory.truncated else existing

    def is_output_name(self, name: str) -> bool:
        """Whether the job is known to write a file of this relative name. See `OutputDirectory.check_files`."""
        return False

    def check_feasibility(self) -> None:
        """Raise InputError if a short trial shows that the job would fail. It precedes the deletion of any file."""

    def launch(
        self,
        launcher: Launcher,
        overwrite: bool,
        progress: AbstractContextManager[None] | None = None,
        needs_torch: bool = False,
    ) -> Manifest | None:
        """Claim the output directory and run the job. Return None if it was only built or submitted."""
        with launcher.create_pipeline(len(self.tasks), self.estimated_seconds, needs_torch) as pipeline:
            _ = pipeline | self
            if launcher.is_dry_run:
                launcher.run_pipeline(pipeline)
                return None
            with self.output.hold_lock(self.plan.kind):
                self.prepare_output(overwrite)
                with progress or nullcontext():
                    has_run = launcher.run_pipeline(pipeline)
        if not has_run:
            self.output.lock.detach()
            return None
        self.output.release_lock()  # a heartbeat may have rewritten the lock file while a worker deleted it
        return self.output.read_final_manifest()

    def expand(self, root: Any) -> Any:
        if isinstance(self.tasks, range) and len(self.tasks) > MAX_GRAPH_ELEMENTS:
            offsets = root | "Offsets" >> beam.Create(range(MAX_GRAPH_ELEMENTS))
            tasks = offsets | "Tasks" >> beam.FlatMap(_select_tasks, self.tasks) | beam.Reshuffle()
        else:
            tasks = root | "Tasks" >> beam.Create(self.tasks)
        storage_options = _get_storage_options()
        summaries = tasks | "Process" >> beam.ParDo(_JobStep(self.job.process_task, storage_options))
        total = summaries | "Merge" >> beam.CombineGlobally(_merge_summaries).without_defaults()
        finalise = partial(_finalise_once, self.job, self.output)
        return total | "Finalise" >> beam.ParDo(_JobStep(finalise, storage_options))


def _select_tasks(offset: int, tasks: range) -> Iterable[int]:
    return tasks[offset::MAX_GRAPH_ELEMENTS]


def _merge_summaries(summaries: Iterable[Summary[Any]]) -> Summary[Any]:
    total: Summary[Any] = Summary()
    for summary in summaries:
        total.counts.update(summary.counts)
        total.records += summary.records
    return total


def _finalise_once(job: Job, output: OutputDirectory, summary: Summary[Any]) -> None:
    """A retry after success finds the lock released and the intermediate files deleted, and does nothing."""
    if output.lock.is_held or not output.is_complete:
        job.finalise(summary)


def _get_storage_options() -> dict[str, Any]:
    """Return this process's S3 options, which the Dask runner does not forward to its workers."""
    options = beam_internals.get_filesystem_options()
    values = options.get_all_options(drop_default=True) if options else {}
    return {name: value for name, value in values.items() if name.startswith(("s3_", "aws_"))}


class _JobStep(beam.DoFn):
    def __init__(self, function: Callable[[Any], Any], storage_options: dict[str, Any]) -> None:
        super().__init__()
        self.function = function
        self.storage_options = storage_options

    def setup(self) -> None:
        if self.storage_options and self.storage_options != _get_storage_options():
            FileSystems.set_options(PipelineOptions([], **self.storage_options))

    def process(self, element: Any) -> Iterator[Any]:
        yield self.function(element)


@contextmanager
def show_progress(directory: str, total: int, unit: str, units_per_file: int = 1) -> Iterator[None]:
    """On a terminal, show a bar that counts the files in `directory`. A running pipeline reports no progress itself."""
    poll_seconds = MIN_LOCAL_POLL_SECONDS + POLL_SECONDS_PER_FILE * total / units_per_file
    if storage.is_remote(directory):
        poll_seconds = REMOTE_POLL_SECONDS
    stop_event = threading.Event()
    with create_progress_bar(total=total, unit=unit) as bar:

        def poll_directory() -> None:
            while not bar.disable and not stop_event.wait(poll_seconds):
                file_count = sum(not storage.is_temporary_file(name) for name, _ in storage.list_files(directory))
                bar.update(min(total, file_count * units_per_file) - bar.n)

        threading.Thread(target=poll_directory, daemon=True).start()
        try:
            yield
        finally:
            stop_event.set()
