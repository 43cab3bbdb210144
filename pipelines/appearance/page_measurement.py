"""Measures a page's appearance from its pixels, its labelled tables and, in a PDF, its fonts."""

from dataclasses import replace

import cv2
import numpy as np

from pipelines.appearance.language import SCRIPTS_BY_LANGUAGE
from pipelines.appearance.page_layers import MIN_TEXT_CONTRAST, PageLayers
from pipelines.appearance.pdf_fonts import PdfText
from pipelines.appearance.stationery_measurement import measure_stationery
from pipelines.appearance.table_measurement import PageContext, measure_table
from pipelines.appearance.typeface import estimate_typeface
from render.page_geometry import choose_page_size
from render.pixels import build_kernel, find_components, find_runs
from schemas.appearance import Capture, CoarseColour, Language, PageAppearance, quantise_colour
from schemas.boxes import Array, find_contained_centres
from schemas.layout import Layout
from schemas.roles import TABLE

_MIN_PHRASE_COUNT = 5
_MAX_PHRASE_COUNT = 1500  # compared in pairs
_MAX_TABLE_COUNT = 12
_MAX_SIZE_DISAGREEMENT = 1.5  # ratio beyond which a PDF's font size, as that of a Type 3 font, is not believed
_PHRASE_HEIGHT = 0.9  # em
_MIN_LONG_LINE = 17  # em
_LEADING_RANGE = (0.95, 2.6)  # em
_BLOCK_GAP_RANGE = (1.1, 10)  # em
_FOOTER_TOP = 0.88  # share of the page height
_MAX_EDGE_OFFSET = 2  # pixels between the edges of justified lines
_MIN_JUSTIFIED_SHARE = 0.4  # of the long lines
_MIN_LONG_LINE_COUNT = 4
_MAX_COLUMN_WIDTH = 0.52  # share of the text width, on a page with two columns

_MIN_SATURATION = 40  # difference between the largest and smallest channel
_MIN_ACCENT_SHARE = 0.0005  # of the pixels
_HUE_BIN_DEGREES = 15  # OpenCV's hue is from 0 to 180

_MAX_SPECK_SIZE = 3  # pixels
_SPECK_CLEARANCE = 13  # pixels without other ink round a speck
_MIN_OFFICE_SPECK_COUNT = 4
_MIN_ARCHIVE_SPECK_COUNT = 9
_MIN_PAPER_NOISE = 0.5  # mean difference in grey levels between neighbouring pixels of blank paper


def measure_page(
    layers: PageLayers, layout: Layout, language: Language | None = None, pdf_text: PdfText | None = None
) -> PageAppearance:
    """Return the appearance of the page whose regions are `layout`. `pdf_text.size` must be in pixels."""
    height, width = layers.text.shape
    is_digital = pdf_text is not None and pdf_text.size is not None
    frames = layout.fractions[[region.role == TABLE for region in layout.regions]] * (width, height, width, height)
    capture = "digital" if is_digital else _classify_capture(layers, frames)
    appearance = PageAppearance(capture, _find_accent(layers.colour), language=language)
    phrases = layers.phrases[:_MAX_PHRASE_COUNT]
    outside = phrases[~find_contained_centres(phrases, frames).any(0)]
    typeface = estimate_typeface(layers, outside if len(outside) >= _MIN_PHRASE_COUNT else phrases)
    if typeface is None or len(phrases) < _MIN_PHRASE_COUNT:
        return appearance
    size, font_class, is_bold = typeface.size, typeface.font_class, typeface.bold_share > 0.5
    if pdf_text and pdf_text.size:
        font_class, is_bold = pdf_text.font_class or font_class, pdf_text.is_bold
        if 1 / _MAX_SIZE_DISAGREEMENT < pdf_text.size / size < _MAX_SIZE_DISAGREEMENT:
            size = pdf_text.size
    points_per_pixel = max(choose_page_size(layout, "source")) / max(width, height)
    left, right = _find_text_extent(phrases, frames)
    context = PageContext(layers, points_per_pixel, size, right - left)
    tables = (measure_table(context, frame) for frame in frames[:_MAX_TABLE_COUNT])
    appearance = replace(
        appearance,
        script=SCRIPTS_BY_LANGUAGE.get(language, "Latn") if language else typeface.script,
        font_class=font_class,
        is_standard_font=pdf_text.is_standard_font if pdf_text else None,
        is_bold=is_bold,
        font_size=size * points_per_pixel,
        title_size=_find_title_height(phrases, size) / _PHRASE_HEIGHT * points_per_pixel,
        side_margin=(left + width - right) / 2 / min(width, height),
        top_margin=float(phrases[:, 1].min()) / min(width, height),
        aspect_ratio=width / height,
        block_spacing=_measure_block_spacing(np.concatenate([phrases, frames]), height, size),
        body_bottom=float(phrases[phrases[:, 1] < _FOOTER_TOP * height, 3].max(initial=0)) / height,
        stationery=measure_stationery(layers, frames, outside, capture == "digital"),
        tables=tuple(filter(None, tables)),
    )
    return _add_paragraph_style(appearance, outside, size, right - left) if len(outside) else appearance


