"""LayoutLM: Parquet files that `datasets` loads, with words, boxes in 0..1000 and BIO tags of the fields."""

import json
from contextlib import ExitStack, closing

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.exporters.context import ExportContext, IndexParts
from pipelines.exporters.data_file import DataFile
from pipelines.storage.parquet import ParquetSpool
from schemas.arrow import DATASET
from schemas.arrow_arrays import build_list_array
from schemas.serializers.fields import TAG_NAMES, compute_tag_ids

BOX_SCALE = 1000
_COLUMNS = ("image", "words.text", "words.box", "words.field", "fields.name")
_FEATURES = {
    "image": {"_type": "Image"},
    "ner_tags": {"_type": "Sequence", "feature": {"_type": "ClassLabel", "names": TAG_NAMES}},
}
_SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "image": DATASET.field("image").type,
        "words": pa.list_(pa.string()),
        "bboxes": pa.list_(pa.list_(pa.int64())),
        "ner_tags": pa.list_(pa.int64()),
    },
    {"huggingface": json.dumps({"info": {"features": _FEATURES}})},
)


def write_pages(context: ExportContext, data_file: DataFile) -> IndexParts:
    with ExitStack() as stack:
        spools: dict[str, ParquetSpool] = {}
        for table in data_file.read_tables(_COLUMNS):
            examples = _build_examples(table)
            splits = np.array(data_file.assign_splits(table))
            for split in set(splits.tolist()):
                if split not in spools:
                    spools[split] = stack.enter_context(closing(ParquetSpool(_SCHEMA)))
                spools[split].append_row_group(examples.filter(splits == split))
        for split, spool in spools.items():
            context.writer.write(f"data/{split}-{data_file.shard}.parquet", spool.read_chunks())
    return {}


def _build_examples(table: pa.Table) -> pa.Table:
    """Convert a row group without creating a Python object for each word."""
    word_counts = pc.list_value_length(table["words"]).to_numpy()
    words = table["words"].combine_chunks().flatten()

    page_sizes = np.column_stack([table["width"], table["height"]] * 2)
    boxes = words.field("box").flatten().to_numpy().reshape(-1, 4) / page_sizes.repeat(word_counts, axis=0)
    scaled_boxes = np.rint(boxes.clip(0, 1) * BOX_SCALE).astype(np.int64)
    box_lists = pa.FixedSizeListArray.from_arrays(scaled_boxes.ravel(), 4)

    word_fields = np.split(words.field("field").fill_null(-1).to_numpy(), np.cumsum(word_counts)[:-1])
    field_names = ([field["name"] for field in fields] for fields in table["fields"].to_pylist())
    tag_ids = np.concatenate(list(map(compute_tag_ids, word_fields, field_names, strict=True)))

    word_columns = {"words": words.field("text"), "bboxes": box_lists, "ner_tags": pa.array(tag_ids)}
    columns = {name: build_list_array(word_counts, values) for name, values in word_columns.items()}
    return pa.table({"id": table["id"], "image": table["image"], **columns}).cast(_SCHEMA)
