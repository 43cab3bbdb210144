import numpy as np

from schemas.actions import layout_to_actions
from schemas.arrow import corpus_to_table, table_to_layouts
from schemas.visibility import DIRECTIONS, layout_to_edges
from tests.builders import build_layout, sample_layout


def test_corpus_to_table_equals_the_single_page_functions():
    rng = np.random.default_rng(0)
    layouts = [build_layout(), *(sample_layout(rng) for _ in range(30))]
    table = corpus_to_table(["id"] * 31, ["document"] * 31, range(31), layouts)
    assert table_to_layouts(table) == layouts
    for row, layout in zip(table.to_pylist(), layouts, strict=True):
        assert row["actions"] == layout_to_actions(layout)
        edges = [[edge["source"], edge["target"], DIRECTIONS.index(edge["direction"])] for edge in row["edges"]]
        assert edges == layout_to_edges(layout).tolist()
