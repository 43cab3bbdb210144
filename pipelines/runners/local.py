"""Beam's own engine on this machine's cores: offline, and listening on loopback only."""

import os
import shlex
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from apache_beam.options.pipeline_options import DirectOptions, PipelineOptions, WorkerOptions

from pipelines.runners import beam_internals

MIN_MULTIPROCESS_SECONDS = 8  # below this CPU time, starting worker processes costs more than it saves
_WORKER_ENVIRONMENT = ("PYTHONWARNINGS=ignore", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "GRPC_VERBOSITY=NONE")


def choose_worker_count(requested_count: int | None, task_count: int, estimated_seconds: float) -> int:
    """`requested_count` is `--direct_num_workers`: 0 means all cores, and None lets the job's size decide."""
    if requested_count is None and estimated_seconds < MIN_MULTIPROCESS_SECONDS:
        return 1
    worker_count = requested_count or os.process_cpu_count() or 1
    return max(1, min(task_count, worker_count))


def create_local_runner(options: PipelineOptions, worker_count: int) -> AbstractContextManager[Any]:
    direct_options = options.view_as(DirectOptions)
    direct_options.direct_num_workers = worker_count
    worker_command = None
    if worker_count == 1:
        direct_options.direct_running_mode = "in_memory"
    elif direct_options.direct_running_mode != "multi_threading":
        direct_options.direct_running_mode = None  # Beam's own worker command fails on a path with a space
        worker_command = _build_worker_command()
    worker_options = options.view_as(WorkerOptions)
    worker_options.default_sdk_harness_log_level = worker_options.default_sdk_harness_log_level or "ERROR"
    return beam_internals.create_fn_api_runner(options, worker_command)


def _build_worker_command() -> str:
    """Workers ignore SIGINT, which the driver handles."""
    package_root = str(Path(__file__).parents[2])
    python_path = os.pathsep.join(filter(None, [package_root, os.environ.get("PYTHONPATH")]))
    variables = [f"PYTHONPATH={python_path}", *_WORKER_ENVIRONMENT]
    arguments = ["env", *variables, sys.executable, "-m", "pipelines.runners.worker", str(os.getpid())]
    return f"trap '' INT; exec {shlex.join(arguments)}"
