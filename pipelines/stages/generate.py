"""Generates a dataset from models or stored layouts."""

import os
import platform
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib import metadata
from typing import Any, NamedTuple

import numpy as np

from pipelines import __version__, storage
from pipelines.folders import get_model_descriptions
from pipelines.generation.page_generator import PageGenerator
from pipelines.generation.plan import CPU_BATCH_SIZE, PagePlan, ResolvedSettings, get_theme_name, resolve_settings
from pipelines.generation.sampled_documents import FIRST_BATCH_SIZE, SampledDocuments
from pipelines.generation.settings import GenerateSettings
from pipelines.generation.user_files import read_fonts
from pipelines.models import CONFIG, SHIPPED, THEME, WEIGHTS, read_model
from pipelines.runners import DEFAULT_GPU_TYPE, dataflow
from pipelines.runners.launcher import Launcher
from pipelines.stages.card import UNFINISHED_CARD
from pipelines.stages.job import RunJob, show_progress
from pipelines.stages.shards import ShardJob, parse_first_index
from pipelines.storage.output_directory import OutputDirectory
from schemas.errors import InputError
from schemas.manifest import Manifest

__all__ = ["Estimate", "GenerateDataset", "GenerateSettings", "estimate", "generate"]

MAX_FULL_SHARD_DPI = 150  # above it, or in colour, the default shard has a quarter of the pages
SAMPLING_SECONDS_PER_PAGE = 0.001
TYPESETTING_SECONDS_PER_PAGE = 0.003
RASTER_SECONDS_PER_PAGE_AT_100_DPI = 0.003
# The libraries whose versions affect the pages. torch is added when a model is sampled.
_RENDERING_LIBRARIES = ("numpy", "pypdfium2", "opencv-python-headless", "isal", "uharfbuzz", "babel", "pyphen")


class Estimate(NamedTuple):
    pages: int
    cpu_hours: float
    bytes: int


class GenerateDataset(RunJob):
    """The whole pipeline, to attach to one of your own after `claim`. Its graph does not grow with the count."""

    job: ShardJob

    def __init__(self, settings: GenerateSettings, output: str | os.PathLike[str]) -> None:
        source = resolve_settings(settings)
        job = _build_job(settings, source, storage.resolve_path(output))
        seconds_per_page = SAMPLING_SECONDS_PER_PAGE
        if not settings.layouts_only:
            seconds_per_page += TYPESETTING_SECONDS_PER_PAGE
            seconds_per_page += RASTER_SECONDS_PER_PAGE_AT_100_DPI * (settings.render.dpi / 100) ** 2
        self._themes = source.themes if settings.layouts_only else {}
        tasks = range(0, job.count, job.shard_size)
        super().__init__(job, tasks, job.output, job.plan, job.count * seconds_per_page, source.input_paths)

    def prepare_output(self, overwrite: bool) -> None:
        """Keep the shards of an earlier run that differs at most in its count."""
        existing = self.output.check_settings(self.plan, overwrite, ignored_keys={"count"})
        resume = existing is not None
        inventory = self.output.check_files(resume, self.input_paths, self.job.is_output_name)
        if existing and existing.settings["count"] > self.job.count:
            self._check_shards_fit(inventory.unchanged + inventory.truncated, existing.settings["count"])
        if inventory.unchanged and not resume:
            self.job.check_first_page()
        self.output.begin(self.plan, inventory, resume)
        self.output.write_file("README.md", UNFINISHED_CARD)
        for model_index, theme in self._themes.items():
            self.output.write_file(get_theme_name(model_index), theme)

    def _check_shards_fit(self, names: list[str], existing_count: int) -> None:
        """Raise InputError if an existing shard extends past this run's count."""
        for first_index in map(parse_first_index, names):
            if first_index is not None and first_index + self.job.shard_size > self.job.count:
                raise InputError(
                    f"{self.output.path} was written with count {existing_count}; a smaller count needs --overwrite"
                )


def generate(
    settings: GenerateSettings,
    output: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    beam_flags: Sequence[str] = (),
) -> Manifest | None:
    """Write the dataset, or resume or extend it. Return None if Dataflow was only asked to build the job."""
    launcher = Launcher(beam_flags)
    launcher.check_paths([str(output), settings.layouts] if settings.layouts else [str(output)])
    if settings.gpu and launcher.kind == "dataflow":
        dataflow.request_gpu(launcher.options, settings.gpu)
    elif settings.gpu not in (None, DEFAULT_GPU_TYPE):
        raise InputError(f"--gpu {settings.gpu} selects a GPU type, which only Dataflow can; pass --gpu alone")
    transform = GenerateDataset(settings, output)
    job = transform.job
    if launcher.kind == "dataflow":
        transform.job = replace(job, page_plan=_stage_local_inputs(job.page_plan, launcher))
    elif settings.gpu and launcher.kind == "local":
        _ = SampledDocuments(job.page_plan).networks  # raises InputError without CUDA
    progress = show_progress(job.output.get_path("shards"), job.count, "page", job.shard_size)
    return transform.launch(launcher, overwrite, progress, needs_torch=bool(settings.models))


