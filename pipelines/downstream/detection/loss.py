"""The training loss of the detector."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import generalized_box_iou_loss

from pipelines.downstream.detection.config import CLASS_GROUPS, ClassGroup
from pipelines.downstream.detection.decoding import compute_overlaps, gather_boxes, select_detections
from pipelines.downstream.detection.network import DenseOutput, DetectorNetwork

_SPREAD_SHARE = 0.2  # standard deviation of a target's Gaussian, as a share of the box's size
_SPREAD_RANGE = (3.0, 28.0)  # pixels
_MIN_POSITIVE_HEAT = 0.1
_BOX_WEIGHT, _EDGE_WEIGHT, _SIDEWAYS_WEIGHT = 3.0, 0.3, 0.2
_MIN_PROPOSAL_IOU = 0.4
# Proposals on training pages are more accurate than those on unseen pages, so they are displaced by this noise.
_JITTER_SHARE, _MAX_JITTER = 0.05, 6.0  # standard deviation as a share of the box's size, and its limit in pixels
_EDGE_SPREAD = 0.6  # pixels


class TrainingBatch(NamedTuple):
    """Pages with their targets; one page's fields lack the first axis.

    Attributes:
        pixels: [pages, height, width] grey bytes.
        boxes: [pages, SLOT_COUNT, 4] in input pixels, each in a slot of its class group.
        classes: [pages, SLOT_COUNT] indices into CLASSES; -1 in an unused slot.
        is_labelled: [pages, classes] whether the page's source labels the class, so that its absence is a fact.
        quarter_turns: [pages] anticlockwise rotation from upright.
    """

    pixels: Tensor
    boxes: Tensor
    classes: Tensor
    is_labelled: Tensor
    quarter_turns: Tensor


def compute_loss(network: DetectorNetwork, batch: TrainingBatch) -> Tensor:
    """Return the scalar loss of `batch`. No step reads a value on the host, so a GPU is never synchronised."""
    output = network.predict_dense(batch.pixels)
    with torch.no_grad(), torch.autocast(batch.pixels.device.type, enabled=False):
        proposals = _jitter_boxes(select_detections(output.class_logits, output.boxes).boxes)
    edges = network.edge_refiner(output.edge_features, proposals)
    is_sideways = (batch.quarter_turns % 2).float()
    loss = _SIDEWAYS_WEIGHT * functional.binary_cross_entropy_with_logits(output.sideways_logits, is_sideways)
    for index, group in enumerate(CLASS_GROUPS):
        dense_loss = _compute_dense_loss(output, index, batch, network.locations)
        logits, positions = (part[:, group.slots] for part in edges)
        edge_loss = _compute_edge_loss(logits, positions, proposals[:, group.slots], batch, group)
        loss = loss + group.loss_weight * (dense_loss + _EDGE_WEIGHT * edge_loss)
    return loss


def _compute_dense_loss(output: DenseOutput, group_index: int, batch: TrainingBatch, locations: Tensor) -> Tensor:
    """Return GIoU loss near each target's centre, plus a focal loss that trains the score to be the box's IoU."""
    group = CLASS_GROUPS[group_index]
    targets, classes = batch.boxes[:, group.slots], batch.classes[:, group.slots]
    heat = _build_heat_maps(targets, locations, output.class_logits.shape[3]) * (classes >= 0)[..., None]
    # Each target's weights sum to 1, so small regions count as much as large ones and win contested locations.
    weights, owners = (heat / heat.sum(2, keepdim=True).clamp(min=1)).max(1)
    heat = heat.gather(1, owners[:, None])[:, 0]
    weights = weights * (heat > _MIN_POSITIVE_HEAT)
    box_errors = generalized_box_iou_loss(output.boxes[:, group_index], gather_boxes(targets, owners))
    box_loss = (box_errors * weights).sum() / weights.sum().clamp(min=1)

    logits = output.class_logits[:, group.classes].flatten(2)
    class_indices = torch.arange(group.classes.start, group.classes.stop, device=logits.device)
    is_target_class = classes.gather(1, owners)[:, None] == class_indices[:, None]
    quality = is_target_class * (heat * (1 - box_errors.detach()).clamp(min=0.1))[:, None]
    entropy = functional.binary_cross_entropy_with_logits(logits, quality, reduction="none")
    focal = entropy * (logits.sigmoid() - quality).square() * batch.is_labelled[:, group.classes, None]
    return 4 * focal.sum() / heat.sum().clamp(min=20) + _BOX_WEIGHT * box_loss


def _build_heat_maps(boxes: Tensor, locations: Tensor, column_count: int) -> Tensor:
    """Return [pages, slots, locations] Gaussians round the boxes' centres, each with a maximum of 1."""
    centres = (boxes[..., :2] + boxes[..., 2:]) / 2
    spreads = (_SPREAD_SHARE * (boxes[..., 2:] - boxes[..., :2])).clamp(*_SPREAD_RANGE)
    profiles = []
    for axis, coordinates in enumerate((locations[:column_count, 0], locations[::column_count, 1])):
        distances = ((coordinates - centres[..., axis, None]) / spreads[..., axis, None]).square()
        profiles.append((-0.5 * (distances - distances.amin(-1, keepdim=True))).exp())
    return (profiles[1][..., None] * profiles[0][..., None, :]).flatten(2)


def _jitter_boxes(boxes: Tensor) -> Tensor:
    deviations = (_JITTER_SHARE * (boxes[..., 2:] - boxes[..., :2])).clamp(max=_MAX_JITTER).repeat(1, 1, 2)
    return boxes + deviations * torch.randn_like(boxes) * torch.rand_like(boxes[..., :1]) * 2


def _compute_edge_loss(
    logits: Tensor, positions: Tensor, proposals: Tensor, batch: TrainingBatch, group: ClassGroup
) -> Tensor:
    """Return the cross-entropy of the edge positions of the proposals that match a target."""
    targets = batch.boxes[:, group.slots]
    overlaps = compute_overlaps(proposals, targets)[0] * (batch.classes[:, None, group.slots] >= 0)
    iou, matches = overlaps.max(2)
    edges = gather_boxes(targets, matches)[..., None].clamp(positions[..., :1], positions[..., -1:])
    expected = (-0.5 * ((positions - edges) / _EDGE_SPREAD).square()).softmax(-1)
    entropy = -(expected * logits.log_softmax(-1)).sum(-1).mean(-1)
    is_matched = iou > _MIN_PROPOSAL_IOU
    return (entropy * is_matched).sum() / is_matched.sum().clamp(min=1)
