"""Dataflow: checks the options, and stages code, pinned dependencies and local files for the workers."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib import metadata, resources
from pathlib import Path
from typing import Any

from apache_beam.options.pipeline_options import (
    DebugOptions,
    GoogleCloudOptions,
    PipelineOptions,
    SetupOptions,
    WorkerOptions,
)
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version
from wheel.wheelfile import WheelFile

from pipelines import __version__, storage
from pipelines.runners import supervision
from pipelines.storage.fingerprint import compute_fingerprint
from schemas.errors import InputError

PACKAGES = ("schemas", "generators", "render", "pipelines")
_WORKER_EXTRAS = ("cjk", "docling")  # the optional dependencies that a task may import
_TORCH_DISTRIBUTIONS = ("torch", "torchvision", "timm")  # pip would install torch for any of them
DEFAULT_GPU_MACHINE_TYPES = {"nvidia-l4": "g2-standard-4", "nvidia-tesla-t4": "n1-standard-4"}
GPU_DISK_SIZE_GB = 100
INSTALL_DISK_SIZE_GB = 50  # PyPI's torch includes CUDA


def check_options(options: PipelineOptions, paths: Iterable[str]) -> None:
    """Call this before building a pipeline: Beam would run `gcloud` or create a bucket for a missing option."""
    cloud_options = options.view_as(GoogleCloudOptions)
    cloud_options.temp_location = cloud_options.temp_location or cloud_options.staging_location
    for name in ("project", "region", "temp_location"):
        if not getattr(cloud_options, name):
            raise InputError(f"Dataflow needs --{name}")
    if not cloud_options.staging_location:
        cloud_options.staging_location = storage.join_path(cloud_options.temp_location, "staging")
    for name in ("temp_location", "staging_location"):
        location = getattr(cloud_options, name)
        if not location.startswith("gs://"):
            raise InputError(f"--{name} must be a gs:// path; got {location}")
    for path in paths:
        if not storage.is_remote(path):
            raise InputError(f"Dataflow's workers cannot reach the local path {path}; use a gs:// path")


def stage_files(options: PipelineOptions, files: Mapping[str, bytes]) -> str:
    """Upload `files`, by relative name, and return the directory that the workers read."""
    digest = compute_fingerprint({name: compute_fingerprint(data) for name, data in files.items()})
    directory = storage.join_path(options.view_as(GoogleCloudOptions).staging_location, "pagefoundry", digest)
    for name, data in files.items():
        storage.write_bytes(storage.join_path(directory, name), data)
    return directory


def request_gpu(options: PipelineOptions, gpu_type: str) -> None:
    """Request one GPU and one process a worker, following https://cloud.google.com/dataflow/docs/gpu/use-gpus."""
    cloud_options = options.view_as(GoogleCloudOptions)
    worker_options = options.view_as(WorkerOptions)
    if not worker_options.sdk_container_image:
        raise InputError(
            "--gpu on Dataflow needs --sdk_container_image: build the Dockerfile, which puts the NVIDIA driver "
            "on LD_LIBRARY_PATH"
        )
    worker_options.machine_type = worker_options.machine_type or DEFAULT_GPU_MACHINE_TYPES.get(gpu_type)
    if not worker_options.machine_type:
        raise InputError(f"--gpu {gpu_type} needs a --machine_type that supports it")
    worker_options.disk_size_gb = worker_options.disk_size_gb or GPU_DISK_SIZE_GB
    service_options = cloud_options.dataflow_service_options or []
    if any(option.startswith("worker_accelerator") for option in service_options):
        raise InputError("--gpu sets the worker_accelerator service option; remove it from --dataflow_service_options")
    # The pinned torch uses CUDA 13, which needs a driver of series 580. The default driver is older.
    accelerator = f"worker_accelerator=type:{gpu_type};count:1;install-nvidia-driver:latest"
    cloud_options.dataflow_service_options = [*service_options, accelerator]
    options.view_as(DebugOptions).add_experiment("no_use_multiple_sdk_containers")


