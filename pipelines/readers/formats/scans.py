"""Page images without labels."""

from collections.abc import Iterator
from contextlib import closing
from typing import IO

from pipelines.analysis.layouts import find_layouts
from pipelines.readers.image_files import ImageFile
from pipelines.readers.scanned_pages import WORKING_SIZE, ScanReader
from pipelines.readers.source import Omission, Source, SourcePage, build_document_page


def open_pages(stream: IO[bytes]) -> ImageFile:
    return ImageFile(stream)


def read_pages(source: Source) -> Iterator[SourcePage | Omission]:
    reader = ScanReader()
    with closing(ImageFile(source.stream)) as file:
        pages = (
            reader.read_page(file.render_page(page_index, WORKING_SIZE, colour=False), file.get_page_size(page_index))
            for page_index in range(file.page_count)
        )
        for page_index, (layout, language) in enumerate(find_layouts(pages)):
            yield build_document_page(source.name, page_index, layout)._replace(language=language)
    yield from reader.recogniser.list_omissions()
