import numpy as np
import torch

from generators.graph.rnn import BareGraphNetwork
from generators.learn.trainer import Trainer
from generators.networks.preset import Schedule


def test_bare_graph_network_learns_a_disconnected_graph():
    torch.manual_seed(0)
    two_edges = np.kron(np.eye(2), [[0, 1], [1, 0]]).astype(bool)
    network = BareGraphNetwork(look_back=3)
    schedule = Schedule(learning_rate=0.01, batch_size=2, weight_decay=0, epochs=120)
    list(Trainer(network, [two_edges] * 2, [two_edges], schedule).run_steps())
    graphs = network.sample_graphs(20, 8, np.random.default_rng(0))
    assert sum(np.array_equal(graph, two_edges) for graph in graphs) >= 15
