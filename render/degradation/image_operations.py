"""Operations on grey or BGR bytes that scanner and camera effects share."""

import cv2
import numpy as np

from schemas.boxes import Array


def multiply_by_gain(pixels: Array, gain: Array) -> None:
    """Multiply `pixels` in place by a small grey or BGR map of gains from 0 to 1, stretched over them."""
    levels: Array = (255 * gain).astype(np.uint8)
    if pixels.ndim > levels.ndim:
        levels = cv2.merge([levels] * 3)
    stretched = cv2.resize(levels, (pixels.shape[1], pixels.shape[0]))
    cv2.multiply(pixels, stretched, pixels, scale=1 / 255)


def compress_as_jpeg(pixels: Array, quality: int) -> Array:
    """Return `pixels` after a JPEG round trip at `quality`, from 0 to 100."""
    encoded = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED))
