"""The fast preset: one Transformer step per element, after which a small head predicts the element's tokens."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from generators.actions.grammar import HEIGHT_SLOT, WIDTH_SLOT, X_SLOT, Y_SLOT, BoxDecoder, encode_known_steps
from generators.actions.transformer import KeyValueCache, Transformer
from generators.config import MAX_REGIONS, ModelConfig
from generators.networks.base import LayoutNetwork
from generators.networks.batch import Batch, ElementIndex
from generators.networks.free_space import FreeSpace
from generators.networks.layers import MultiResolutionEmbedding, OffsetLogits, build_feed_forward
from generators.networks.selectors import RandomSelector, Selector, TeacherForcingSelector
from schemas.actions import ACTIONS, MARGIN, SLOT_COUNT

KEY_SIZE = 32
DISTANCE_BUCKETS = 6  # anchors further back share the last bucket
MATCH_FEATURE_COUNT = 3  # whether an anchor has the element's label, x and y
LANDMARK_COUNT = 3
COLUMN_PROBE_WIDTH = 16  # bins to the right of x in which a box counts as being above the element
_QUERY_PARTS = [KEY_SIZE, DISTANCE_BUCKETS, MATCH_FEATURE_COUNT]


class DecoderState(NamedTuple):
    """The Transformer's cache, [pages, n + 1, KEY_SIZE] anchor keys, and the tokens of the given boxes."""

    cache: KeyValueCache
    anchor_keys: Tensor
    known_steps: Tensor


