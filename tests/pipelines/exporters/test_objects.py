import cv2
import numpy as np
import pytest

from pipelines.exporters.objects import ObjectSelection
from render.page_mapping import PageMapping

SKEW = np.vstack([cv2.getRotationMatrix2D((300, 400), 1.5, 1), [0, 0, 1]])
CLASSES = ("table", "totals")


def build_row(*regions):
    corners, hulls = PageMapping(SKEW).map_boxes(np.array([box for _, box in regions], float))
    records = [
        {"role": role, "box": hull.tolist(), "corners": quadrilateral.tolist()}
        for (role, _), hull, quadrilateral in zip(regions, hulls, corners, strict=True)
    ]
    return {"width": 600, "height": 800, "pdf_to_image": SKEW.ravel().tolist(), "regions": records}


def test_list_objects_extends_a_table_over_adjoining_totals_only():
    table_box, near_box, far_box = (50, 100, 550, 300), (350, 305, 550, 360), (350, 700, 550, 750)
    row = build_row(("table", table_box), ("totals", near_box), ("totals", far_box))
    table, far_totals = ObjectSelection(CLASSES, totals_in_table=True).list_objects(row)
    [expected] = build_row(("table", (50, 100, 550, 360)))["regions"]
    assert table.corners == pytest.approx(expected["corners"])
    assert table.box[3] == row["regions"][1]["box"][3]
    assert far_totals.region == 2
    assert len(ObjectSelection(CLASSES).list_objects(row)) == 3


def test_list_objects_clips_to_the_page_and_omits_what_is_outside():
    row = build_row(("table", (-50, 100, 650, 300)), ("table", (700, 100, 800, 300)))
    [table] = ObjectSelection(CLASSES).list_objects(row)
    assert table.box[::2] == [0, 600]
    assert set(table.corners[::2]) == {0, 600}
