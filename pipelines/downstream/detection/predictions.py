"""Formats detections as COCO and as Label Studio tasks."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from pipelines import __version__
from schemas.boxes import Box

_LOCAL_FILE_URL = "/data/local-files/?d="  # how Label Studio names a file under its document root


class Detection(NamedTuple):
    """A region. `box` is in pixels, and `score` estimates its IoU with the true region."""

    role: str
    box: Box
    score: float


class PredictedPage(NamedTuple):
    """A written image and its detections. `rotation` is the clockwise angle in degrees that made the page upright."""

    file_name: str
    width: int
    height: int
    source: str
    page_index: int
    rotation: int
    detections: list[Detection]


def format_coco(pages: Sequence[PredictedPage], classes: Sequence[str]) -> bytes:
    """Return a COCO file whose annotations also have a `score`. Ids start at 1."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image_id, page in enumerate(pages, 1):
        origin = {"source": page.source, "source_page": page.page_index, "source_rotation": page.rotation}
        images.append(
            {"id": image_id, "file_name": page.file_name, "width": page.width, "height": page.height, **origin}
        )
        for role, box, score in page.detections:
            annotation = {
                "id": len(annotations) + 1,
                "image_id": image_id,
                "category_id": classes.index(role) + 1,
                "bbox": [round(value, 2) for value in (box.x0, box.y0, box.width, box.height)],
                "area": round(box.area, 2),
                "iscrowd": 0,
                "segmentation": [],
                "score": round(score, 4),
            }
            annotations.append(annotation)
    document = {
        "info": {"description": "Regions detected by pagefoundry", "version": __version__},
        "licenses": [],
        "categories": [{"id": index, "name": name, "supercategory": "region"} for index, name in enumerate(classes, 1)],
        "images": images,
        "annotations": annotations,
    }
    return json.dumps(document).encode()


def format_label_studio_tasks(pages: Sequence[PredictedPage]) -> bytes:
    """Return tasks with pre-annotations for Label Studio's "Object Detection with Bounding Boxes" template."""
    tasks = []
    for page in pages:
        results = [_build_rectangle(page, index, detection) for index, detection in enumerate(page.detections)]
        prediction = {"model_version": f"pagefoundry {__version__}", "result": results}
        tasks.append({"data": {"image": _LOCAL_FILE_URL + quote(page.file_name)}, "predictions": [prediction]})
    return json.dumps(tasks).encode()


def _build_rectangle(page: PredictedPage, index: int, detection: Detection) -> dict[str, Any]:
    """Label Studio's coordinates are percentages of the image's size."""
    box = detection.box
    x_scale, y_scale = 100 / page.width, 100 / page.height
    geometry = {
        "x": box.x0 * x_scale,
        "y": box.y0 * y_scale,
        "width": box.width * x_scale,
        "height": box.height * y_scale,
    }
    return {
        "id": f"region{index}",
        "type": "rectanglelabels",
        "from_name": "label",
        "to_name": "image",
        "original_width": page.width,
        "original_height": page.height,
        "image_rotation": 0,
        "score": round(detection.score, 4),
        "value": {**geometry, "rotation": 0, "rectanglelabels": [detection.role]},
    }
