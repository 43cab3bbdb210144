"""The graph RNN extended to pages: each new node gets its edges, then its label, box and fill."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from generators.config import ModelConfig
from generators.device import autocast_bfloat16, round_up_row_count
from generators.graph import constraints, features
from generators.graph.box_sides import LANDMARK_COUNT, constrain_next_side
from generators.graph.constraints import BOUND_COUNT, LINK_COUNT, NO_LINK, SIDE_COUNT
from generators.graph.ordering import sample_bfs_order
from generators.graph.refinement import compute_links, refine_boxes
from generators.graph.rnn import EDGE_WIDTH, LAYER_COUNT, NODE_WIDTH, GraphRNN
from generators.networks.base import LayoutNetwork
from generators.networks.batch import Batch, ElementIndex, dequantise_aspects
from generators.networks.examples import Example
from generators.networks.free_space import FreeSpace
from generators.networks.layers import MultiResolutionEmbedding, OffsetLogits, build_feed_forward
from generators.networks.selectors import UNKNOWN, RandomSelector, Selector, TeacherForcingSelector
from schemas.boxes import Array
from schemas.visibility import MAX_EDGE_LENGTH

PAIR_WIDTH = 64
# A search that starts near the top of the page is far easier to learn than one that starts anywhere.
READING_ORDER_SHUFFLE_DISTANCE = 0.5
MIN_CAPACITY_GROWTH = 12  # nodes
_SUM_POOLING_DIVISOR = 4
_FIELDS_PER_SIDE = LANDMARK_COUNT + 1  # the landmarks, then the selected value


@dataclass
class DecoderState:
    """The graph-level GRU's [layers, pages, NODE_WIDTH] state, [pages, capacity, width] node vectors, and links."""

    hidden: Tensor
    node_vectors: Tensor
    links: Tensor  # [pages, n + 1, n + 1], below the diagonal


class _Nodes(NamedTuple):
    """The [rows, n] links, [rows] labels, [rows, 4] boxes and [rows, 10] fills of new nodes."""

    links: Tensor
    labels: Tensor
    boxes: Tensor
    fills: Tensor


