"""Gather the primitives, text and detections of page images."""

import numpy as np

from pipelines.analysis.detector import detect_regions, detect_upright_regions
from pipelines.analysis.layouts import PageEvidence
from pipelines.readers.ocr import is_tesseract_installed
from pipelines.readers.ocr_language import DocumentRecogniser
from pipelines.readers.scan_primitives import PAGE_LONG_SIDE, attach_texts, find_primitives, invert_dark_bands
from pipelines.readers.straightening import straighten_image
from schemas.boxes import Array, transform_boxes

WORKING_SIZE = 1600  # pixels along the longer side


class ScanReader:
    """Reads the scanned pages of one document."""

    def __init__(self) -> None:
        self.recogniser = DocumentRecogniser()

    def read_page(
        self, grey: Array, display_size: tuple[float, float], text_layer: tuple[Array, list[str]] | None = None
    ) -> PageEvidence:
        """Return the evidence of one page, which may be sideways, upside down, skewed or a crop.

        Args:
            grey: The displayed page at WORKING_SIZE.
            display_size: Its width and height in the units of the layout.
            text_layer: The [words, 4] boxes in those units and the texts of a searchable scan, which replace OCR.
        """
        image = straighten_image(grey)
        points_per_pixel = PAGE_LONG_SIDE / max(image.pixels.shape)
        page_width = image.pixels.shape[1] * points_per_pixel
        detections, is_upside_down = detect_upright_regions(image.pixels, page_width)
        image = image.rotate(2 if is_upside_down else 0)
        pixels, bands = invert_dark_bands(image.pixels)
        words = None
        if text_layer is None and is_tesseract_installed():
            words, is_upside_down = self.recogniser.recognise_page(pixels)
            if is_upside_down:
                image = image.rotate(2)
                pixels, bands = invert_dark_bands(image.pixels)
                detections = detect_regions(image.pixels, page_width)
        source_to_display = np.diag([*np.divide(display_size, grey.shape[::-1]), 1])
        to_display = source_to_display @ image.to_source @ np.diag([1 / points_per_pixel, 1 / points_per_pixel, 1])
        primitives = find_primitives(pixels, bands)
        if text_layer:
            boxes, texts = text_layer
            primitives = attach_texts(primitives, transform_boxes(boxes, np.linalg.inv(to_display)), texts)
        elif words:
            primitives = attach_texts(primitives, words.boxes * points_per_pixel, words.texts)
        return PageEvidence(primitives, detections, to_display, display_size)
