"""Random changes of geometry and tone that turn a labelled page into one training example."""

from random import Random

import cv2
import numpy as np
import torch

from pipelines.downstream.detection.config import CLASS_GROUPS, SLOT_COUNT, InputSize
from pipelines.downstream.detection.images import WHITE, LabelledImage, compute_scaled_size
from pipelines.downstream.detection.loss import TrainingBatch
from schemas.boxes import Array, Box, compute_areas, compute_hull

# Shares of the examples that get each change.
_TABLE_CROP_SHARE = 0.06
_CONTENT_CROP_SHARE = 0.2
_LOWER_PART_REMOVAL_SHARE = 0.5  # of content crops
_MARGIN_CHANGE_SHARE = 0.8
_ROTATION_SHARE = 0.07
_BACKGROUND_SHARE = 0.15
_LOW_RESOLUTION_SHARE = 0.1
_JPEG_SHARE = 0.1
_INVERSION_SHARE = 0.015
_MIN_VISIBLE_SHARE = 0.3  # of a region's area; a region that is cropped further loses its label
_MIN_BOX_SIDE = 1.5  # input pixels
_LEVELS = np.linspace(0, 1, 256)


def build_training_example(image: LabelledImage, input_size: InputSize, rng: Random) -> TrainingBatch:
    """Return one augmented page at the network's input size, without a batch axis."""
    image = _crop_image(image, _sample_crop(image, rng))
    quarter_turns = rng.randint(1, 3) if rng.random() < _ROTATION_SHARE else 0
    for _ in range(quarter_turns):
        image = _rotate_anticlockwise(image)
    image = _paste_page_on_input(image, input_size, rng)
    boxes, classes = _fill_slots(image)
    arrays = (_degrade_pixels(image.pixels, rng), boxes, classes, image.is_labelled, np.array(quarter_turns))
    return TrainingBatch(*map(torch.from_numpy, arrays))


def splice_images(upper: LabelledImage, lower: LabelledImage, rng: Random) -> LabelledImage:
    """Join the top of `upper` to the bottom of `lower` between regions, which gives layouts that no model samples.

    Both pages must label every region. Returns `upper` if their shapes differ too much.
    """
    width = upper.pixels.shape[1]
    scale = width / lower.pixels.shape[1]
    if not 0.9 < scale < 1.1:
        return upper
    upper_cut = _find_free_row(upper, rng.uniform(0.2, 0.8))
    lower_cut = _find_free_row(lower, upper_cut / len(upper.pixels))
    top = _crop_image(upper, Box(0, 0, width, upper_cut))
    bottom = _crop_image(lower, Box(0, lower_cut, *lower.pixels.shape[::-1]))
    pixels = np.vstack([top.pixels, cv2.resize(bottom.pixels, (width, len(bottom.pixels)))])
    boxes = np.concatenate([top.boxes, bottom.boxes * (scale, 1, scale, 1) + (0, upper_cut, 0, upper_cut)])
    return LabelledImage(pixels, boxes, np.concatenate([top.classes, bottom.classes]), upper.is_labelled)


def _find_free_row(image: LabelledImage, height_share: float) -> int:
    """Return the pixel row nearest to `height_share` that lies a few pixels clear of every region."""
    rows = np.arange(1, len(image.pixels) - 1)
    is_covered = ((rows > image.boxes[:, 1:2] - 5) & (rows < image.boxes[:, 3:] + 5)).any(0)
    return int(rows[np.argmin(np.abs(rows - height_share * len(rows)) + is_covered * len(rows))])


def _sample_crop(image: LabelledImage, rng: Random) -> Box:
    """Return the whole page, one table, or the page's content with other margins."""
    height, width = image.pixels.shape
    page = Box(0, 0, width, height)
    random_value = rng.random()
    if random_value < _TABLE_CROP_SHARE and len(image.tables):
        focus, max_margin = Box(*rng.choice(image.tables)), rng.choice((0.005, 0.02, 0.05))
    elif random_value < _TABLE_CROP_SHARE + _CONTENT_CROP_SHARE and len(image.boxes):
        focus, max_margin = Box(*compute_hull(image.boxes)), 0.08
        if rng.random() < _LOWER_PART_REMOVAL_SHARE:
            focus = focus._replace(y1=max(_find_free_row(image, rng.uniform(0.4, 0.9)), focus.y0 + height / 4))
    else:
        return page
    margins = [rng.uniform(0, max_margin) * width * sign for sign in (-1, -1, 1, 1)]
    return Box(*np.add(focus, margins)).clip(page)


