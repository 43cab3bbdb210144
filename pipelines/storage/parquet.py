"""Parquet file reading and encoding."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from pipelines import storage
from schemas.errors import InputError

# PNG bytes and measured coordinates do not compress.
_UNCOMPRESSED_TYPES = (pa.binary(), pa.float32())
_CHUNK_BYTES = 4 << 20


@contextmanager
def _open_parquet(path: str) -> Iterator[pq.ParquetFile]:
    try:
        with storage.open_file(path) as file:
            # Arrow's I/O threads need the interpreter to release a Python file's buffers, which can hang it at exit.
            yield pq.ParquetFile(file, pre_buffer=False)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is damaged ({error}); run the command that wrote it again") from error


def read_table(path: str, columns: list[str] | None = None) -> pa.Table:
    """Read those of `columns` that the file has. Raise InputError if it is damaged."""
    with _open_parquet(path) as parquet_file:
        return parquet_file.read(columns, use_threads=False)


def read_row_groups(path: str, columns: list[str]) -> Iterator[pa.Table]:
    """Yield `columns` of each row group. Raise InputError if the file is damaged."""
    with _open_parquet(path) as parquet_file:
        for index in range(parquet_file.num_row_groups):
            yield parquet_file.read_row_group(index, columns, use_threads=False)


def read_column_paths(path: str) -> list[str]:
    """Return the path of each primitive column, such as `words.list.element.text`."""
    with _open_parquet(path) as parquet_file:
        return [column.path for column in parquet_file.schema]


def read_row_count(path: str) -> int:
    """Read only the footer. Raise InputError if it is damaged."""
    with _open_parquet(path) as parquet_file:
        return parquet_file.metadata.num_rows


def encode_table(table: pa.Table, row_group_size: int) -> bytes:
    """Return the bytes of a Parquet file."""
    sink = io.BytesIO()
    with _create_writer(sink, table.schema) as writer:
        writer.write_table(table, row_group_size)
    return sink.getvalue()


class ParquetSpool:
    """A Parquet file that is encoded into a temporary file one row group at a time, which bounds memory."""

    def __init__(self, schema: pa.Schema) -> None:
        self.row_count = 0
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._writer = _create_writer(self._file, schema)

    def append_row_group(self, table: pa.Table) -> None:
        self._writer.write_table(table)
        self.row_count += len(table)

    def read_chunks(self) -> Iterator[bytes]:
        """Finish the file and yield its bytes."""
        self._writer.close()
        self._file.seek(0)
        return iter(partial(self._file.read, _CHUNK_BYTES), b"")

    def close(self) -> None:
        with self._file:
            self._writer.close()


def _create_writer(sink: IO[bytes], schema: pa.Schema) -> pq.ParquetWriter:
    leaf_types = dict(_list_leaf_columns("", pa.struct(schema)))
    text_columns = [name for name, data_type in leaf_types.items() if data_type == pa.string()]
    codecs = {name: "none" if data_type in _UNCOMPRESSED_TYPES else "zstd" for name, data_type in leaf_types.items()}
    return pq.ParquetWriter(sink, schema, use_dictionary=text_columns, compression=codecs, write_statistics=False)


def _list_leaf_columns(name: str, data_type: pa.DataType) -> Iterator[tuple[str, pa.DataType]]:
    """Yield the Parquet column path and type of each primitive field."""
    if pa.types.is_struct(data_type):
        for field in data_type:
            yield from _list_leaf_columns(f"{name}.{field.name}".lstrip("."), field.type)
    elif pa.types.is_list(data_type):
        yield from _list_leaf_columns(f"{name}.list.element", data_type.value_type)
    else:
        yield name, data_type
