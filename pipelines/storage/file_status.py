"""What a directory listing reports about a file."""

import os
from typing import NamedTuple


class FileStatus(NamedTuple):
    """`size` is in bytes. `version` changes whenever the content does.

    `md5` is the hexadecimal digest that an object store reports. On S3 it is the ETag, which is not the
    content's MD5 after a multipart or KMS-encrypted upload, so only a match is conclusive.
    """

    name: str
    size: int
    version: str
    md5: str | None = None

    @classmethod
    def from_stat(cls, name: str, stat: os.stat_result) -> FileStatus:
        return cls(name, stat.st_size, str(stat.st_mtime_ns))
