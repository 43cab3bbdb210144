"""PubTabNet, as PaddleOCR and TableFormer read it: a crop of each table in `<split>/`, and `<split>.jsonl`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import cv2
import numpy as np
import orjson

from pipelines.exporters.context import ExportContext, IndexParts, shorten_split_name
from pipelines.exporters.crops import CROP_COLUMNS, TableCrop, crop_table, decode_image
from pipelines.exporters.data_file import DataFile
from schemas.serializers.html import list_structure_tokens

PADDING_PIXELS = 3


def write_pages(context: ExportContext, data_file: DataFile) -> IndexParts:
    """The parts lack `imgid`."""
    lines_by_split: dict[str, list[bytes]] = defaultdict(list)
    for page in data_file.read_pages(CROP_COLUMNS):
        row = page.row
        split = shorten_split_name(page.split)
        lines = lines_by_split[split]
        if not row["tables"]:
            continue
        pixels = decode_image(page.png)
        for index, table in enumerate(row["tables"]):
            crop = crop_table(pixels, table, row["words"], PADDING_PIXELS)
            name = f"{row['id']}_table_{index}.png"
            context.writer.write(f"{split}/{name}", cv2.imencode(".png", crop.pixels)[1].tobytes())
            lines.append(orjson.dumps({"filename": name, "split": split, "html": _build_html_record(crop)}))
    return {f"{split}.jsonl": b"\n".join(lines) for split, lines in lines_by_split.items()}


def encode_index(context: ExportContext, parts: Iterable[bytes]) -> Iterator[bytes]:
    """Number the records of one split."""
    for image_id, line in enumerate(line for part in parts for line in part.splitlines()):
        yield b'{"imgid":%d,%b\n' % (image_id, line.removeprefix(b"{"))


def _build_html_record(crop: TableCrop) -> dict[str, Any]:
    """A cell's tokens are its characters, and its `bbox` is tight round its text. An empty cell has no `bbox`."""
    boxes = np.hstack([np.floor(crop.text_boxes[:, :2]), np.ceil(crop.text_boxes[:, 2:])])
    has_words = ~np.isnan(boxes[:, 0])
    cells = []
    for cell, box, has_box in zip(crop.grid.cells, np.nan_to_num(boxes).astype(int).tolist(), has_words, strict=True):
        record: dict[str, Any] = {"tokens": list(cell["text"])}
        if has_box and cell["text"]:
            record["bbox"] = box
        cells.append(record)
    return {"cells": cells, "structure": {"tokens": list_structure_tokens(crop.grid)}}
