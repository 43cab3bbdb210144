"""Writes files into an output directory, each after its journal entry."""

import io
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from typing import IO, Self

from pipelines import storage
from pipelines.storage.journal import Journal, Signature
from pipelines.storage.lock import RunLock
from schemas.errors import InputError

MAX_BUFFERED_BYTES = 16 * 2**20
# No command reads these files, so a version that the user wrote or edited stays in place of ours.
DESCRIPTIVE_FILES = frozenset({"README.md", "preview.png"})


class OutputWriter:
    """A context manager that buffers files, so that many share one journal segment. They are written in order.

    `protected_names` are the existing files that pagefoundry did not write, or that changed since.
    """

    def __init__(self, journal: Journal, lock: RunLock, protected_names: frozenset[str]) -> None:
        self._journal = journal
        self._lock = lock
        self._protected_names = protected_names
        self._pending: list[tuple[str, Signature, IO[bytes]]] = []
        self._pending_bytes = 0
        self._temporary_files = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        with self._temporary_files:
            if error_type is None:
                self.flush()

    def write(self, name: str, data: bytes | Iterable[bytes]) -> int | None:
        """Queue a file by its relative name, and return its size. Chunks are spooled to a temporary file.

        Return None if the user's own descriptive file stays. Raise InputError for any other protected file.
        """
        stream = io.BytesIO(data) if isinstance(data, bytes) else self._spool_chunks(data)
        if name in self._protected_names and not self._is_truncated_copy(name, stream):
            if name in DESCRIPTIVE_FILES:
                return None
            raise InputError(describe_conflict(storage.join_path(self._journal.root, name)))
        signature = self._journal.compute_signature(stream)
        self._pending.append((name, signature, stream))
        self._pending_bytes += signature.size
        if self._pending_bytes > MAX_BUFFERED_BYTES:
            self.flush()
        return signature.size

    def flush(self) -> None:
        if not self._pending:
            return
        self._lock.verify()
        self._journal.add_entries((name, signature) for name, signature, _ in self._pending)
        for name, _, stream in self._pending:
            storage.write_stream(storage.join_path(self._journal.root, name), stream)
        self._pending.clear()
        self._pending_bytes = 0

    def _spool_chunks(self, chunks: Iterable[bytes]) -> IO[bytes]:
        stream = self._temporary_files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        stream.writelines(chunks)
        return stream

    def _is_truncated_copy(self, name: str, stream: IO[bytes]) -> bool:
        """Whether the existing file is a prefix of the new content, so that replacing it loses nothing."""
        existing = storage.read_bytes(storage.join_path(self._journal.root, name))
        stream.seek(0)
        return stream.read(len(existing)) == existing


def describe_conflict(path: str) -> str:
    return f"{path} was edited or added by someone else and would be lost; move or delete it, then run again"
