"""The life cycle of an output directory: lock, check, begin, write, finish.

Only files that the journal lists, and that are unchanged since, are ever deleted or replaced.
"""

import json
import os
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from pipelines import storage
from pipelines.storage.journal import Inventory, Journal
from pipelines.storage.lock import RunLock
from pipelines.storage.output_writer import DESCRIPTIVE_FILES, OutputWriter, describe_conflict
from schemas.errors import InputError
from schemas.manifest import Manifest

MANIFEST = "manifest.json"
UNFINISHED = "unfinished.json"
STATE_DIRECTORY = ".pagefoundry"
_PROTECTED_NAMES = "protected.json"
_PLACEHOLDER_FILES = (".DS_Store", ".gitkeep")
_NO_JOURNAL_MESSAGE = (
    "{} has no record of which files pagefoundry wrote (release 0.6 kept none), so it cannot be replaced or "
    "extended; delete the directory or choose another"
)


@dataclass(frozen=True)
class OutputDirectory:
    """One run's handle on the absolute `path`. Workers get a pickled copy, with the same `run_id`."""

    path: str
    run_id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def get_path(self, *names: str) -> str:
        return storage.join_path(self.path, *names)

    def get_scratch_path(self, *names: str) -> str:
        """Return a path for an intermediate file, which needs no journal entry and is deleted when the run ends."""
        return self.get_path(STATE_DIRECTORY, "scratch", self.run_id, *names)

    @property
    def journal(self) -> Journal:
        return Journal(self.path, self.get_path(STATE_DIRECTORY, "journal"))

    @property
    def lock(self) -> RunLock:
        return RunLock(self.path, self.get_path(STATE_DIRECTORY, "locks"), self.run_id)

    @property
    def is_complete(self) -> bool:
        return storage.is_file(self.get_path(MANIFEST)) and not storage.is_file(self.get_path(UNFINISHED))

    def read_existing_manifest(self, kind: str) -> Manifest | None:
        """Return the plan or manifest of an earlier run. Raise InputError if the directory holds anything else."""
        if storage.is_file(self.path):
            raise InputError(f"{self.path} is a file, not a directory")
        for path in (self.get_path(UNFINISHED), self.get_path(MANIFEST)):
            if storage.is_file(path):
                manifest = Manifest.from_json(storage.read_bytes(path), path)
                if manifest.kind != kind:
                    raise InputError(
                        f"{self.path} holds {describe_kind(manifest.kind)}, not {describe_kind(kind)}; "
                        "choose another directory"
                    )
                return manifest
        for status in self._list_content():
            if status.name not in _PLACEHOLDER_FILES and not storage.is_temporary_file(status.name):
                raise InputError(
                    f"{self.path} already holds other files, such as {status.name}; choose an empty directory"
                )
        return None

    def read_final_manifest(self) -> Manifest | None:
        """Return None if the directory is unfinished, as after a job that was only built or submitted."""
        path = self.get_path(MANIFEST)
        return Manifest.from_json(storage.read_bytes(path), path) if self.is_complete else None

    def check_settings(self, plan: Manifest, overwrite: bool, ignored_keys: Collection[str] = ()) -> Manifest | None:
        """Return the earlier run that `plan` continues, or None if the run starts afresh.

        Raise InputError if files were written with other settings or library versions and `overwrite` is false.
        """
        existing = self.read_existing_manifest(plan.kind)
        if existing is None or overwrite:
            return None
        old_settings = _flatten_settings(existing)
        new_settings = _flatten_settings(plan)
        keys = sorted((old_settings.keys() | new_settings.keys()) - set(ignored_keys))
        changed_keys = [key for key in keys if old_settings.get(key) != new_settings.get(key)]
        if not changed_keys:
            return existing
        if existing.format_version == 1:
            raise InputError(_NO_JOURNAL_MESSAGE.format(self.path))
        if not self.is_complete and not self._has_recorded_data():
            return None
        key = changed_keys[0]
        raise InputError(
            f"{self.path} was written with {key} {old_settings.get(key)}, not {new_settings.get(key)}; "
            "choose another directory or pass --overwrite"
        )

    def check_files(
        self,
        resume: bool = False,
        input_paths: Iterable[str] = (),
        is_output_name: Callable[[str], bool] = lambda name: False,
    ) -> Inventory:
        """Raise InputError if the run would lose a file. This changes nothing.

        Args:
            resume: whether the earlier run's files stay, so that a truncated one can be completed.
            input_paths: the files, and the directories of files, that the run reads.
            is_output_name: whether the run will write a file of this relative name. The writer refuses a conflict
                that this misses, but only after the earlier run's files are deleted.
        """
        canonical_inputs = check_inputs_outside(self.path, input_paths)
        inventory = self.list_inventory()
        is_recorded = any((inventory.unchanged, inventory.truncated, inventory.modified, inventory.missing))
        has_content = any(name not in _PLACEHOLDER_FILES for name in inventory.foreign)
        if not is_recorded and (self.is_complete or (has_content and self._has_format_1_plan())):
            raise InputError(_NO_JOURNAL_MESSAGE.format(self.path))
        conflicts = [*inventory.modified, *filter(is_output_name, inventory.foreign)]
        if not resume:
            conflicts += inventory.truncated
        if conflict := min(set(conflicts) - DESCRIPTIVE_FILES, default=None):
            raise InputError(describe_conflict(self.get_path(conflict)))
        if canonical_inputs and not storage.is_remote(self.path):
            self._check_linked_inputs(inventory.unchanged, canonical_inputs)
        return inventory

    def list_inventory(self) -> Inventory:
        statuses = self._list_content()
        return self.journal.classify_files(status for status in statuses if status.name not in (MANIFEST, UNFINISHED))

    @contextmanager
    def hold_lock(self, kind: str) -> Iterator[None]:
        """Acquire the lock, and release it if the body raises. Otherwise `finish` releases it."""
        self.read_existing_manifest(kind)  # a directory of other files gets no lock file
        existed = os.path.isdir(self.path)
        self.lock.acquire()
        try:
            yield
        except BaseException:
            self.release_lock()
            if not existed:
                storage.remove_if_empty(self.path)
            raise

    def release_lock(self) -> None:
        """Also delete the intermediate files of this run and of killed ones. A second call has no effect."""
        scratch_directory = self.get_path(STATE_DIRECTORY, "scratch")
        if self.lock.is_held:
            names = [name for name, _ in storage.list_files(scratch_directory)]
            _delete_from_tree(scratch_directory, names)
            storage.remove_if_empty(scratch_directory)
        self.lock.release()
        storage.remove_if_empty(self.lock.directory)
        storage.remove_if_empty(self.get_path(STATE_DIRECTORY))

    def begin(self, plan: Manifest, inventory: Inventory, resume: bool = False) -> None:
        """Mark the directory unfinished and, unless `resume`, delete the earlier run's files."""
        self.lock.verify()
        marker_path = self.get_path(UNFINISHED)
        manifest_path = self.get_path(MANIFEST)
        if storage.is_file(manifest_path):
            # Until the old files are deleted, the marker must state the settings that they were written with.
            storage.write_bytes(marker_path, storage.read_bytes(manifest_path))
            storage.delete_files([manifest_path])
        temporary_names = set(filter(storage.is_temporary_file, inventory.foreign))
        _delete_from_tree(self.path, temporary_names)
        if not resume:
            _delete_from_tree(self.path, inventory.unchanged)
            self.journal.delete_segments()
        protected_names = {*inventory.foreign, *inventory.modified, *inventory.truncated} - temporary_names
        storage.write_bytes(self.get_scratch_path(_PROTECTED_NAMES), json.dumps(sorted(protected_names)).encode())
        _read_protected_names.cache_clear()
        storage.write_bytes(marker_path, plan.to_json())

    def open_writer(self) -> OutputWriter:
        """Return a context manager that writes files. `begin` must have run."""
        return OutputWriter(self.journal, self.lock, _read_protected_names(self))

    def write_file(self, name: str, data: bytes) -> None:
        with self.open_writer() as writer:
            writer.write(name, data)

    def finish(self, manifest: Manifest) -> None:
        self.lock.verify()
        self.journal.compact_segments()
        storage.write_bytes(self.get_path(MANIFEST), manifest.to_json())
        storage.delete_files([self.get_path(UNFINISHED)])
        self.release_lock()

    def _list_content(self) -> Iterator[storage.FileStatus]:
        statuses = storage.list_statuses(self.path)
        return (status for status in statuses if not status.name.startswith(f"{STATE_DIRECTORY}/"))

    def _has_recorded_data(self) -> bool:
        names = (name for name, _ in self.journal.read_entries() if name not in DESCRIPTIVE_FILES)
        return any(storage.is_file(self.get_path(name)) for name in names)

    def _has_format_1_plan(self) -> bool:
        path = self.get_path(UNFINISHED)
        return storage.is_file(path) and Manifest.from_json(storage.read_bytes(path), path).format_version == 1

    def _check_linked_inputs(self, names: list[str], canonical_inputs: set[str]) -> None:
        """Raise InputError if symbolic links make one of the files `names` an input."""
        resolve_directory = lru_cache(maxsize=None)(storage.resolve_links)
        for name in names:
            directory, base_name = os.path.split(self.get_path(name))
            directory = resolve_directory(directory)
            if directory in canonical_inputs or storage.join_path(directory, base_name) in canonical_inputs:
                raise InputError(f"{self.get_path(name)} is linked to an input; choose another output directory")


