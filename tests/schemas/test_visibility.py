import itertools

import numpy as np
from hypothesis import given

from schemas.boxes import compute_areas, remove_overlaps
from schemas.visibility import MAX_EDGE_LENGTH, layout_to_edges, layout_to_graph
from tests.builders import build_layout
from tests.schemas.strategies import BOX_ARRAYS, GRID_SIZE, QUICK


@QUICK
@given(BOX_ARRAYS)
def test_layout_to_edges_equals_casting_every_ray(boxes):
    boxes = remove_overlaps(boxes)
    boxes = boxes[compute_areas(boxes) > 0]
    expected = set()
    for (source, target), axis in itertools.product(itertools.permutations(range(len(boxes)), 2), range(2)):
        start, end = boxes[source, axis + 2], boxes[target, axis]
        if not 0 <= end - start <= MAX_EDGE_LENGTH * GRID_SIZE:
            continue
        for ray in np.arange(GRID_SIZE) + 0.5:
            is_hit = (boxes[:, 1 - axis] < ray) & (ray < boxes[:, 3 - axis])
            is_blocking = is_hit & (boxes[:, axis] >= start) & (boxes[:, axis + 2] <= end)
            if is_hit[source] and is_hit[target] and not is_blocking.any():
                expected.add((source, target, axis))
    layout = build_layout(*(("text", *box) for box in boxes), width=GRID_SIZE, height=GRID_SIZE)
    assert set(map(tuple, layout_to_edges(layout).tolist())) == expected


def test_layout_to_graph_gives_seven_node_features_and_edge_directions():
    graph = layout_to_graph(build_layout(("a", 0, 0, 306, 396), ("b", 0, 400, 306, 500)))
    assert graph.nodes[0]["features"] == (0, 0, 0.5, 0.5, 0, 0, 0)
    assert graph.edges[0, 1]["direction"] == "vertical"
