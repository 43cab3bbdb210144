"""The XML of the ICDAR 2019 table competition (cTDaR). It states no page size, so its image is required."""

from collections.abc import Iterator

from pipelines.readers.formats.page_xml import parse_coords
from pipelines.readers.parsing import parse_xml
from pipelines.readers.source import Source, SourcePage, build_page, build_region
from schemas.layout import Layout
from schemas.roles import TABLE


def read_pages(source: Source) -> Iterator[SourcePage]:
    """A table is one region; the cells of the structure track are ignored."""
    root = parse_xml(source.stream.read())
    regions = tuple(build_region(TABLE, parse_coords(table)) for table in root.iterchildren("{*}table"))
    yield build_page(source.name, Layout(0, 0, regions), root.get("filename"))
