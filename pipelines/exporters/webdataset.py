"""WebDataset: one tar file for each data file, with `<id>.png` and `<id>.json` for each page."""

import io
import tarfile
from collections.abc import Iterator

from pipelines.exporters.context import ExportContext, IndexParts
from pipelines.exporters.data_file import DataFile
from pipelines.exporters.page_json import LABEL_COLUMNS, encode_page_json


def write_pages(context: ExportContext, data_file: DataFile) -> IndexParts:
    context.writer.write(f"{data_file.split}-{data_file.shard}.tar", _encode_archive(context, data_file))
    return {}


def _encode_archive(context: ExportContext, data_file: DataFile) -> Iterator[bytes]:
    """Yield the tar file in chunks of one page, which bounds memory."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for row, _, png in data_file.read_pages(LABEL_COLUMNS):
            for suffix, data in (("png", png), ("json", encode_page_json(row, context.selection))):
                member = tarfile.TarInfo(f"{row['id']}.{suffix}")
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
            yield buffer.getvalue()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue()
