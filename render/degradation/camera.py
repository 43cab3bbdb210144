"""Make a page look photographed with a phone: background, shadows, uneven light, blur, sensor noise and JPEG."""

import math
from functools import lru_cache
from random import Random

import cv2
import numpy as np

from render.degradation.backgrounds import sample_background
from render.degradation.camera_geometry import (
    GRID_STEP_PIXELS,
    CameraPose,
    compute_inverse_grid,
    warp_onto_background,
)
from render.degradation.image_operations import compress_as_jpeg, multiply_by_gain
from render.pixels import convert_to_grey
from schemas.boxes import Array

BACKGROUND_REDUCTION = 4  # The background is synthesised at this fraction of the image's side.
CAST_SHADOW_PROBABILITY = 0.55
MIN_ILLUMINATION = 0.35  # The darkest part of the page keeps this fraction of its contrast.
JPEG_QUALITY_RANGE = (50, 80)
_NOISE_MEAN, _NOISE_DEVIATION = 128, 2.0  # grey levels
_NOISE_TILE_PIXELS = 509
_NOISE_MARGIN_PIXELS = 64
_VIDEO_BLACK_LEVEL, _VIDEO_LUMA_RANGE = 16, 219  # of the two-plane format that OpenCV converts


def photograph_page(
    pixels: Array, page_size: tuple[float, float], pose: CameraPose, rng: Random, numpy_rng: np.random.Generator
) -> Array:
    """Return a photograph, of the same shape as `pixels`, of a page of `page_size` points.

    As in a phone's JPEG, colour has half the resolution of brightness. Only brightness gets blur, noise and artefacts.
    """
    height, width = pixels.shape[:2]
    colour = pixels.ndim == 3
    inverse_grid = compute_inverse_grid(pose, width, height)
    page_points = inverse_grid[1:-1, 1:-1]
    reduced_size = (math.ceil(width / BACKGROUND_REDUCTION), math.ceil(height / BACKGROUND_REDUCTION))
    background = sample_background(rng, numpy_rng, *reduced_size, colour)
    multiply_by_gain(background, _sample_contact_shadow(rng, page_points, page_size))
    illumination = _sample_illumination(rng, pose, page_points, page_size)

    luma = cv2.resize(convert_to_grey(background), (width, height))
    warp_onto_background(convert_to_grey(pixels), page_size, pose, inverse_grid, luma)
    multiply_by_gain(luma, illumination)
    luma = _blur_pixels(luma, rng, width / page_size[0])
    _add_sensor_noise(luma, rng)
    luma = compress_as_jpeg(luma, rng.randint(*JPEG_QUALITY_RANGE))
    if not colour:
        return luma

    half_size = (math.ceil(width / 2), math.ceil(height / 2))
    colours = cv2.resize(background, half_size)
    warp_onto_background(cv2.resize(pixels, half_size), page_size, pose, inverse_grid, colours, reduction=2)
    multiply_by_gain(colours, illumination[..., None] * _sample_white_balance(rng))
    return _merge_luma_and_colours(luma, colours)


