"""Scores table detections against labelled tables."""

import contextlib
import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from pipelines.downstream.detection.config import DEFAULT_THRESHOLD
from schemas.boxes import Array, compute_ious


class ScoredBoxes(NamedTuple):
    """One page's [n, 4] `boxes` and [n] `scores`, best first."""

    boxes: Array
    scores: Array


def count_matches(detected: Array, expected: Array, min_iou: float = 0.5) -> int:
    """Return how many `detected` boxes, taken in order, each match a different `expected` box."""
    overlaps = compute_ious(detected, expected)
    match_count = 0
    for row in overlaps:
        if row.max(initial=0) >= min_iou:
            overlaps[:, row.argmax()] = 0
            match_count += 1
    return match_count


def score_detections(detections: Sequence[ScoredBoxes], expected: Sequence[Array]) -> dict[str, float]:
    """Return COCO's `AP` and `AP50`, `F1` at IoU 0.5 (all in percent), and the count of `false alarms`.

    F1 and false alarms use DEFAULT_THRESHOLD. A false alarm is a page without a table on which one was detected.
    """
    truth = [ScoredBoxes(boxes, np.ones(len(boxes))) for boxes in expected]
    with contextlib.redirect_stdout(io.StringIO()):
        evaluation = COCOeval(_build_coco_index(truth), _build_coco_index(detections), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    confident = [boxes[scores >= DEFAULT_THRESHOLD] for boxes, scores in detections]
    match_count = sum(map(count_matches, confident, expected, strict=True))
    box_count = sum(map(len, confident)) + sum(map(len, expected))
    return {
        "AP": 100 * float(evaluation.stats[0]),
        "AP50": 100 * float(evaluation.stats[1]),
        "F1": 100 * 2 * match_count / max(1, box_count),
        "false alarms": sum(len(boxes) > 0 == len(tables) for boxes, tables in zip(confident, expected, strict=True)),
    }


def _build_coco_index(pages: Sequence[ScoredBoxes]) -> COCO:
    annotations: list[dict] = []
    for page_index, (boxes, scores) in enumerate(pages):
        for (x0, y0, x1, y1), score in zip(boxes.tolist(), scores.tolist(), strict=True):
            geometry = {"bbox": [x0, y0, x1 - x0, y1 - y0], "area": (x1 - x0) * (y1 - y0), "iscrowd": 0}
            identity = {"id": len(annotations) + 1, "image_id": page_index, "category_id": 1}
            annotations.append({**identity, **geometry, "score": score})
    index = COCO()
    images = [{"id": page_index} for page_index in range(len(pages))]
    index.dataset = {"info": {}, "images": images, "categories": [{"id": 1}], "annotations": annotations}
    index.createIndex()
    return index
