"""What copying, faxing and filing do to a page. No effect moves a pixel, and nothing opaque covers a word."""

from dataclasses import dataclass
from functools import cache
from random import Random

import cv2
import numpy as np

from render.degradation.geometry import ImageArea
from render.degradation.image_operations import compress_as_jpeg, multiply_by_gain
from schemas.boxes import Array, Box, compute_intersection_areas

TEXT_CLEARANCE_PIXELS = 2
MIN_BLUR_SCALE = 0.9  # Below this `Scan.scale`, blur and binarisation would make small text illegible.
_LEVELS = np.arange(256)


@dataclass
class Scan:
    """The state that effects change.

    Attributes:
        ink_areas: Until a mark is added, the page is white outside these, so tone effects process nothing else.
        text_boxes: [n, 4] boxes that opaque marks avoid.
        has_low_contrast: Whether some text is pale or on a tint, which a steep tone curve would lose.
        scale: Pixels in 1/100 inch.
    """

    pixels: Array
    ink_areas: list[ImageArea]
    text_boxes: Array
    has_low_contrast: bool
    scale: float
    rng: Random
    numpy_rng: np.random.Generator

    @property
    def page_box(self) -> Box:
        return Box(0, 0, self.pixels.shape[1], self.pixels.shape[0])

    @property
    def ink_views(self) -> list[Array]:
        return [self.pixels[area] for area in self.ink_areas]

    def is_free_of_text(self, box: Box) -> bool:
        padded = box.inset(-TEXT_CLEARANCE_PIXELS, -TEXT_CLEARANCE_PIXELS)
        return not compute_intersection_areas(np.array([padded]), self.text_boxes).any()

    def darken_box(self, box: Box, gain: Array) -> None:
        """Multiply the pixels in `box` by a small [rows, columns] map of 0 to 1, stretched over it."""
        x0, y0, x1, y1 = (max(0, round(value)) for value in box)
        view = self.pixels[y0 : max(y1, y0 + 1), x0 : max(x1, x0 + 1)]
        if view.size:
            multiply_by_gain(view, gain)


def apply_office_tone(scan: Scan) -> None:
    """A modern scanner: slight blur, and a mild gamma or contrast curve."""
    if scan.rng.random() < 0.4:
        _blur_pixels(scan, scan.rng.uniform(0.35, 0.55))
    if scan.has_low_contrast or scan.rng.random() < 0.4:
        _apply_gamma(scan, scan.rng.uniform(0.95, 1.35))
    else:
        _stretch_contrast(scan, scan.rng.uniform(0, 70), scan.rng.uniform(245, 255))


def apply_archive_tone(scan: Scan) -> None:
    """Blur, then a tone curve: strokes come out thick, thin, faded or binarised."""
    rng = scan.rng
    curve = rng.choices(("gamma", "threshold", "thick", "faded"), (12, 8, 68, 12))[0]
    is_binarised = curve == "threshold" and scan.scale >= MIN_BLUR_SCALE
    if rng.random() < 0.55 and not is_binarised:
        _blur_pixels(scan, rng.uniform(0.4, 0.7))
    if scan.has_low_contrast or curve == "gamma":
        _apply_gamma(scan, rng.uniform(0.85, 1.4))
    elif is_binarised:
        cv2.threshold(scan.pixels, rng.uniform(190, 210), 255, cv2.THRESH_BINARY, scan.pixels)
    elif curve == "faded":
        _stretch_contrast(scan, -rng.uniform(10, 80), rng.uniform(240, 255))
    else:
        _stretch_contrast(scan, rng.uniform(40, 165), rng.uniform(225, 252))


def _blur_pixels(scan: Scan, sigma: float) -> None:
    """`sigma` is in pixels at 100 dpi."""
    if scan.scale >= MIN_BLUR_SCALE:
        kernel_size = (3, 3) if scan.scale < 2 else (5, 5)
        for view in scan.ink_views:
            cv2.GaussianBlur(view, kernel_size, sigma * scan.scale**0.7, view, borderType=cv2.BORDER_REPLICATE)


def _apply_gamma(scan: Scan, gamma: float) -> None:
    table = (255 * (_LEVELS / 255) ** gamma).astype(np.uint8)
    for view in scan.ink_views:
        cv2.LUT(view, table, view)


def _stretch_contrast(scan: Scan, black_level: float, white_level: float) -> None:
    """Map the two levels to black and white. Ink fades if `black_level` is negative."""
    gain = 255 / (white_level - black_level)
    for view in scan.ink_views:
        cv2.addWeighted(view, gain, view, 0, -black_level * gain, view)


def add_bleed_through(scan: Scan) -> None:
    opacity = scan.rng.uniform(0.04, 0.12)
    reverse_side = cv2.blur(cv2.flip(scan.pixels, 1), (3, 3))
    scan.pixels = cv2.min(scan.pixels, cv2.convertScaleAbs(reverse_side, alpha=opacity, beta=255 * (1 - opacity)))


