"""Beam's Dask runner, with one task to a partition."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from apache_beam.options.pipeline_options import PipelineOptions

from schemas.errors import InputError

CONNECT_TIMEOUT_SECONDS = 10


@contextmanager
def create_dask_runner(options: PipelineOptions) -> Iterator[Any]:
    """Raise InputError if the scheduler is not named, and OSError if it cannot be reached."""
    try:
        import dask
        from apache_beam.runners.dask.dask_runner import DaskOptions, DaskRunner
        from distributed import Client
    except ImportError as error:
        raise InputError("the Dask runner needs the dask extra") from error
    dask_options = options.view_as(DaskOptions)
    if not (dask_options.address or dask_options.scheduler_file):
        raise InputError("the Dask runner needs --dask_client_address or --dask_scheduler_file")
    if not dask_options.npartitions:
        dask_options.partition_size = dask_options.partition_size or 1  # the default puts 128 shards on one worker
    dask_options.timeout = dask_options.timeout or CONNECT_TIMEOUT_SECONDS
    # An unreachable scheduler must fail here, before an existing output is replaced.
    Client(dask_options.address, scheduler_file=dask_options.scheduler_file, timeout=dask_options.timeout).close()
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}):
        yield DaskRunner()