class GraphNetwork(LayoutNetwork):
    max_edge_lengths: Tensor  # [aspect bins, 2] the longest horizontal and vertical edge, in bins

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        width = config.width
        bins = config.bins
        sides = range(SIDE_COUNT)
        self.rnn = GraphRNN(width + features.ADJACENCY_FEATURE_COUNT, LINK_COUNT + SIDE_COUNT, config.dropout)
        summary_size = NODE_WIDTH + 3 * width + features.COVERAGE_FEATURE_COUNT
        self.summary = build_feed_forward(summary_size, width, width, config.dropout)
        self.stop = build_feed_forward(width, width, 2)
        self.pair_node = nn.Linear(width, PAIR_WIDTH)
        self.pair_partner = nn.Linear(width, PAIR_WIDTH)
        self.pair_room = nn.Sequential(
            nn.Linear(features.PARTNER_FEATURE_COUNT, PAIR_WIDTH), nn.ReLU(), nn.Linear(PAIR_WIDTH, PAIR_WIDTH)
        )
        self.pair_step = nn.Linear(EDGE_WIDTH + LINK_COUNT + BOUND_COUNT, PAIR_WIDTH)
        self.pair_out = nn.Sequential(
            nn.ReLU(), nn.Linear(PAIR_WIDTH, PAIR_WIDTH), nn.ReLU(), nn.Linear(PAIR_WIDTH, LINK_COUNT)
        )
        self.neighbours = nn.Linear(SIDE_COUNT * width, width)
        self.bounds_embed = MultiResolutionEmbedding(BOUND_COUNT, bins, width, max_knots=16)
        self.edge_mix = build_feed_forward(width, width, width, config.dropout)
        self.side_mix = nn.ModuleList(build_feed_forward(width, width, width, config.dropout) for _ in sides)
        self.side_offsets = nn.ModuleList(OffsetLogits(width, LANDMARK_COUNT, bins) for _ in sides)
        self.side_marks = MultiResolutionEmbedding(SIDE_COUNT * _FIELDS_PER_SIDE, bins, width, max_knots=16)
        self.side_value = MultiResolutionEmbedding(SIDE_COUNT, bins, width, max_knots=16)
        page_sizes = np.c_[dequantise_aspects(np.arange(bins), config), np.ones(bins)]
        max_edge_lengths = torch.from_numpy(MAX_EDGE_LENGTH * (bins - 1) / page_sizes).long()
        self.register_buffer("max_edge_lengths", max_edge_lengths, persistent=False)

    def order_elements(self, example: Example, rng: np.random.Generator) -> Example:
        boxes = self.config.codec.quantise(example.boxes)
        links = compute_links(boxes[None], np.array([example.aspect]), self.config.bins)[0]
        follows_reading_order = self.config.preset == "fast" and not example.is_distorted
        shuffle_distance = READING_ORDER_SHUFFLE_DISTANCE if follows_reading_order else np.inf
        return example.select_elements(sample_bfs_order(links != NO_LINK, rng, shuffle_distance))

    def accumulate_loss(self, batch: Batch, selector: TeacherForcingSelector) -> None:
        contexts, allowed = self.compute_contexts(batch)
        links = self._compute_known_links(batch).long()
        node_vectors = self.embed_elements(batch.labels, batch.boxes, batch.hulls[:, None], batch.fills)
        positions = torch.arange(links.shape[1], device=self.device).expand_as(batch.labels)
        inputs = torch.cat([node_vectors, features.encode_adjacency(links, positions)], -1)
        inputs = functional.pad(inputs[:, :-1], (0, 0, 1, 0))
        outputs, _ = self.rnn.run_node_gru(inputs + functional.pad(contexts, (0, features.ADJACENCY_FEATURE_COUNT)))
        index = ElementIndex.from_mask(batch.labels >= 0)
        summary = self._summarise_page(
            batch, index, index.gather(outputs), index.gather(contexts), node_vectors, selector
        )
        is_end = self._predict_stop(batch, index, summary, index.gather(allowed), selector)
        index = ElementIndex.from_mask(batch.is_element)
        self._select_nodes(batch, index, summary[~is_end], node_vectors, links, index.gather(allowed), selector)

    def create_decoder_state(self, batch: Batch) -> DecoderState:
        page_count = len(batch.labels)
        return DecoderState(
            hidden=torch.zeros(LAYER_COUNT, page_count, NODE_WIDTH, device=self.device),
            node_vectors=torch.zeros(page_count, 1, self.config.width, device=self.device),
            links=self._compute_known_links(batch),
        )

    def decode_element(
        self,
        batch: Batch,
        state: DecoderState,
        position: int,
        context: Tensor,
        allowed: Tensor,
        selector: RandomSelector,
    ) -> None:
        index = ElementIndex.from_position(selector.active_pages, position)
        output = self._advance_node_gru(state, index, context)
        summary = self._summarise_page(batch, index, output, context, state.node_vectors, selector)
        is_end = self._predict_stop(batch, index, summary, allowed, selector)
        batch.labels[index.pages, position] = index.gather(batch.labels).masked_fill(is_end, len(self.config.roles))
        rows = selector.end_pages(is_end)
        if not len(rows):
            return
        pages = selector.active_pages
        index = ElementIndex.from_position(pages, position)
        nodes = self._select_nodes(
            batch, index, summary[rows], state.node_vectors, state.links, allowed[rows], selector
        )
        state.links[pages, position, : nodes.links.shape[1]] = nodes.links.to(state.links.dtype)
        batch.labels[pages, position] = nodes.labels
        batch.boxes[pages, position] = nodes.boxes
        batch.fills[pages, position] = nodes.fills
        if position == state.node_vectors.shape[1]:
            state.node_vectors = functional.pad(state.node_vectors, (0, 0, 0, max(MIN_CAPACITY_GROWTH, position)))
        state.node_vectors[pages, position] = self.embed_elements(
            nodes.labels, nodes.boxes, batch.hulls[pages], nodes.fills
        )

    def finish_decoding(self, batch: Batch, state: DecoderState, may_move_boxes: bool) -> dict[str, Array]:
        """Refine the boxes on the host, and count the sampled edges and those that the final page has."""
        node_count = max(1, int(batch.is_element.sum(1).max()))
        aspects = self._read_aspects(batch)
        boxes = batch.boxes[:, :node_count].cpu().numpy()
        links = state.links[:, :node_count, :node_count].clamp(min=0) * batch.is_element[:, :node_count, None]
        sampled_links = links.cpu().numpy()
        if may_move_boxes:
            boxes = refine_boxes(boxes, sampled_links, aspects, self.config.bins)
            batch.boxes[:, :node_count] = torch.from_numpy(boxes).to(self.device)
        is_sampled = sampled_links != NO_LINK
        is_kept = is_sampled & (compute_links(boxes, aspects, self.config.bins) != NO_LINK)
        return {"edges_sampled": is_sampled.sum((1, 2)), "edges_kept": is_kept.sum((1, 2))}

    def _read_aspects(self, batch: Batch) -> Array:
        return dequantise_aspects(batch.page_values[:, 0].cpu().numpy(), self.config)

    def _compute_known_links(self, batch: Batch) -> Tensor:
        """Return the [pages, n + 1, n + 1] links of the boxes in `batch` to earlier ones; other rows are UNKNOWN."""
        page_count, capacity = batch.labels.shape
        links = torch.zeros(page_count, capacity, capacity, dtype=torch.int8, device=self.device)
        if known_count := int(batch.is_element.sum(1).max()):
            boxes = batch.boxes[:, :known_count].cpu().numpy()
            known_links = np.tril(compute_links(boxes, self._read_aspects(batch), self.config.bins), -1)
            links[:, :known_count, :known_count] = torch.from_numpy(known_links).to(self.device)
        return links.masked_fill_(~batch.is_element[..., None], UNKNOWN)

    def _advance_node_gru(self, state: DecoderState, index: ElementIndex, context: Tensor) -> Tensor:
        """Feed the previous node to the graph-level GRU, and return its [rows, NODE_WIDTH] output."""
        pages, positions, position = index
        inputs = functional.pad(context, (0, features.ADJACENCY_FEATURE_COUNT))
        if position > 0:
            adjacency = features.encode_adjacency(state.links[pages, position - 1, :position].long(), positions - 1)
            inputs = inputs + torch.cat([state.node_vectors[pages, position - 1], adjacency], -1)
        padding = round_up_row_count(len(pages)) - len(pages)
        hidden = state.hidden.index_select(1, functional.pad(pages, (0, padding)))
        with autocast_bfloat16(self.device):
            _, hidden = self.rnn.run_node_gru(functional.pad(inputs, (0, 0, 0, padding))[:, None], hidden)
        hidden = hidden[:, : len(pages)].float()
        state.hidden[:, pages] = hidden
        return hidden[-1]

    def _summarise_page(
        self,
        batch: Batch,
        index: ElementIndex,
        gru_output: Tensor,
        context: Tensor,
        node_vectors: Tensor,
        selector: Selector,
    ) -> Tensor:
        """Return [rows, width] summaries of the nodes before `index`."""
        space = self.compute_free_space(batch, index, selector)
        earlier = node_vectors[:, : space.boxes.shape[1]].index_select(0, index.pages) * space.is_earlier[..., None]
        pooled = [earlier.sum(1) / _SUM_POOLING_DIVISOR, earlier.amax(1), features.compute_coverage(space)]
        return context + self.summary(torch.cat([gru_output, context, *pooled], 1))

    def _predict_stop(
        self, batch: Batch, index: ElementIndex, summary: Tensor, allowed: Tensor, selector: Selector
    ) -> Tensor:
        """Return [rows] whether the page ends at `index`. Of the two logits, the first ends it."""
        labels = index.gather(batch.labels)
        known = torch.where(labels < 0, UNKNOWN, (labels < len(self.config.roles)).long())
        logits = self.stop(summary)
        logits[:, 0] += selector.end_bias
        allowed_outcomes = torch.stack([allowed[:, -1], allowed[:, :-1].any(1)], 1)
        return selector.select_values(logits, allowed_outcomes, known) == 0

    def _select_nodes(
        self,
        batch: Batch,
        index: ElementIndex,
        summary: Tensor,
        node_vectors: Tensor,
        known_links: Tensor,
        allowed: Tensor,
        selector: Selector,
    ) -> _Nodes:
        """Select the nodes at `index`. `node_vectors` and `known_links` cover the whole batch."""
        space = self.compute_free_space(batch, index, selector)
        partners = node_vectors[:, : space.boxes.shape[1]].index_select(0, index.pages)
        max_edge_lengths = self.max_edge_lengths[batch.page_values[index.pages, 0]]
        link_bounds = constraints.compute_link_bounds(space.boxes, max_edge_lengths[:, None])
        links, bounds = self._select_links(
            space, index, summary, partners, link_bounds, index.gather(known_links).long(), selector
        )
        is_on_side = functional.one_hot(links, LINK_COUNT)[..., 1:].transpose(1, 2).float()
        state = summary + self.neighbours((is_on_side @ partners).flatten(1)) + self.bounds_embed(bounds.abs())
        state = state + self.edge_mix(state)
        label_logits = self.compute_label_logits(state)[:, :-1]
        labels = selector.select_values(label_logits, allowed[:, :-1], index.gather(batch.labels))
        box_state = state + self.embed_labels(labels)
        boxes = self._select_boxes(space, box_state, links, bounds, index.gather(batch.boxes), selector)
        return _Nodes(links, labels, boxes, self.select_fills(batch, index, state, labels, boxes, selector))

    def _select_links(
        self,
        space: FreeSpace,
        index: ElementIndex,
        summary: Tensor,
        partners: Tensor,
        link_bounds: Tensor,
        known_links: Tensor,
        selector: Selector,
    ) -> tuple[Tensor, Tensor]:
        """Run the edge-level GRU over the earlier nodes, nearest first, masking links that no box could satisfy.

        Returns:
            The [rows, n] links, and the [rows, 8] bounds that they put on the box.
        """
        partner_features = features.compute_partner_features(space, index.positions)
        pair_vectors = self.pair_node(summary)[:, None] + self.pair_partner(partners) + self.pair_room(partner_features)
        links = torch.zeros_like(space.is_earlier, dtype=torch.long)
        bounds = constraints.compute_hull_bounds(space.hull)
        rows = torch.arange(len(summary), device=self.device)
        hidden = self.rnn.create_edge_hidden(summary)
        last_link = summary.new_zeros(len(rows), LINK_COUNT)
        link_counts = torch.zeros_like(last_link)
        for distance in range(1, index.max_position + 1):
            remaining = selector.find_rows(index.positions[rows] >= distance)
            if len(remaining) < len(rows):  # only in training, where positions differ
                rows = rows[remaining]
                hidden = hidden.index_select(1, remaining)
                last_link = last_link[remaining]
                link_counts = link_counts[remaining]
            pairs = (rows, index.positions[rows] - distance)
            partner_boxes = space.boxes[pairs]
            current_bounds = bounds[rows]
            inputs = torch.cat([last_link, partner_boxes / (space.bins - 1)], 1)
            output, hidden = self.rnn.run_edge_gru(inputs[:, None], hidden)
            slack = features.compute_slack(current_bounds, partner_boxes)
            step_vectors = self.pair_step(torch.cat([output[:, 0], link_counts.log1p(), slack], 1))
            bounds_by_link = torch.maximum(link_bounds[pairs], current_bounds[:, None])
            allowed = constraints.is_feasible(bounds_by_link)
            allowed[:, NO_LINK].fill_(True)
            logits = self.pair_out(pair_vectors[pairs] + step_vectors)
            link = selector.select_values(logits, allowed, known_links[pairs], rows)
            links[pairs] = link
            bounds[rows] = bounds_by_link[torch.arange(len(rows), device=self.device), link]
            last_link = functional.one_hot(link, LINK_COUNT).float()
            link_counts = link_counts + last_link
        return links, bounds

    def _select_boxes(
        self, space: FreeSpace, state: Tensor, links: Tensor, bounds: Tensor, known_boxes: Tensor, selector: Selector
    ) -> Tensor:
        """Return [rows, 4] boxes, selecting x0, y0, x1 and y1 in that order."""
        sides: list[Tensor] = []
        for side in range(SIDE_COUNT):
            allowed, landmarks = constrain_next_side(space, links, bounds, sides)
            first_field = side * _FIELDS_PER_SIDE
            state = state + self.side_marks(landmarks, first_field)
            state = state + self.side_mix[side](state)
            logits = self.side_value.compute_logits(state, side) + self.side_offsets[side](state, landmarks)
            if side >= 2 and selector.size_bias:
                sizes = torch.arange(space.bins, device=self.device) - sides[side - 2][:, None]
                logits = logits + selector.size_bias * sizes.clamp(min=0).log1p()
            sides.append(selector.select_values(logits, allowed, known_boxes[:, side]))
            state = state + self.side_marks(sides[-1][:, None], first_field + LANDMARK_COUNT)
        return torch.stack(sides, 1)
