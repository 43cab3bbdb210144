from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


@pytest.mark.parametrize(("boxes", "column"), [("frame", "box"), ("ink", "ink_box")])
def test_coco_scores_the_stored_boxes_perfectly(export_once, stored_rows, boxes, column):
    directory = export_once("coco", classes=("table",), boxes=boxes)
    coco = COCO(directory / "train.json")
    results = []
    for image in coco.imgs.values():
        row = stored_rows[Path(image["file_name"]).stem]
        assert (directory / image["file_name"]).read_bytes() == row["image"]["bytes"]
        for x0, y0, x1, y1 in (region[column] for region in row["regions"] if region["role"] == "table"):
            results.append({"image_id": image["id"], "category_id": 1, "bbox": [x0, y0, x1 - x0, y1 - y0], "score": 1})
    evaluation = COCOeval(coco, coco.loadRes(results), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    assert evaluation.stats[0] == pytest.approx(1)
    assert len(coco.imgs) == len(stored_rows)


def test_coco_polygons_are_the_corners_of_tables_and_cells(export_once, stored_rows):
    coco = COCO(export_once("coco", classes=("table", "table_cell")) / "train.json")
    for image_id, image in coco.imgs.items():
        row = stored_rows[Path(image["file_name"]).stem]
        expected = [region["corners"] for region in row["regions"] if region["role"] == "table"]
        expected += [cell["corners"] for table in row["tables"] for cell in table["cells"]]
        polygons = [annotation["segmentation"][0] for annotation in coco.imgToAnns[image_id]]
        assert np.array(polygons) == pytest.approx(np.array(expected), abs=0.01)
    annotation = coco.anns[1]
    assert coco.annToMask(annotation).sum() == pytest.approx(annotation["area"], rel=0.25)