@lru_cache(maxsize=1)
def _read_protected_names(output: OutputDirectory) -> frozenset[str]:
    output.lock.verify()
    return frozenset(json.loads(storage.read_bytes(output.get_scratch_path(_PROTECTED_NAMES))))


def _flatten_settings(manifest: Manifest) -> dict[str, Any]:
    """Return the settings and library versions as they compare after a JSON round trip."""
    return json.loads(json.dumps(manifest.settings | manifest.environment.get("versions", {})))


def _delete_from_tree(root: str, names: Collection[str]) -> None:
    """Delete files by relative name, and the directories below `root` that this leaves empty."""
    storage.delete_files(storage.join_path(root, name) for name in names)
    directories = {name.rpartition("/")[0] for name in names}
    for directory in sorted(directories, reverse=True):
        while directory:
            storage.remove_if_empty(storage.join_path(root, directory))
            directory = directory.rpartition("/")[0]


def check_inputs_outside(output_path: str, input_paths: Iterable[str]) -> set[str]:
    """Return the canonical input paths. Raise InputError if the output directory is or holds one of them."""
    output_prefix = storage.join_path(storage.resolve_links(output_path), "")
    canonical_inputs = {storage.resolve_links(path) for path in input_paths}
    for path in sorted(canonical_inputs):
        if storage.join_path(path, "").startswith(output_prefix):
            raise InputError(f"the output {output_path} is or holds the input {path}; choose another directory")
    return canonical_inputs


def describe_kind(kind: str) -> str:
    return "an export" if kind == "export" else f"a {kind}"
