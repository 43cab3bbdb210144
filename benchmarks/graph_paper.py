"""The graph paper's Table 1 on graphs without features.

python -m benchmarks.graph_paper community|protein [MINUTES] [--published]
"""

import argparse
import math
from dataclasses import replace
from typing import NamedTuple

import networkx as nx
import numpy as np
import scipy.io
import torch

from benchmarks.common import get_data_directory
from generators.device import resolve_device
from generators.graph.presets import PRESETS
from generators.graph.rnn import BareGraphNetwork
from generators.learn.trainer import Trainer
from generators.metrics.graphs import compute_discrepancy, shuffle_edges
from generators.networks.preset import Schedule
from schemas.boxes import Array

COMMUNITY_SIZES = range(30, 81)  # nodes in each of a graph's two blocks
GRAPHS_PER_SIZE = 10
EDGE_PROBABILITY = 0.3  # within a block
NODES_PER_CROSS_EDGE = 10
PROTEIN_SIZES = range(100, 501)
TEST_SHARE = 0.2
VALIDATION_GRAPHS = 12
SCORED_GRAPHS = 100


class GraphSet(NamedTuple):
    """Adjacency matrices, the paper's look-back for them, and the batch size of the short schedule."""

    graphs: list[Array]
    look_back: int
    batch_size: int


def sample_community_graphs(rng: np.random.Generator) -> GraphSet:
    graphs = []
    for size in np.repeat(COMMUNITY_SIZES, GRAPHS_PER_SIZE).tolist():
        blocks = nx.random_partition_graph([size, size], EDGE_PROBABILITY, 0, seed=int(rng.integers(2**31)))
        graph = nx.to_numpy_array(blocks) > 0
        cross_edge_count = math.ceil(size / NODES_PER_CROSS_EDGE)
        graph[rng.integers(size, size=cross_edge_count), size + rng.integers(size, size=cross_edge_count)] = True
        graphs.append(graph | graph.T)
    return GraphSet(graphs, look_back=100, batch_size=2)


def read_protein_graphs() -> GraphSet:
    data = scipy.io.loadmat(get_data_directory() / "proteins" / "DD_mat.mat")
    adjacency = data["A"].tocsr()
    graph_ids = data["graph_ind"].ravel()
    node_sets = (np.flatnonzero(graph_ids == graph_id) for graph_id in np.unique(graph_ids))
    graphs = [adjacency[nodes][:, nodes].toarray() > 0 for nodes in node_sets if len(nodes) in PROTEIN_SIZES]
    return GraphSet(graphs, look_back=230, batch_size=1)


def build_short_schedule(batch_size: int) -> Schedule:
    """Return a schedule for hundreds of steps instead of 96,000, with cosine decay, clipping and weight averaging."""
    schedule = Schedule(learning_rate=0.01, batch_size=batch_size, weight_decay=0, epochs=300)
    return replace(schedule, betas=PRESETS["paper"].schedule.betas, warm_up_fraction=0)


def print_scores(dataset: str, minutes: float, is_published: bool) -> None:
    rng = np.random.default_rng(0)
    graph_set = sample_community_graphs(rng) if dataset == "community" else read_protein_graphs()
    graphs = [graph_set.graphs[index] for index in rng.permutation(len(graph_set.graphs))]
    test_count = int(TEST_SHARE * len(graphs))
    test_graphs = graphs[:test_count]
    training_graphs = graphs[test_count:]
    torch.manual_seed(0)
    schedule = PRESETS["paper"].schedule if is_published else build_short_schedule(graph_set.batch_size)
    network = BareGraphNetwork(graph_set.look_back).to(resolve_device("auto"))
    trainer = Trainer(
        network, training_graphs[VALIDATION_GRAPHS:], training_graphs[:VALIDATION_GRAPHS], schedule, minutes=minutes
    )
    *_, (progress, _) = trainer.run_steps()
    print(f"{dataset}: {len(graphs)} graphs, {progress.step} steps of {schedule.batch_size}, {progress.seconds:.0f} s")
    rows = {
        "ours": trainer.averaged_network.sample_graphs(SCORED_GRAPHS, max(map(len, training_graphs)), rng),
        "real": training_graphs[:SCORED_GRAPHS],
        "random": [shuffle_edges(graph, rng) for graph in training_graphs[:SCORED_GRAPHS]],
    }
    for name, scored_graphs in rows.items():
        print(name, np.round(compute_discrepancy(test_graphs, scored_graphs), 3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", choices=("community", "protein"))
    parser.add_argument("minutes", nargs="?", type=float, default=4, help="time limit of training (default: 4)")
    parser.add_argument("--published", action="store_true", help="use the paper's schedule, which needs hours")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    print_scores(arguments.dataset, arguments.minutes, arguments.published)


if __name__ == "__main__":
    main()
