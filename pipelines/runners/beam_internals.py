"""Every use of Beam's private interfaces, source text and log text. The pinned Beam version depends on this module.

Beam is imported inside the functions: checking a flag must not cost its import time.
"""

import ast
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from apache_beam.options.pipeline_options import PipelineOptions

WORKER_THREAD_NAME = "run_worker"
WORKER_LOGGER_NAME = "apache_beam.runners.portability.local_job_service"
WORKER_FAILURE_TEXT = "Error processing instruction"
_OPTION_MODULES = ("options/pipeline_options.py", "runners/dask/dask_runner.py")
_SWITCH_ACTIONS = ("'store_true'", "'store_false'")


class BeamFlag(NamedTuple):
    """`name` is the first of a flag's spellings, and `options_class` names the class that declares it."""

    name: str
    options_class: str
    takes_value: bool
    is_repeatable: bool


@cache
def read_beam_flags() -> dict[str, BeamFlag]:
    """Return Beam's flags by each spelling, parsed from its source."""
    spec = find_spec("apache_beam")
    assert spec and spec.origin
    flags: dict[str, BeamFlag] = {}
    for module in _OPTION_MODULES:
        tree = ast.parse((Path(spec.origin).parent / module).read_bytes())
        for definition in tree.body:
            if isinstance(definition, ast.ClassDef):
                flags = dict(_find_declared_flags(definition)) | flags
    return flags


def _find_declared_flags(definition: ast.ClassDef) -> Iterator[tuple[str, BeamFlag]]:
    for node in ast.walk(definition):
        if isinstance(node, ast.Call) and getattr(node.func, "attr", None) == "add_argument":
            spellings = [str(argument.value) for argument in node.args if isinstance(argument, ast.Constant)]
            keywords = {keyword.arg: keyword.value for keyword in node.keywords}
            action = ast.unparse(keywords["action"]) if "action" in keywords else "'store'"
            takes_value = action not in _SWITCH_ACTIONS
            is_repeatable = takes_value and action != "'store'"
            for spelling in spellings:
                yield spelling, BeamFlag(spellings[0], definition.name, takes_value, is_repeatable)


def get_filesystem_options() -> PipelineOptions | None:
    """Return the options that Beam's file systems use in this process."""
    from apache_beam.io.filesystems import FileSystems

    return FileSystems._pipeline_options


def create_gcs_io(options: PipelineOptions | None) -> Any:
    import google.cloud.storage  # noqa: F401  (raises ImportError without the gcp extra)
    from apache_beam.io.gcp.gcsio import GcsIO

    skip_emulator_credentials()
    return GcsIO(pipeline_options=options)


def skip_emulator_credentials() -> None:
    """A GCS emulator needs no credentials, and the search for them reaches the network."""
    if os.environ.get("STORAGE_EMULATOR_HOST"):
        from apache_beam.internal.gcp import auth

        auth._Credentials._credentials_init = True


def create_s3_client(options: PipelineOptions | None) -> Any:
    """Return the boto3 client that Beam builds from its `--s3_*` and `--aws_*` options."""
    import boto3  # noqa: F401  (raises ImportError without the aws extra)
    from apache_beam.io.aws.clients.s3.boto3_client import Client

    return Client(options or {}).client


@contextmanager
def create_fn_api_runner(options: PipelineOptions, worker_command: str | None) -> Iterator[Any]:
    """Yield Beam's local engine, with `options` forwarded to its workers and its gRPC servers bound to loopback.

    `DirectRunner` would first try to download Prism. `worker_command` starts a worker process, if there are any.
    """
    from unittest import mock

    import grpc
    from apache_beam.portability.api import beam_provision_api_pb2
    from apache_beam.runners.portability.fn_api_runner.fn_runner import ExtendedProvisionInfo, FnApiRunner
    from apache_beam.runners.portability.portable_runner import JobServiceHandle
    from apache_beam.transforms.environments import SubprocessSDKEnvironment

    create_server = grpc.server

    def create_loopback_server(*args: Any, **kwargs: Any) -> Any:
        server = create_server(*args, **kwargs)
        add_port = server.add_insecure_port
        server.add_insecure_port = lambda address: add_port(address.replace("[::]", "127.0.0.1"))
        return server

    environment = SubprocessSDKEnvironment.from_command_string(worker_command) if worker_command else None
    encoded_options = JobServiceHandle.encode_pipeline_options(options.get_all_options())
    provision_info = ExtendedProvisionInfo(beam_provision_api_pb2.ProvisionInfo(pipeline_options=encoded_options))
    with mock.patch.object(grpc, "server", create_loopback_server):
        yield FnApiRunner(default_environment=environment, provision_info=provision_info)


def run_sdk_worker() -> None:
    """Serve the local runner that started this process."""
    from apache_beam.runners.worker import sdk_worker_main

    sdk_worker_main.main([])
