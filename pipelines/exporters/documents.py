"""Groups an export's pages into whole documents, which shards cut."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from pipelines.exporters.context import ExportContext
from pipelines.exporters.data_file import DataFile
from schemas.rows import PageRow


class DocumentPart(NamedTuple):
    """The pages of one document in a data file.

    `later_rows` are its pages in later files. They are read only if `is_first`: the file that holds a document's first
    page writes the document.
    """

    rows: list[PageRow]
    later_rows: list[PageRow]

    @property
    def is_first(self) -> bool:
        return self.rows[0]["page"] == 0


def export_document_images(
    context: ExportContext, data_file: DataFile, columns: Sequence[str]
) -> Iterator[DocumentPart]:
    """Write each page's image as `<split>/<id>.png`, and yield each document's rows."""
    part = None
    for _, pages in groupby(data_file.read_pages(columns), lambda page: page.row["document"]):
        if part:
            yield part
        part = DocumentPart([], [])
        for row, split, png in pages:
            context.writer.write(f"{split}/{row['id']}.png", png)
            part.rows.append(row)
    if part:
        if part.is_first:
            part.later_rows.extend(data_file.read_remaining_rows(part.rows[0]["document"], columns))
        yield part
