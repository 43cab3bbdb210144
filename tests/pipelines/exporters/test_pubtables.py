import json
from collections import defaultdict

import numpy as np
from lxml import etree
from PIL import Image

from pipelines.exporters.crops import crop_table
from pipelines.exporters.pubtables import list_structure_objects
from schemas.boxes import find_contained_centres
from tests.row_builders import build_table_row


def test_pubtables_rows_and_columns_tile_each_crop(export_once, stored_rows):
    directory = export_once("pubtables") / "structure"
    file_lists = [(directory / f"{split}_filelist.txt").read_text().split() for split in ("train", "val")]
    assert all(file_lists)
    assert sum(map(len, file_lists)) == sum(len(row["tables"]) for row in stored_rows.values())
    for name in file_lists[0] + file_lists[1]:
        root = etree.parse(directory / name)
        boxes = defaultdict(list)
        for element in root.iter("object"):
            boxes[element.findtext("name")].append([float(edge.text) for edge in element.find("bndbox")])
        rows, columns, table = (np.array(boxes[key]) for key in ("table row", "table column", "table"))
        assert (rows[1:, 1] == rows[:-1, 3]).all() and (columns[1:, 0] == columns[:-1, 2]).all()
        image_name = root.findtext("filename")
        with Image.open(directory / "images" / image_name) as image:
            assert image.mode == "RGB" and (table[0, 2:] <= image.size).all()
        words = json.loads((directory / "words" / image_name.replace(".jpg", "_words.json")).read_text())
        assert find_contained_centres(np.array([word["bbox"] for word in words]), table).all()


def test_list_structure_objects_puts_edges_halfway_between_texts():
    table = build_table_row([["a", "b"], ["section", None]])
    word_boxes = [[104, 104, 120, 112], [200, 104, 216, 112], [104, 124, 150, 132]]
    words = [{"region": 0, "box": box} for box in word_boxes]
    assert list_structure_objects(crop_table(np.zeros((300, 300), np.uint8), table, words, 0)) == [
        ("table", (4, 4, 116, 32)),
        ("table row", (4, 4, 116, 18)),
        ("table row", (4, 18, 116, 32)),
        ("table column", (4, 4, 60, 32)),
        ("table column", (60, 4, 116, 32)),
        ("table column header", (4, 4, 116, 18)),
        ("table projected row header", (4, 18, 116, 32)),
    ]
