"""Open entries, and run a parser on one in the sandbox."""

import io
import lzma
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from pipelines import storage
from pipelines.readers.limits import MB, check_limit
from pipelines.readers.listing import Entry
from pipelines.readers.registry import Reader
from pipelines.readers.sandbox import Budget, Call
from schemas.errors import InputError

BASE_TIMEOUT_SECONDS = 30  # CPU time of any file; each MB and each finished page adds to it
TIMEOUT_SECONDS_PER_MB = 1
TIMEOUT_SECONDS_PER_PAGE = 2
MEMORY_MB_PER_FILE_MB = 4
_MAX_IN_MEMORY_BYTES = 16 * MB
_ZIP_ENCRYPTED_FLAG = 1


class Opener(ExitStack):
    """A context that keeps each archive open between its members."""

    def __init__(self) -> None:
        super().__init__()
        self._archives: dict[str, zipfile.ZipFile] = {}

    @contextmanager
    def open(self, entry: Entry) -> Iterator[IO[bytes]]:
        """Yield a binary stream.

        Raises:
            InputError: The entry is missing, forbidden, encrypted or corrupt. Other I/O errors may be transient, so
                they propagate and the runner retries the task.
        """
        try:
            with self._open_member(entry) if entry.member else storage.open_file(entry.path) as stream:
                yield stream
        except (PermissionError, FileNotFoundError) as error:
            raise InputError(f"unreadable: {error.strerror}") from error
        except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError) as error:
            raise InputError("broken: not a readable member of its zip archive") from error

    def _open_member(self, entry: Entry) -> IO[bytes]:
        if entry.path not in self._archives:
            file = self.enter_context(storage.open_file(entry.path))
            self._archives[entry.path] = self.enter_context(zipfile.ZipFile(file))
        archive = self._archives[entry.path]
        if archive.getinfo(entry.member).flag_bits & _ZIP_ENCRYPTED_FLAG:
            raise InputError("encrypted")
        return archive.open(entry.member)

    def read_bytes(self, entry: Entry, max_size: int = -1) -> bytes:
        with self.open(entry) as stream:
            return stream.read(max_size)

    @contextmanager
    def prepare_call(
        self, entry: Entry, reader: Reader, parse: Callable[..., Iterable[Any]], *arguments: Any
    ) -> Iterator[Call]:
        """Yield a sandbox call of `parse(stream, *arguments)` with the limits of `reader`; it is valid in the context.

        Raises:
            InputError: The file exceeds the reader's size limit, or cannot be opened.
        """
        size_mb = entry.size / MB
        check_limit(size_mb, reader.max_file_mb, "MB")
        budget = Budget(
            memory_mb=round(reader.max_memory_mb + MEMORY_MB_PER_FILE_MB * size_mb),
            seconds=BASE_TIMEOUT_SECONDS + TIMEOUT_SECONDS_PER_MB * size_mb,
            seconds_per_item=TIMEOUT_SECONDS_PER_PAGE,
        )
        with self._stage_content(entry) as content:
            yield Call(_parse_content, (content, entry.suffix, parse, arguments), reader.module_path, budget)

    @contextmanager
    def _stage_content(self, entry: Entry) -> Iterator[str | bytes]:
        """Yield a local path or the bytes, so that the child process needs no access to archives or object stores."""
        if not entry.member and not storage.is_remote(entry.path):
            yield entry.path
        elif entry.size <= _MAX_IN_MEMORY_BYTES:
            yield self.read_bytes(entry)
        else:
            with tempfile.NamedTemporaryFile() as copy:
                with self.open(entry) as stream:
                    shutil.copyfileobj(stream, copy, MB)
                copy.flush()
                yield copy.name


def _parse_content(
    content: str | bytes, suffix: str, parse: Callable[..., Iterable[Any]], arguments: tuple[Any, ...]
) -> Iterator[Any]:
    """Run in the child process. Every failure becomes an InputError that quotes nothing from the file."""
    try:
        with open(content, "rb") if isinstance(content, str) else io.BytesIO(content) as stream:
            yield from parse(stream, *arguments)
    except InputError:
        raise
    except Exception as error:  # third-party parsers raise any type for malformed input
        cause = type(error).__name__
        if isinstance(error, OSError) and error.strerror:
            cause = error.strerror
        elif isinstance(error, TypeError) and suffix == ".json":
            cause = "a value has the wrong type, such as text or null for a number"
        elif isinstance(error, KeyError) and suffix in (".json", ".xml"):
            cause = f"a record lacks {error}"  # a key that the reader requested, not file content
        raise InputError(f"broken: not a readable {suffix[1:].upper()} file ({cause})") from error
