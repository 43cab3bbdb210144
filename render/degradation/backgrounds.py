"""Procedural surfaces on which a page is photographed."""

from random import Random

import cv2
import numpy as np

from schemas.boxes import Array

_WOOD_COLOURS = ((60, 100, 150), (110, 160, 200), (40, 60, 95), (140, 180, 210))  # BGR
_PLAIN_COLOURS = ((215, 215, 215), (45, 42, 40), (130, 130, 135), (170, 190, 200), (120, 80, 50), (70, 100, 60))


def sample_background(rng: Random, numpy_rng: np.random.Generator, width: int, height: int, colour: bool) -> Array:
    """Return grey or BGR bytes of wood, cloth, stone or tiles, sometimes with other objects on them."""
    build_texture = rng.choices((_build_wood, _build_cloth, _build_stone, _build_tiles), (5, 2, 3, 1))[0]
    base_colour = np.array(rng.choice(_WOOD_COLOURS if build_texture is _build_wood else _PLAIN_COLOURS))
    base_colour = base_colour * rng.uniform(0.8, 1.1)
    texture = build_texture(rng, numpy_rng, width, height)
    planes = [cv2.convertScaleAbs(texture, alpha=level) for level in (base_colour if colour else [base_colour.mean()])]
    background = cv2.merge(planes)
    for _ in range(rng.choice((0, 0, 1, 2))):
        _draw_object(rng, background)
    return background


def _sample_noise(numpy_rng: np.random.Generator, column_count: int, row_count: int, width: int, height: int) -> Array:
    """Return smooth noise from -1 to 1 with about `column_count` by `row_count` features."""
    noise = numpy_rng.random((max(row_count, 2), max(column_count, 2)), np.float32) * 2 - 1
    return cv2.resize(noise, (width, height))


def _build_wood(rng: Random, numpy_rng: np.random.Generator, width: int, height: int) -> Array:
    is_vertical = rng.random() < 0.4
    size = (height, width) if is_vertical else (width, height)
    rings = np.sin(_sample_noise(numpy_rng, 3, 9, *size) * rng.uniform(8, 25))
    fibres = _sample_noise(numpy_rng, 8, size[1], *size)
    texture = 1 + rng.uniform(0.03, 0.1) * rings + rng.uniform(0.05, 0.14) * fibres
    return cv2.transpose(texture) if is_vertical else texture


def _build_cloth(rng: Random, numpy_rng: np.random.Generator, width: int, height: int) -> Array:
    threads = _sample_noise(numpy_rng, width, 12, width, height) + _sample_noise(numpy_rng, 12, height, width, height)
    return 1 + rng.uniform(0.04, 0.12) * threads


def _build_stone(rng: Random, numpy_rng: np.random.Generator, width: int, height: int) -> Array:
    coarse = _sample_noise(numpy_rng, 9, 12, width, height)
    fine = _sample_noise(numpy_rng, width // 2, height // 2, width, height)
    return 1 + rng.uniform(0.01, 0.1) * coarse + rng.uniform(0, 0.15) * fine


def _build_tiles(rng: Random, numpy_rng: np.random.Generator, width: int, height: int) -> Array:
    texture = _build_stone(rng, numpy_rng, width, height)
    pitch = max(4, round(width * rng.uniform(0.08, 0.4)))
    texture[rng.randrange(pitch) :: pitch] *= 0.6
    texture[:, rng.randrange(pitch) :: pitch] *= 0.6
    return texture


def _draw_object(rng: Random, background: Array) -> None:
    """A blank sheet, a folder or a device near a side of the image."""
    height, width = background.shape[:2]
    centre = (rng.choice((0, width)) + rng.gauss(0, 0.1) * width, rng.random() * height)
    size = (rng.uniform(0.2, 0.7) * width, rng.uniform(0.2, 0.8) * height)
    corners = cv2.boxPoints((centre, size, rng.gauss(0, 20)))
    level = rng.choice((235, 235, 150, 30))
    colour = tuple(level + rng.uniform(-0.2, 0.2) * (255 - level) for _ in range(3))
    cv2.fillConvexPoly(background, corners.astype(np.int32), colour, cv2.LINE_AA)
