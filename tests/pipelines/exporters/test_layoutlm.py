import datasets
import numpy as np
import pytest


def test_datasets_loads_the_layoutlm_export_with_named_tags(export_once, stored_rows, tmp_path):
    loaded = datasets.load_dataset(str(export_once("layoutlm")), cache_dir=str(tmp_path))
    assert loaded.keys() == {"train", "validation"}
    assert sum(map(len, loaded.values())) == len(stored_rows)
    tag_names = loaded["train"].features["ner_tags"].feature.names
    for example in (example for split in loaded.values() for example in split):
        row = stored_rows[example["id"]]
        assert example["words"] == [word["text"] for word in row["words"]]
        expected_boxes = 1000 * np.array([word["box"] for word in row["words"]]) / (example["image"].size * 2)
        assert np.array(example["bboxes"]) == pytest.approx(expected_boxes, abs=0.501)
        tags = [tag_names[index] for index in example["ner_tags"]]
        assert [tag == "O" for tag in tags] == [word["field"] is None for word in row["words"]]
        assert [tag[2:].lower() for tag in tags if tag[0] == "B"] == [field["name"] for field in row["fields"]]
