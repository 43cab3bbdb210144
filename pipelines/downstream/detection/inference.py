"""Detects tables and other regions in page images."""

import copy
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import nn

from pipelines import storage
from pipelines.downstream.detection.checkpoint import WEIGHTS_FILE, get_detector_directory, read_detector
from pipelines.downstream.detection.config import CLASSES, DEFAULT_THRESHOLD, SHIPPED_DETECTOR, TABLE_WITH_TOTALS
from pipelines.downstream.detection.images import LabelledImage, resize_to_input
from pipelines.downstream.detection.metrics import ScoredBoxes, score_detections
from pipelines.downstream.detection.network import DetectorNetwork
from pipelines.downstream.detection.orientation import score_upright_text
from pipelines.downstream.detection.predictions import Detection
from render.pixels import convert_to_grey
from schemas.boxes import Array, Box
from schemas.roles import TABLE

_MIN_SIDEWAYS_PROBABILITY = 0.9
_MAX_INVERTED_SCORE = -0.2  # of `score_upright_text`; few pages are upside down, so that needs clear evidence
_MIN_SCORE = 1e-3  # unused slots score 0
_MAX_SHARE_INSIDE_TABLE = 0.7  # of a region's area; beyond it the region is a part of the table


class PageDetections(NamedTuple):
    """`detections` are in the pixels of `np.rot90(image, quarter_turns)`, which is the page upright."""

    detections: list[Detection]
    quarter_turns: int


class Detector:
    """A network prepared for inference. It reports only `classes`, and leaves the given network unchanged."""

    def __init__(self, network: DetectorNetwork, classes: Collection[str] = CLASSES) -> None:
        self.network = copy.deepcopy(network).eval()
        _fuse_batch_norms(self.network)
        self.network.to(memory_format=torch.channels_last)
        self.classes = classes

    def detect(
        self, pixels: Array, threshold: float = DEFAULT_THRESHOLD, totals_in_table: bool = False
    ) -> list[Detection]:
        """Return the regions of grey or BGR `pixels` that score at least `threshold`, best first."""
        return select_tables(self.detect_classes(pixels, threshold), totals_in_table)

    def detect_classes(self, pixels: Array, threshold: float = DEFAULT_THRESHOLD) -> list[Detection]:
        """Like `detect`, with each table twice: as `table` and as `table_with_totals`."""
        return self._run_network(convert_to_grey(pixels), threshold)[0]

    def detect_upright(self, pixels: Array, threshold: float = DEFAULT_THRESHOLD) -> PageDetections:
        """Like `detect_classes`, but first rotate a page that is sideways or upside down."""
        grey = convert_to_grey(pixels)
        detections, is_sideways = self._run_network(grey, threshold)
        if is_sideways:
            quarter_turns = 1 if score_upright_text(np.rot90(grey)) > 0 else 3
        else:
            quarter_turns = 2 if score_upright_text(grey) < _MAX_INVERTED_SCORE else 0
        if quarter_turns:
            rotated, is_still_sideways = self._run_network(np.rot90(grey, quarter_turns), threshold)
            if not is_still_sideways:
                return PageDetections(rotated, quarter_turns)
        return PageDetections(detections, 0)

    def score_pages(self, pages: Sequence[LabelledImage], totals_in_table: bool = False) -> dict[str, float]:
        """Return `score_detections` for the tables of `pages`."""
        detections = []
        for page in pages:
            tables = [one for one in self.detect(page.pixels, 0.0, totals_in_table) if one.role == TABLE]
            boxes = np.reshape([table.box for table in tables], (-1, 4))
            detections.append(ScoredBoxes(boxes, np.array([table.score for table in tables])))
        return score_detections(detections, [page.tables for page in pages])

    @torch.inference_mode()
    def _run_network(self, grey: Array, threshold: float) -> tuple[list[Detection], bool]:
        """Return the detections in `grey` as it is, and whether the page is sideways."""
        resized, scale = resize_to_input(grey, self.network.input_size)
        outputs = self.network(torch.from_numpy(resized)[None].to(self.network.locations.device))
        boxes, scores, classes, sideways_probability = (output[0].cpu().numpy() for output in outputs)
        boxes = (boxes / scale).clip(0, grey.shape[::-1] * 2)
        detections = []
        for slot in np.argsort(-scores, kind="stable"):
            role, box = CLASSES[classes[slot]], Box(*boxes[slot].tolist())
            is_reported = role in self.classes or role == TABLE_WITH_TOTALS
            if is_reported and scores[slot] >= max(threshold, _MIN_SCORE) and min(box.width, box.height) >= 1:
                detections.append(Detection(role, box, float(scores[slot])))
        return detections, bool(sideways_probability >= _MIN_SIDEWAYS_PROBABILITY)


def load_detector(name: str = SHIPPED_DETECTOR) -> Detector:
    """Return the shipped detector, or the one in the directory `name`. It is cached until its weights change."""
    weights_path = storage.join_path(get_detector_directory(name), WEIGHTS_FILE)
    return _load_detector_version(name, storage.get_status(weights_path))


@lru_cache(maxsize=2)
def _load_detector_version(name: str, weights_status: storage.FileStatus | None) -> Detector:
    """`weights_status` is only a part of the cache key."""
    files = read_detector(name)
    return Detector(files.load_network(), files.config.classes)


def detect_tables(
    image: Image.Image | Array,
    model: str = SHIPPED_DETECTOR,
    threshold: float = DEFAULT_THRESHOLD,
    totals_in_table: bool = False,
) -> list[Detection]:
    """Return the tables of a Pillow image or an array of grey, RGB or RGBA bytes, best first."""
    rgba = (image if isinstance(image, Image.Image) else Image.fromarray(image)).convert("RGBA")
    grey = Image.alpha_composite(Image.new("RGBA", rgba.size, "white"), rgba).convert("L")
    detections = load_detector(model).detect(np.asarray(grey), threshold, totals_in_table)
    return [detection for detection in detections if detection.role == TABLE]


def select_tables(detections: list[Detection], totals_in_table: bool) -> list[Detection]:
    """Keep one of the two table classes, under the role `table`, and the other regions that lie outside its tables."""
    kept, dropped = (TABLE_WITH_TOTALS, TABLE) if totals_in_table else (TABLE, TABLE_WITH_TOTALS)
    selected = [one._replace(role=TABLE) if one.role == kept else one for one in detections if one.role != dropped]
    return _drop_table_parts(selected)


def _drop_table_parts(detections: list[Detection]) -> list[Detection]:
    """Drop regions inside a confident table. Tables and other regions are separate class groups, so both can fire."""
    tables = [one.box for one in detections if one.role == TABLE and one.score >= DEFAULT_THRESHOLD]

    def is_inside_table(box: Box) -> bool:
        shared_areas = (table.clip(box).area for table in tables if table.intersects(box))
        return max(shared_areas, default=0) > _MAX_SHARE_INSIDE_TABLE * box.area

    return [one for one in detections if one.role == TABLE or not is_inside_table(one.box)]


def _fuse_batch_norms(network: nn.Module) -> None:
    """Fold each batch norm into the convolution before it. timm's batch norms also hold their activation."""
    for parent in list(network.modules()):
        for (first_name, first), (second_name, second) in pairwise(list(parent.named_children())):
            if isinstance(first, nn.Conv2d) and isinstance(second, nn.BatchNorm2d):
                setattr(parent, first_name, nn.utils.fuse_conv_bn_eval(first, second))
                setattr(parent, second_name, getattr(second, "act", nn.Identity()))
