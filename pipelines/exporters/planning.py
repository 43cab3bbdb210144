"""Checks an export's settings against its dataset, and lists its tasks. Nothing is written before this."""

from itertools import chain, groupby
from typing import Literal

from pipelines.exporters.data_file import DataFile
from pipelines.exporters.holdout import Holdout, choose_holdout
from pipelines.exporters.objects import ObjectSelection
from pipelines.exporters.registry import CELL_CLASS, Exporter
from pipelines.exporters.settings import ExportSettings
from pipelines.folders import Stored, parse_split_name
from schemas.errors import InputError
from schemas.roles import TABLE


def check_requirements(dataset: Stored, settings: ExportSettings) -> None:
    """Raise InputError if a column or an optional dependency that the export needs is missing."""
    exporter = settings.exporter
    columns = ["image", *exporter.required_columns]
    if settings.boxes == "oriented":
        columns.append("regions.corners")
    if missing := DataFile(dataset.files[0]).find_missing_columns(columns):
        cause = "holds layouts only" if "image" in missing else "was written by an earlier release"
        raise InputError(
            f"{dataset.path} {cause} and has no column {missing[0]}, which this {settings.format} export needs; "
            "render its layouts with generate --layouts"
        )
    try:
        exporter.load_module()
    except ModuleNotFoundError as error:
        if exporter.extra is None:
            raise
        raise InputError(
            f"format {settings.format} needs {error.name}; install pagefoundry[{exporter.extra}]"
        ) from error


def select_objects(dataset: Stored, settings: ExportSettings) -> ObjectSelection:
    """Raise InputError if the dataset lacks one of `settings.classes`, or if `totals_in_table` would have no effect."""
    exporter = settings.exporter
    by: Literal["role", "label"] = "role" if settings.by == "role" else "label"
    totals_in_table = settings.totals_in_table
    if totals_in_table is None:
        totals_in_table = dataset.has_totals_in_table and bool(exporter.box_kinds)
    if exporter.fixed_roles or not exporter.box_kinds:
        return ObjectSelection(exporter.fixed_roles, by, settings.boxes, totals_in_table)
    roles_by_label = dict(dataset.manifest.labels)
    if "regions/other" in dataset.manifest.counts:
        roles_by_label.setdefault("other", "other")
    roles_by_class = {role: role for role in roles_by_label.values()} if by == "role" else roles_by_label
    available = sorted(roles_by_class)
    if unknown := set(settings.classes) - {*available, CELL_CLASS}:
        raise InputError(f"{dataset.path} has no {by} {min(unknown)!r}; it has {', '.join(available)}")
    classes = tuple(dict.fromkeys(settings.classes or available))
    has_tables = TABLE in map(roles_by_class.get, classes)
    if settings.totals_in_table and not has_tables:
        raise InputError(f"--totals-in-table needs a class of tables; got {', '.join(classes)}")
    return ObjectSelection(classes, by, settings.boxes, totals_in_table and has_tables)


def list_data_files(dataset: Stored, exporter: Exporter) -> list[DataFile]:
    """Return one task for each data file. Raise InputError if a validation split is needed and impossible."""
    paths_by_split = {split: list(paths) for split, paths in groupby(dataset.files, parse_split_name)}
    holdout = None
    if exporter.needs_validation and "train" in paths_by_split and "validation" not in paths_by_split:
        holdout = _choose_holdout(dataset, paths_by_split["train"])
    data_files = []
    for split, paths in paths_by_split.items():
        for index, path in enumerate(paths):
            next_paths = _list_next_paths(dataset, paths, index)
            data_files.append(DataFile(path, holdout if split == "train" else None, next_paths))
    return data_files


def _choose_holdout(dataset: Stored, paths: list[str]) -> Holdout:
    documents = chain.from_iterable(DataFile(path).summarise_documents() for path in paths)
    return choose_holdout(documents, dataset.path)


def _list_next_paths(dataset: Stored, paths: list[str], index: int) -> tuple[str, ...]:
    """Return the files after `paths[index]` that a document which starts in it can reach."""
    remaining_page_count = dataset.manifest.settings.get("max_document_pages", 1) - 1
    stop = index + 1
    while remaining_page_count > 0 and stop < len(paths):
        remaining_page_count -= dataset.row_counts[paths[stop]]
        stop += 1
    return tuple(paths[index + 1 : stop])