class ElementDecoder(LayoutNetwork):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        width = config.width
        slots = range(SLOT_COUNT)
        self.backbone = Transformer(config, MAX_REGIONS + 1)
        self.key = nn.Linear(width, KEY_SIZE)
        self.slot_mix = nn.ModuleList(build_feed_forward(width, width, width, config.dropout) for _ in slots)
        self.slot_action = nn.ModuleList(nn.Linear(width, len(ACTIONS)) for _ in slots)
        self.slot_query = nn.ModuleList(nn.Linear(width, 2 * sum(_QUERY_PARTS)) for _ in slots)
        self.slot_offsets = nn.ModuleList(OffsetLogits(width, LANDMARK_COUNT, config.bins) for _ in slots)
        self.slot_anchor = nn.Linear(KEY_SIZE, width)
        # Fields: the result of each slot, then two landmarks of each slot.
        self.slot_result = MultiResolutionEmbedding(3 * SLOT_COUNT, config.bins, width, max_knots=64)
        # Fields: the generated value of each slot, then the margins of x and y.
        self.slot_value = MultiResolutionEmbedding(SLOT_COUNT + 2, config.bins, width, max_knots=config.bins)
        self.slot_chosen = nn.Parameter(0.05 * torch.randn(SLOT_COUNT, len(ACTIONS), width))

    def accumulate_loss(self, batch: Batch, selector: TeacherForcingSelector) -> None:
        contexts, allowed = self.compute_contexts(batch)
        elements = self.embed_elements(batch.labels, batch.boxes, batch.hulls[:, None], batch.fills)
        states = self.backbone(contexts + functional.pad(elements[:, :-1], (0, 0, 1, 0)))
        has_label = batch.labels >= 0
        logits = self.compute_label_logits(states[has_label])
        selector.select_values(logits, allowed[has_label], batch.labels[has_label])
        index = ElementIndex.from_mask(batch.is_element)
        known_steps = encode_known_steps(batch, self.config.codec)
        self._select_boxes_and_fills(batch, index, index.gather(states), self.key(states[:, 1:]), known_steps, selector)

    def create_decoder_state(self, batch: Batch) -> DecoderState:
        return DecoderState(
            cache=KeyValueCache(torch.arange(len(batch.labels), device=self.device)),
            anchor_keys=torch.zeros(*batch.labels.shape, KEY_SIZE, device=self.device),
            known_steps=encode_known_steps(batch, self.config.codec),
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
        pages = selector.active_pages
        previous = (pages, position - 1)
        if position > 0:
            context = context + self.embed_elements(
                batch.labels[previous], batch.boxes[previous], batch.hulls[pages], batch.fills[previous]
            )
        state.cache.retain_pages(pages)
        hidden = self.backbone.decode_position(context, state.cache)
        if position > 0:
            state.anchor_keys[previous] = self.key(hidden)
        rows = self.decode_label(batch, position, hidden, allowed, selector)
        if not len(rows):
            return
        index = ElementIndex.from_position(selector.active_pages, position)
        boxes, fills = self._select_boxes_and_fills(
            batch, index, hidden[rows], state.anchor_keys, state.known_steps, selector
        )
        batch.boxes[index.pages, position] = boxes
        batch.fills[index.pages, position] = fills

    def _select_boxes_and_fills(
        self,
        batch: Batch,
        index: ElementIndex,
        hidden: Tensor,
        anchor_keys: Tensor,
        known_steps: Tensor,
        selector: Selector,
    ) -> tuple[Tensor, Tensor]:
        """Return the boxes and fills of the elements at `index`, whose [rows, width] states are `hidden`."""
        space = self.compute_free_space(batch, index, selector)
        box_count = space.boxes.shape[1]
        labels = index.gather(batch.labels)
        head = _ElementHead(
            self,
            space,
            state=hidden + self.embed_labels(labels),
            anchor_keys=anchor_keys[:, :box_count].index_select(0, index.pages),
            has_same_label=batch.labels[index.pages, :box_count] == labels[:, None],
            positions=index.positions,
            selector=selector,
        )
        boxes = BoxDecoder(head, space, self.config.codec, index.gather(known_steps), selector).select_boxes()
        return boxes, self.select_fills(batch, index, hidden, labels, boxes, selector)


class _ElementHead:
    """The `SlotHead` of an `ElementDecoder`. `anchor_keys` and `has_same_label` have an entry per box of `space`."""

    def __init__(
        self,
        network: ElementDecoder,
        space: FreeSpace,
        state: Tensor,
        anchor_keys: Tensor,
        has_same_label: Tensor,
        positions: Tensor,
        selector: Selector,
    ) -> None:
        self.network = network
        self.space = space
        self.state = state
        self.anchor_keys = anchor_keys
        self.has_same_label = has_same_label
        self.selector = selector
        anchor_positions = torch.arange(anchor_keys.shape[1], device=network.device)
        self.distance_buckets = (positions[:, None] - 1 - anchor_positions).clamp(0, DISTANCE_BUCKETS - 1)
        previous_boxes = space.boxes[torch.arange(len(positions), device=network.device), (positions - 1).clamp(min=0)]
        self.previous_boxes = torch.where(positions[:, None] > 0, previous_boxes, space.hull)
        self.results: list[Tensor] = []

    def predict_actions(self, slot: int, max_value: Tensor) -> Tensor:
        self.landmarks = self._compute_landmarks(slot, max_value)
        state = self.state + self.network.slot_result(self.landmarks[:, 1:], SLOT_COUNT + 2 * slot)
        self.state = state + self.network.slot_mix[slot](state)
        return self.network.slot_action[slot](self.state)

    def predict_anchors(self, slot: int, action: Tensor, anchor_values: Tensor, rows: Tensor) -> Tensor:
        state = self.state.index_select(0, rows)
        is_margin = action[rows, None] == MARGIN
        margin_query, copy_query = self.network.slot_query[slot](state).chunk(2, 1)
        query = torch.where(is_margin, margin_query, copy_query)
        content_query, distance_logits, match_weights = query.split(_QUERY_PARTS, 1)
        logits = (self.anchor_keys.index_select(0, rows) * content_query[:, None]).sum(2) * KEY_SIZE**-0.5
        logits = logits + distance_logits.gather(1, self.distance_buckets[rows])
        logits = logits + match_weights[:, :1] * self.has_same_label[rows]
        for axis, position in enumerate(self.results[:WIDTH_SLOT]):
            is_aligned = self.space.boxes[rows, :, axis] == position[rows, None]
            logits = logits + match_weights[:, axis + 1, None] * is_aligned
        copied_value_logits = self.network.slot_offsets[slot](state, self.landmarks[rows], anchor_values[rows])
        return torch.where(is_margin, logits, logits + copied_value_logits)

    def predict_values(self, slot: int, action: Tensor, anchor: Tensor, rows: Tensor) -> Tensor:
        if slot >= WIDTH_SLOT:
            return self._predict_generated_values(slot, rows)
        is_margin = action[rows] == MARGIN
        generate_rows = self.selector.find_rows(~is_margin)
        margin_rows = self.selector.find_rows(is_margin)
        logits = self.state.new_zeros(len(rows), self.space.bins)
        logits.index_copy_(0, generate_rows, self._predict_generated_values(slot, rows[generate_rows]))
        margin_logits = self._predict_margins(slot, anchor, rows[margin_rows])
        margin_logits = torch.where(is_margin[margin_rows, None], margin_logits, logits.index_select(0, margin_rows))
        return logits.index_copy_(0, margin_rows, margin_logits)

    def record_slot(self, slot: int, action: Tensor, value: Tensor, result: Tensor) -> None:
        self.results.append(result)
        if slot != HEIGHT_SLOT:
            action_vectors = functional.embedding(action, self.network.slot_chosen[slot])
            self.state = self.state + action_vectors + self.network.slot_result(result[:, None], slot)

    def _predict_generated_values(self, slot: int, rows: Tensor) -> Tensor:
        state = self.state.index_select(0, rows)
        offset_logits = self.network.slot_offsets[slot](state, self.landmarks[rows])
        return self.network.slot_value.compute_logits(state, slot) + offset_logits

    def _predict_margins(self, slot: int, anchor: Tensor, rows: Tensor) -> Tensor:
        state = self.state.index_select(0, rows) + self.network.slot_anchor(self.anchor_keys[rows, anchor[rows]])
        return self.network.slot_value.compute_logits(state, SLOT_COUNT + slot)

    def _compute_landmarks(self, slot: int, max_value: Tensor) -> Tensor:
        """Return [elements, LANDMARK_COUNT] slot values that would align the box with the hull or another box."""
        space = self.space
        previous = self.previous_boxes
        if slot == X_SLOT:
            return torch.stack([space.hull[:, 0], previous[:, 0], previous[:, 2]], 1)
        x = self.results[X_SLOT]
        if slot == WIDTH_SLOT:
            return torch.stack([previous[:, 2] - x, max_value, space.hull[:, 2] - x], 1)
        content_bottom = space.find_max_end(1, space.is_earlier)
        if slot == Y_SLOT:
            column_bottom = space.find_max_end(1, space.find_boxes_in_band(0, x, x + COLUMN_PROBE_WIDTH))
            return torch.stack([previous[:, 3], column_bottom, content_bottom], 1)
        y = self.results[Y_SLOT]
        return torch.stack([content_bottom - y, max_value, space.hull[:, 3] - y], 1)
