import json

import pytest

from pipelines import evaluate
from pipelines.stages.ingest import ingest
from schemas.errors import InputError
from tests.builders import write_coco


def test_format_table_aligns_columns_and_leaves_missing_scores_blank():
    scores = {"generated": {"pages": 1200000, "fid": 1.23456}, "real": {"pages": 7}}
    assert evaluate.format_table(scores).splitlines() == [
        "             pages   fid",
        "generated  1200000  1.23",
        "real             7",
    ]


def test_main_scores_layouts_and_graphs_beside_real_pages(tmp_path, dataset, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["train", "test"]):
        ingest([write_coco(tmp_path / f"{name}.json", 30, seed)], name)
    flags = [str(dataset), "train", "--real", "test", "--train", "train"]
    evaluate.main(["layouts", *flags, "--output", "layouts.json"])
    evaluate.main(["graphs", *flags, "--output", "graphs.json", "--picture", "graphs.png"])
    layout_scores = json.loads((tmp_path / "layouts.json").read_text())
    graph_scores = json.loads((tmp_path / "graphs.json").read_text())
    assert [row["copy_share"] for row in layout_scores.values()] == [0, 1, 0]
    assert graph_scores[str(dataset)]["degree"] > graph_scores["real"]["degree"] and "random" in graph_scores
    assert (tmp_path / "graphs.png").read_bytes().startswith(b"\x89PNG")


def test_main_refuses_a_picture_that_would_replace_a_real_page(tmp_path):
    page = tmp_path / "page.png"
    page.write_bytes(b"a real page")
    with pytest.raises(InputError, match="would replace the input"):
        evaluate.main(["coverage", "dataset", "--real", str(tmp_path), "--picture", str(page), "--overwrite"])
