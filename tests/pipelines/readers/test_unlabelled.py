"""PDFs and scans, and the pixels of input pages."""

import io
import os

import numpy as np
import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from pipelines.readers.ocr import describe_tesseract
from pipelines.readers.opener import Opener
from pipelines.readers.page_images import iterate_page_images, list_image_files, read_page_image
from pipelines.readers.sandbox import stop_idle_children
from schemas.boxes import compute_ious
from schemas.errors import InputError
from tests.builders import build_invoice_pdf
from tests.pipelines.readers.samples import build_zip, encode_image, read_files, save_to_bytes, write_files

RULED_PDF = build_invoice_pdf(ruled=True)
INVISIBLE_RENDER_MODE = 3


def render_scan(pdf=RULED_PDF):
    return pypdfium2.PdfDocument(pdf)[0].render(scale=2, grayscale=True).to_pil()


def compute_table_iou(layout, directory):
    """Return the IoU of the layout's table with the one in RULED_PDF."""
    [original] = read_files(directory, {"a.pdf": RULED_PDF}).layouts
    tables = [one.fractions[np.array(one.labels) == "table"] for one in (original, layout)]
    return compute_ious(*tables).max(initial=0)


@pytest.fixture
def tesseract_path(tmp_path, monkeypatch):
    """The only location where a `tesseract` program can be found."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", os.fspath(tmp_path / "bin"))
    stop_idle_children()
    yield tmp_path / "bin" / "tesseract"
    stop_idle_children()


@pytest.mark.parametrize("is_ruled", [False, True])
def test_pdf_finds_the_regions_and_kind_of_an_invoice(tmp_path, is_ruled):
    [layout] = read_files(tmp_path, {"a.pdf": build_invoice_pdf(ruled=is_ruled)}).layouts
    assert sorted(layout.labels) == ["key_values", "party", "table", "totals"]
    assert layout.kind == "invoice"


def test_pdf_applies_rotation_and_crop_box(tmp_path):
    [plain] = read_files(tmp_path / "plain", {"a.pdf": build_invoice_pdf()}).layouts
    document = pypdfium2.PdfDocument(build_invoice_pdf())
    document[0].set_cropbox(20, 30, 612, 792)
    document[0].set_rotation(90)
    [rotated] = read_files(tmp_path / "rotated", {"a.pdf": save_to_bytes(document.save)}).layouts
    x0, y0, x1, y1 = plain.boxes.T
    assert (rotated.width, rotated.height) == (762, 592)
    assert rotated.boxes == pytest.approx(np.c_[762 - y1, x0 - 20, 762 - y0, x1 - 20], abs=0.01)


@pytest.mark.parametrize("image_format", ["TIFF", "JPEG", "PDF"])
def test_scans_finds_the_table(tmp_path, image_format):
    options = {"save_all": True, "append_images": [render_scan()]} if image_format == "TIFF" else {}
    data = save_to_bytes(lambda file: render_scan().save(file, image_format, **options))
    layouts = read_files(tmp_path / "scan", {f"a.{image_format}": data}).layouts
    assert len(layouts) == (2 if options else 1)
    assert compute_table_iou(layouts[-1], tmp_path / "pdf") > 0.6


@pytest.mark.parametrize(("render_mode", "line_count"), [(0, 1), (INVISIBLE_RENDER_MODE, 20)])
def test_pdf_analyses_the_pixels_of_a_stamped_or_searchable_scan(tmp_path, render_mode, line_count):
    buffer = io.BytesIO()
    canvas = Canvas(buffer, (612, 792))
    canvas.drawImage(ImageReader(render_scan()), 0, 0, 612, 792)
    text = canvas.beginText(40, 770)
    text.setTextRenderMode(render_mode)
    text.textLines(["Received by the accounts department on 3 April"] * line_count)
    canvas.drawText(text)
    canvas.save()
    [layout] = read_files(tmp_path / "scan", {"a.pdf": buffer.getvalue()}).layouts
    assert compute_table_iou(layout, tmp_path / "pdf") > 0.6


def test_read_item_reports_a_tesseract_failure_as_such(tmp_path, tesseract_path):
    tesseract_path.write_text("#!/bin/sh\necho Failed loading language >&2\nexit 1")
    tesseract_path.chmod(0o755)
    result = read_files(tmp_path / "input", {"a.png": save_to_bytes(lambda file: render_scan().save(file, "PNG"))})
    assert result.skipped == {"a.png": "OCR failed: Tesseract exited with status 1; its language data is missing"}


def test_describe_tesseract_reports_version_and_languages(tesseract_path):
    assert describe_tesseract() == "not installed"
    tesseract_path.write_text('#!/bin/sh\n[ "$1" = --version ] && echo tesseract 5.9 || printf "List:\\neng\\ndeu\\n"')
    tesseract_path.chmod(0o755)
    assert describe_tesseract() == "tesseract 5.9 (deu, eng)"


def test_iterate_page_images_yields_every_page_or_raises(tmp_path):
    tiff = encode_image((80, 100), "TIFF", save_all=True, append_images=[Image.new("L", (100, 50))])
    write_files(tmp_path, {"a.pdf": RULED_PDF, "b.zip": build_zip({"b.tif": tiff}), "c.png": "junk", "d.json": "{}"})
    (*entries, broken_entry), skipped = list_image_files([tmp_path])
    with Opener() as opener:
        images = [image for entry in entries for image in iterate_page_images(entry, opener, 200, colour=True)]
        with pytest.raises(InputError):
            next(iterate_page_images(broken_entry, opener))
    assert [(image.page_index, image.page_count, image.width, image.pixels.shape) for image in images] == [
        (0, 1, 612, (200, 155, 3)),
        (0, 2, 80, (200, 160, 3)),
        (1, 2, 100, (100, 200, 3)),
    ]
    assert [file.reason for file in skipped] == ["not a PDF or an image"]


@pytest.mark.parametrize("image_format", ["PNG", "TIFF"])
def test_read_page_image_applies_exif_orientation(tmp_path, image_format):
    write_files(tmp_path, {f"a.{image_format}": encode_image((100, 80), image_format, orientation=6)})
    with Opener() as opener:
        image = read_page_image(list_image_files([tmp_path]).entries[0], 0, opener)
    assert image.pixels.shape == (image.height, image.width) == (100, 80)
    assert np.argwhere(image.pixels == 0).tolist() == [[0, 79]]


def test_pdf_ignores_text_that_a_viewer_does_not_show(tmp_path):
    buffer = io.BytesIO()
    canvas = Canvas(buffer, (612, 792))
    canvas.drawString(70, 600, "Visible text")
    canvas.drawString(70, 500, "Covered text")
    canvas.drawString(700, 500, "Text off the page")
    canvas.drawString(70, 400, "Invisible text", mode=INVISIBLE_RENDER_MODE)
    canvas.setFillGray(1)
    canvas.drawString(70, 300, "White text")
    canvas.rect(60, 490, 200, 30, stroke=0, fill=1)
    canvas.save()
    [layout] = read_files(tmp_path, {"a.pdf": buffer.getvalue()}).layouts
    assert layout.boxes[:, 3] == pytest.approx([792 - 600], abs=3)
