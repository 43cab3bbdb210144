"""From a rasterised page to its final image and labels, as a file, a scanner or a camera would give them."""

from random import Random
from typing import Literal, NamedTuple

import numpy as np

from render.degradation.camera import photograph_page
from render.degradation.camera_geometry import sample_camera_pose
from render.degradation.geometry import find_warped_ink_areas, sample_scan_matrix, warp_page
from render.degradation.scan import SCAN_PROFILES, apply_scan_effects
from render.degradation.scan_effects import Scan
from render.labels import PageLabels, PageRecord
from render.page_mapping import PageMapping
from schemas.boxes import Array, transform_boxes

CaptureMode = Literal["digital", "office_scan", "archive_scan", "camera"]
_POINTS_IN_HUNDREDTH_INCH = 0.72


class CapturedPage(NamedTuple):
    """`mapping` takes points on the PDF page to `pixels`, and `labels` have been mapped with it."""

    pixels: Array
    mapping: PageMapping
    labels: PageLabels


def capture_page(
    pixels: Array, record: PageRecord, frames: Array, mode: CaptureMode, rng: Random, numpy_rng: np.random.Generator
) -> CapturedPage:
    """Return an image of the same shape as `pixels`, in which all words and the [n, 4] `frames` (points) lie."""
    height, width = pixels.shape[:2]
    page_width, page_height = record.page_size
    to_pixels = np.diag([width / page_width, height / page_height, 1])
    if mode == "digital":
        mapping = PageMapping(to_pixels)
        return CapturedPage(pixels, mapping, record.build_labels(mapping, width, height))

    required_boxes = np.concatenate([frames.reshape(-1, 4), record.compute_text_hulls()])
    if mode == "camera":
        pose = sample_camera_pose(rng, record.page_size, required_boxes, width, height)
        photograph = photograph_page(pixels, record.page_size, pose, rng, numpy_rng)
        return CapturedPage(photograph, pose.mapping, record.build_labels(pose.mapping, width, height))

    skew = sample_scan_matrix(rng, transform_boxes(required_boxes, to_pixels), width, height)
    mapping = PageMapping(skew @ to_pixels)
    labels = record.build_labels(mapping, width, height)
    scale = to_pixels[0, 0] * _POINTS_IN_HUNDREDTH_INCH
    ink_areas = find_warped_ink_areas(pixels, skew)
    warped = warp_page(pixels, skew, ink_areas)
    scan = Scan(warped, ink_areas, labels.words.line_boxes, record.has_low_contrast, scale, rng, numpy_rng)
    return CapturedPage(apply_scan_effects(scan, SCAN_PROFILES[mode]), mapping, labels)
