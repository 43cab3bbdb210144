"""List files, directories, globs and zip archives as entries. Archives are read in place and never unpacked."""

import os
import posixpath
import re
import zipfile
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from pipelines import storage
from pipelines.readers.limits import MB, check_limit
from pipelines.readers.source import SkippedFile
from pipelines.storage.output_directory import MANIFEST, STATE_DIRECTORY, check_inputs_outside
from pipelines.storage.output_writer import DESCRIPTIVE_FILES
from schemas.errors import InputError

MAX_ARCHIVE_MEMBERS = 2_000_000
MAX_COMPRESSION_RATIO = 500
_MAX_UNCHECKED_MEMBER_BYTES = 16 * MB  # smaller members may have any compression ratio
_MAX_UNCHECKED_ARCHIVE_BYTES = 256 * MB
# Files of pagefoundry's own outputs that describe or repeat the pages.
_DERIVED_FILES = {MANIFEST, *DESCRIPTIVE_FILES, "label_studio.json"}
_HIDDEN = re.compile(r"(^|/)(\.[^./]|__MACOSX/|Thumbs\.db$|desktop\.ini$|~\$)")
_FIRST_WILDCARD_COMPONENT = re.compile(r"[^/]*[*?[]")

InputPaths = Sequence[str | os.PathLike[str]]


class Entry(NamedTuple):
    """An input file.

    Attributes:
        path: The file, or the archive that contains it.
        member: Its name in the archive, or "".
        key: Its name without the directories above its input, so that ids do not depend on the input's location.
        size: In bytes, uncompressed.
        version: Changes with the content: a modification time or a checksum.
    """

    path: str
    member: str
    key: str
    size: int
    version: str = ""

    @property
    def name(self) -> str:
        return f"{self.path}/{self.member}" if self.member else self.path

    @property
    def suffix(self) -> str:
        return posixpath.splitext(self.name)[1].lower()


class Listing(NamedTuple):
    """Entries in a deterministic order, and the paths that could not be listed."""

    entries: list[Entry]
    skipped: list[SkippedFile]


def list_inputs(inputs: InputPaths, excluded_directory: str | None = None) -> Listing:
    """List every file of `inputs` once, except hidden files and those in `excluded_directory`.

    Raises:
        InputError: An input does not exist or contains no files, or `excluded_directory` is or holds it.
    """
    if excluded_directory:
        check_inputs_outside(excluded_directory, map(storage.resolve_path, inputs))
    excluded_prefix = storage.join_path(storage.resolve_links(excluded_directory), "") if excluded_directory else None
    resolve_directory = cache(storage.resolve_links)
    visited_paths = set()
    listing = Listing([], [])
    for input_index, input_path in enumerate(inputs):
        for file in _list_input(input_path):
            directory, base_name = posixpath.split(file.path)
            real_path = storage.join_path(resolve_directory(directory), base_name)
            if real_path in visited_paths or (excluded_prefix and real_path.startswith(excluded_prefix)):
                continue
            visited_paths.add(real_path)
            entry = file._replace(key=f"{input_index}/{file.key}")
            try:
                listing.entries.extend(_list_archive(entry) if entry.suffix == ".zip" else [entry])
            except InputError as error:
                listing.skipped.append(SkippedFile(entry.path, str(error)))
    return listing


def _list_input(input_path: str | os.PathLike[str]) -> list[Entry]:
    """Return the file `input_path`, or else the files under that directory, or else the matches of that glob."""
    path = storage.resolve_path(input_path)
    if status := storage.get_status(path):
        return [Entry(path, "", posixpath.basename(path), status.size, status.version)]
    entries = [
        Entry(storage.join_path(path, status.name), "", status.name, status.size, status.version)
        for status in storage.list_statuses(path)
    ]
    if any(entry.key.startswith(f"{STATE_DIRECTORY}/") for entry in entries):  # an output of pagefoundry itself
        entries = [entry for entry in entries if entry.key not in _DERIVED_FILES]
    if not entries and (wildcard := _FIRST_WILDCARD_COMPONENT.search(path)):
        statuses = storage.map_concurrently(storage.get_status, [file for file, _ in storage.expand_glob(path)])
        entries = [
            Entry(status.name, "", status.name[wildcard.start() :], status.size, status.version)
            for status in filter(None, statuses)
        ]
    entries = sorted(entry for entry in entries if not _HIDDEN.search(entry.key))
    if not entries:
        cause = "contains no files" if os.path.isdir(path) else "does not exist, or matches no file"
        raise InputError(f"{input_path} {cause}")
    return entries


def _list_archive(archive: Entry) -> list[Entry]:
    try:
        with storage.open_file(archive.path) as file, zipfile.ZipFile(file) as zip_file:
            check_archive(zip_file)
            members = [zip_file.getinfo(name) for name in sorted(set(zip_file.namelist()))]
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
        raise InputError("broken: not a readable zip archive") from error
    entries = [
        Entry(archive.path, member.filename, f"{archive.key}/{member.filename}", member.file_size, str(member.CRC))
        for member in members
        if not member.is_dir() and not _HIDDEN.search(member.filename.removeprefix("./"))
    ]
    if not entries:
        raise InputError("empty")
    return entries


def check_archive(archive: zipfile.ZipFile) -> None:
    """Check the member count and the stated sizes, beyond which `zipfile` does not read."""
    members = archive.infolist()
    check_limit(len(members), MAX_ARCHIVE_MEMBERS, "files in an archive")
    for member in members:
        if member.file_size > _MAX_UNCHECKED_MEMBER_BYTES:
            _check_compression_ratio(member.file_size, member.compress_size)
    total_size = sum(member.file_size for member in members)
    if total_size > _MAX_UNCHECKED_ARCHIVE_BYTES:
        _check_compression_ratio(total_size, sum(member.compress_size for member in members))


def _check_compression_ratio(size: int, compressed_size: int) -> None:
    check_limit(size / max(1, compressed_size), MAX_COMPRESSION_RATIO, "times the compressed size when unpacked")
