import json
from html import escape

import pytest
from PIL import Image

from tests.pipelines.exporters.table_scores import compute_teds


@pytest.fixture(scope="module")
def records(export_once):
    paths = [export_once("pubtabnet") / f"{split}.jsonl" for split in ("train", "val")]
    return [json.loads(line) for path in paths for line in path.read_text("utf-8").splitlines()]


def test_pubtabnet_tokens_give_a_teds_of_one_against_the_stored_cells(records, stored_rows):
    assert len(records) == sum(len(row["tables"]) for row in stored_rows.values())
    for record in records:
        page_id, _, index = record["filename"].removesuffix(".png").partition("_table_")
        texts = (escape("".join(cell["tokens"])) for cell in record["html"]["cells"])
        tokens = record["html"]["structure"]["tokens"]
        html = "".join(token + next(texts) if token in ("<td>", ">") else token for token in tokens)
        assert compute_teds(f"<table>{html}</table>", stored_rows[page_id]["tables"][int(index)]) == 1


def test_pubtabnet_gives_each_cell_with_text_a_box_inside_the_crop(records, export_once):
    assert len({(record["split"], record["imgid"]) for record in records}) == len(records)
    for record in records:
        with Image.open(export_once("pubtabnet") / record["split"] / record["filename"]) as image:
            width, height = image.size
        for cell in record["html"]["cells"]:
            assert ("bbox" in cell) == bool(cell["tokens"])
            x0, y0, x1, y1 = cell.get("bbox", (0, 0, 1, 1))
            assert 0 <= x0 < x1 <= width and 0 <= y0 < y1 <= height
