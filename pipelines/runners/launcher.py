"""Selects the runner that Beam's flags name, and runs one transform on it."""

import contextlib
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

import apache_beam as beam
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import DirectOptions, PipelineOptions, StandardOptions, TestOptions

from pipelines.runners import beam_internals, dataflow
from pipelines.runners.dask import create_dask_runner
from pipelines.runners.local import choose_worker_count, create_local_runner
from schemas.errors import InputError

_RUNNER_KINDS = {
    "direct": "local",
    "switchingdirect": "local",
    "fnapi": "local",
    "dask": "dask",
    "dataflow": "dataflow",
}
# The runner kind that reads each class of options. Every runner reads the classes that are not listed.
_OPTION_CLASS_KINDS = {
    "DirectOptions": "local",
    "DaskOptions": "dask",
    "GoogleCloudOptions": "dataflow",
    "WorkerOptions": "dataflow",
    "TestOptions": "dataflow",
    "JobServerOptions": "other",
    "FlinkRunnerOptions": "other",
    "SparkRunnerOptions": "other",
    "PrismRunnerOptions": "other",
}
# Flags of those classes that configure GCS access or worker logs on any runner.
_SHARED_FLAG_PARTS = ("gcs", "--project", "--no_auth", "impersonate", "oauth", "log_level")


def _parse_options(flags: Sequence[str]) -> PipelineOptions:
    error_output = io.StringIO()
    try:
        with contextlib.redirect_stderr(error_output):
            options = PipelineOptions(list(flags))
            options.get_all_options()  # Beam parses lazily
    except SystemExit as error:
        raise InputError(error_output.getvalue().rpartition("error: ")[2].strip()) from error
    return options


def _get_requested_worker_count(options: DirectOptions, flag_names: Sequence[str]) -> int | None:
    """Return the local worker count that the flags imply: 0 for all cores, or None if they imply none."""
    worker_count = options.direct_num_workers if "--direct_num_workers" in flag_names else None
    if worker_count is not None and worker_count < 0:
        raise InputError(f"--direct_num_workers must be >= 0; got {worker_count}")
    if "--direct_running_mode" not in flag_names:
        return worker_count
    if options.direct_running_mode != "in_memory":
        return worker_count or 0
    if worker_count not in (None, 1):
        raise InputError(f"--direct_running_mode=in_memory has one worker; got --direct_num_workers={worker_count}")
    return 1


class Launcher:
    """`flags` are Beam's own, and also configure object stores. Without `--runner`, work runs on all local cores.

    Raise InputError for a flag that is malformed, or that the selected runner would ignore.
    """

    def __init__(self, flags: Sequence[str] = ()) -> None:
        self.options = _parse_options(flags)
        self.runner_name = self.options.view_as(StandardOptions).runner or "DirectRunner"
        short_name = self.runner_name.rpartition(".")[2].lower().removesuffix("runner")
        self.kind = _RUNNER_KINDS.get(short_name, "other")
        flag_names = [flag.partition("=")[0] for flag in flags if flag.startswith("--")]
        self.requested_worker_count = _get_requested_worker_count(self.options.view_as(DirectOptions), flag_names)
        if self.kind == "other":
            self._check_runner_name()
        else:
            self._check_flags_apply(flag_names)
        FileSystems.set_options(self.options)
        beam_internals.skip_emulator_credentials()

    @property
    def is_dry_run(self) -> bool:
        """Whether the job is only built."""
        return self.kind == "dataflow" and bool(self.options.view_as(TestOptions).dry_run)

    def check_paths(self, paths: Iterable[str]) -> None:
        """Raise InputError if the runner lacks a setting, or its workers cannot reach one of `paths`."""
        if self.kind == "dataflow":
            dataflow.check_options(self.options, paths)

    @contextlib.contextmanager
    def create_pipeline(self, task_count: int, estimated_seconds: float, needs_torch: bool) -> Iterator[beam.Pipeline]:
        """Yield an empty pipeline whose options are validated. `estimated_seconds` is the whole job's CPU time."""
        runner_context: AbstractContextManager[Any]
        if self.kind == "local":
            worker_count = choose_worker_count(self.requested_worker_count, task_count, estimated_seconds)
            runner_context = create_local_runner(self.options, worker_count)
        elif self.kind == "dask":
            runner_context = create_dask_runner(self.options)
        elif self.kind == "dataflow":
            runner_context = dataflow.create_dataflow_runner(self.options, needs_torch)
        else:
            runner_context = contextlib.nullcontext(self.runner_name)
        with runner_context as runner:
            yield beam.Pipeline(runner, self.options)

    def run_pipeline(self, pipeline: beam.Pipeline) -> bool:
        """Return True when the job has ended, or False at once if it is only built."""
        result: Any = pipeline.run()
        if self.kind == "dataflow" and (self.is_dry_run or not result.has_job):
            return False
        with getattr(result, "client", contextlib.nullcontext()):  # closes the Dask client
            result.wait_until_finish()
        return True

    def _check_runner_name(self) -> None:
        try:
            beam.runners.create_runner(self.runner_name)
        except (ValueError, ImportError) as error:
            raise InputError(
                f"unknown runner {self.runner_name}; use DirectRunner, DaskRunner or DataflowRunner"
            ) from error

    def _check_flags_apply(self, flag_names: Iterable[str]) -> None:
        for name in flag_names:
            flag = beam_internals.read_beam_flags().get(name)
            if flag is None or any(part in name for part in _SHARED_FLAG_PARTS):
                continue
            if _OPTION_CLASS_KINDS.get(flag.options_class, self.kind) != self.kind:
                raise InputError(f"{name} has no effect with {self.runner_name}; remove it or pass another --runner")
