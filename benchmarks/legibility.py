"""The share of characters that Tesseract reads, in the right line, on clean pages at 200 dpi.

Beside it is Tesseract's score on the same lines, drawn at the same positions by Pillow with raqm. Lines that Pillow
cannot draw alike (rotated, or needing two fonts) are left out of both pages' scores.

    apt-get install tesseract-ocr-{ara,heb,hin,chi-sim,jpn,rus}
    python -m benchmarks.legibility [--pages N] [--scan 1] [--camera 1] [LOCALE ...]
"""

import argparse
import os
import subprocess
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.rendering import create_page_generator
from render.backend.canvas import RecordedLine, RecordingCanvas
from render.backend.raster import encode_png
from render.content.locale_files import list_locale_names
from render.labels import PageRecord
from render.page_mapping import PageMapping
from render.settings import RenderSettings
from render.text.font_face import FontSource, find_font_file
from render.text.glyph_runs import has_right_to_left_text
from schemas.boxes import Array, compute_intersection_areas

DPI = 200
MODELS = ("invoice-modern", "report")
TESSERACT_LANGUAGES = {
    "en": "eng",
    "ru": "rus+eng",
    "ar": "ara+eng",
    "he": "heb+eng",
    "hi": "hin+eng",
    "zh": "chi_sim",
    "ja": "jpn",
}


class Score(NamedTuple):
    character_count: int
    read_count: int
    reference_read_count: int


def recognise_lines(pixels: Array, line_boxes: Array, languages: str) -> list[str]:
    """Return what Tesseract reads in each of `line_boxes`, without spaces."""
    command = ["tesseract", "stdin", "stdout", "--psm", "11", "--dpi", str(DPI), "-l", languages, "tsv"]
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    output = subprocess.run(command, input=encode_png(pixels), capture_output=True, check=True, env=environment).stdout
    texts = [""] * len(line_boxes)
    for row in output.decode().splitlines()[1:]:
        *_, x, y, width, height, _, text = row.split("\t")
        box = np.array([[int(x), int(y), int(x) + int(width), int(y) + int(height)]])
        overlaps = compute_intersection_areas(box, line_boxes)[0]
        if overlaps.any():
            texts[overlaps.argmax()] += text.strip()
    return texts


def count_matching_characters(expected: str, actual: str) -> int:
    return sum(block.size for block in SequenceMatcher(None, expected, actual, autojunk=False).get_matching_blocks())


@cache
def load_pillow_font(source: FontSource, size: float) -> ImageFont.FreeTypeFont:
    assert isinstance(source.file, str)
    font = ImageFont.truetype(find_font_file(source.file), size, layout_engine=ImageFont.Layout.RAQM)
    if "[" in source.file or "Variable" in source.file:
        axes = font.get_variation_axes()
        font.set_variation_by_axes([source.weight if axis["name"] == b"Weight" else axis["default"] for axis in axes])
    return font


def draw_reference_line(draw: ImageDraw.ImageDraw, line: RecordedLine, scale: float) -> bool:
    """Draw `line` in black, in the style of its longest run. Return False if Pillow cannot draw it alike."""
    run = max(line.runs, key=lambda run: len(run.codes))
    face = run.style.font.find_face(line.text)
    if line.transform or face is None:
        return False
    font = load_pillow_font(face.source, run.style.size * scale)
    origin = (min(run.x for run in line.runs) * scale, run.baseline * scale)
    direction = "rtl" if has_right_to_left_text(line.text) else "ltr"
    draw.text(origin, line.text, 0, font, anchor="ls", direction=direction)
    return True


def score_page(canvas: RecordingCanvas, pixels: Array, line_boxes: Array, languages: str) -> Score:
    """Score the rendered `pixels`, whose lines are at `line_boxes`, and the reference drawn from `canvas`."""
    height, width = pixels.shape[:2]
    scale = width / canvas.width
    reference = Image.new("L", (width, height), 255)
    lines = sorted(canvas.lines, key=lambda line: line.region)
    draw = ImageDraw.Draw(reference)
    expected = [line.text.replace(" ", "") if draw_reference_line(draw, line, scale) else "" for line in lines]
    record = PageRecord(canvas, lines[-1].region + 1)
    reference_boxes = record.build_labels(PageMapping(np.diag([scale, scale, 1])), width, height).words.line_boxes
    read_counts = [
        sum(map(count_matching_characters, expected, recognise_lines(image, boxes, languages), strict=True))
        for image, boxes in ((pixels, line_boxes), (np.asarray(reference), reference_boxes))
    ]
    return Score(sum(map(len, expected)), *read_counts)


def score_model(model: str, settings: RenderSettings, page_count: int, languages: str) -> Iterator[Score]:
    generator = create_page_generator(model, settings)
    indices = range(page_count)
    documents = generator.list_documents(indices)
    composer = generator.renderer.composer
    canvases = (canvas for document in documents for canvas, _ in composer.compose_document(document.plan))
    for page, canvas in zip(generator.render_pages(documents, indices).pages, canvases, strict=False):
        if canvas.lines:
            yield score_page(canvas, page.pixels, page.words.line_boxes, languages)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    supported_locales = [name for name in list_locale_names() if name[:2] in TESSERACT_LANGUAGES and name != "en_GB"]
    parser.add_argument("locales", nargs="*", default=supported_locales)
    parser.add_argument("--pages", type=int, default=4, help="pages of each model")
    parser.add_argument("--scan", type=float, default=0)
    parser.add_argument("--camera", type=float, default=0)
    arguments = parser.parse_args()
    for locale in arguments.locales:
        settings = RenderSettings(dpi=DPI, scan=arguments.scan, camera=arguments.camera, locale=locale, colour=False)
        languages = TESSERACT_LANGUAGES[locale[:2]]
        scores = [score for model in MODELS for score in score_model(model, settings, arguments.pages, languages)]
        total, read, reference_read = np.sum(scores, axis=0)
        print(f"{locale}: {read / total:.1%} of {total} characters; drawn by Pillow {reference_read / total:.1%}")


if __name__ == "__main__":
    main()
