"""All labels of a page as one JSON object, for the `files` and `webdataset` formats."""

import orjson

from pipelines.exporters.objects import ObjectSelection
from schemas.rows import PageRow

LABEL_COLUMNS = ("kind", "page", "locale", "pdf_to_image", "regions", "words", "lines", "tables", "fields")


def encode_page_json(row: PageRow, selection: ObjectSelection) -> bytes:
    """`objects` holds the selected classes. `regions` stays whole, since words and tables index it."""
    objects = [
        {"class": selection.classes[one.class_index], "box": one.box, "corners": one.corners, "region": one.region}
        for one in selection.list_objects(row)
    ]
    return orjson.dumps({**row, "objects": objects})
