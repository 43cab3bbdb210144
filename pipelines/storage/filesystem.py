"""File access on local, `gs://` and `s3://` paths. Writes are atomic, and local paths never import Beam."""

import contextlib
import glob
import io
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, TYPE_CHECKING

from pipelines.storage.file_status import FileStatus
from schemas.errors import InputError

if TYPE_CHECKING:
    from pipelines.storage.object_stores import ObjectStore

MAX_CONCURRENT_REQUESTS = 16
_TEMPORARY_PREFIX = ".pagefoundry-partial-"
_URL_SCHEME = re.compile(r"[a-zA-Z][-a-zA-Z0-9+.]*://")
_WILDCARD_COMPONENT = re.compile(r"[^/]*[*?[]")


def configure_object_stores(beam_flags: Sequence[str]) -> None:
    """Set this process's endpoints and credentials from Beam's `--s3_*` flags. No flags change nothing."""
    if beam_flags:
        from pipelines.storage import object_stores

        object_stores.configure_clients(beam_flags)


def _get_object_store(path: str) -> ObjectStore:
    from pipelines.storage import object_stores

    return object_stores.get_object_store(path)


def is_remote(path: str) -> bool:
    return _URL_SCHEME.match(path) is not None


def resolve_path(path: str | os.PathLike[str]) -> str:
    """Return an absolute path, valid in workers that have another working directory."""
    path = os.fspath(path)
    if not is_remote(path):
        return os.path.abspath(os.path.expanduser(path))
    if not path.startswith(("gs://", "s3://")):
        raise InputError(f"cannot open {path}: the supported URL schemes are gs:// and s3://")
    return path.rstrip("/")


def resolve_links(path: str) -> str:
    """Return the canonical path, which is equal for all symbolic links to one file."""
    return resolve_path(path) if is_remote(path) else os.path.realpath(resolve_path(path))


def join_path(directory: str, *names: str) -> str:
    return "/".join([directory.rstrip("/"), *names])


def get_status(path: str) -> FileStatus | None:
    """Return the status of a file, named by `path`, or None if it does not exist."""
    if is_remote(path):
        return _get_object_store(path).get_status(path)
    return FileStatus.from_stat(path, os.stat(path)) if os.path.isfile(path) else None


def is_file(path: str) -> bool:
    return get_status(path) is not None


def get_size(path: str) -> int | None:
    """Return the size in bytes, or None if the file does not exist."""
    status = get_status(path)
    return status.size if status else None


def list_statuses(directory: str) -> Iterator[FileStatus]:
    """Yield every file under `directory`, named relative to it, unordered. Symbolic links are followed."""
    if is_remote(directory):
        return _get_object_store(directory).list_statuses(join_path(directory, ""))
    return _walk_directory(directory, "", frozenset())


def _walk_directory(directory: str, prefix: str, ancestors: frozenset[str]) -> Iterator[FileStatus]:
    canonical_path = os.path.realpath(directory)
    if canonical_path in ancestors:
        return
    try:
        entries = list(os.scandir(directory))
    except FileNotFoundError, NotADirectoryError:
        return
    for entry in entries:
        name = prefix + entry.name
        if os.path.isdir(entry):
            yield from _walk_directory(entry.path, f"{name}/", ancestors | {canonical_path})
            continue
        with contextlib.suppress(FileNotFoundError):  # a worker renamed its temporary file meanwhile
            if os.path.isfile(entry):
                yield FileStatus.from_stat(name, entry.stat())
            elif entry.is_symlink():
                yield FileStatus.from_stat(name, entry.stat(follow_symlinks=False))


def list_files(directory: str) -> Iterator[tuple[str, int]]:
    """Yield the relative name and size of every file under `directory`, unordered."""
    return ((status.name, status.size) for status in list_statuses(directory))


def find_matching_files(directory: str, pattern: str) -> list[str]:
    """Return the sorted paths under `directory` whose relative names match the regular expression `pattern`."""
    return sorted(join_path(directory, name) for name, _ in list_files(directory) if re.fullmatch(pattern, name))


def expand_glob(pattern: str) -> list[tuple[str, int]]:
    """Return the path and size of each matching file. `**` spans directories, also in `**.pdf`."""
    pattern = re.sub(r"\*\*(?=[^/])", "**/*", pattern)
    if not is_remote(pattern):
        paths = glob.iglob(pattern, recursive=True, include_hidden=True)
        return [(path, os.path.getsize(path)) for path in paths if os.path.isfile(path)]
    wildcard = _WILDCARD_COMPONENT.search(pattern)
    directory = pattern[: wildcard.start() if wildcard else pattern.rindex("/") + 1]
    expression = re.compile(glob.translate(pattern.removeprefix(directory), recursive=True, include_hidden=True))
    return [(directory + name, size) for name, size in list_files(directory) if expression.match(name)]


def open_file(path: str) -> IO[bytes]:
    """Open a seekable binary stream for reading."""
    return _get_object_store(path).open_object(path) if is_remote(path) else open(path, "rb")


def read_bytes(path: str) -> bytes:
    """Raise InputError if `path` is not a file."""
    try:
        return _get_object_store(path).read_object(path) if is_remote(path) else Path(path).read_bytes()
    except IsADirectoryError as error:
        raise InputError(f"{path} is a directory, not a file") from error
    except (FileNotFoundError, NotADirectoryError) as error:
        raise InputError(f"{path} does not exist") from error


def write_bytes(path: str, data: bytes) -> None:
    write_stream(path, io.BytesIO(data))


def write_stream(path: str, stream: IO[bytes]) -> None:
    """Copy a seekable stream to `path`. On failure, raise OSError and leave any existing file as it was."""
    stream.seek(0)
    if is_remote(path):
        _get_object_store(path).write_object(path, stream)
        return
    directory = os.path.dirname(path) or "."
    temporary_path = os.path.join(directory, _TEMPORARY_PREFIX + uuid.uuid4().hex)
    try:
        os.makedirs(directory, exist_ok=True)
        with open(temporary_path, "wb") as file:
            shutil.copyfileobj(stream, file)
        os.replace(temporary_path, path)
    except OSError as error:
        with contextlib.suppress(OSError):
            os.unlink(temporary_path)
        raise OSError(f"could not write {path}: {error.strerror or error}") from error


def is_temporary_file(name: str) -> bool:
    """Whether `name` is the partial file that a process leaves when it is killed during `write_stream`."""
    return name.rpartition("/")[2].startswith(_TEMPORARY_PREFIX)


def delete_files(paths: Iterable[str]) -> None:
    """Delete files of one directory tree, in batches on an object store. Missing files are ignored."""
    paths = list(paths)
    if paths and is_remote(paths[0]):
        _get_object_store(paths[0]).delete_objects(paths)
        return
    for path in paths:
        Path(path).unlink(missing_ok=True)


def remove_if_empty(directory: str) -> None:
    """Object stores have no directories, so this affects only local paths."""
    if not is_remote(directory):
        with contextlib.suppress(OSError):
            os.rmdir(directory)


def map_concurrently[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply an I/O-bound `function` in threads, and return its results in order."""
    with ThreadPoolExecutor(MAX_CONCURRENT_REQUESTS) as executor:
        return list(executor.map(function, items, buffersize=4 * MAX_CONCURRENT_REQUESTS))
