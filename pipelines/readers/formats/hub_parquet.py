"""PubLayNet and DocLayNet as the Parquet files of the Hugging Face Hub.

A column whose feature is a ClassLabel holds 0-based indices into that feature's names. A plain integer column holds
the original COCO ids, which start at 1 in both datasets.
"""

import io
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.readers.formats import doclaynet
from pipelines.readers.formats.coco import parse_annotation_box
from pipelines.readers.image_files import ImageFile
from pipelines.readers.source import Source, SourcePage, build_page, build_region
from schemas.errors import InputError
from schemas.layout import Layout

_PUBLAYNET_CLASS_NAMES = ("text", "title", "list", "table", "figure")
_ANNOTATION_COLUMNS = ("annotations", "objects")
_BOX_KEYS = ("bbox", "bboxes", "bboxes_block")
_CLASS_KEYS = ("category", "categories", "category_id", "label", "labels")
_PAGE_COLUMNS = ("file_name", "doc_name", "page_no", "original_filename", "original_width", "original_height")
_SIZE_COLUMNS = ("width", "height", "coco_width", "coco_height", "metadata")
_DOCLAYNET_COLUMNS = frozenset({"bboxes", "bboxes_block", "doc_name"})
_BATCH_ROWS = 64


@dataclass(frozen=True)
class _ClassNames:
    """`by_key` has the names of each ClassLabel feature; `by_id` has the dataset's names by original id."""

    by_key: Mapping[str, Sequence[str]]
    by_id: Mapping[int, str]

    def get_label(self, annotation: dict[str, Any]) -> str:
        present = [key for key in _CLASS_KEYS if annotation.get(key) is not None]
        key = next((key for key in present if key in self.by_key), present[0])
        value = annotation[key]
        if isinstance(value, dict):
            value = value["name"]
        if isinstance(value, str):
            return value
        names = dict(enumerate(self.by_key[key])) if key in self.by_key else self.by_id
        return names.get(value, f"class {value}")


def read_pages(source: Source) -> Iterator[SourcePage]:
    file = pq.ParquetFile(source.stream)
    available = set(file.schema_arrow.names)
    if available.isdisjoint(_ANNOTATION_COLUMNS + _BOX_KEYS):
        raise InputError(f"not a known format: Parquet without a column {', '.join(_ANNOTATION_COLUMNS + _BOX_KEYS)}")
    columns = [*_ANNOTATION_COLUMNS, *_BOX_KEYS, *_CLASS_KEYS, *_PAGE_COLUMNS, *_SIZE_COLUMNS]
    if available.isdisjoint(_SIZE_COLUMNS):
        columns.append("image")
    columns = [name for name in columns if name in available]
    class_names = _read_class_names(file)
    batches = file.iter_batches(_BATCH_ROWS, columns=columns, use_threads=False)
    rows = (row for batch in batches for row in batch.to_pylist())
    pages = [
        _parse_row(row | (row.get("metadata") or {}), class_names, f"{source.name}#{row_index}")
        for row_index, row in enumerate(rows)
    ]
    return _number_pages_from_zero(pages)


def _number_pages_from_zero(pages: Sequence[SourcePage]) -> Iterator[SourcePage]:
    """These datasets hold excerpts of documents, so each document's first page in the file becomes its page 0."""
    first_numbers: dict[str, int] = {}
    for page in pages:
        first_numbers[page.document] = min(page.number, first_numbers.get(page.document, page.number))
    return (page._replace(number=page.number - first_numbers[page.document]) for page in pages)


def _parse_row(row: dict[str, Any], class_names: _ClassNames, default_name: str) -> SourcePage:
    image = row.get("image") or {}
    if image.get("bytes"):
        width, height = ImageFile(io.BytesIO(image["bytes"])).get_page_size(0)
    else:
        width = row.get("width") or row.get("coco_width") or 0
        height = row.get("height") or row.get("coco_height") or 0
    regions = [
        build_region(class_names.get_label(annotation), parse_annotation_box(annotation))
        for annotation in _list_annotations(row)
    ]
    unique_regions = tuple(dict.fromkeys(regions))  # `bboxes_block` repeats a block for each of its lines
    original_size = (row["original_width"], row["original_height"]) if row.get("original_width") else None
    layout = doclaynet.restore_page_size(Layout(width, height, unique_regions), original_size)
    page = build_page(row.get("file_name") or image.get("path") or default_name, layout)
    if document := row.get("original_filename") or row.get("doc_name"):
        return page._replace(document=document, number=int(row.get("page_no") or 0))
    return page


def _list_annotations(row: dict[str, Any]) -> list[dict[str, Any]]:
    """Return records from a list of records, a record of lists, or parallel top-level columns."""
    annotations = row.get("annotations") or row.get("objects") or row
    if isinstance(annotations, list):
        return annotations
    boxes: list[Any] = next((annotations[key] for key in _BOX_KEYS if annotations.get(key)), [])
    columns = {"bbox": boxes}
    for key in _CLASS_KEYS:
        values = annotations.get(key)
        values = values.get("name") if isinstance(values, dict) else values
        if values and isinstance(values, list):
            columns[key] = values
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def _read_class_names(file: pq.ParquetFile) -> _ClassNames:
    schema: pa.Schema = file.schema_arrow
    features = json.loads((schema.metadata or {}).get(b"huggingface", b"{}"))
    by_key = dict(_find_class_labels(features))
    is_doclaynet = not _DOCLAYNET_COLUMNS.isdisjoint(schema.names)
    if is_doclaynet:
        # `categories`, beside `bboxes_block`, is a ClassLabel even in a copy that has lost the feature metadata.
        return _ClassNames({"categories": doclaynet.CLASS_NAMES} | by_key, dict(enumerate(doclaynet.CLASS_NAMES, 1)))
    is_publaynet = "annotations" in schema.names
    return _ClassNames(by_key, dict(enumerate(_PUBLAYNET_CLASS_NAMES, 1)) if is_publaynet else {})


def _find_class_labels(feature: Any, class_key: str | None = None) -> Iterator[tuple[str, list[str]]]:
    """Yield the outermost key of _CLASS_KEYS above each ClassLabel feature, with the feature's names."""
    if isinstance(feature, list):
        for child in feature:
            yield from _find_class_labels(child, class_key)
    elif isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
        if class_key:
            yield class_key, feature["names"]
    elif isinstance(feature, dict):
        for key, child in feature.items():
            if key != "supercategory":
                yield from _find_class_labels(child, class_key or (key if key in _CLASS_KEYS else None))
