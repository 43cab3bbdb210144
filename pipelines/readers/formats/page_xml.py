"""PAGE XML of any version and producer, including the RVL-CDIP invoices with their OCR files."""

import math
import re
from collections.abc import Iterator

from lxml.etree import QName, _Element

from pipelines.readers.geometry import INVALID_BOX, compute_polygon_box, parse_number, parse_points
from pipelines.readers.parsing import parse_xml
from pipelines.readers.source import Source, SourcePage, Word, add_text_statistics, build_page, build_region
from schemas.boxes import Box
from schemas.errors import InputError
from schemas.layout import Layout, Region
from schemas.roles import TABLE

_CONTAINER_PROPERTIES = ("Margin", "ComposedBlock")
_TRANSKRIBUS_STRUCTURE = re.compile(r"structure\s*\{[^}]*?type:\s*([^;}]+)")
_INNER_CAPITAL = re.compile(r"(?<=.)([A-Z])")


def read_pages(source: Source) -> Iterator[SourcePage]:
    """The only companion is the OCR file. Without one, words come from the file itself."""
    root = parse_xml(source.stream.read())
    page = root.find("{*}Page")
    if page is None:
        raise InputError("broken: PAGE XML without a Page element")
    width = parse_number(page.get("imageWidth") or 0)
    height = parse_number(page.get("imageHeight") or 0)
    ocr_data = next(iter(source.companions.values()), None)
    ocr_root = root if ocr_data is None else parse_xml(ocr_data, "its _ocr.xml")
    words = find_words(ocr_root, "Word") or find_words(ocr_root, "TextLine")  # some producers mark only lines
    regions = add_text_statistics(list(_iterate_regions(page)), words, height)
    yield build_page(source.name, Layout(width, height, regions), page.get("imageFilename"))


def _iterate_regions(parent: _Element) -> Iterator[Region]:
    """A table is one region whatever it contains. A text region is replaced by the regions nested in it."""
    for element in parent.iterchildren("{*}*"):
        tag = QName(element).localname
        if not tag.endswith("Region"):
            continue
        properties = {child.get("key"): child.get("value") for child in element.iterchildren("{*}Property")}
        nested_regions = list(_iterate_regions(element)) if tag == "TextRegion" else []
        if nested_regions or properties.keys() & _CONTAINER_PROPERTIES:
            yield from nested_regions
            continue
        region = build_region(properties.get("entity") or _get_label(element, tag), parse_coords(element))
        yield region._replace(role=TABLE) if tag == "TableRegion" else region


def _get_label(element: _Element, tag: str) -> str:
    if structure := _TRANSKRIBUS_STRUCTURE.search(element.get("custom", "")):
        return structure[1]
    if tag == "TextRegion" and element.get("type"):
        return element.attrib["type"]
    return _INNER_CAPITAL.sub(r"_\1", tag.removesuffix("Region")).lower()


def parse_coords(element: _Element) -> Box:
    """Return the box of the element's `Coords`, which has a `points` attribute or, before 2013, `Point` children."""
    coords = element.find("{*}Coords")
    if coords is None:
        return INVALID_BOX
    coordinates = parse_points(coords.get("points", ""))
    return compute_polygon_box(coordinates or [parse_number(point.attrib[axis]) for point in coords for axis in "xy"])


def find_words(root: _Element, tag: str) -> list[Word]:
    """Return the elements named `tag` that have text and a valid box."""
    words = (
        Word(parse_coords(element), element.findtext("{*}TextEquiv/{*}Unicode", "").strip())
        for element in root.iter(f"{{*}}{tag}")
    )
    return [word for word in words if word.text and math.isfinite(sum(word.box))]
