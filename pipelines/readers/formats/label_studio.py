"""Label Studio's JSON and JSON-MIN exports. Coordinates are percentages of the image's width and height."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from pipelines.readers.geometry import build_box, compute_ellipse_box, compute_polygon_box, rotate_box
from pipelines.readers.parsing import load_json
from pipelines.readers.source import SHAPE_WITHOUT_AREA, Omission, Source, SourcePage, build_page, build_region
from schemas.boxes import Box
from schemas.layout import Layout

_IMAGE_URL = re.compile(r"\.(tiff?|png|jpe?g|bmp|webp)($|\?)", re.IGNORECASE)
_PERCENT = 100

# A result's `value`, with its `original_width`, `original_height`, `from_name` and `item_index`.
_Shape = dict[str, Any]


def read_pages(source: Source) -> Iterator[SourcePage | Omission]:
    """Use each task's latest annotation that was not cancelled. A model's `predictions` are not labels."""
    content = load_json(source.stream)
    for task_index, task in enumerate(content if isinstance(content, list) else [content]):
        if "result" in task and isinstance(task.get("task"), dict):  # cloud storage exports one annotation a file
            task = task["task"] | {"annotations": [task]}
        data = task["data"] if isinstance(task.get("data"), dict) else task
        image_names = _find_image_names(data) or [f"{source.name}#{task_index}"]
        shapes = _list_minimal_shapes(task) if data is task else _list_shapes(task)
        if shapes is None:
            yield Omission("pages_left_out/as tasks without an annotation", len(image_names))
            continue
        shapes_by_image = defaultdict(list)
        for shape in shapes:
            shapes_by_image[shape.get("item_index") or 0].append(shape)
        for image_index, image_name in enumerate(image_names):
            for record in _parse_image(image_name, shapes_by_image[image_index]):
                if isinstance(record, SourcePage) and len(image_names) > 1:
                    record = record._replace(document=f"{source.name}#{task_index}", number=image_index)
                yield record


def _find_image_names(data: dict[str, Any]) -> list[str]:
    """Return the task's image URL, or the URLs of a multi-page task. The key is set by the labelling configuration."""
    for value in (data.get("image"), *data.values()):
        urls: list[Any] = value if isinstance(value, list) else [value]
        if urls and all(isinstance(url, str) and _IMAGE_URL.search(url) for url in urls):
            return urls
    return []


def _list_shapes(task: dict[str, Any]) -> list[_Shape] | None:
    """Return None if the task has no annotation."""
    annotations = task.get("annotations") or task.get("completions") or []
    annotations = [annotation for annotation in annotations if not annotation.get("was_cancelled")]
    if not annotations:
        return None
    latest = max(reversed(annotations), key=lambda one: (bool(one.get("ground_truth")), one.get("updated_at") or ""))
    # Results with one id describe one region: its geometry, its labels, its transcription.
    shapes: dict[Any, _Shape] = {}
    for index, result in enumerate(latest["result"]):
        if "value" in result:  # relations have none
            key = result.get("id") or index
            shapes[key] = result | result["value"] | shapes.get(key, {})
    return list(shapes.values())


def _list_minimal_shapes(task: dict[str, Any]) -> list[_Shape] | None:
    """JSON-MIN lists the values of each control under its name. Return None if the task has no annotation."""
    shapes_by_geometry: dict[str, _Shape] = {}
    for name, values in task.items():
        for value in values if isinstance(values, list) else []:
            if isinstance(value, dict) and "original_width" in value:
                geometry = repr([value.get(key) for key in ("x", "y", "width", "height", "points", "item_index")])
                shapes_by_geometry[geometry] = {"from_name": name} | value | shapes_by_geometry.get(geometry, {})
    return list(shapes_by_geometry.values()) if shapes_by_geometry or task.get("annotation_id") else None


def _parse_image(image_name: str, shapes: list[_Shape]) -> Iterator[SourcePage | Omission]:
    sizes = [(shape["original_width"], shape["original_height"]) for shape in shapes if shape.get("original_width")]
    width, height = sizes[0] if sizes else (1, 1)
    regions = []
    for shape in shapes:
        if box := _parse_shape(shape, width / _PERCENT, height / _PERCENT):
            regions.append(build_region(_get_label(shape), box))
        else:
            yield Omission("boxes/dropped as brush masks") if "rle" in shape else SHAPE_WITHOUT_AREA
    yield build_page(image_name, Layout(width, height, tuple(regions)))._replace(is_relative=not sizes)


def _get_label(shape: _Shape) -> str:
    """Return the first label, or the name of a control that has no labels."""
    labels = (values[0] for key, values in shape.items() if key.endswith("labels") and values)
    return str(next(labels, shape.get("from_name", "")))


def _parse_shape(shape: _Shape, x_scale: float, y_scale: float) -> Box | None:
    """Return the upright box in pixels, or None for a shape without an area."""
    if "points" in shape:
        return compute_polygon_box([value for x, y in shape["points"] for value in (x * x_scale, y * y_scale)])
    if "radiusX" not in shape and "height" not in shape:
        return None
    x, y = shape["x"] * x_scale, shape["y"] * y_scale
    angle = shape.get("rotation") or 0
    if "radiusX" in shape:
        return compute_ellipse_box(x, y, shape["radiusX"] * x_scale, shape["radiusY"] * y_scale, angle)
    return rotate_box(build_box(x, y, shape["width"] * x_scale, shape["height"] * y_scale), angle, pivot=(x, y))
