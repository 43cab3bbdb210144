import json
from decimal import Decimal
from pathlib import Path

import datasets


def test_datasets_loads_the_donut_export_with_nested_line_items(export_once, stored_rows, tmp_path):
    loaded = datasets.load_dataset(str(export_once("donut")), cache_dir=str(tmp_path))
    assert loaded.keys() == {"train", "validation"}
    examples = [example for split in loaded.values() for example in split]
    assert len(examples) == len(stored_rows)
    item_count = 0
    for example in examples:
        row = stored_rows[Path(example["image"].filename).stem]
        assert example["image"].size == (row["width"], row["height"])
        ground_truth = json.loads(example["ground_truth"])
        descriptions = [item["description"] for item in ground_truth["gt_parse"].get("items", [])]
        assert descriptions == [field["text"] for field in row["fields"] if field["name"] == "item_description"]
        for item in ground_truth["values"].get("items", []):
            if {"quantity", "price", "amount"} <= item.keys():
                assert Decimal(item["quantity"]) * Decimal(item["price"]) == Decimal(item["amount"])
                item_count += 1
    assert item_count > 0