def _merge_luma_and_colours(luma: Array, colours: Array) -> Array:
    """Return BGR pixels with the brightness of `luma` and the chroma of `colours`, whose sides are half as long."""
    height, width = luma.shape
    even_luma = cv2.copyMakeBorder(luma, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    video_luma = cv2.convertScaleAbs(even_luma, alpha=_VIDEO_LUMA_RANGE / 255, beta=_VIDEO_BLACK_LEVEL)
    chroma = cv2.merge(cv2.split(cv2.cvtColor(colours, cv2.COLOR_BGR2YCrCb))[1:])
    return np.ascontiguousarray(cv2.cvtColorTwoPlane(video_luma, chroma, cv2.COLOR_YUV2BGR_NV21)[:height, :width])


def _sample_contact_shadow(rng: Random, page_points: Array, page_size: tuple[float, float]) -> Array:
    """Return the gain of the shadow that the page casts on the background."""
    half_size = np.array(page_size) / 2
    excess = np.abs(page_points - half_size - (rng.gauss(0, 4), rng.gauss(0, 4))) - half_size
    distance = np.maximum(excess[..., 0], excess[..., 1]).clip(0)
    return 1 - rng.uniform(0.2, 0.5) * np.exp(-distance / rng.uniform(4, 14))


def _sample_illumination(rng: Random, pose: CameraPose, page_points: Array, page_size: tuple[float, float]) -> Array:
    """Return the gain at each grid point: falloff from a lamp, shading of the curl, and perhaps a cast shadow."""
    u, v = page_points[..., 0] / page_size[0], page_points[..., 1] / page_size[1]
    squared_distance = (u - rng.uniform(-0.1, 1.1)) ** 2 + (v - rng.uniform(-0.1, 1.1)) ** 2
    gain = 1 / (1 + rng.uniform(0.05, 0.4) * squared_distance)
    light_angle = rng.uniform(0, 2 * math.pi)
    gain *= 1 + pose.curl.compute_slopes(page_points) @ (0.7 * math.cos(light_angle), 0.7 * math.sin(light_angle))
    if rng.random() < CAST_SHADOW_PROBABILITY:
        gain *= _sample_cast_shadow(rng, *gain.shape)
    return (gain * rng.uniform(0.8, 0.98) / gain.max()).clip(MIN_ILLUMINATION, 1)


def _sample_cast_shadow(rng: Random, row_count: int, column_count: int) -> Array:
    """Return the gain of the soft shadow of a phone and a hand, which enters from the bottom or a side."""
    x, y = rng.choice(((rng.random(), 1), (rng.random(), 1), (0, rng.uniform(0.4, 1)), (1, rng.uniform(0.4, 1))))
    centre = (x * column_count, y * row_count)
    mask = np.zeros((row_count, column_count), np.float32)
    phone_size = (rng.uniform(0.2, 0.5) * column_count, rng.uniform(0.3, 0.9) * row_count)
    cv2.fillConvexPoly(mask, cv2.boxPoints((centre, phone_size, rng.gauss(0, 30))).astype(np.int32), (1,))
    hand_size = (rng.uniform(0.3, 0.8) * column_count, rng.uniform(0.2, 0.5) * row_count)
    cv2.ellipse(mask, (centre, hand_size, rng.uniform(0, 180)), (1,), cv2.FILLED)
    sigma = max(rng.uniform(0.015, 0.07) * column_count, 12 / GRID_STEP_PIXELS)
    return 1 - rng.uniform(0.15, 0.42) * cv2.GaussianBlur(mask, (0, 0), sigma)


def _sample_white_balance(rng: Random) -> Array:
    """Return BGR gains, from slightly cool daylight to a warm lamp."""
    warmth = rng.uniform(-0.05, 0.14)
    gains = np.array([1 - warmth, 1 - 0.35 * warmth, 1])
    return gains / gains.max()


def _blur_pixels(pixels: Array, rng: Random, pixels_per_point: float) -> Array:
    """Defocus, stronger along one axis for camera shake. Its extent is fixed in points, so text stays legible."""
    sigma_x, sigma_y = (rng.uniform(0.2, 0.48) * pixels_per_point for _ in range(2))
    side = 2 * max(1, round(1.8 * max(sigma_x, sigma_y))) + 1
    return cv2.GaussianBlur(pixels, (side, side), sigma_x, sigmaY=sigma_y)


@lru_cache(maxsize=4)
def _build_noise_field(side: int) -> Array:
    """Return at least [side, side] bytes of noise. New noise for each page would cost more than the page."""
    tile = np.random.default_rng(0).normal(_NOISE_MEAN, _NOISE_DEVIATION, (_NOISE_TILE_PIXELS,) * 2)
    return np.pad(tile.round().astype(np.uint8), (0, max(side - _NOISE_TILE_PIXELS, 0)), "wrap")


def _add_sensor_noise(luma: Array, rng: Random) -> None:
    height, width = luma.shape
    field = _build_noise_field(max(height, width) + _NOISE_MARGIN_PIXELS)
    y, x = rng.randrange(_NOISE_MARGIN_PIXELS), rng.randrange(_NOISE_MARGIN_PIXELS)
    strength = rng.uniform(0.5, 1.6)
    cv2.addWeighted(luma, 1, field[y : y + height, x : x + width], strength, -_NOISE_MEAN * strength, luma)
