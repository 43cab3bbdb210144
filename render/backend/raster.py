"""PDF pages to pixels, and pixels to PNG."""

import atexit
import ctypes
import struct
import threading

import cv2
import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium
from isal import isal_zlib

from render.backend.deflate import deflate
from schemas.boxes import Array

PDFIUM_LOCK = threading.RLock()  # pdfium is not thread-safe, and some runners use threads
MAX_OPEN_PAGES = 256  # pdfium keeps a font's glyphs only while an open page uses it
_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_GREYSCALE, _PNG_TRUECOLOUR = 0, 2
_PNG_NO_FILTER = 0


class PdfRasteriser:
    """Rasterises the pages of one PDF so that no page's pixels depend on the pages rasterised before it.

    pdfium caches glyph bitmaps for each open document, under their matrix truncated to four decimals. Two page sizes
    scale slightly differently, so they can give one key for two matrices, and whichever page came first would decide
    the bitmap. A document is therefore opened for each scale. Within one, the writer's steps of size and angle are far
    coarser than the key.
    """

    def __init__(self, pdf: bytes) -> None:
        self._pdf = pdf
        self._documents: dict[tuple[float, ...], pypdfium2.PdfDocument] = {}
        self._open_pages: list[pypdfium2.PdfPage] = []

    def __enter__(self) -> PdfRasteriser:
        atexit.register(self.close)  # pypdfium2 prints each page that an unfinished iterator still holds at exit
        return self

    def __exit__(self, *exception: object) -> None:
        atexit.unregister(self.close)
        self.close()

    def rasterise(
        self, index: int, page_size: tuple[float, float], width: int, height: int, colour: bool = False
    ) -> Array:
        """Return page `index`, whose width and height are `page_size` points, as grey or BGR pixels."""
        with PDFIUM_LOCK:
            if len(self._open_pages) >= MAX_OPEN_PAGES:
                self.close()
            scale_key = (*page_size, width, height)
            if scale_key not in self._documents:
                self._documents[scale_key] = pypdfium2.PdfDocument(self._pdf)
            page = self._documents[scale_key][index]
            self._open_pages.append(page)
            return rasterise_page(page, width, height, colour)

    def close(self) -> None:
        with PDFIUM_LOCK:
            for document in self._documents.values():
                document.close()
            self._documents.clear()
            self._open_pages.clear()


def rasterise_page(page: pypdfium2.PdfPage, width: int, height: int, colour: bool = False) -> Array:
    """Return the page stretched to exactly `width` by `height`, as grey or BGR bytes. Hold `PDFIUM_LOCK`."""
    pixels = np.full((height, width, 3) if colour else (height, width), 255, np.uint8)
    pixel_format = pdfium.FPDFBitmap_BGR if colour else pdfium.FPDFBitmap_Gray
    address = pixels.ctypes.data_as(ctypes.c_void_p)
    bitmap = pdfium.FPDFBitmap_CreateEx(width, height, pixel_format, address, pixels.strides[0])
    pdfium.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, 0)
    pdfium.FPDFBitmap_Destroy(bitmap)
    return pixels


def encode_png(pixels: Array) -> bytes:
    """Encode grey or BGR bytes with unfiltered rows. The zlib inside image libraries is several times slower."""
    height, width = pixels.shape[:2]
    colour = pixels.ndim == 3
    scanlines = np.empty((height, 1 + pixels[0].size), np.uint8)
    scanlines[:, 0] = _PNG_NO_FILTER
    rows = scanlines[:, 1:].reshape(pixels.shape)
    if colour:
        cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, rows)
    else:
        rows[:] = pixels
    header = struct.pack(">IIBB3x", width, height, 8, _PNG_TRUECOLOUR if colour else _PNG_GREYSCALE)
    parts = [_PNG_SIGNATURE]
    for name, data in ((b"IHDR", header), (b"IDAT", deflate(scanlines.data)), (b"IEND", b"")):
        checksum = isal_zlib.crc32(data, isal_zlib.crc32(name))
        parts += (struct.pack(">I", len(data)), name, data, struct.pack(">I", checksum))
    return b"".join(parts)
