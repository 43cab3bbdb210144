"""Ultralytics YOLO: `images/<split>/`, `labels/<split>/` and `data.yaml`, with upright or oriented boxes."""

from collections.abc import Iterable, Iterator
from itertools import cycle

import yaml

from pipelines.exporters.context import ExportContext, IndexParts, shorten_split_name
from pipelines.exporters.data_file import DataFile
from pipelines.exporters.objects import PageObject
from schemas.rows import PageRow

# Subtracted from normalised sizes, so that rounding puts no corner outside the image: trainers drop such images.
_SIZE_MARGIN = 2e-6


def write_pages(context: ExportContext, data_file: DataFile) -> IndexParts:
    """The part names the splits that have pages."""
    is_oriented = context.selection.boxes == "oriented"
    splits = set()
    for page in data_file.read_pages(context.selection.columns):
        split = shorten_split_name(page.split)
        splits.add(split)
        lines = [_format_label(one, page.row, is_oriented) for one in context.selection.list_objects(page.row)]
        context.writer.write(f"images/{split}/{page.row['id']}.png", page.png)
        context.writer.write(f"labels/{split}/{page.row['id']}.txt", "".join(lines).encode())
    return {"data.yaml": " ".join(splits).encode()}


def encode_index(context: ExportContext, parts: Iterable[bytes]) -> Iterator[bytes]:
    """Ultralytics requires the keys `train` and `val`. For a dataset of only test pages, `val` is those."""
    splits = {split for part in parts for split in part.decode().split()}
    config: dict[str, object] = {"train": "images/train", "val": "images/val" if "val" in splits else "images/test"}
    if "test" in splits:
        config["test"] = "images/test"
    config["names"] = dict(enumerate(context.selection.classes))
    yield yaml.safe_dump(config, sort_keys=False, allow_unicode=True).encode()


def _format_label(page_object: PageObject, row: PageRow, is_oriented: bool) -> str:
    """Return `class x1 y1 ... x4 y4` if `is_oriented`, else `class centre_x centre_y width height`."""
    coordinates = (is_oriented and page_object.corners) or page_object.box
    values = [value / size for value, size in zip(coordinates, cycle((row["width"], row["height"])))]
    if not is_oriented:
        x0, y0, x1, y1 = values
        values = [(x0 + x1) / 2, (y0 + y1) / 2, x1 - x0 - _SIZE_MARGIN, y1 - y0 - _SIZE_MARGIN]
    return f"{page_object.class_index} {' '.join(f'{value:.6f}' for value in values)}\n"
