"""PubTables-1M, as Table Transformer reads it: `detection/` has whole pages and `structure/` a crop of each table."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import orjson
from lxml import etree
from lxml.builder import E

from pipelines.exporters.context import ExportContext, IndexParts, shorten_split_name
from pipelines.exporters.crops import CROP_COLUMNS, CellExtents, TableCrop, crop_table, decode_image, get_cell_extents
from pipelines.exporters.data_file import DataFile, StoredPage
from schemas.boxes import Array
from schemas.rows import WordRow

PADDING_PIXELS = 30
_TASKS = ("detection", "structure")
_BOX_TAGS = ("xmin", "ymin", "xmax", "ymax")


class NamedBox(NamedTuple):
    name: str
    box: Sequence[float]


class _Sample(NamedTuple):
    task: str
    stem: str
    pixels: Array
    objects: list[NamedBox]
    words: list[WordRow]


def write_pages(context: ExportContext, data_file: DataFile) -> IndexParts:
    file_lists: IndexParts = defaultdict(bytes)
    for page in data_file.read_pages([*context.selection.columns, *CROP_COLUMNS]):
        split = shorten_split_name(page.split)
        for task in _TASKS:
            file_lists.setdefault(f"{task}/{split}_filelist.txt", b"")
        for sample in _build_samples(context, page):
            annotation_name = f"{split}/{sample.stem}.xml"
            context.writer.write(f"{sample.task}/{annotation_name}", _encode_annotation(sample))
            context.writer.write(f"{sample.task}/images/{sample.stem}.jpg", _encode_jpeg(sample.pixels))
            context.writer.write(f"{sample.task}/words/{sample.stem}_words.json", _encode_words(sample.words))
            file_lists[f"{sample.task}/{split}_filelist.txt"] += f"{annotation_name}\n".encode()
    return file_lists


def list_structure_objects(crop: TableCrop) -> list[NamedBox]:
    """Return the table's structure in PubTables-1M's convention.

    The table's box is tight round its text, and rows and columns meet halfway between their texts.
    """
    cells = crop.grid.cells
    column_extents, row_extents = get_cell_extents(cells)
    xs = _fit_edges_to_text(crop.xs, column_extents, crop.text_boxes[:, 0], crop.text_boxes[:, 2])
    ys = _fit_edges_to_text(crop.ys, row_extents, crop.text_boxes[:, 1], crop.text_boxes[:, 3])
    left, top, right, bottom = xs[0], ys[0], xs[-1], ys[-1]
    objects = [NamedBox("table", (left, top, right, bottom))]
    objects += [NamedBox("table row", (left, y0, right, y1)) for y0, y1 in zip(ys, ys[1:], strict=False)]
    objects += [NamedBox("table column", (x0, top, x1, bottom)) for x0, x1 in zip(xs, xs[1:], strict=False)]
    if header_row_count := crop.grid.header_row_count:
        objects.append(NamedBox("table column header", (left, top, right, ys[header_row_count])))
    for cell in cells:
        if cell["row_span"] == cell["column_span"] == 1:
            continue
        row, column = cell["row"], cell["column"]
        box = (xs[column], ys[row], xs[column + cell["column_span"]], ys[row + cell["row_span"]])
        name = "table projected row header" if crop.grid.is_section_cell(cell) else "table spanning cell"
        objects.append(NamedBox(name, box))
    return objects


def _fit_edges_to_text(grid_edges: Array, extents: CellExtents, text_starts: Array, text_stops: Array) -> list[float]:
    """Move each edge halfway between the texts on its two sides. An edge beside an empty row or column stays."""
    before = np.full(len(grid_edges), np.nan)
    after = np.full(len(grid_edges), np.nan)
    np.fmax.at(before, extents.stops, text_stops)
    np.fmin.at(after, extents.starts, text_starts)
    before[0] = after[0]
    after[-1] = before[-1]
    midpoints = (before + after) / 2
    edges = np.where(np.isnan(midpoints), grid_edges, midpoints)
    # A short text in a spanning cell can pull an edge past its neighbour.
    return (edges if (np.diff(edges) > 0).all() else grid_edges).tolist()


def _build_samples(context: ExportContext, page: StoredPage) -> list[_Sample]:
    """Return a structure sample for each table, and the page's detection sample."""
    row = page.row
    pixels = decode_image(page.png)
    table_boxes = {one.region: one.box for one in context.selection.list_objects(row)}
    samples = []
    page_objects = []
    for index, table in enumerate(row["tables"]):
        if box := table_boxes.get(table["region"]):
            crop = crop_table(pixels, table, row["words"], PADDING_PIXELS)
            stem = f"{row['id']}_table_{index}"
            samples.append(_Sample("structure", stem, crop.pixels, list_structure_objects(crop), crop.words))
            page_objects.append(NamedBox("table rotated" if crop.is_sideways else "table", box))
    return [*samples, _Sample("detection", row["id"], pixels, page_objects, row["words"])]


def _encode_annotation(sample: _Sample) -> bytes:
    """Return a Pascal VOC file."""
    height, width = sample.pixels.shape[:2]
    size = E.size(E.width(str(width)), E.height(str(height)), E.depth("3"))
    return etree.tostring(E.annotation(E.filename(f"{sample.stem}.jpg"), size, *map(_build_element, sample.objects)))


def _build_element(named_box: NamedBox) -> etree._Element:
    edges = [E(tag, f"{value:.2f}") for tag, value in zip(_BOX_TAGS, named_box.box, strict=True)]
    flags = [E(tag, "0") for tag in ("truncated", "difficult", "occluded")]
    return E.object(E.name(named_box.name), E.pose("Frontal"), *flags, E.bndbox(*edges))


def _encode_jpeg(pixels: Array) -> bytes:
    """Table Transformer's training code needs three channels."""
    colour_pixels = pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)
    return cv2.imencode(".jpg", colour_pixels)[1].tobytes()


def _encode_words(words: Sequence[WordRow]) -> bytes:
    boxes = np.round([word["box"] for word in words], 2).tolist()
    spans = [
        {
            "bbox": box,
            "text": word["text"],
            "span_num": index,
            "line_num": word["line"],
            "block_num": word["region"],
            "flags": 0,
        }
        for index, (word, box) in enumerate(zip(words, boxes, strict=True))
    ]
    return orjson.dumps(spans)
