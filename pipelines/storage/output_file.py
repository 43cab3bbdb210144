"""The check before a command writes a single file that the user named."""

from collections.abc import Iterable

from pipelines import storage
from pipelines.storage.output_directory import MANIFEST, OutputDirectory
from schemas.errors import InputError


def check_output_file(path: str, overwrite: bool, input_paths: Iterable[str] = ()) -> str:
    """Return the absolute `path`. Raise InputError if it exists, unless `overwrite` is true and it is no input.

    `input_paths` are files, or stored directories whose own files count as inputs.
    """
    absolute_path = storage.resolve_path(path)
    if not storage.is_file(absolute_path):
        return absolute_path
    canonical_path = storage.resolve_links(absolute_path)
    for input_path in input_paths:
        if _is_input_file(canonical_path, storage.resolve_links(input_path)):
            raise InputError(f"the output {path} would replace the input {input_path}; choose another name")
    if not overwrite:
        raise InputError(f"{path} exists; choose another name or pass --overwrite")
    return absolute_path


def _is_input_file(path: str, input_path: str) -> bool:
    if path == input_path:
        return True
    if not path.startswith(f"{input_path}/"):
        return False
    name = path.removeprefix(f"{input_path}/")
    if name == MANIFEST or name.endswith((".parquet", ".pdf")):  # format version 1 has no journal
        return True
    return any(name == recorded_name for recorded_name, _ in OutputDirectory(input_path).journal.read_entries())