def _crop_image(image: LabelledImage, crop: Box) -> LabelledImage:
    x0, y0, x1, y1 = map(int, crop)
    pixels = image.pixels[y0 : max(y1, y0 + 1), x0 : max(x1, x0 + 1)]
    return _clip_boxes(image._replace(pixels=pixels, boxes=image.boxes - (x0, y0, x0, y0)))


def _clip_boxes(image: LabelledImage) -> LabelledImage:
    boxes = image.boxes.clip(0, image.pixels.shape[::-1] * 2)
    is_visible = compute_areas(boxes) > _MIN_VISIBLE_SHARE * compute_areas(image.boxes)
    return image._replace(boxes=boxes[is_visible], classes=image.classes[is_visible])


def _rotate_anticlockwise(image: LabelledImage) -> LabelledImage:
    width = image.pixels.shape[1]
    x0, y0, x1, y1 = image.boxes.T
    pixels = cv2.rotate(image.pixels, cv2.ROTATE_90_COUNTERCLOCKWISE)
    return image._replace(pixels=pixels, boxes=np.stack([y0, width - x1, y1, width - x0], 1))


def _paste_page_on_input(image: LabelledImage, input_size: InputSize, rng: Random) -> LabelledImage:
    """Scale the page to about the size that inference uses, at a random offset on a plain background."""
    height, width = image.pixels.shape
    size, offset = np.array(compute_scaled_size(width, height, input_size)), np.zeros(2, int)
    if rng.random() < _MARGIN_CHANGE_SHARE:
        scale = rng.triangular(0.75, 1.1, 1.0) * np.array([rng.uniform(0.9, 1.05), rng.uniform(0.9, 1.05)])
        size = np.maximum(1, size * scale).astype(int)
        offset = ((input_size - size) * (rng.random(), rng.random())).astype(int)
    interpolation = rng.choice((cv2.INTER_AREA,) * 7 + (cv2.INTER_LINEAR,))
    resized = cv2.resize(image.pixels, size.tolist(), interpolation=interpolation)
    background = rng.randrange(WHITE) if rng.random() < _BACKGROUND_SHARE else WHITE
    pixels = np.full(input_size[::-1], background, np.uint8)
    (x, y), (skip_x, skip_y) = offset.clip(0), (-offset).clip(0)
    visible = resized[skip_y : skip_y + input_size[1] - y, skip_x : skip_x + input_size[0] - x]
    pixels[y : y + visible.shape[0], x : x + visible.shape[1]] = visible
    boxes = image.boxes * np.tile(size / (width, height), 2) + np.tile(offset, 2)
    return _clip_boxes(image._replace(pixels=pixels, boxes=boxes))


def _degrade_pixels(pixels: Array, rng: Random) -> Array:
    """Apply a tone curve and, at random, the loss of detail of small or recompressed images."""
    if rng.random() < _LOW_RESOLUTION_SHARE:
        pixels = cv2.GaussianBlur(pixels, (3, 3), rng.uniform(0.4, 1.0))
    black = rng.choice((0, 0, rng.uniform(-120, 90)))
    white = rng.choice((WHITE, WHITE, rng.uniform(200, 280)))
    curve = (black + (white - black) * _LEVELS ** (2 ** rng.uniform(-0.8, 1.1))).clip(0, WHITE)
    if rng.random() < _INVERSION_SHARE:
        curve = WHITE - curve
    pixels = cv2.LUT(pixels, curve.round().astype(np.uint8))
    if rng.random() < _JPEG_SHARE:
        encoded = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, rng.randint(30, 90)])[1]
        pixels = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))
    return pixels


def _fill_slots(image: LabelledImage) -> tuple[Array, Array]:
    """Return [SLOT_COUNT, 4] boxes and [SLOT_COUNT] classes. A group with too many regions keeps its largest."""
    boxes = np.tile(np.array([0, 0, 1, 1], np.float32), (SLOT_COUNT, 1))
    classes = np.full(SLOT_COUNT, -1)
    is_visible = (image.boxes[:, 2:] - image.boxes[:, :2]).min(1) >= _MIN_BOX_SIDE
    order = np.argsort(-compute_areas(image.boxes))
    for group in CLASS_GROUPS:
        is_member = is_visible & (image.classes >= group.classes.start) & (image.classes < group.classes.stop)
        members = order[is_member[order]][: group.slot_count]
        boxes[group.slots][: len(members)] = image.boxes[members]
        classes[group.slots][: len(members)] = image.classes[members]
    return boxes, classes
