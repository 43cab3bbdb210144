"""The paper's two GRUs, and a generator of graphs without features that is built from them."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from generators.graph.ordering import adjacency_to_rows, sample_bfs_order
from generators.networks.layers import build_feed_forward
from schemas.boxes import Array

LAYER_COUNT = 4
NODE_INPUT_WIDTH = 64
NODE_WIDTH = 128
EDGE_INPUT_WIDTH = 8
EDGE_WIDTH = 16
PAIR_FEATURE_COUNT = 11

_CONTEXT_WIDTH = 8
_MEAN_LOG_POSITION = 4  # subtracted to centre the input
_MEAN_LOG_WINDOW = 2
_STOP_LOGIT_BIAS = -4  # a graph stops at only one of its nodes


class GraphRNN(nn.Module):
    """A graph-level GRU with one step per node, which initialises an edge-level GRU with one step per earlier node.

    Attribute names are keys in `model.safetensors`.
    """

    def __init__(self, node_input_size: int, edge_input_size: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.node_in = nn.Sequential(nn.Linear(node_input_size, NODE_INPUT_WIDTH), nn.ReLU())
        self.node_gru = nn.GRU(NODE_INPUT_WIDTH, NODE_WIDTH, LAYER_COUNT, batch_first=True, dropout=dropout)
        self.hand_over = nn.Linear(NODE_WIDTH, EDGE_WIDTH)
        self.edge_in = nn.Sequential(nn.Linear(edge_input_size, EDGE_INPUT_WIDTH), nn.ReLU())
        self.edge_gru = nn.GRU(EDGE_INPUT_WIDTH, EDGE_WIDTH, LAYER_COUNT, batch_first=True)

    def run_node_gru(self, inputs: Tensor, hidden: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return the outputs for [rows, steps, features] `inputs`, and the [layers, rows, NODE_WIDTH] hidden state."""
        return self.node_gru(self.node_in(inputs), hidden)

    def create_edge_hidden(self, node_states: Tensor) -> Tensor:
        """Return the initial [layers, rows, EDGE_WIDTH] hidden state of the edge-level GRU."""
        return self.hand_over(node_states).expand(LAYER_COUNT, -1, -1).contiguous()

    def run_edge_gru(self, inputs: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """Return the outputs for [rows, steps, features] `inputs`, and the new hidden state."""
        return self.edge_gru(self.edge_in(inputs), hidden)


class BareGraphNetwork(nn.Module):
    """Learns adjacency matrices. A stop output ends a graph instead of an empty row, so graphs may be disconnected.

    Sixteen hidden units cannot store a graph, so each edge step also receives features of its pair of nodes. A node's
    window of candidate partners starts at the previous node's parent, since breadth-first order excludes earlier ones,
    and holds at most `look_back` nodes.
    """

    def __init__(self, look_back: int) -> None:
        super().__init__()
        self.look_back = look_back
        self.rnn = GraphRNN(look_back, PAIR_FEATURE_COUNT)
        self.link = build_feed_forward(EDGE_WIDTH + PAIR_FEATURE_COUNT + _CONTEXT_WIDTH, 64, 1)
        self.context = nn.Linear(NODE_WIDTH + 1, _CONTEXT_WIDTH)
        self.stop = nn.Sequential(nn.Linear(NODE_WIDTH + 2, 32), nn.ReLU(), nn.Linear(32, 1))

    @property
    def device(self) -> torch.device:
        return self.context.weight.device

    def compute_loss(self, graphs: Sequence[Array], rng: np.random.Generator) -> Tensor:
        """Return the mean negative log-likelihood of symmetric adjacency matrices, each in a random node order."""
        return torch.stack([self._compute_graph_loss(graph, sample_bfs_order(graph, rng)) for graph in graphs]).mean()

    def _compute_graph_loss(self, graph: Array, order: list[int]) -> Tensor:
        lower = np.tril(graph[np.ix_(order, order)], -1).astype(np.float32)
        rows = torch.from_numpy(adjacency_to_rows(lower, self.look_back)).to(self.device)
        states = self.rnn.run_node_gru(rows[None])[0][0]
        windows = self._compute_windows(rows)
        positions = torch.arange(1, len(rows) + 1, device=self.device)
        stop_logits = self._predict_stop(states, positions, windows)
        loss = _sum_cross_entropy(stop_logits, (positions == len(rows)).float())
        if len(rows) == 1:
            return loss
        lower_tensor = torch.from_numpy(lower).to(self.device)
        return loss + self._compute_link_loss(lower_tensor, states[:-1], positions[:-1], windows[:-1])

    def _compute_link_loss(self, lower: Tensor, states: Tensor, positions: Tensor, windows: Tensor) -> Tensor:
        """Return the loss of the [n, n] lower triangle. The other arguments describe nodes 1 to n - 1."""
        steps = torch.arange(int(windows.max()), device=self.device)
        distances = windows[:, None] - 1 - steps
        nodes = positions[:, None]
        partners = nodes - 1 - distances.clamp(min=0)
        adjacency = lower + lower.T
        links = lower[nodes, partners]
        features = _build_pair_features(
            step=steps,
            distance=distances,
            last_link=functional.pad(links[:, :-1], (1, 0)),
            node_degree=links.cumsum(1) - links,
            partner_degree=(adjacency.cumsum(0) - adjacency)[nodes, partners],
            common_neighbours=(lower @ lower.T)[nodes, partners],
            previous_node_link=lower[nodes - 1, partners],
        )
        logits, _ = self._predict_links(features, states, positions, self.rnn.create_edge_hidden(states))
        is_in_window = distances >= 0
        return _sum_cross_entropy(logits[is_in_window], links[is_in_window])

    @torch.inference_mode()
    def sample_graphs(self, count: int, max_nodes: int, rng: np.random.Generator) -> list[Array]:
        """Return `count` symmetric boolean adjacency matrices."""
        lower = torch.zeros(count, max_nodes, max_nodes, device=self.device)
        degrees = torch.zeros(count, max_nodes, device=self.device)
        sizes = torch.full((count,), max_nodes, device=self.device)
        hidden = None
        for node in range(1, max_nodes):
            previous_row = lower[:, node - 1, : node - 1].flip(1)
            previous_row = functional.pad(previous_row, (0, self.look_back))[:, : self.look_back]
            outputs, hidden = self.rnn.run_node_gru(previous_row[:, None], hidden)
            states = outputs[:, 0]
            windows = self._compute_windows(previous_row)
            stops = _sample_bernoulli(self._predict_stop(states, torch.full_like(sizes, node), windows), rng)
            sizes[stops & (sizes > node)] = node
            if sizes.max() <= node:
                break
            self._sample_links(lower, degrees, node, states, windows * (sizes > node), rng)
            degrees += lower[:, node]
            degrees[:, node] = lower[:, node].sum(1)
        triangles = [triangle[:size, :size].cpu().numpy() > 0 for triangle, size in zip(lower, sizes, strict=True)]
        return [triangle | triangle.T for triangle in triangles]

    def _sample_links(
        self, lower: Tensor, degrees: Tensor, node: int, states: Tensor, windows: Tensor, rng: np.random.Generator
    ) -> None:
        """Write row `node` of the [graphs, n, n] lower triangles."""
        graphs = torch.arange(len(lower), device=self.device)
        positions = torch.full_like(graphs, node)
        hidden = self.rnn.create_edge_hidden(states)
        row = lower[:, node]
        link = torch.zeros(len(lower), device=self.device)
        for step in torch.arange(int(windows.max()), device=self.device):
            distances = windows - 1 - step
            partners = node - 1 - distances.clamp(min=0)
            features = _build_pair_features(
                step=step,
                distance=distances,
                last_link=link,
                node_degree=row.sum(1),
                partner_degree=degrees[graphs, partners],
                common_neighbours=(row * lower[graphs, partners]).sum(1),
                previous_node_link=lower[graphs, node - 1, partners],
            )
            logits, hidden = self._predict_links(features[:, None], states, positions, hidden)
            link = (_sample_bernoulli(logits[:, 0], rng) & (distances >= 0)).float()
            row[graphs, partners] += link

    def _compute_windows(self, rows: Tensor) -> Tensor:
        """Return how many earlier nodes the successor of each [..., look_back] row may link to."""
        distances = torch.arange(1, self.look_back + 1, device=self.device)
        parent_distances = (rows.long() * distances).amax(-1)
        return (parent_distances + 1).clamp(max=self.look_back)

    def _predict_stop(self, states: Tensor, positions: Tensor, windows: Tensor) -> Tensor:
        sizes = torch.stack([positions.log() - _MEAN_LOG_POSITION, windows.log() - _MEAN_LOG_WINDOW], 1)
        return self.stop(torch.cat([states, sizes], 1))[:, 0] + _STOP_LOGIT_BIAS

    def _predict_links(
        self, features: Tensor, states: Tensor, positions: Tensor, hidden: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the [rows, steps] logits for [rows, steps, PAIR_FEATURE_COUNT] `features`, and the hidden state."""
        outputs, hidden = self.rnn.run_edge_gru(features, hidden)
        context = self.context(torch.cat([states, positions.log()[:, None] - _MEAN_LOG_POSITION], 1))
        context = context[:, None].expand(-1, features.shape[1], -1)
        return self.link(torch.cat([outputs, features, context], -1))[..., 0], hidden


def _sum_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum")


def _sample_bernoulli(logits: Tensor, rng: np.random.Generator) -> Tensor:
    return logits.sigmoid() > torch.from_numpy(rng.random(logits.shape)).to(logits.device)


def _build_pair_features(
    step: Tensor,
    distance: Tensor,
    last_link: Tensor,
    node_degree: Tensor,
    partner_degree: Tensor,
    common_neighbours: Tensor,
    previous_node_link: Tensor,
) -> Tensor:
    """Return [..., PAIR_FEATURE_COUNT] features of a new node and a candidate partner.

    Args:
        step: The partner's index in the node's window.
        distance: The number of nodes between the two.
        last_link: The link decided at the previous step.
        node_degree: The node's links so far.
        partner_degree: The partner's links to nodes before the new one.
        common_neighbours: How many of the node's links so far are to the partner's neighbours.
        previous_node_link: The previous node's link to the partner.
    """
    counts = (step, distance, node_degree, partner_degree, common_neighbours)
    features = [count.clamp(min=0).log1p() for count in counts]
    features += [step == 0, node_degree == 0, common_neighbours > 0, last_link, previous_node_link]
    features.append(common_neighbours / node_degree.clamp(min=1))
    return torch.stack([feature.float().expand_as(last_link) for feature in features], -1)
