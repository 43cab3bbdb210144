"""Selects detections from dense predictions. Every tensor has a fixed shape, so the steps export to ONNX."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from pipelines.downstream.detection.config import CLASS_GROUPS

_CANDIDATE_COUNT = 160  # score peaks per class group that enter suppression
_MAX_COVERED_SHARE = 0.5  # of the smaller box; regions of one group do not nest, so IoU would keep too many
_MIN_VOTING_IOU = 0.7
_EPSILON = 1e-6


class Detections(NamedTuple):
    """SLOT_COUNT detections a page; an unused slot has score 0.

    Attributes:
        boxes: [pages, slots, 4] in input pixels.
        scores: [pages, slots].
        classes: [pages, slots] indices into CLASSES.
    """

    boxes: Tensor
    scores: Tensor
    classes: Tensor


def select_detections(class_logits: Tensor, boxes: Tensor) -> Detections:
    """Return the best non-overlapping boxes of each class group, given the fields of a `DenseOutput`."""
    group_detections = []
    for index, group in enumerate(CLASS_GROUPS):
        candidates = _find_peaks(class_logits[:, group.classes], boxes[:, index])
        kept = _suppress_overlaps(candidates, group.slot_count)
        group_detections.append(kept._replace(classes=kept.classes + group.classes.start))
    return Detections(*(torch.cat(parts, 1) for parts in zip(*group_detections, strict=True)))


def compute_overlaps(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """Return the IoU and the covered share of the smaller box, [pages, n, m], of [pages, n, 4] and [pages, m, 4].

    torchvision's box operations do not give the intersection itself.
    """
    first, second = first[:, :, None], second[:, None]
    extent = torch.minimum(first[..., 2:], second[..., 2:]) - torch.maximum(first[..., :2], second[..., :2])
    intersection = extent[..., 0].clamp(min=0) * extent[..., 1].clamp(min=0)
    first_area, second_area = _compute_areas(first), _compute_areas(second)
    iou = intersection / (first_area + second_area - intersection + _EPSILON)
    return iou, intersection / (torch.minimum(first_area, second_area) + _EPSILON)


def gather_boxes(boxes: Tensor, indices: Tensor) -> Tensor:
    """Return the [pages, k, 4] rows of [pages, n, 4] `boxes` at the [pages, k] `indices`."""
    return boxes.gather(1, indices[..., None].expand(-1, -1, 4))


def _compute_areas(boxes: Tensor) -> Tensor:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def _find_peaks(class_logits: Tensor, boxes: Tensor) -> Detections:
    """Return the highest local maxima of the score map, best first."""
    logits, classes = class_logits.max(1)
    is_peak = functional.max_pool2d(logits[:, None], 3, stride=1, padding=1)[:, 0] == logits
    scores, indices = (logits.sigmoid() * is_peak).flatten(1).topk(_CANDIDATE_COUNT)
    return Detections(gather_boxes(boxes, indices), scores, classes.flatten(1).gather(1, indices))


def _suppress_overlaps(candidates: Detections, count: int) -> Detections:
    """Drop each candidate that a better one covers, and average each remaining box with its near duplicates."""
    iou, covered_share = compute_overlaps(candidates.boxes, candidates.boxes)
    covers = (covered_share > _MAX_COVERED_SHARE).float().triu(1)
    is_kept = covers.amax(1) == 0
    is_kept = (covers * is_kept[..., None]).amax(1) == 0  # a suppressed box suppresses no other
    votes = (iou > _MIN_VOTING_IOU) * candidates.scores[:, None].square() + _EPSILON**2
    boxes = votes @ candidates.boxes / votes.sum(2, keepdim=True)
    scores, indices = (candidates.scores * is_kept).topk(count)
    return Detections(gather_boxes(boxes, indices), scores, candidates.classes.gather(1, indices))
