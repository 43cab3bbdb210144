"""Decode image files upright: with EXIF orientation applied, transparency on white, and square pixels."""

from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageOps

from pipelines.readers.geometry import scale_size
from pipelines.readers.limits import MAX_PAGES_PER_FILE, MAX_PIXELS, check_limit
from schemas.boxes import Array
from schemas.errors import InputError

_FORMATS = ("TIFF", "PNG", "JPEG", "BMP", "WEBP")
_TRANSPOSING_ORIENTATIONS = (5, 6, 7, 8)  # EXIF values that swap width and height
_MIN_FAX_RATIO, _MAX_FAX_RATIO = 1.5, 2.5  # horizontal to vertical resolution; standard fax is 204 by 98 dpi


class ImageFile:
    """The pages of an image file. Only a TIFF has more than one."""

    def __init__(self, stream: IO[bytes]) -> None:
        try:
            self._image = Image.open(stream, formats=_FORMATS)
        except Image.DecompressionBombError as error:
            raise InputError(f"over a limit: more than {MAX_PIXELS:,} pixels") from error
        self.page_count: int = getattr(self._image, "n_frames", 1) if self._image.format == "TIFF" else 1
        check_limit(self.page_count, MAX_PAGES_PER_FILE, "pages")

    def close(self) -> None:
        self._image.close()

    def get_page_size(self, page_index: int) -> tuple[int, int]:
        """Return the upright width and height in square pixels."""
        image = self._select_page(page_index)
        # The base class reads only the header; PNG's override decodes every pixel to look for late metadata.
        is_transposed = Image.Image.getexif(image).get(ExifTags.Base.Orientation) in _TRANSPOSING_ORIENTATIONS
        width, height = image.size
        if is_transposed and image.format != "TIFF":  # Pillow reports a TIFF's size upright already
            width, height = height, width
        x_dpi, y_dpi = map(float, image.info.get("dpi", (1, 1)))
        if y_dpi > 0 and _MIN_FAX_RATIO < x_dpi / y_dpi < _MAX_FAX_RATIO:
            if is_transposed:
                return round(width * x_dpi / y_dpi), height
            return width, round(height * x_dpi / y_dpi)
        return width, height

    def render_page(self, page_index: int, long_side: int | None, colour: bool) -> Array:
        """Return uint8 grey or BGR pixels with `long_side` along the longer side, or at full resolution."""
        import cv2  # label readers need only sizes, and importing OpenCV takes longer than reading their files

        size = self.get_page_size(page_index)
        pixels = _convert_to_array(ImageOps.exif_transpose(self._select_page(page_index)), colour)
        if long_side:
            size = scale_size(*size, long_side)
        is_reduced = max(size) < max(pixels.shape[:2])
        return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if is_reduced else cv2.INTER_CUBIC)

    def _select_page(self, page_index: int) -> Image.Image:
        self._image.seek(page_index)
        check_limit(self._image.width * self._image.height, MAX_PIXELS, "pixels")
        return self._image


def _convert_to_array(image: Image.Image, colour: bool) -> Array:
    if image.mode.startswith(("I", "F")):  # more than 8 bits a sample
        samples = np.asarray(image)
        image = Image.fromarray((samples * np.float32(255 / max(1, samples.max()))).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image.convert("RGB"))[..., ::-1] if colour else np.asarray(image.convert("L"))