def _find_text_extent(phrases: Array, frames: Array) -> tuple[float, float]:
    """Return the left and right edges of the text, without the odd mark in a margin."""
    boxes = np.concatenate([phrases, frames])
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(1)
    left = np.quantile(boxes[:, 0], 0.04, weights=areas, method="inverted_cdf")
    right = np.quantile(boxes[:, 2], 0.96, weights=areas, method="inverted_cdf")
    return float(left), float(right)


def _measure_block_spacing(boxes: Array, page_height: int, size: float) -> float | None:
    is_blank = np.ones(page_height, bool)
    for top, bottom in boxes[:, 1::2].astype(int).tolist():
        is_blank[top:bottom] = False
    gaps = np.diff(find_runs(is_blank)[1:-1]) / size
    gaps = gaps[(gaps > _BLOCK_GAP_RANGE[0]) & (gaps < _BLOCK_GAP_RANGE[1])]
    return float(gaps.mean()) if len(gaps) else None


def _find_title_height(phrases: Array, size: float) -> float:
    widths, heights = (phrases[:, 2:] - phrases[:, :2]).T
    return float(heights[widths >= 3 * heights].max(initial=_PHRASE_HEIGHT * size))


def _add_paragraph_style(appearance: PageAppearance, phrases: Array, size: float, text_width: float) -> PageAppearance:
    """Measure the [phrases, 4] boxes outside tables against the next phrase below each."""
    x0, y0, x1, y1 = phrases.T.astype(float)
    widths = x1 - x0
    pitches = ((y0 + y1) - (y0 + y1)[:, None]) / 2 / size
    overlaps = np.minimum(x1, x1[:, None]) - np.maximum(x0, x0[:, None])
    pitches[(overlaps < size) | (pitches < _LEADING_RANGE[0])] = np.inf
    following, pitches = pitches.argmin(1), pitches.min(1)
    is_in_block = pitches < _LEADING_RANGE[1]
    is_long = widths >= _MIN_LONG_LINE * size
    appearance = replace(
        appearance,
        leading=float(np.quantile(pitches[is_in_block], 0.4)) if is_in_block.sum() >= 3 else None,
        prose_share=float(widths[is_long & is_in_block].sum() / widths.sum()),
    )
    if is_long.sum() < _MIN_LONG_LINE_COUNT:
        return appearance
    max_offset = size if appearance.script == "Hani" else _MAX_EDGE_OFFSET  # its punctuation is mostly blank
    is_flush = is_in_block & (abs(x1 - x1[following]) <= max_offset)
    is_narrow = np.quantile(widths[is_long], 0.8) < _MAX_COLUMN_WIDTH * text_width
    return replace(
        appearance,
        is_justified=bool(is_flush[is_long].mean() >= _MIN_JUSTIFIED_SHARE),
        column_count=2 if is_narrow and np.ptp(x0[is_long]) > 0.4 * text_width else 1,
    )


def _find_accent(colour: Array) -> CoarseColour | None:
    """Return the strong shade of the most common hue."""
    pixels = colour[::2, ::2].reshape(-1, 3)
    blue, green, red = pixels.T
    saturation = np.maximum(np.maximum(blue, green), red) - np.minimum(np.minimum(blue, green), red)
    is_saturated = saturation >= _MIN_SATURATION
    if is_saturated.mean() < _MIN_ACCENT_SHARE:
        return None
    pixels, saturation = pixels[is_saturated], saturation[is_saturated]
    hue_bins: Array = cv2.cvtColor(pixels[None], cv2.COLOR_BGR2HSV)[0, :, 0] // _HUE_BIN_DEGREES
    is_dominant = hue_bins == np.bincount(hue_bins, saturation).argmax()
    is_strong = saturation >= np.median(saturation[is_dominant])
    return quantise_colour(np.median(pixels[is_dominant & is_strong], axis=0)[::-1] / 255)


def _count_specks(layers: PageLayers, frames: Array) -> int:
    """Count isolated dots on blank paper. Tables, rules that cross, fills and pictures leave dots of their own."""
    clusters = find_components(cv2.dilate(layers.text, build_kernel(_SPECK_CLEARANCE, _SPECK_CLEARANCE)))
    dots = clusters[(clusters[:, 2:] - clusters[:, :2]).max(1) < _SPECK_CLEARANCE + _MAX_SPECK_SIZE]
    dots = dots[~find_contained_centres(dots, frames).any(0)]
    is_marked = layers.is_filled | (cv2.max(layers.horizontal_rules, layers.vertical_rules) > 0)
    return sum(not is_marked[y0:y1, x0:x1].any() for x0, y0, x1, y1 in dots.tolist())


def _classify_capture(layers: PageLayers, frames: Array) -> Capture:
    """A scan is skewed, has noise on its paper, or has specks. An archive scan has many specks."""
    speck_count = _count_specks(layers, frames)
    if speck_count >= _MIN_ARCHIVE_SPECK_COUNT:
        return "archive_scan"
    green = layers.colour[::8, :, 1]
    is_blank = cv2.dilate(layers.contrast[::8], build_kernel(3, 15))[:, 1:] < MIN_TEXT_CONTRAST / 2
    is_blank &= ~layers.is_filled[::8, 1:]
    noise = cv2.absdiff(green[:, 1:], green[:, :-1])[is_blank].mean() if is_blank.any() else 0.0
    is_scanned = layers.skew or noise >= _MIN_PAPER_NOISE or speck_count >= _MIN_OFFICE_SPECK_COUNT
    return "office_scan" if is_scanned else "digital"