def estimate(settings: GenerateSettings, beam_flags: Sequence[str] = ()) -> Estimate:
    """Extrapolate from one shard that is generated in memory, after an untimed one that loads models and fonts."""
    storage.configure_object_stores(beam_flags)
    settings = replace(settings, gpu=None)
    job = _build_job(settings, resolve_settings(settings), os.devnull)
    page_count = CPU_BATCH_SIZE - FIRST_BATCH_SIZE if settings.render.dpi <= MAX_FULL_SHARD_DPI else FIRST_BATCH_SIZE
    job.encode_shard(range(FIRST_BATCH_SIZE), _count_bytes)
    start_time = time.process_time()
    marker = job.encode_shard(range(FIRST_BATCH_SIZE, FIRST_BATCH_SIZE + page_count), _count_bytes)
    seconds_per_page = (time.process_time() - start_time) / page_count
    return Estimate(job.count, seconds_per_page * job.count / 3600, marker.counts["bytes"] * job.count // page_count)


def _count_bytes(name: str, data: bytes | Iterable[bytes]) -> int:
    """A `FileWriter` that writes nothing."""
    return len(data) if isinstance(data, bytes) else sum(map(len, data))


def _build_job(settings: GenerateSettings, source: ResolvedSettings, output_path: str) -> ShardJob:
    page_plan = source.plan
    count = settings.count or page_plan.stored_layout_count
    if not count:
        raise InputError("--count is required with --model")
    if not settings.layouts_only:
        _check_content_flags(settings, source)
        _check_renderer(source)
    shard_size = settings.shard_size or _choose_shard_size(settings, page_plan)
    file_settings = {"count": count, "shard_size": shard_size, "splits": page_plan.splits}
    description = source.description | file_settings | {"layouts_only": settings.layouts_only}
    environment = _describe_environment(uses_torch=bool(settings.models))
    plan = Manifest("dataset", description, source.labels, environment=environment)
    return ShardJob(page_plan, count, shard_size, settings.layouts_only, OutputDirectory(output_path), plan)


def _check_content_flags(settings: GenerateSettings, source: ResolvedSettings) -> None:
    """Raise InputError if no model's document kind uses `catalog` or `text`. A corpus's kinds are not checked."""
    kinds = {model.get("kind") for model in get_model_descriptions(source.description)}
    if not kinds or None in kinds:  # format 1 states no kind
        return
    if settings.catalog and "invoice" not in kinds:
        raise InputError("--catalog has no effect without an invoice model; remove it")
    if settings.text and kinds.isdisjoint({"article", "report"}):
        raise InputError("--text has no effect without an article or report model; remove it")


def _check_renderer(source: ResolvedSettings) -> None:
    """Raise InputError for an unusable locale, theme, font or file, also among the models' default locales."""
    composer = PageGenerator(source.plan).renderer.composer
    if not source.plan.render.locale:
        for model in source.description.get("models", []):
            for name in model["defaults"]["locales"]:
                composer.load_language(name)


def _choose_shard_size(settings: GenerateSettings, plan: PagePlan) -> int:
    """A shard is one sampling batch, unless that would make its files large."""
    if settings.layouts_only:
        return plan.batch_size
    has_large_pages = settings.render.colour or settings.render.dpi > MAX_FULL_SHARD_DPI
    return CPU_BATCH_SIZE // 4 if has_large_pages else CPU_BATCH_SIZE


def _describe_environment(uses_torch: bool) -> dict[str, Any]:
    libraries = ("torch", *_RENDERING_LIBRARIES) if uses_torch else _RENDERING_LIBRARIES
    versions = {name: metadata.version(name).partition("+")[0] for name in libraries}
    simd_extensions = np.show_config("dicts")["SIMD Extensions"].get("found") or [""]
    return {
        "versions": {"pagefoundry": __version__, **versions},
        "processor": f"{platform.machine()} {simd_extensions[-1]}".strip(),
    }


def _stage_local_inputs(plan: PagePlan, launcher: Launcher) -> PagePlan:
    """Upload the local models and user files for Dataflow's workers. Return a plan that names the copies."""
    models: dict[str, float] = {}
    for name, weight in plan.models.items():
        if name not in SHIPPED and not storage.is_remote(name):
            files = {file: storage.read_bytes(storage.join_path(name, file)) for file in (CONFIG, WEIGHTS)}
            if (theme := read_model(name).theme) is not None:
                files[THEME] = theme
            name = dataflow.stage_files(launcher.options, files)
        models[name] = models.get(name, 0) + weight

    def stage_file(path: str) -> str:
        if storage.is_remote(path):
            return path
        name = f"file{os.path.splitext(path)[1]}"
        return storage.join_path(dataflow.stage_files(launcher.options, {name: storage.read_bytes(path)}), name)

    def stage_fonts(directory: str) -> str:
        return (
            directory if storage.is_remote(directory) else dataflow.stage_files(launcher.options, read_fonts(directory))
        )

    return replace(plan, models=models, user_files=plan.user_files.map_paths(stage_file, stage_fonts))
