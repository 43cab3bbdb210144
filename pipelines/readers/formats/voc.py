"""Pascal VOC, as labelImg, CVAT and PubTables-1M write it."""

from collections.abc import Iterator

from lxml.etree import _Element

from pipelines.readers.geometry import parse_number, rotate_box
from pipelines.readers.parsing import parse_xml
from pipelines.readers.source import Source, SourcePage, build_page, build_region
from schemas.boxes import Box
from schemas.layout import Layout, Region


def read_pages(source: Source) -> Iterator[SourcePage]:
    root = parse_xml(source.stream.read())
    width = _find_number(root, "{*}size/{*}width", default="0")
    height = _find_number(root, "{*}size/{*}height", default="0")
    regions = tuple(map(_parse_object, root.iterchildren("{*}object")))
    yield build_page(source.name, Layout(width, height, regions), root.findtext("{*}filename", "").strip())


def _find_number(element: _Element, path: str, default: str) -> float:
    return parse_number(element.findtext(path, "").strip() or default)


def _parse_object(element: _Element) -> Region:
    edges = ("xmin", "ymin", "xmax", "ymax")
    box = Box(*(_find_number(element, f"{{*}}bndbox/{{*}}{edge}", default="nan") for edge in edges))
    for attribute in element.iterfind("{*}attributes/{*}attribute"):
        if attribute.findtext("{*}name") == "rotation":  # CVAT: degrees about the centre
            box = rotate_box(box, _find_number(attribute, "{*}value", default="0"))
    return build_region(element.findtext("{*}name", ""), box)
