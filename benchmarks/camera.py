"""Label accuracy and CPU cost of photographed pages.

python -m benchmarks.camera [--pages N] [--dpi DPI] [MODEL ...]
"""

import argparse
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.rendering import create_page_generator, measure_rendering
from render.backend.canvas import RecordingCanvas
from render.backend.pdf import PdfWriter
from render.backend.raster import PdfRasteriser
from render.composer import ComposedPage
from render.degradation.camera_geometry import compute_inverse_grid, sample_camera_pose, warp_onto_background
from render.page_geometry import compute_image_size
from render.page_mapping import PageMapping, get_corners
from render.settings import RenderSettings
from schemas.boxes import Array

INK_LEVEL = 160  # Darker pixels are ink.
TOLERANCE_PIXELS = 1


class PageAccuracy(NamedTuple):
    """For each word: whether its box holds its ink, and the error in pixels of `pdf_to_image` at its worst corner."""

    holds_ink: Array
    matrix_errors: Array


def rasterise_text_in_black(canvas: RecordingCanvas, width: int, height: int) -> Array:
    canvas.operations = [operation for operation in canvas.operations if not isinstance(operation, str)]
    for line in canvas.lines:
        line.runs[:] = [run._replace(style=run.style._replace(colour=(0, 0, 0))) for run in line.runs]
    writer = PdfWriter()
    writer.add_page(canvas)
    with PdfRasteriser(writer.finish()) as rasteriser:
        return rasteriser.rasterise(0, (canvas.width, canvas.height), width, height)


def measure_page(canvas: RecordingCanvas, page: ComposedPage, dpi: int, rng: Random) -> PageAccuracy:
    """A box holds its ink if it has some, and no pixel of ink that lies outside all boxes is nearest to it."""
    record = page.record
    width, height = compute_image_size(record.page_size, dpi)
    frames = np.concatenate([page.layout.boxes, record.compute_text_hulls()])
    pose = sample_camera_pose(rng, record.page_size, frames, width, height)
    pixels = rasterise_text_in_black(canvas, width, height)
    warped = np.full_like(pixels, 255)
    warp_onto_background(pixels, record.page_size, pose, compute_inverse_grid(pose, width, height), warped)

    boxes = record.build_labels(pose.mapping, width, height).words.boxes
    is_stray = warped < INK_LEVEL
    holds_ink = np.zeros(len(boxes), bool)
    padded_boxes = np.rint(boxes + np.array([-1, -1, 1, 1]) * TOLERANCE_PIXELS).astype(int).clip(0)
    for index, (x0, y0, x1, y1) in enumerate(padded_boxes):
        holds_ink[index] = (warped[y0:y1, x0:x1] < 255).any()
        is_stray[y0:y1, x0:x1] = False
    for point in np.argwhere(is_stray)[:, ::-1] + 0.5:
        distances = np.maximum(boxes[:, :2] - point, point - boxes[:, 2:]).max(axis=1)
        holds_ink[distances.argmin()] = False

    corners = get_corners(record.build_labels(PageMapping(np.eye(3)), *record.page_size).words.boxes)
    offsets = pose.mapping.map_points(corners) - PageMapping(pose.matrix).map_points(corners)
    return PageAccuracy(holds_ink, np.linalg.norm(offsets, axis=2).max(axis=1))


def measure_model(model: str, page_count: int, dpi: int) -> Iterator[PageAccuracy]:
    generator = create_page_generator(model, RenderSettings(dpi=dpi))
    rng = Random(0)
    for document in generator.list_documents(range(page_count)):
        for canvas, page in generator.renderer.composer.compose_document(document.plan):
            yield measure_page(canvas, page, dpi, rng)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", default=["invoice", "invoice-modern", "report"])
    parser.add_argument("--pages", type=int, default=64)
    parser.add_argument("--dpi", type=int, default=100)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    for model in arguments.models:
        holds_ink, errors = map(np.concatenate, zip(*measure_model(model, arguments.pages, arguments.dpi), strict=True))
        median, high, maximum = np.percentile(errors, (50, 95, 100))
        print(f"{model}: {holds_ink.mean():.2%} of {len(holds_ink)} word boxes hold their ink")
        print(f"  error of pdf_to_image: median {median:.1f}, 95th percentile {high:.1f}, maximum {maximum:.1f} pixels")
        for name, options in (("default", {}), ("--scan 0", {"scan": 0}), ("--camera 1", {"camera": 1})):
            settings = RenderSettings(dpi=arguments.dpi, **options)
            print(f"  {name}: {measure_rendering([model], arguments.pages, settings):.1f} ms a page")


if __name__ == "__main__":
    main()
