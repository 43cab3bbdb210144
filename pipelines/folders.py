"""Reads stored corpora and datasets."""

import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import pyarrow as pa

from pipelines import storage
from pipelines.storage.fingerprint import compute_fingerprint
from pipelines.storage.output_directory import MANIFEST, UNFINISHED, describe_kind
from pipelines.storage.parquet import read_row_count, read_table
from schemas.arrow import LAYOUT_COLUMNS, table_to_layouts
from schemas.errors import InputError
from schemas.layout import Layout
from schemas.manifest import Manifest

_DATA_FILE_PATTERN = r"[a-z]+-[\d-]+\.parquet"


class Stored:
    """A complete corpus or dataset. `files` holds the sorted paths of its data files.

    Raise InputError if `path` is unfinished, is none of `kinds`, or lacks a data file.
    """

    def __init__(self, path: str | os.PathLike[str], *kinds: str) -> None:
        self.path = storage.resolve_path(path)
        expected_kind = " or ".join(kinds)
        if storage.is_file(storage.join_path(self.path, UNFINISHED)):
            raise InputError(f"{path} is unfinished; run the command that writes it again")
        manifest_path = storage.join_path(self.path, MANIFEST)
        if not storage.is_file(manifest_path):
            if os.path.exists(self.path):
                raise InputError(f"{path} is not a {expected_kind}: it has no {MANIFEST}")
            raise InputError(f"there is no {expected_kind} at {path}")
        self.manifest = Manifest.from_json(storage.read_bytes(manifest_path), manifest_path)
        if self.manifest.kind not in kinds:
            raise InputError(f"{path} is {describe_kind(self.manifest.kind)}, not a {expected_kind}")
        self.files = self._find_data_files()

    def _find_data_files(self) -> list[str]:
        """The manifest names the data files, except in format version 1."""
        paths = storage.find_matching_files(storage.join_path(self.path, "data"), _DATA_FILE_PATTERN)
        if self.manifest.row_counts:
            paths = [path for path in paths if path.removeprefix(f"{self.path}/") in self.manifest.row_counts]
        expected_count = self.manifest.counts["files"]
        if len(paths) != expected_count:
            raise InputError(f"{self.path} should have {expected_count} data files and has {len(paths)}")
        return paths

    @property
    def identity(self) -> str:
        return compute_fingerprint([self.manifest.settings, self.manifest.counts["pages"]])

    @property
    def directories(self) -> list[str]:
        """The directories whose files are read, each of which may be a symbolic link."""
        return [self.path, storage.join_path(self.path, "data"), storage.join_path(self.path, "pdf")]

    @cached_property
    def row_counts(self) -> dict[str, int]:
        """The rows of each of `files`. Only format version 1 requires opening them."""
        if not self.manifest.row_counts:
            return dict(zip(self.files, storage.map_concurrently(read_row_count, self.files), strict=True))
        return {path: self.manifest.row_counts[path.removeprefix(f"{self.path}/")] for path in self.files}

    @property
    def has_totals_in_table(self) -> bool:
        return has_totals_in_table(self.manifest.settings)

    def require_images(self) -> None:
        if self.manifest.settings.get("layouts_only"):
            raise InputError(f"{self.path} holds layouts only; render them with generate --layouts")

    def read_tables(self, columns: list[str] | None = None) -> Iterator[pa.Table]:
        """Yield one table for each data file."""
        return (read_table(path, columns) for path in self.files)

    def layouts(self, max_count: int | None = None) -> list[Layout]:
        """Return up to `max_count` non-empty layouts in file order. Raise InputError if none exists."""
        layouts: list[Layout] = []
        for table in self.read_tables(LAYOUT_COLUMNS):
            layouts += [layout for layout in table_to_layouts(table) if layout.regions]
            if max_count and len(layouts) >= max_count:
                break
        if not layouts:
            raise InputError(f"{self.path} has no page with a region")
        return layouts[:max_count]


def get_model_descriptions(settings: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return a dataset's entries for the models that sampled its layouts, directly or through `--layouts`."""
    return settings.get("models") or settings.get("source_models", [])


def has_totals_in_table(settings: Mapping[str, Any]) -> bool:
    """Whether every model in a dataset's `settings` was trained on labels whose tables take in their totals."""
    models = get_model_descriptions(settings)
    return bool(models) and all(model.get("defaults", {}).get("totals_in_table") for model in models)


def parse_split_name(path: str) -> str:
    """Return the split of a data file, which is named `<split>-<first index>.parquet`."""
    return path.rpartition("/")[2].partition("-")[0]
