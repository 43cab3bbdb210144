"""Loosens the frames of tables, as the labellers of a model's corpus did."""

import numpy as np

from render.labels import PageRecord
from render.page_mapping import PageMapping
from schemas.boxes import Box
from schemas.layout import Layout
from schemas.roles import TABLE


def pad_table_frames(layout: Layout, record: PageRecord, padding: list[float]) -> Layout:
    """Grow each table's frame to `padding` (x, y) points from its ink, as far as the page and other frames allow."""
    if not layout.has_table:
        return layout
    page = Box(0, 0, layout.width, layout.height)
    ink_boxes = record.build_labels(PageMapping(np.eye(3)), round(page.width), round(page.height)).ink_boxes
    frames = [region.box for region in layout.regions]
    for index, region in enumerate(layout.regions):
        if region.role != TABLE:
            continue
        padded = Box(*ink_boxes[index].tolist()).inset(-padding[0], -padding[1]).clip(page).union(region.box)
        for other in frames[:index] + frames[index + 1 :]:
            padded = _exclude_box(padded, region.box, other)
        frames[index] = padded
    return layout.replace_boxes(np.array(frames))


def _exclude_box(padded: Box, frame: Box, other: Box) -> Box:
    """Return `padded` without the side that reaches into `other`. It still contains `frame`."""
    if not padded.intersects(other):
        return padded
    sides = (
        padded._replace(y0=other.y1),
        padded._replace(y1=other.y0),
        padded._replace(x0=other.x1),
        padded._replace(x1=other.x0),
    )
    return min((side.union(frame) for side in sides), key=lambda side: (side.intersects(other), -side.area))
