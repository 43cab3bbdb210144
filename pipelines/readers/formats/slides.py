"""PowerPoint files: each slide's top-level shapes, without lines, empty placeholders and backgrounds."""

import zipfile
from collections.abc import Iterator
from typing import Any

from pptx import Presentation

from pipelines.readers.geometry import build_box, rotate_box
from pipelines.readers.limits import MAX_PAGES_PER_FILE, MB, check_limit
from pipelines.readers.listing import check_archive
from pipelines.readers.source import Source, SourcePage, build_region
from schemas.boxes import Box
from schemas.errors import InputError
from schemas.layout import Layout, Region

MAX_UNPACKED_MB = 1024
_EMU_PER_POINT = 12_700
_MIN_BACKGROUND_SHARE = 0.9  # of the slide's area
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # the container of a password-protected file
_FIGURE_TAGS = ("}pic", "}graphicFrame", "}grpSp")
_PLACEHOLDER_LABELS = {
    "TITLE": "title",
    "CENTER_TITLE": "title",
    "SUBTITLE": "heading",
    "FOOTER": "page_footer",
    "DATE": "page_footer",
    "SLIDE_NUMBER": "page_footer",
}


def read_pages(source: Source) -> Iterator[SourcePage]:
    if source.stream.read(len(_OLE_SIGNATURE)) == _OLE_SIGNATURE:
        raise InputError("encrypted")
    with zipfile.ZipFile(source.stream) as archive:
        check_archive(archive)
        check_limit(sum(member.file_size for member in archive.infolist()) / MB, MAX_UNPACKED_MB, "MB when unpacked")
    presentation = Presentation(source.stream)
    check_limit(len(presentation.slides), MAX_PAGES_PER_FILE, "pages")
    width = (presentation.slide_width or 0) / _EMU_PER_POINT
    height = (presentation.slide_height or 0) / _EMU_PER_POINT
    for slide_index, slide in enumerate(presentation.slides):
        regions = tuple(_iterate_regions(slide, width * height))
        yield SourcePage(source.name, slide_index, Layout(width, height, regions))


def _iterate_regions(slide: Any, slide_area: float) -> Iterator[Region]:
    for shape in slide.shapes:
        label = _get_label(shape)
        box = _get_box(shape) if label else None
        if label is None or box is None:
            continue
        is_background = label == "figure" and box.area > _MIN_BACKGROUND_SHARE * slide_area and len(slide.shapes) > 1
        if not is_background:
            yield build_region(label, box)


def _get_box(shape: Any) -> Box | None:
    """Return the upright box in points, or None if the shape has no position."""
    frame = (shape.left, shape.top, shape.width, shape.height)
    if None in frame:
        return None
    return rotate_box(build_box(*(value / _EMU_PER_POINT for value in frame)), _get_rotation(shape))


def _get_rotation(shape: Any) -> float:
    """A placeholder without a transform of its own inherits the one of its slide layout."""
    if shape.is_placeholder and shape.element.xfrm is None:
        inherited = shape.part.slide_layout.placeholders.get(idx=shape.placeholder_format.idx)
        return inherited.rotation if inherited is not None else 0
    return shape.rotation


def _get_label(shape: Any) -> str | None:
    if getattr(shape, "has_table", False):
        return "table"
    if shape.has_text_frame and shape.text_frame.text.strip():
        placeholder_type = shape.placeholder_format.type.name if shape.is_placeholder else ""
        if placeholder_type in ("BODY", "OBJECT") and len(shape.text_frame.paragraphs) > 1:
            return "list"
        return _PLACEHOLDER_LABELS.get(placeholder_type, "paragraph")
    return "figure" if shape.element.tag.endswith(_FIGURE_TAGS) else None
