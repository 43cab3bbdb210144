"""Converts a dataset to another tool's format."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import NamedTuple

from pipelines import __version__, storage
from pipelines.exporters.context import ExportContext, StoredParts, shorten_split_name
from pipelines.exporters.data_file import DataFile
from pipelines.exporters.objects import ObjectSelection
from pipelines.exporters.planning import check_requirements, list_data_files, select_objects
from pipelines.exporters.registry import Exporter
from pipelines.exporters.settings import ExportSettings
from pipelines.folders import Stored
from pipelines.runners.launcher import Launcher
from pipelines.stages.job import RunJob, Summary
from pipelines.storage.output_directory import OutputDirectory
from pipelines.storage.output_writer import OutputWriter
from pipelines.storage.parquet import read_row_count
from schemas.manifest import Manifest

__all__ = ["ExportDataset", "ExportSettings", "export"]


class IndexPart(NamedTuple):
    """One data file's part of the index file `name`, in the scratch file at `path`."""

    name: str
    path: str


@dataclass(frozen=True)
class ExportJob:
    dataset_path: str
    exporter: Exporter
    selection: ObjectSelection
    output: OutputDirectory
    plan: Manifest

    def process_task(self, data_file: DataFile) -> Summary[IndexPart]:
        with self.output.open_writer() as writer:
            contents = self.exporter.load_module().write_pages(self._build_context(writer), data_file)
        parts = []
        for name, content in contents.items():
            path = self.output.get_scratch_path(name, f"{data_file.split}-{data_file.shard}")
            storage.write_bytes(path, content)
            parts.append(IndexPart(name, path))
        return Summary(Counter({f"pages/{split}": count for split, count in data_file.count_pages().items()}), parts)

    def finalise(self, summary: Summary[IndexPart]) -> None:
        paths_by_name = defaultdict(list)
        for name, path in sorted(summary.records):
            paths_by_name[name].append(path)
        encode_index = getattr(self.exporter.load_module(), "encode_index", None)
        with self.output.open_writer() as writer:
            for name, paths in paths_by_name.items():
                parts = StoredParts(paths)
                writer.write(name, encode_index(self._build_context(writer), parts) if encode_index else parts)
        self.output.finish(replace(self.plan, counts=self.plan.counts | dict(sorted(summary.counts.items()))))

    def _build_context(self, writer: OutputWriter) -> ExportContext:
        return ExportContext(self.dataset_path, self.plan.settings["dataset"]["dpi"], self.selection, writer)


class ExportDataset(RunJob):
    """The whole pipeline, to attach to one of your own after `claim`."""

    job: ExportJob

    def __init__(
        self, dataset: str | os.PathLike[str], output: str | os.PathLike[str], settings: ExportSettings
    ) -> None:
        stored = Stored(dataset, "dataset")
        check_requirements(stored, settings)
        selection = select_objects(stored, settings)
        plan = _build_plan(stored.manifest, replace(settings, classes=selection.classes))
        directory = OutputDirectory(storage.resolve_path(output))
        job = ExportJob(stored.path, settings.exporter, selection, directory, plan)
        data_files = list_data_files(stored, settings.exporter)
        estimated_seconds = plan.counts["pages"] * settings.exporter.seconds_per_page
        super().__init__(job, data_files, directory, plan, estimated_seconds, stored.directories)

    @cached_property
    def _index_file_names(self) -> set[str]:
        return {
            template.format(split=split, short_split=shorten_split_name(split), shard=data_file.shard)
            for data_file in self.tasks
            for split in ([data_file.split, "validation"] if data_file.holdout else [data_file.split])
            for template in self.job.exporter.index_files
        }

    def is_output_name(self, name: str) -> bool:
        return name in self._index_file_names

    def check_feasibility(self) -> None:
        storage.map_concurrently(read_row_count, [data_file.path for data_file in self.tasks])


def export(
    dataset: str | os.PathLike[str],
    output: str | os.PathLike[str],
    settings: ExportSettings,
    *,
    overwrite: bool = False,
    beam_flags: Sequence[str] = (),
) -> Manifest | None:
    """Write the export, unless it exists already. Return None if Dataflow was only asked to build the job."""
    launcher = Launcher(beam_flags)
    launcher.check_paths([str(dataset), str(output)])
    transform = ExportDataset(dataset, output, settings)
    return transform.find_identical_output(overwrite) or transform.launch(launcher, overwrite)


def _build_plan(dataset: Manifest, settings: ExportSettings) -> Manifest:
    """The settings omit the dataset's count, so that a dataset that has grown is exported again without --overwrite."""
    dataset_settings = {key: value for key, value in dataset.settings.items() if key != "count"}
    dataset_settings["versions"] = dataset.environment.get("versions")  # ids and pixels depend on them
    return Manifest(
        "export",
        asdict(settings) | {"dataset": dataset_settings},
        counts={"pages": dataset.counts["pages"]},
        environment={"versions": {"pagefoundry": __version__}},
    )