def add_dust(scan: Scan) -> None:
    """A few specks on the scanner's glass."""
    _add_specks(scan, scan.numpy_rng.random((2, scan.rng.randint(3, 40))))


def add_speckle(scan: Scan) -> None:
    """Toner specks, uniform or in a cluster, and a few larger spots."""
    rng, numpy_rng, page = scan.rng, scan.numpy_rng, scan.page_box
    speck_count = int(10 ** rng.uniform(1, 3.7))
    if rng.random() < 0.5:
        positions = numpy_rng.random((2, speck_count))
    else:
        centre = numpy_rng.random((2, 1))
        positions = numpy_rng.normal(centre, numpy_rng.uniform(0.02, 0.35, (2, 1)), (2, speck_count)) % 1
    _add_specks(scan, positions)
    for _ in range(rng.randrange(5)):
        _draw_spot(scan, rng.random() * page.width, rng.random() * page.height, rng.uniform(1, 3) * scan.scale)


def _add_specks(scan: Scan, positions: Array) -> None:
    """Darken one to four pixels at each of [2, n] fractions of the page's height and width."""
    height, width = scan.pixels.shape[:2]
    ys, xs = (positions * [[height - 2], [width - 2]]).astype(int)
    levels = scan.numpy_rng.integers(0, 170, len(xs), np.uint8).reshape(-1, *[1] * (scan.pixels.ndim - 2))
    for dy, dx, divisor in ((0, 0, 1), (0, 1, 2), (1, 0, 2), (1, 1, 4)):
        count = len(xs) // divisor
        indices = ys[:count] + dy, xs[:count] + dx
        scan.pixels[indices] = np.minimum(scan.pixels[indices], levels[:count])


def _draw_spot(scan: Scan, x: float, y: float, radius: float) -> None:
    if scan.is_free_of_text(Box(x, y, x, y).inset(-radius, -radius)):
        cv2.circle(scan.pixels, (round(x), round(y)), max(1, round(radius)), (10, 10, 10), -1, cv2.LINE_AA)


def add_punch_holes(scan: Scan) -> None:
    rng, page = scan.rng, scan.page_box
    margin = rng.uniform(0.025, 0.06)
    radius = rng.uniform(9, 15) * scan.scale
    patterns = (
        [(margin, y) for y in (0.13, 0.5, 0.87)],
        [(margin, y) for y in (0.36, 0.64)],
        [(x, margin) for x in (0.35, 0.65)],
    )
    for x, y in rng.choice(patterns):
        _draw_spot(scan, x * page.width, y * page.height, radius)


def add_pen_marks(scan: Scan) -> None:
    """Ticks, initials, rings and strokes in the blank parts of a page. None of them is text."""
    rng, numpy_rng = scan.rng, scan.numpy_rng
    for _ in range(rng.randint(2, 7)):
        size = np.array([rng.uniform(20, 170), rng.uniform(15, 70)]) * scan.scale
        loop_count = rng.choice((0.4, 1.1, 3, 6))
        corner = numpy_rng.uniform((0.1, 0.05), 0.85) * scan.page_box[2:]
        if not scan.is_free_of_text(Box(*corner, *(corner + size))):
            continue
        angles = np.linspace(0, 2 * np.pi * loop_count, 60) + rng.uniform(0, 6)
        knots = np.linspace(angles[0], angles[-1], 9)
        radii = np.interp(angles, knots, numpy_rng.uniform(1 / (1 + loop_count), 1, len(knots)))
        drift = 0.4 if loop_count > 2 else 0
        path = np.c_[radii * np.cos(angles) + angles * drift, radii * np.sin(angles)]
        path[:, 1] -= path[:, 0] * rng.uniform(0, 0.4)
        points = corner + (path - path.min(0)) / np.ptp(path, axis=0) * size
        thickness = max(1, round(scan.scale * rng.uniform(0.6, 1.7)))
        colour = (rng.randint(0, 90),) * 3
        cv2.polylines(scan.pixels, [(points * 16).astype(np.int32)], False, colour, thickness, cv2.LINE_AA, shift=4)


