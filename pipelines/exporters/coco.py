"""COCO: `<split>.json` beside `images/<split>/`. A frame's four corners are its `segmentation`."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

import orjson

from pipelines import __version__
from pipelines.exporters.context import ExportContext, IndexParts
from pipelines.exporters.data_file import DataFile
from pipelines.exporters.objects import PageObject

_DECIMALS = 2
_FIRST_ID = 1  # pycocotools scores a match with id 0 as a miss
type _Record = dict[str, Any]


def write_pages(context: ExportContext, data_file: DataFile) -> IndexParts:
    """The part lists each page's image record and annotations, without ids."""
    pages = []
    for row, split, png in data_file.read_pages(context.selection.columns):
        name = f"images/{split}/{row['id']}.png"
        context.writer.write(name, png)
        image = {"file_name": name, "width": row["width"], "height": row["height"]}
        annotations = list(map(_build_annotation, context.selection.list_objects(row)))
        pages.append((image, annotations))
    return {f"{data_file.split}.json": orjson.dumps(pages)}


def encode_index(context: ExportContext, parts: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the JSON file in chunks, with one part in memory at a time."""
    classes = enumerate(context.selection.classes, _FIRST_ID)
    header = {
        "info": {"description": "Synthetic pages made by pagefoundry", "version": __version__},
        "licenses": [],
        "categories": [{"id": class_id, "name": name, "supercategory": "region"} for class_id, name in classes],
    }
    yield orjson.dumps(header).removesuffix(b"}")
    yield b',"images":'
    yield from _encode_array({"id": image_id, **image} for image_id, (image, _) in _enumerate_pages(parts))
    yield b',"annotations":'
    yield from _encode_array(_iterate_annotations(parts))
    yield b"}"


def _build_annotation(page_object: PageObject) -> _Record:
    x0, y0, x1, y1 = (round(value, _DECIMALS) for value in page_object.box)
    width = round(x1 - x0, _DECIMALS)
    height = round(y1 - y0, _DECIMALS)
    annotation = {
        "category_id": page_object.class_index + _FIRST_ID,
        "bbox": [x0, y0, width, height],
        "area": round(width * height, _DECIMALS),
        "iscrowd": 0,
    }
    if page_object.corners:
        annotation["segmentation"] = [[round(value, _DECIMALS) for value in page_object.corners]]
    return annotation


def _enumerate_pages(parts: Iterable[bytes]) -> Iterator[tuple[int, tuple[_Record, list[_Record]]]]:
    return enumerate((page for part in parts for page in orjson.loads(part)), _FIRST_ID)


def _iterate_annotations(parts: Iterable[bytes]) -> Iterator[_Record]:
    annotation_ids = count(_FIRST_ID)
    for image_id, (_, annotations) in _enumerate_pages(parts):
        for annotation in annotations:
            yield {"id": next(annotation_ids), "image_id": image_id, **annotation}


def _encode_array(records: Iterable[_Record]) -> Iterator[bytes]:
    yield b"["
    for index, record in enumerate(records):
        yield b"," + orjson.dumps(record) if index else orjson.dumps(record)
    yield b"]"
