"""Extract the rules, filled rectangles, pictures and curves of a PDF page, as boxes in PDF space."""

import ctypes
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from pipelines.readers.limits import MAX_NESTING_DEPTH, check_limit
from schemas.boxes import Array, Box, transform_boxes

MAX_OBJECTS_PER_PAGE = 200_000
_MAX_RULE_THICKNESS = 3.0  # points
_MAX_PATH_SEGMENTS = 4000  # a longer path is a drawing, and its segments are not examined
_MAX_SLANT_SHARE = 0.05  # of half the perimeter; rounded corners stay below it
_MIN_WHITE_LEVEL = 250

ShapeType = Literal["rules", "panels", "pictures", "curves"]
_Point = tuple[float, float]


class _Shape(NamedTuple):
    type: ShapeType
    box: Box


def extract_graphics(page: pypdfium2.PdfPage) -> dict[ShapeType, Array]:
    """Return the [shapes, 4] boxes of each shape type. White and transparent paths are ignored."""
    object_count = pdfium.FPDFPage_CountObjects(page.raw)
    check_limit(object_count, MAX_OBJECTS_PER_PAGE, "drawn objects on a page")
    objects = [pdfium.FPDFPage_GetObject(page.raw, index) for index in range(object_count)]
    boxes: dict[ShapeType, list[Box]] = {shape_type: [] for shape_type in get_args(ShapeType)}
    for shape_count, shape in enumerate(_iterate_shapes(objects, depth=0), 1):
        check_limit(shape_count, MAX_OBJECTS_PER_PAGE, "drawn objects on a page")
        boxes[shape.type].append(shape.box)
    return {shape_type: np.array(found, float).reshape(-1, 4) for shape_type, found in boxes.items()}


def _iterate_shapes(objects: list[Any], depth: int) -> Iterator[_Shape]:
    check_limit(depth, MAX_NESTING_DEPTH, "levels of nesting")
    edges = [ctypes.c_float() for _ in range(4)]
    for page_object in objects:
        object_type = pdfium.FPDFPageObj_GetType(page_object)
        if object_type == pdfium.FPDF_PAGEOBJ_TEXT:
            continue
        pdfium.FPDFPageObj_GetBounds(page_object, *edges)
        box = Box(*(edge.value for edge in edges))
        if object_type == pdfium.FPDF_PAGEOBJ_FORM:
            yield from _iterate_form_shapes(page_object, depth)
        elif object_type == pdfium.FPDF_PAGEOBJ_PATH:
            yield from _iterate_path_shapes(page_object, box)
        elif object_type == pdfium.FPDF_PAGEOBJ_IMAGE:
            yield _Shape("rules" if _is_thin(box) else "pictures", box)


def _get_matrix(page_object: Any) -> Any:
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFPageObj_GetMatrix(page_object, matrix)
    return matrix


def _is_thin(box: Box) -> bool:
    return min(box.width, box.height) < _MAX_RULE_THICKNESS


def _iterate_form_shapes(form: Any, depth: int) -> Iterator[_Shape]:
    object_count = pdfium.FPDFFormObj_CountObjects(form)
    check_limit(object_count, MAX_OBJECTS_PER_PAGE, "drawn objects on a page")
    objects = [pdfium.FPDFFormObj_GetObject(form, index) for index in range(object_count)]
    shapes = list(_iterate_shapes(objects, depth + 1))
    matrix = _get_matrix(form)
    to_parent = np.array([[matrix.a, matrix.c, matrix.e], [matrix.b, matrix.d, matrix.f], [0, 0, 1]])
    boxes = transform_boxes(np.array([shape.box for shape in shapes]).reshape(-1, 4), to_parent)
    for shape, box in zip(shapes, boxes.tolist(), strict=True):
        yield _Shape(shape.type, Box(*box))


def _is_colour_visible(get_colour: Any, path: Any) -> bool:
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    if not get_colour(path, red, green, blue, alpha):  # a pattern has no single colour
        return True
    return alpha.value > 0 and min(red.value, green.value, blue.value) < _MIN_WHITE_LEVEL


def _iterate_path_shapes(path: Any, box: Box) -> Iterator[_Shape]:
    fill_mode, stroke_mode = ctypes.c_int(), ctypes.c_int()
    pdfium.FPDFPath_GetDrawMode(path, fill_mode, stroke_mode)
    is_stroked = bool(stroke_mode.value) and _is_colour_visible(pdfium.FPDFPageObj_GetStrokeColor, path)
    is_filled = bool(fill_mode.value) and _is_colour_visible(pdfium.FPDFPageObj_GetFillColor, path)
    if not (is_stroked or is_filled):
        return
    if pdfium.FPDFPath_CountSegments(path) > _MAX_PATH_SEGMENTS:
        yield _Shape("curves", box)
    elif _is_thin(box):
        yield _Shape("rules", box)
    else:
        for points in _read_subpaths(path):
            yield from _classify_subpath(points, is_stroked, is_filled)


def _read_subpaths(path: Any) -> list[list[_Point]]:
    """Return the points of each subpath that has at least two, in the space of the path's parent."""
    matrix = _get_matrix(path)
    x, y = ctypes.c_float(), ctypes.c_float()
    subpaths: list[list[_Point]] = [[]]
    for index in range(pdfium.FPDFPath_CountSegments(path)):
        segment = pdfium.FPDFPath_GetPathSegment(path, index)
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        if pdfium.FPDFPathSegment_GetType(segment) == pdfium.FPDF_SEGMENT_MOVETO:
            subpaths.append([])
        parent_x = matrix.a * x.value + matrix.c * y.value + matrix.e
        parent_y = matrix.b * x.value + matrix.d * y.value + matrix.f
        subpaths[-1].append((parent_x, parent_y))
    return [points for points in subpaths if len(points) > 1]


def _classify_subpath(points: list[_Point], is_stroked: bool, is_filled: bool) -> Iterator[_Shape]:
    xs, ys = zip(*points, strict=True)
    extent = Box(min(xs), min(ys), max(xs), max(ys))
    if _is_thin(extent):
        yield _Shape("rules", extent)
        return
    sides = [Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)) for (x0, y0), (x1, y1) in pairwise(points)]
    slant = sum(min(side.width, side.height) for side in sides)
    if slant > _MAX_SLANT_SHARE * (extent.width + extent.height):
        yield _Shape("curves", extent)
        return
    if is_stroked:
        yield from (_Shape("rules", side) for side in sides)
    if is_filled:
        yield _Shape("panels", extent)
