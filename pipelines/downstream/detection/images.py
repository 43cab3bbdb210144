"""Labelled page images, and their scaling to the network's input size."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from pipelines.downstream.detection.config import CLASSES, TABLE_WITH_TOTALS, InputSize
from render.pixels import convert_to_grey
from schemas.boxes import Array
from schemas.errors import InputError
from schemas.roles import TABLE
from schemas.table_totals import extend_tables_over_totals

WHITE = 255
_MAX_STRETCH = 1.6  # ratio of the two axes' scales; a page that needs more is padded instead
_CLASS_INDICES = {name: index for index, name in enumerate(CLASSES)}


class LabelledImage(NamedTuple):
    """A page for training or scoring.

    Attributes:
        pixels: [height, width] grey bytes.
        boxes: [regions, 4] in those pixels.
        classes: [regions] indices into CLASSES.
        is_labelled: [classes] whether the page's source labels each class.
    """

    pixels: Array
    boxes: Array
    classes: Array
    is_labelled: Array

    @property
    def tables(self) -> Array:
        """[tables, 4] boxes."""
        return self.boxes[self.classes == _CLASS_INDICES[TABLE]]


def build_labelled_image(
    pixels: Array, boxes: Array, roles: Sequence[str], labelled_roles: Collection[str], totals_in_table: bool = False
) -> LabelledImage:
    """Return a page whose tables appear twice: as labelled, and with their adjoining totals.

    Args:
        pixels: Grey or BGR bytes.
        boxes: [regions, 4] in pixels.
        roles: Each region's role. Roles that the detector lacks are left out.
        labelled_roles: The roles that the page's source labels.
        totals_in_table: Whether the class `table` also takes in the adjoining totals.
    """
    extended = extend_tables_over_totals(boxes, roles, pixels.shape[0]).boxes
    classes = np.array([_CLASS_INDICES.get(role, -1) for role in roles], int)
    is_table = classes == _CLASS_INDICES[TABLE]
    all_boxes = np.concatenate([extended if totals_in_table else boxes, extended[is_table]])
    all_classes = np.concatenate([classes, np.full(is_table.sum(), _CLASS_INDICES[TABLE_WITH_TOTALS])])
    is_labelled = np.array([name in labelled_roles or name == TABLE_WITH_TOTALS for name in CLASSES])
    is_known = all_classes >= 0
    return LabelledImage(convert_to_grey(pixels), all_boxes[is_known], all_classes[is_known], is_labelled)


def decode_grey_image(data: bytes, name: str) -> Array:
    """Return the [height, width] bytes of an image file, with its EXIF rotation applied."""
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE) if data else None
    if pixels is None:
        raise InputError(f"{name} is not a readable image")
    return pixels


def compute_scaled_size(width: float, height: float, input_size: InputSize) -> tuple[int, int]:
    """Return the (width, height) at which an image of this size fills as much of the network's input as allowed."""
    x_scale, y_scale = input_size[0] / width, input_size[1] / height
    max_scale = _MAX_STRETCH * min(x_scale, y_scale)
    return max(1, round(width * min(x_scale, max_scale))), max(1, round(height * min(y_scale, max_scale)))


def resize_to_input(pixels: Array, input_size: InputSize) -> tuple[Array, Array]:
    """Return grey `pixels` scaled into the top left of a white input image, and the [4] scale of box coordinates."""
    height, width = pixels.shape
    size = compute_scaled_size(width, height, input_size)
    resized = np.full(input_size[::-1], WHITE, np.uint8)
    while pixels.shape[1] >= 3 * size[0] and len(pixels) >= 3 * size[1]:  # halving is far quicker than other ratios
        pixels = cv2.resize(pixels, (pixels.shape[1] // 2, len(pixels) // 2))
    interpolation = cv2.INTER_AREA if size[0] < width else cv2.INTER_LINEAR
    resized[: size[1], : size[0]] = cv2.resize(pixels, size, interpolation=interpolation)
    return resized, np.array([size[0] / width, size[1] / height] * 2)
