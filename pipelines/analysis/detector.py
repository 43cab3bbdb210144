"""Run the shipped detector for the analysis. torch is imported on first use, since label readers never need it."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from pipelines.downstream.detection.predictions import Detection
from schemas.boxes import Array, Box

if TYPE_CHECKING:
    from pipelines.downstream.detection.inference import Detector

MIN_PROPOSAL_SCORE = 0.1  # weak detections are kept, since the page's words can confirm them
MIN_CONFIDENT_SCORE = 0.4  # below the default threshold, since the words can also veto a detection


@cache
def prepare_detector() -> Detector:
    """Return the detector after one run, which allocates its buffers. A reader process uses one thread."""
    import torch

    from pipelines.downstream.detection.inference import load_detector

    torch.set_num_threads(1)
    detector = load_detector()
    detector.detect(np.zeros((1, 1), np.uint8))
    return detector


def detect_regions(grey: Array, page_width: float) -> list[Detection]:
    """Return the detections in an upright page, best first, in the units of `page_width`."""
    return _scale_detections(prepare_detector().detect_classes(grey, MIN_PROPOSAL_SCORE), page_width / grey.shape[1])


def detect_upright_regions(grey: Array, page_width: float) -> tuple[list[Detection], bool]:
    """Like `detect_regions` for a page that may be upside down, which the second result says."""
    detections, quarter_turns = prepare_detector().detect_upright(grey, MIN_PROPOSAL_SCORE)
    if quarter_turns % 2:  # the direction of the text lines, which the caller has measured, is more reliable
        return detect_regions(grey, page_width), False
    return _scale_detections(detections, page_width / grey.shape[1]), quarter_turns == 2


def _scale_detections(detections: list[Detection], scale: float) -> list[Detection]:
    return [one._replace(box=Box(*(scale * value for value in one.box))) for one in detections]
