import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pycocotools import mask as mask_codec

from pipelines.readers.formats.coco import parse_annotation_box
from pipelines.readers.parsing import iterate_json_items
from tests.builders import build_coco
from tests.pipelines.readers.samples import (
    assert_single_page,
    build_table_page,
    encode_image,
    read_files,
    save_to_bytes,
)

BBOX = [80, 100, 320, 200]
PUBLAYNET_NAMES = {"_type": "ClassLabel", "names": ["text", "title", "list", "table", "figure"]}


@pytest.mark.parametrize(
    "changes",
    [
        {"image_id": 0.0, "category_id": 1.0},
        {"image_id": "0", "category_id": "1.0"},
        {"score": 0.3},
        {"bbox": [], "segmentation": [[80, 100, 400, 100, 400, 300]]},
        {"bbox": [0, 0, 0, 0], "segmentation": [[80, 100, 400, 300]]},
        {"bbox": [140, 40, 200, 320], "attributes": {"rotation": 90}},
        {"bbox": None, "segmentation": {"size": [1000, 800], "counts": [80_100] + [200, 800] * 320}},
    ],
)
def test_coco_reads_equivalent_annotations(tmp_path, changes):
    content = build_coco([build_table_page()])
    content["annotations"][0] |= changes
    assert_single_page(read_files(tmp_path, {"a.json": content}), build_table_page())


def test_coco_takes_a_missing_size_from_the_image(tmp_path):
    content = build_coco([build_table_page()])
    del content["images"][0]["width"]
    assert_single_page(read_files(tmp_path, {"a.json": content, "page0.png": encode_image()}), build_table_page())


def test_coco_counts_annotations_of_unknown_images(tmp_path):
    content = build_coco([build_table_page()])
    content["annotations"][0]["image_id"] = 7
    assert read_files(tmp_path, {"a.json": content}).counts == {"boxes/dropped for an unknown image or category": 1}


def test_parse_annotation_box_agrees_with_pycocotools_on_compressed_masks():
    rng = np.random.default_rng(0)
    for _ in range(50):
        mask = np.zeros((60, 90), np.uint8, order="F")
        top, left = rng.integers(0, 40, 2)
        window = mask[top : top + rng.integers(5, 60), left : left + rng.integers(5, 60)]
        window[:] = rng.random(window.shape) < rng.uniform(0.5, 1.2)
        encoded = mask_codec.encode(mask)
        box = parse_annotation_box({"segmentation": encoded | {"counts": encoded["counts"].decode()}})
        assert [box.x0, box.y0, box.width, box.height] == mask_codec.toBbox(encoded).tolist()


@pytest.mark.parametrize("text", ["[" * 200_000, '\\"{' * 70_000, "\\\\" * 70_000 + "[" * 9000])
def test_iterate_json_items_ignores_brackets_in_strings(text):
    stream = io.BytesIO(f'{{"info": "{text}", "images": [{{"id": 1}}]}}'.encode())
    assert list(iterate_json_items(stream, "images")) == [{"id": 1}]


def encode_parquet(rows, features=None):
    table = pa.Table.from_pylist(rows)
    if features:
        table = table.replace_schema_metadata({"huggingface": str({"info": {"features": features}}).replace("'", '"')})
    return save_to_bytes(lambda file: pq.write_table(table, file))


@pytest.mark.parametrize(
    ("row", "features"),
    [
        (
            {"image": {"bytes": encode_image(), "path": "a.png"}, "annotations": [{"bbox": BBOX, "category_id": 4}]},
            None,
        ),
        ({"annotations": {"bbox": [BBOX], "category_id": [4]}}, None),
        (
            {"annotations": {"bbox": [BBOX], "category_id": [4], "category": [{"category_id": 4, "name": 3}]}},
            {"annotations": {"category": {"feature": {"name": PUBLAYNET_NAMES}}}},
        ),
        ({"objects": {"bbox": [BBOX], "category": [3]}}, {"objects": {"category": {"feature": PUBLAYNET_NAMES}}}),
        ({"objects": [{"bbox": BBOX, "category_id": 3}]}, {"objects": [{"category_id": PUBLAYNET_NAMES}]}),
        ({"bboxes": [BBOX], "category_id": [9], "metadata": {"coco_width": 800, "coco_height": 1000}}, None),
        ({"bboxes_block": [BBOX, BBOX], "categories": [8, 8]}, None),
    ],
)
def test_hub_parquet_maps_class_indices_and_original_ids(tmp_path, row, features):
    size = {} if {"image", "metadata"} & row.keys() else {"width": 800, "height": 1000}
    assert_single_page(read_files(tmp_path, {"a.parquet": encode_parquet([row | size], features)}), build_table_page())


def test_hub_parquet_does_not_give_publaynet_names_to_another_dataset(tmp_path):
    row = {"width": 800, "height": 1000, "objects": {"bbox": [BBOX], "category": [4]}}
    assert read_files(tmp_path, {"a.parquet": encode_parquet([row])}).layouts[0].labels == ["class 4"]


def test_read_item_yields_no_page_of_a_file_that_fails_midway(tmp_path):
    row = {"width": 800, "height": 1000, "bboxes": [BBOX], "category_id": [9]}
    result = read_files(tmp_path, {"a.parquet": encode_parquet([row] * 1500 + [row | {"category_id": [9, 9]}])})
    assert result.layouts == []
    assert result.skipped["a.parquet"].startswith("broken")
