"""CVAT's own XML, version 1.1, in the form "CVAT for images"."""

from collections.abc import Iterator

from lxml.etree import _Element

from pipelines.readers.geometry import (
    build_box,
    compute_ellipse_box,
    compute_polygon_box,
    parse_number,
    parse_points,
    rotate_box,
)
from pipelines.readers.parsing import parse_xml
from pipelines.readers.source import SHAPE_WITHOUT_AREA, Omission, Source, SourcePage, build_page, build_region
from schemas.boxes import Box
from schemas.errors import InputError
from schemas.layout import Layout


def read_pages(source: Source) -> Iterator[SourcePage | Omission]:
    root = parse_xml(source.stream.read())
    if root.find("track") is not None:
        raise InputError('not a known format: "CVAT for video" XML; export the task as "CVAT for images"')
    if root.find("image") is None:
        raise InputError("not a known format: XML without CVAT's image elements")
    for image in root.iterchildren("image"):
        regions = []
        for shape in image:
            if box := _parse_shape(shape):
                regions.append(build_region(shape.get("label", ""), box))
            else:
                yield SHAPE_WITHOUT_AREA
        width = parse_number(image.get("width") or 0)
        height = parse_number(image.get("height") or 0)
        yield build_page(image.attrib["name"], Layout(width, height, tuple(regions)))


def _parse_shape(shape: _Element) -> Box | None:
    """Return the upright box, or None for a shape without an area. Shapes rotate about their centre."""

    def parse_attributes(*names: str) -> list[float]:
        return [parse_number(shape.attrib[name]) for name in names]

    angle = parse_number(shape.get("rotation") or 0)
    match shape.tag:
        case "box":
            return rotate_box(Box(*parse_attributes("xtl", "ytl", "xbr", "ybr")), angle)
        case "polygon":
            return compute_polygon_box(parse_points(shape.attrib["points"]))
        case "ellipse":
            centre_x, centre_y, radius_x, radius_y = parse_attributes("cx", "cy", "rx", "ry")
            return compute_ellipse_box(centre_x, centre_y, radius_x, radius_y, angle)
        case "mask":
            return build_box(*parse_attributes("left", "top", "width", "height"))
    return None