def add_faint_stamp(scan: Scan) -> None:
    """The frame and lines of an office stamp that is too faint to have words, if a blank area is found."""
    rng = scan.rng
    for _ in range(4):
        centre = scan.numpy_rng.uniform(0.2, 0.85, 2) * scan.page_box[2:]
        half_size = np.array([rng.uniform(50, 110), rng.uniform(30, 70)]) * scan.scale
        sin = rng.gauss(0, 0.12)
        extent = half_size + abs(sin) * half_size[::-1] + scan.scale
        if scan.is_free_of_text(Box(*(centre - extent), *(centre + extent))):
            frame = [(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)][: rng.choice((3, 5, 5))]
            lines = [[(rng.uniform(-0.9, 0), y), (rng.uniform(0.3, 0.9), y)] for y in (-0.55, -0.1, 0.3, 0.7)]
            rotation = np.array([[1, sin], [-sin, 1]])
            points = [(centre + (np.array(line) * half_size) @ rotation).astype(np.int32) for line in (frame, *lines)]
            thickness = max(1, round(scan.scale * rng.uniform(1, 2.4)))
            cv2.polylines(scan.pixels, points, False, (rng.randint(20, 140),) * 3, thickness, cv2.LINE_AA)
            return


def add_dark_edges(scan: Scan) -> None:
    """The scanner's lid past the edge of the paper, or the shadow of that edge."""
    rng = scan.rng
    for side in rng.sample(("top", "left", "bottom", "right"), rng.choice((1, 1, 2, 3))):
        is_vertical = side in ("left", "right")
        is_at_origin = side in ("top", "left")
        is_solid = rng.random() < 0.45
        depth = 0.035 * rng.random() ** 2 + 0.004
        outer, inner = (0, depth) if is_solid else (depth * 1.5, depth * 1.5 + 0.004)
        start, end = (0, 1) if rng.random() < 0.6 else sorted((rng.random(), rng.random()))
        low, high = (outer, inner) if is_at_origin else (1 - inner, 1 - outer)
        box = scan.page_box.crop_fraction(*((low, start, high, end) if is_vertical else (start, low, end, high)))
        if scan.is_free_of_text(box):
            gain = scan.numpy_rng.uniform(0, 0.15 if is_solid else 0.8, (2, 24))
            gain[int(is_at_origin), rng.choice((slice(12), slice(12, None), slice(0)))] = 1
            scan.darken_box(box, gain.T.copy() if is_vertical else gain)


def add_streaks(scan: Scan) -> None:
    """The thin lines of a dirty sensor."""
    rng = scan.rng
    is_vertical = rng.random() < 0.5
    for _ in range(rng.randint(1, 4)):
        position = rng.random()
        start = rng.choice((0, rng.random() * 0.6))
        fractions = (position, start, position, 1) if is_vertical else (start, position, 1, position)
        box = scan.page_box.crop_fraction(*fractions).inset(-0.6 * scan.scale, -0.6 * scan.scale)
        gain = scan.numpy_rng.uniform(rng.uniform(0.4, 0.8), 1, (1, 40))
        scan.darken_box(box, gain.T.copy() if is_vertical else gain)


def add_toner_haze(scan: Scan) -> None:
    """A grey band, as when a small sheet is copied with the lid open. It is lighter where it covers text."""
    rng = scan.rng
    bands = ((0, rng.uniform(0.05, 0.25)), (rng.uniform(0.6, 0.95), 1), sorted((rng.random(), rng.random())))
    top, bottom = rng.choice(bands)
    box = scan.page_box.crop_fraction(rng.uniform(0, 0.06), top, rng.uniform(0.92, 1), min(bottom, top + 0.4))
    min_gain = 0.25 if scan.is_free_of_text(box) else 0.72
    row_count = max(2, int(box.height / scan.scale / 3))
    row_gains = scan.numpy_rng.uniform(rng.uniform(min_gain, 0.9), 1, (row_count, 1))
    scan.darken_box(box, (row_gains + scan.numpy_rng.uniform(0, 0.15, (row_count, 12))).clip(0, 1))


def add_fold_lines(scan: Scan) -> None:
    profile = np.array([[0], [0.2], [1], [0.1], [0]])
    for position in scan.rng.choice(((0.5,), (0.33, 0.66))):
        box = scan.page_box.crop_fraction(0, position, 1, position).inset(0, -6 * scan.scale)
        scan.darken_box(box, 1 - profile * scan.numpy_rng.uniform(0.03, 0.3, (1, 12)))


@cache
def _build_paper_grain() -> Array:
    return np.random.default_rng(0).normal(250, 2.5, (256, 256)).clip(0, 255) / 255


def add_paper_texture(scan: Scan) -> None:
    """Uneven illumination, and sometimes the grain of the paper."""
    scan.darken_box(scan.page_box, scan.numpy_rng.uniform(scan.rng.uniform(0.8, 0.95), 1, (4, 3)))
    if scan.rng.random() < 0.3:
        scan.darken_box(scan.page_box, np.roll(_build_paper_grain(), scan.rng.randrange(256), 0))


def add_jpeg_artefacts(scan: Scan, min_quality: int = 30, max_quality: int = 75) -> None:
    scan.pixels = compress_as_jpeg(scan.pixels, scan.rng.randint(min_quality, max_quality))
