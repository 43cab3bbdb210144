"""The JSON that labelme saves beside each image."""

import base64
import io
import math
from collections.abc import Iterator
from typing import Any

from pipelines.readers.geometry import compute_ellipse_box, compute_polygon_box, parse_number
from pipelines.readers.image_files import ImageFile
from pipelines.readers.parsing import load_json
from pipelines.readers.source import SHAPE_WITHOUT_AREA, Omission, Source, SourcePage, build_page, build_region
from schemas.boxes import Box
from schemas.layout import Layout

_TYPES_WITHOUT_AREA = frozenset({"point", "points", "line", "linestrip"})


def read_pages(source: Source) -> Iterator[SourcePage | Omission]:
    content = load_json(source.stream)
    regions = []
    for shape in content["shapes"]:
        if shape.get("shape_type") in _TYPES_WITHOUT_AREA:
            yield SHAPE_WITHOUT_AREA
        else:
            regions.append(build_region(str(shape["label"]), _parse_shape(shape)))
    width = parse_number(content.get("imageWidth") or 0)
    height = parse_number(content.get("imageHeight") or 0)
    if not (width and height) and content.get("imageData"):
        width, height = ImageFile(io.BytesIO(base64.b64decode(content["imageData"]))).get_page_size(0)
    yield build_page(source.name, Layout(width, height, tuple(regions)), content.get("imagePath"))


def _parse_shape(shape: dict[str, Any]) -> Box:
    """A circle is its centre and a point on it. Rectangles, polygons and masks are bounded by their points."""
    coordinates = [parse_number(value) for x, y in shape["points"] for value in (x, y)]
    if shape.get("shape_type") == "circle":
        radius = math.dist(coordinates[:2], coordinates[2:])
        return compute_ellipse_box(coordinates[0], coordinates[1], radius, radius)
    return compute_polygon_box(coordinates)
