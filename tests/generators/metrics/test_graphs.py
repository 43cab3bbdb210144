import itertools

import networkx as nx
import numpy as np
import pytest

from generators.metrics.graphs import compute_discrepancy, compute_mean_orbit_counts, layout_to_adjacency, shuffle_edges
from tests.generators.builders import sample_corpus

# For each connected graphlet, by its sorted degrees, the orbit of a node of each degree.
ORBITS = {
    (1, 1): {1: 0},
    (1, 1, 2): {1: 1, 2: 2},
    (2, 2, 2): {2: 3},
    (1, 1, 2, 2): {1: 4, 2: 5},
    (1, 1, 1, 3): {1: 6, 3: 7},
    (2, 2, 2, 2): {2: 8},
    (1, 2, 2, 3): {1: 9, 2: 10, 3: 11},
    (2, 2, 3, 3): {2: 12, 3: 13},
    (3, 3, 3, 3): {3: 14},
}


@pytest.mark.parametrize("density", [0.2, 0.5, 0.8])
def test_compute_mean_orbit_counts_equals_enumeration(density):
    graph = nx.gnp_random_graph(9, density, seed=1)
    expected = np.zeros(15)
    for nodes in (nodes for size in (2, 3, 4) for nodes in itertools.combinations(graph, size)):
        if nx.is_connected(subgraph := graph.subgraph(nodes)):
            degrees = tuple(sorted(degree for _, degree in subgraph.degree))
            np.add.at(expected, [ORBITS[degrees][degree] for degree in degrees], 1)
    assert compute_mean_orbit_counts(nx.to_numpy_array(graph) > 0) == pytest.approx(expected / 9)


def test_compute_discrepancy_ranks_real_graphs_above_random_ones():
    reference, real = (list(map(layout_to_adjacency, sample_corpus(80, seed))) for seed in (0, 1))
    rng = np.random.default_rng(0)
    shuffled = [shuffle_edges(graph, rng) for graph in real]
    assert compute_discrepancy(reference, reference) == pytest.approx((0, 0, 0))
    assert compute_discrepancy(reference, shuffled).clustering > 2 * compute_discrepancy(reference, real).clustering
