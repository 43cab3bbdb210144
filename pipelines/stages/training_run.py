"""The output directory of a resumable training run, of a model or of a detector."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice

from pipelines import storage
from pipelines.storage.journal import Inventory
from pipelines.storage.output_directory import OutputDirectory
from schemas.manifest import Manifest

TRAINING_STATE = "training.safetensors"


@dataclass(frozen=True)
class TrainingRun:
    """A locked directory. Call `read_state`, `write_states` and `finish` in that order.

    Attributes:
        is_resumed: Whether the directory holds an interrupted run with the settings of `plan`.
        output_names: The files that the run writes, besides TRAINING_STATE and the card.
    """

    directory: OutputDirectory
    plan: Manifest
    is_resumed: bool
    input_paths: Sequence[str]
    output_names: Collection[str]

    def read_state(self) -> bytes | None:
        """Return the last state of the interrupted run. Raise InputError if training would lose a file."""
        has_state = TRAINING_STATE in self._check_files().unchanged and self.is_resumed
        return storage.read_bytes(self.directory.get_path(TRAINING_STATE)) if has_state else None

    def write_states(self, states: Iterable[bytes]) -> None:
        """Store each state in turn. An earlier result stays until the first one arrives."""
        states = iter(states)
        first_state = list(islice(states, 1))
        self.directory.begin(self.plan, self._check_files(), self.is_resumed)
        for state in chain(first_state, states):
            self.directory.write_file(TRAINING_STATE, state)

    def finish(self, files: Mapping[str, bytes]) -> None:
        """Write the result's `files` by name, complete the directory and delete the state."""
        with self.directory.open_writer() as writer:
            for name, data in files.items():
                writer.write(name, data)
        self.directory.finish(self.plan)
        storage.delete_files([self.directory.get_path(TRAINING_STATE)])

    def _check_files(self) -> Inventory:
        names = {TRAINING_STATE, *self.output_names}
        return self.directory.check_files(input_paths=self.input_paths, is_output_name=names.__contains__)


@contextmanager
def open_training_run(
    output: str | os.PathLike[str],
    plan: Manifest,
    *,
    overwrite: bool,
    resumable_keys: Collection[str],
    input_paths: Sequence[str],
    output_names: Collection[str],
) -> Iterator[TrainingRun | None]:
    """Lock `output` and yield its run, or None if it already holds the complete result of `plan`.

    An interrupted run may continue with other values of the settings `resumable_keys`, and on any device.
    """
    directory = OutputDirectory(storage.resolve_path(output))
    with directory.hold_lock(plan.kind):
        ignored_keys = ["device", *(() if directory.is_complete else resumable_keys)]
        is_resumed = directory.check_settings(plan, overwrite, ignored_keys) is not None
        if is_resumed and directory.is_complete:
            directory.release_lock()
            yield None
        else:
            yield TrainingRun(directory, plan, is_resumed, input_paths, output_names)
