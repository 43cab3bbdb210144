"""Where content goes inside a kept frame, and at what size: learned padding, within the page's own margins."""

import math
import statistics
from random import Random
from typing import NamedTuple

from render.text.style import TextStyle
from render.typesetting.business.block import CENTRE, LEFT, RIGHT, Slot
from schemas.boxes import Box, remove_overlaps
from schemas.layout import Layout, Region
from schemas.roles import TABLE

WORD_HEIGHT = 0.8  # of a typical word's ink, in em
WIDE_REGION_SHARE = 0.3  # of the page width; narrower regions, such as archive numbers, may lie in the margins
MAX_PITCH = 2.2  # em
# Lengths in points.
BODY_SIZE_RANGE = (7.0, 12.0)
MARGIN_SNAP_DISTANCES = (30, 60, 110)
MIN_SNAPPED_WIDTH = 150
MAX_TABLE_PADDING_ABOVE = 24
MAX_TABLE_PADDING_BELOW = 40
MAX_FORM_PADDING_BELOW = 200
INK_CLEARANCE = 2.5


class TextArea(NamedTuple):
    """`area` is the part of a frame that no other region has. Text goes in `box`, which lies inside it."""

    area: Box
    box: Box


def estimate_body_size(layout: Layout, rng: Random) -> float | None:
    """Return the font size that the layout's text statistics suggest, or None if it has none."""
    heights = [region.fill.text_height for region in layout.regions if region.fill and region.fill.lines]
    if not heights:
        return None
    size = statistics.median(heights) * layout.height / WORD_HEIGHT * rng.uniform(0.92, 1.15)
    return round(2 * min(max(size, BODY_SIZE_RANGE[0]), BODY_SIZE_RANGE[1])) / 2


def compute_text_areas(layout: Layout, style: TextStyle, is_preprinted: bool, rng: Random) -> list[TextArea]:
    regions = layout.regions
    table_indices = {index for index, region in enumerate(regions) if region.role == TABLE}
    areas = [Box(*box) for box in remove_overlaps(layout.boxes, table_indices).tolist()]
    boxes = [_apply_padding(region, area, style, is_preprinted) for region, area in zip(regions, areas, strict=True)]
    # Loose frames run to the edge of the paper, but printers do not. The margins make way for a table.
    page = Box(0, 0, layout.width, layout.height)
    printable = page.crop_fraction(rng.uniform(0.02, 0.1), 0, rng.uniform(0.875, 0.965), 1)
    for index in sorted(table_indices):
        printable = printable.union(
            boxes[index].inset(-12 * is_preprinted, 0).clip(page.crop_fraction(0.02, 0, 0.975, 1))
        )
    for index, (region, area, box) in enumerate(zip(regions, areas, boxes, strict=True)):
        is_wide = area.width > WIDE_REGION_SHARE * layout.width
        if region.fill and is_wide and box.clip(printable).width > 0.6 * box.width:
            areas[index] = area.clip(printable)
            boxes[index] = box.clip(printable.inset(4 * is_preprinted, 0))
    _share_left_margin(boxes, areas, table_indices, rng.choice(MARGIN_SNAP_DISTANCES))
    return list(map(TextArea, areas, boxes, strict=True))


def create_fixed_slot(region: Region, box: Box, style: TextStyle, page_width: float, is_below_table: bool) -> Slot:
    """Return a slot of the size of `box`, whose lines number as many as `region.fill` says and span its height."""
    if style.height > box.height:
        style = style.resize(style.size * box.height / style.height)
    capacity = max(1, int((box.height - style.height) / (1.02 * style.height)) + 1)
    line_count = round(region.fill.lines) if region.fill else max(1, round(box.height / (1.35 * style.size)))
    if region.role != "other":
        line_count = max(line_count or 3, 3 if region.role in ("party", "letterhead") else 1)
    line_count = min(line_count, capacity)
    pitch = (box.height - style.height) / (line_count - 1) if line_count > 1 else 0.0
    max_pitch = (MAX_PITCH if region.role in ("key_values", "totals", "form") else 1.45) * style.size
    centre = (box.x0 + box.x1) / 2 / page_width
    alignment = LEFT
    if region.role in ("letterhead", "title", "logo"):
        alignment = CENTRE if abs(centre - 0.5) < 0.12 else RIGHT if centre > 0.7 and not region.fill else LEFT
    pitch = max(1.02 * style.height, min(pitch, max_pitch))
    return Slot(box.width, box.height, line_count, style, pitch, alignment, is_below_table, is_fixed=True)


def inset_for_ink(box: Box, area: Box) -> Box:
    """Return `box`, kept far enough from the sides of `area` for glyphs that overhang their advance."""
    return box.clip(area.inset(min(INK_CLEARANCE, area.width / 8), 0))


def _apply_padding(region: Region, area: Box, style: TextStyle, is_preprinted: bool) -> Box:
    """Return `area` less its learned padding, but with room for some text."""
    fill = region.fill
    if not fill or not fill.lines or area.area <= 0:
        return area
    sizes = (area.width, area.height) * 2
    shares = (fill.pad_left, fill.pad_top, fill.pad_right, fill.pad_bottom)
    paddings = [share * size for share, size in zip(shares, sizes, strict=True)]
    if region.role == TABLE:
        # A frame far from its table teaches a detector nothing, so the long tail of the padding is compressed.
        below = MAX_FORM_PADDING_BELOW if is_preprinted else MAX_TABLE_PADDING_BELOW
        limits = (0.2 * area.width, MAX_TABLE_PADDING_ABOVE, 0.2 * area.width, below)
        paddings = [limit * math.tanh(padding / limit) for padding, limit in zip(paddings, limits, strict=True)]
    min_sizes = (12 * style.size, max(1.2, min(fill.lines, 4)) * 1.05 * style.height + 1)
    for axis, min_size in enumerate(min_sizes):
        total, allowed = paddings[axis] + paddings[axis + 2], max(0.0, sizes[axis] - min_size)
        if total > allowed:
            paddings[axis::2] = [padding * allowed / total for padding in paddings[axis::2]]
    left, top, right, bottom = paddings
    return Box(area.x0 + left, area.y0 + top, area.x1 - right, area.y1 - bottom)


def _share_left_margin(boxes: list[Box], areas: list[Box], table_indices: set[int], snap_distance: float) -> None:
    """Padding is sampled by region, but a typist keeps one left margin, which is the table's if there is one."""
    padded = [index for index, (box, area) in enumerate(zip(boxes, areas, strict=True)) if box != area]
    if not padded:
        return
    edges = sorted(boxes[index].x0 for index in table_indices.intersection(padded) or padded)
    margin = edges[len(edges) // 3]
    for index in padded:
        box, area = boxes[index], areas[index]
        width = min(box.width, MIN_SNAPPED_WIDTH)
        if abs(box.x0 - margin) < snap_distance and area.x0 <= margin < area.x1 - 0.8 * width:
            boxes[index] = box._replace(x0=margin, x1=min(area.x1, max(box.x1, margin + width)))