@contextmanager
def create_dataflow_runner(options: PipelineOptions, needs_torch: bool) -> Iterator[Any]:
    from apache_beam.runners.dataflow.dataflow_runner import DataflowRunner

    setup_options = options.view_as(SetupOptions)
    worker_options = options.view_as(WorkerOptions)
    debug_options = options.view_as(DebugOptions)
    setup_options.save_main_session = bool(setup_options.save_main_session)  # Dataflow's default is true
    # pdfium is not thread-safe, so a process renders one shard at a time. Dataflow starts one process a core.
    debug_options.number_of_worker_harness_threads = debug_options.number_of_worker_harness_threads or 1
    supervision.set_interrupt_hint("a submitted job continues until it is cancelled in Dataflow")
    with tempfile.TemporaryDirectory() as directory:
        wheel_path = build_wheel(Path(directory))
        setup_options.extra_packages = [*(setup_options.extra_packages or []), str(wheel_path)]
        if worker_options.sdk_container_image:
            if setup_options.sdk_location == "default":
                setup_options.sdk_location = "container"
        else:
            worker_options.disk_size_gb = worker_options.disk_size_gb or INSTALL_DISK_SIZE_GB
            _write_requirements(setup_options, Path(directory, "requirements.txt"), needs_torch)
        yield DataflowRunner()


def _write_requirements(setup_options: SetupOptions, path: Path, needs_torch: bool) -> None:
    """Make the workers install the pinned dependencies, and the user's own `--requirements_file`."""
    lines = list_pinned_requirements(needs_torch)
    if setup_options.requirements_file:
        lines.append(Path(setup_options.requirements_file).read_text("utf-8"))
    path.write_text("\n".join(lines), "utf-8")
    setup_options.requirements_file = str(path)
    setup_options.requirements_cache = setup_options.requirements_cache or "skip"


def build_wheel(directory: Path) -> Path:
    """Package the running code and its data, from a checkout or an installation, without dependency metadata."""
    path = directory / f"pagefoundry-{__version__}-py3-none-any.whl"
    dist_info = f"pagefoundry-{__version__}.dist-info"
    with WheelFile(path, "w") as wheel:
        for package in PACKAGES:
            root = Path(str(resources.files(package)))
            for file in sorted(root.rglob("*")):
                if file.is_file() and "__pycache__" not in file.parts:
                    wheel.write(str(file), file.relative_to(root.parent).as_posix())
        wheel.writestr(f"{dist_info}/METADATA", f"Metadata-Version: 2.1\nName: pagefoundry\nVersion: {__version__}\n")
        wheel.writestr(
            f"{dist_info}/WHEEL",
            "Wheel-Version: 1.0\nGenerator: pagefoundry\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        )
    return path


def _list_installed_worker_extras() -> list[str]:
    """Return those of _WORKER_EXTRAS whose libraries are installed here."""
    installed_names = {canonicalize_name(distribution.name) for distribution in metadata.distributions()}
    missing_markers = [
        requirement.marker
        for requirement in map(Requirement, metadata.requires("pagefoundry") or [])
        if requirement.marker and canonicalize_name(requirement.name) not in installed_names
    ]
    return [extra for extra in _WORKER_EXTRAS if not any(one.evaluate({"extra": extra}) for one in missing_markers)]


def list_pinned_requirements(needs_torch: bool) -> list[str]:
    """Pin every transitive dependency to the version installed here, so that workers generate the same pages."""
    versions: dict[str, str] = {}
    pending = [("pagefoundry", extra) for extra in ("gcp", *_list_installed_worker_extras())]
    visited = set(pending)
    while pending:
        package, extra = pending.pop()
        for requirement in map(Requirement, metadata.requires(package) or []):
            name = canonicalize_name(requirement.name)
            if requirement.marker and not requirement.marker.evaluate({"extra": extra}):
                continue
            if name in _TORCH_DISTRIBUTIONS and not needs_torch:
                continue
            versions[name] = Version(metadata.version(name)).public
            unvisited = {(name, required_extra) for required_extra in ("", *requirement.extras)} - visited
            pending += unvisited
            visited |= unvisited
    return [f"{name}=={version}" for name, version in sorted(versions.items())]
