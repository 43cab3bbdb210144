"""Donut: a Hugging Face image folder, with `<split>/metadata.jsonl` beside the page images."""

from collections import defaultdict

import orjson

from pipelines.exporters.context import ExportContext, IndexParts
from pipelines.exporters.data_file import DataFile
from schemas.serializers.fields import nest_fields

_COLUMNS = ("fields.name", "fields.text", "fields.value", "fields.row")


def write_pages(context: ExportContext, data_file: DataFile) -> IndexParts:
    """`ground_truth` is a JSON string. Its `gt_parse` has the printed texts, and `values` the locale-free ones."""
    lines_by_split = defaultdict(list)
    for row, split, png in data_file.read_pages(_COLUMNS):
        name = f"{row['id']}.png"
        context.writer.write(f"{split}/{name}", png)
        ground_truth = {"gt_parse": nest_fields(row["fields"], "text"), "values": nest_fields(row["fields"], "value")}
        record = {"file_name": name, "ground_truth": orjson.dumps(ground_truth).decode()}
        lines_by_split[split].append(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
    return {f"{split}/metadata.jsonl": b"".join(lines) for split, lines in lines_by_split.items()}
