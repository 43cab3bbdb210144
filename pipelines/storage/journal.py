"""The record of the files that pagefoundry wrote in an output directory.

An entry is stored before its file is written, so the journal also covers a killed run. Workers add segments
independently. A segment is a JSON Lines file of `[name, size, algorithm, digest]`, named by its own hash.
"""

import hashlib
import io
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple

import xxhash

from pipelines import storage
from pipelines.storage.fingerprint import compute_fingerprint

MAX_SEGMENT_BYTES = 8 * 2**20
_HASH_CONSTRUCTORS: dict[str, Callable[[], Any]] = {
    "md5": lambda: hashlib.md5(usedforsecurity=False),
    "xxh3": xxhash.xxh3_128,
}


class Signature(NamedTuple):
    """The size in bytes and the hash of one version of a file."""

    size: int
    algorithm: str
    digest: str


@dataclass
class Inventory:
    """The relative names of an output directory's files, by ownership.

    `unchanged` files match a journal entry. `truncated` files are shorter than one, `modified` files differ in
    another way, and `foreign` files have no entry. `missing` files have an entry but do not exist.
    """

    unchanged: list[str] = field(default_factory=list)
    truncated: list[str] = field(default_factory=list)
    modified: list[str] = field(default_factory=list)
    foreign: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)


def _compute_digest(stream: IO[bytes], algorithm: str) -> str:
    return hashlib.file_digest(stream, _HASH_CONSTRUCTORS[algorithm]).hexdigest()  # type: ignore[call-overload]


@dataclass(frozen=True)
class Journal:
    """`root` is the output directory, and `directory` holds the segments."""

    root: str
    directory: str

    def compute_signature(self, stream: IO[bytes]) -> Signature:
        """Object stores list MD5 digests, which saves a download when verifying. Locally, XXH3 is faster."""
        algorithm = "md5" if storage.is_remote(self.root) else "xxh3"
        size = stream.seek(0, io.SEEK_END)
        stream.seek(0)
        return Signature(size, algorithm, _compute_digest(stream, algorithm))

    def add_entries(self, entries: Iterable[tuple[str, Signature]]) -> None:
        lines = (json.dumps([name, *signature]) + "\n" for name, signature in entries)
        self._write_segment("".join(lines).encode())

    def _write_segment(self, data: bytes) -> str:
        path = storage.join_path(self.directory, f"{compute_fingerprint(data, 32)}.jsonl")
        storage.write_bytes(path, data)
        return path

    def _group_segments(self) -> Iterator[list[str]]:
        """Yield lists of segment paths that total at most MAX_SEGMENT_BYTES, or hold one larger segment."""
        group: list[str] = []
        group_size = 0
        for name, size in list(storage.list_files(self.directory)):
            if not name.endswith(".jsonl"):
                continue
            if group and group_size + size > MAX_SEGMENT_BYTES:
                yield group
                group = []
                group_size = 0
            group.append(storage.join_path(self.directory, name))
            group_size += size
        if group:
            yield group

    def _read_lines(self, paths: list[str]) -> list[bytes]:
        """Drop a line that a power failure cut short. Its file then counts as foreign, which is safe."""
        segments = storage.map_concurrently(storage.read_bytes, paths)
        return [line for segment in segments for line in segment.splitlines(keepends=True) if line.endswith(b"]\n")]

    def read_entries(self) -> Iterator[tuple[str, Signature]]:
        for paths in self._group_segments():
            for line in self._read_lines(paths):
                name, *signature = json.loads(line)
                yield name, Signature(*signature)

    def compact_segments(self) -> None:
        """Merge small segments, so that the next run reads the journal in few requests."""
        for paths in self._group_segments():
            if len(paths) > 1:
                merged_path = self._write_segment(b"".join(sorted(set(self._read_lines(paths)))))
                storage.delete_files(path for path in paths if path != merged_path)

    def delete_segments(self) -> None:
        storage.delete_files(path for paths in self._group_segments() for path in paths)

    def classify_files(self, statuses: Iterable[storage.FileStatus]) -> Inventory:
        """Compare files with their entries. A file is read only if its listing does not decide the question."""
        signatures_by_name: dict[str, list[Signature]] = {}
        for name, signature in self.read_entries():
            signatures_by_name.setdefault(name, []).append(signature)
        inventory = Inventory()
        for status in statuses:
            signatures = signatures_by_name.pop(status.name, None)
            if signatures is None:
                inventory.foreign.append(status.name)
            elif self._matches_any(status, signatures):
                inventory.unchanged.append(status.name)
            elif any(status.size < signature.size for signature in signatures):
                inventory.truncated.append(status.name)
            else:
                inventory.modified.append(status.name)
        inventory.missing = list(signatures_by_name)
        return inventory

    def _matches_any(self, status: storage.FileStatus, signatures: list[Signature]) -> bool:
        candidates = [signature for signature in signatures if signature.size == status.size]
        digests = {signature.digest for signature in candidates}
        if status.md5 in digests:
            return True
        for algorithm in {signature.algorithm for signature in candidates}:
            with storage.open_file(storage.join_path(self.root, status.name)) as file:
                if _compute_digest(file, algorithm) in digests:
                    return True
        return False
