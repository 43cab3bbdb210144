"""GCS and S3 through their own client libraries, with the credentials that Beam's options give.

Beam's `FileSystems` commits a partial object after a failure, cannot write an empty S3 object, and deletes GCS
objects one request at a time, so it is used only for seekable reads.
"""

import base64
import io
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import batched
from typing import IO, Any

from apache_beam.io.filesystem import CompressionTypes
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions

from pipelines.runners import beam_internals
from pipelines.storage.file_status import FileStatus
from schemas.errors import InputError

S3_DELETE_BATCH_SIZE = 1000  # the limit of DeleteObjects
S3_MAX_SINGLE_UPLOAD_BYTES = 2**30


def _split_url(path: str) -> tuple[str, str]:
    """Return the bucket and the key."""
    bucket, _, key = path.partition("://")[2].partition("/")
    return bucket, key


def _get_stream_size(stream: IO[bytes]) -> int:
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    return size


@contextmanager
def _convert_errors(action: str, path: str) -> Iterator[None]:
    """Re-raise a client library's exception as an OSError that names `path`."""
    try:
        yield
    except FileNotFoundError:
        raise
    except Exception as error:
        raise OSError(f"could not {action} {path}: {error}") from error


class ObjectStore(ABC):
    """Every method raises OSError on failure. A failed upload commits nothing and deletes nothing."""

    @abstractmethod
    def get_status(self, path: str) -> FileStatus | None: ...

    @abstractmethod
    def list_statuses(self, prefix: str) -> Iterator[FileStatus]: ...

    @abstractmethod
    def read_object(self, path: str) -> bytes: ...

    @abstractmethod
    def write_object(self, path: str, stream: IO[bytes]) -> None: ...

    @abstractmethod
    def delete_objects(self, paths: Sequence[str]) -> None:
        """Delete objects of one bucket, in batches."""

    def open_object(self, path: str) -> IO[bytes]:
        return FileSystems.open(path, compression_type=CompressionTypes.UNCOMPRESSED)


class GcsStore(ObjectStore):
    def __init__(self, options: PipelineOptions | None) -> None:
        self._gcs_io = beam_internals.create_gcs_io(options)
        self._client = self._gcs_io.client

    def _get_blob(self, path: str) -> Any:
        bucket, key = _split_url(path)
        return self._client.bucket(bucket).blob(key)

    @staticmethod
    def _convert_status(name: str, blob: Any) -> FileStatus:
        md5 = base64.b64decode(blob.md5_hash).hex() if blob.md5_hash else None  # composite objects have none
        return FileStatus(name, blob.size, md5 or str(blob.generation), md5)

    def get_status(self, path: str) -> FileStatus | None:
        bucket, key = _split_url(path)
        with _convert_errors("read", path):
            blob = self._client.bucket(bucket).get_blob(key) if key else None
        return self._convert_status(path, blob) if blob else None

    def list_statuses(self, prefix: str) -> Iterator[FileStatus]:
        bucket, key_prefix = _split_url(prefix)
        with _convert_errors("list", prefix):
            for blob in self._client.list_blobs(bucket, prefix=key_prefix):
                if not blob.name.endswith("/"):
                    yield self._convert_status(blob.name.removeprefix(key_prefix), blob)

    def read_object(self, path: str) -> bytes:
        from google.api_core.exceptions import NotFound

        with _convert_errors("read", path):
            try:
                return self._get_blob(path).download_as_bytes()
            except NotFound as error:
                raise FileNotFoundError(path) from error

    def write_object(self, path: str, stream: IO[bytes]) -> None:
        with _convert_errors("write", path):
            self._get_blob(path).upload_from_file(stream, size=_get_stream_size(stream))

    def delete_objects(self, paths: Sequence[str]) -> None:
        with _convert_errors("delete", paths[0]):
            results = self._gcs_io.delete_batch(list(paths))
        for path, error_status in results:
            if error_status:
                raise OSError(f"could not delete {path}: HTTP status {error_status}")


class S3Store(ObjectStore):
    def __init__(self, options: PipelineOptions | None) -> None:
        self._client = beam_internals.create_s3_client(options)

    @staticmethod
    def _convert_status(name: str, size: int, etag: str) -> FileStatus:
        digest = etag.strip('"')
        return FileStatus(name, size, digest, digest)

    def get_status(self, path: str) -> FileStatus | None:
        bucket, key = _split_url(path)
        if not key:
            return None
        with _convert_errors("read", path):
            try:
                response = self._client.head_object(Bucket=bucket, Key=key)
            except self._client.exceptions.ClientError as error:
                if error.response["Error"]["Code"] == "404":
                    return None
                raise
        return self._convert_status(path, response["ContentLength"], response["ETag"])

    def list_statuses(self, prefix: str) -> Iterator[FileStatus]:
        bucket, key_prefix = _split_url(prefix)
        with _convert_errors("list", prefix):
            for page in self._client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=key_prefix):
                for item in page.get("Contents", []):
                    if not item["Key"].endswith("/"):
                        yield self._convert_status(item["Key"].removeprefix(key_prefix), item["Size"], item["ETag"])

    def read_object(self, path: str) -> bytes:
        bucket, key = _split_url(path)
        with _convert_errors("read", path):
            try:
                return self._client.get_object(Bucket=bucket, Key=key)["Body"].read()
            except self._client.exceptions.NoSuchKey as error:
                raise FileNotFoundError(path) from error

    def write_object(self, path: str, stream: IO[bytes]) -> None:
        bucket, key = _split_url(path)
        with _convert_errors("write", path):
            if _get_stream_size(stream) <= S3_MAX_SINGLE_UPLOAD_BYTES:
                self._client.put_object(Bucket=bucket, Key=key, Body=stream)
            else:
                self._client.upload_fileobj(stream, bucket, key)

    def delete_objects(self, paths: Sequence[str]) -> None:
        bucket, _ = _split_url(paths[0])
        for batch in batched(paths, S3_DELETE_BATCH_SIZE, strict=False):
            objects = [{"Key": _split_url(path)[1]} for path in batch]
            with _convert_errors("delete", batch[0]):
                response = self._client.delete_objects(Bucket=bucket, Delete={"Objects": objects, "Quiet": True})
            for failure in response.get("Errors", []):
                raise OSError(f"could not delete s3://{bucket}/{failure['Key']}: {failure['Message']}")


_STORES_AND_EXTRAS: dict[str, tuple[type[GcsStore | S3Store], str]] = {"gs": (GcsStore, "gcp"), "s3": (S3Store, "aws")}


def configure_clients(beam_flags: Sequence[str]) -> None:
    FileSystems.set_options(PipelineOptions(list(beam_flags)))


def get_object_store(path: str) -> ObjectStore:
    """Return the cached store for the scheme of `path`. Raise InputError if its library is not installed."""
    return _create_object_store(path.partition("://")[0], beam_internals.get_filesystem_options())


@lru_cache(maxsize=len(_STORES_AND_EXTRAS))
def _create_object_store(scheme: str, options: PipelineOptions | None) -> ObjectStore:
    store_class, extra = _STORES_AND_EXTRAS[scheme]
    try:
        return store_class(options)
    except ImportError as error:
        raise InputError(f"{scheme}:// paths need the {extra} extra: pip install 'pagefoundry[{extra}]'") from error
