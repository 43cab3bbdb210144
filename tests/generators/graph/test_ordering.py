import numpy as np

from generators.graph.ordering import adjacency_to_rows, sample_bfs_order


def test_adjacency_to_rows_preserves_disconnected_graphs_in_bfs_order():
    rng = np.random.default_rng(0)
    for _ in range(30):
        lower = np.tril(rng.random((9, 9)) < 0.15, -1)
        adjacency = lower | lower.T
        order = sample_bfs_order(adjacency, rng)
        assert sorted(order) == list(range(9))
        ordered = adjacency[np.ix_(order, order)]
        nodes, distances = np.nonzero(adjacency_to_rows(ordered, 8))
        assert sorted(np.c_[nodes, nodes - 1 - distances].tolist()) == np.argwhere(np.tril(ordered)).tolist()
