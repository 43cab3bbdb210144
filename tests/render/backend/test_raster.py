import string
import subprocess
import sys
from random import Random

import numpy as np
import pypdfium2

from render.backend import raster
from render.backend.raster import rasterise_page
from schemas.boxes import Box
from tests.text_samples import SAMPLE_TEXTS, build_style, create_canvas, rasterise_canvases, write_pdf

# At 100 dpi, 9-point text on these pages has one key in pdfium's glyph cache but two matrices.
COLLIDING_WIDTHS = (588.47, 593.51)


def test_pdf_rasteriser_separates_scales_that_collide_in_glyph_cache():
    canvases = [create_canvas(width, 72) for width in COLLIDING_WIDTHS]
    for canvas in canvases:
        canvas.draw_text(string.ascii_letters + string.digits, 5, 30, build_style(family="Tinos", size=9))
    [expected] = rasterise_canvases(canvases[1:])
    with pypdfium2.PdfDocument(write_pdf(*canvases)) as document:
        pages = list(document)
        shared_cache_pixels = [rasterise_page(page, round(page.get_width() / 0.72), 100) for page in pages]
    assert not np.array_equal(shared_cache_pixels[1], expected), "COLLIDING_WIDTHS no longer collide in pdfium"
    assert np.array_equal(rasterise_canvases(canvases)[1], expected)


def test_pdf_rasteriser_gives_same_pixels_with_any_neighbours(monkeypatch):
    monkeypatch.setattr(raster, "MAX_OPEN_PAGES", 25)
    rng = Random(0)
    canvases = []
    for _ in range(60):
        script = rng.choice(("Latn", "Arab"))
        style = build_style(script, size=rng.choice((9, 9.25, 9.26)))
        canvas = create_canvas(rng.choice((300, 301.3, 299.51)), 72)
        text = SAMPLE_TEXTS[script][rng.randrange(50) :][:40]
        canvas.draw_text(text, 5, 15, style)
        with canvas.rotate(Box(0, 0, 300, 72), rng.choice((0, 90, 3))), canvas.rotate(Box(0, 0, 300, 72), rng.random()):
            canvas.draw_text(text, 100, 40, style)
        canvases.append(canvas)
    for canvas, pixels in zip(canvases, rasterise_canvases(canvases), strict=True):
        assert np.array_equal(pixels, rasterise_canvases([canvas])[0])


def test_pdf_rasteriser_prints_nothing_if_it_is_open_at_exit(tmp_path):
    path = tmp_path / "page.pdf"
    path.write_bytes(write_pdf(create_canvas(72, 72)))
    program = (
        "import pathlib, sys; from render.backend.raster import PdfRasteriser;"
        "rasteriser = PdfRasteriser(pathlib.Path(sys.argv[1]).read_bytes()).__enter__();"
        "rasteriser.rasterise(0, (72, 72), 10, 10)"
    )
    assert subprocess.run([sys.executable, "-c", program, path], capture_output=True, check=True).stderr == b""
