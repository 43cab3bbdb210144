"""File access on local and object-store paths."""

from pipelines.storage.filesystem import (
    TEMPORARY,
    delete_files,
    expand_glob,
    find_matching_files,
    get_size,
    is_file,
    is_remote,
    join_path,
    list_files,
    open_file,
    read_bytes,
    remove_if_empty,
    resolve_path,
    write_bytes,
)

__all__ = [
    "TEMPORARY",
    "delete_files",
    "expand_glob",
    "find_matching_files",
    "get_size",
    "is_file",
    "is_remote",
    "join_path",
    "list_files",
    "open_file",
    "read_bytes",
    "remove_if_empty",
    "resolve_path",
    "write_bytes",
]
