import numpy as np
import pytest
from hypothesis import given

from schemas.boxes import Box, clip_boxes, compute_areas, compute_intersection_areas, remove_overlaps, transform_boxes
from tests.schemas.strategies import BOX_ARRAYS, QUICK


@QUICK
@given(BOX_ARRAYS)
def test_remove_overlaps_returns_disjoint_parts_of_the_boxes(boxes):
    trimmed = remove_overlaps(boxes)
    assert not np.triu(compute_intersection_areas(trimmed, trimmed), 1).any()
    assert (compute_intersection_areas(trimmed, boxes).diagonal() == compute_areas(trimmed)).all()


@QUICK
@given(BOX_ARRAYS)
def test_clip_boxes_equals_box_clip(boxes):
    assert clip_boxes(boxes, boxes[0]).tolist() == [list(Box(*box).clip(Box(*boxes[0]))) for box in boxes]


def test_transform_boxes_contains_all_four_rotated_corners():
    rotation_by_45_degrees = np.array([[1, -1, 0], [1, 1, 0], [0, 0, np.sqrt(2)]])
    square = np.array([[-1.0, -1, 1, 1]])
    assert transform_boxes(square, rotation_by_45_degrees) == pytest.approx(np.sqrt(2) * square)
