"""The paper preset: one Transformer step for each of an element's 13 tokens."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from generators.actions.grammar import BoxDecoder, encode_known_steps
from generators.actions.transformer import KeyValueCache, Transformer
from generators.config import MAX_REGIONS, ModelConfig
from generators.networks.base import LayoutNetwork
from generators.networks.batch import Batch, ElementIndex
from generators.networks.examples import Example
from generators.networks.selectors import UNKNOWN, RandomSelector, TeacherForcingSelector
from schemas.actions import ACTIONS, COPY, GENERATE, TOKENS_PER_ELEMENT

# The vocabulary: null, actions, anchor distances, values, labels and the end label.
_NULL_TOKEN = 0
_FIRST_ACTION_TOKEN = 1
_FIRST_DISTANCE_TOKEN = _FIRST_ACTION_TOKEN + len(ACTIONS)
_FIRST_VALUE_TOKEN = _FIRST_DISTANCE_TOKEN + MAX_REGIONS + 1


class DecoderState(NamedTuple):
    """The Transformer's cache, each page's last token, which is not yet cached, and the tokens of the given boxes."""

    cache: KeyValueCache
    last_tokens: Tensor
    known_steps: Tensor


class TokenDecoder(LayoutNetwork):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.first_label_token = _FIRST_VALUE_TOKEN + config.bins
        self.backbone = Transformer(config, TOKENS_PER_ELEMENT * MAX_REGIONS + 2)
        self.tokens = nn.Parameter(0.1 * torch.randn(self.first_label_token, config.width))
        self.out = nn.Linear(config.width, self.first_label_token)

    def order_elements(self, example: Example, rng: np.random.Generator) -> Example:
        codec = self.config.codec
        return example.select_elements(codec.compute_element_order(codec.quantise(example.boxes)))

    def embed_tokens(self, tokens: Tensor) -> Tensor:
        return functional.embedding(tokens.clamp(min=0), torch.cat([self.tokens, self.embed_by_label, self.out_end]))

    def accumulate_loss(self, batch: Batch, selector: TeacherForcingSelector) -> None:
        tokens = self._encode_tokens(batch)
        contexts, _ = self.compute_contexts(batch)
        contexts = contexts.repeat_interleave(TOKENS_PER_ELEMENT, 1)[:, : tokens.shape[1]]
        states = self.backbone(contexts + functional.pad(self.embed_tokens(tokens[:, :-1]), (0, 0, 1, 0)))
        is_token = tokens >= 0
        token_states = states[is_token]
        logits = torch.cat([self.out(token_states), self.compute_label_logits(token_states)], 1)
        selector.select_values(logits, None, tokens[is_token])
        index = ElementIndex.from_mask(batch.is_element)
        label_states = index.gather(states[:, ::TOKENS_PER_ELEMENT])
        self.select_fills(batch, index, label_states, index.gather(batch.labels), index.gather(batch.boxes), selector)

    def _encode_tokens(self, batch: Batch) -> Tensor:
        """Return the [pages, 13n + 1] tokens of complete pages, padded with UNKNOWN."""
        steps = torch.from_numpy(self.config.codec.encode(batch.boxes.cpu().numpy())).to(self.device)
        first_tokens = steps.new_tensor([_FIRST_ACTION_TOKEN, _FIRST_DISTANCE_TOKEN, _FIRST_VALUE_TOKEN])
        geometry = torch.where(steps < 0, _NULL_TOKEN, steps + first_tokens)
        geometry = geometry.masked_fill(batch.boxes[..., None] < 0, UNKNOWN).flatten(2)
        labels = torch.where(batch.labels < 0, UNKNOWN, batch.labels + self.first_label_token)
        tokens = torch.cat([labels[..., None], geometry], 2).flatten(1)
        return tokens[:, : 1 - TOKENS_PER_ELEMENT]  # the last position has only an end label

    def create_decoder_state(self, batch: Batch) -> DecoderState:
        pages = torch.arange(len(batch.labels), device=self.device)
        return DecoderState(KeyValueCache(pages), torch.zeros_like(pages), encode_known_steps(batch, self.config.codec))

    def decode_element(
        self,
        batch: Batch,
        state: DecoderState,
        position: int,
        context: Tensor,
        allowed: Tensor,
        selector: RandomSelector,
    ) -> None:
        state.cache.retain_pages(selector.active_pages)
        inputs = context + self.embed_tokens(state.last_tokens[selector.active_pages]) if position > 0 else context
        hidden = self.backbone.decode_position(inputs, state.cache)
        rows = self.decode_label(batch, position, hidden, allowed, selector)
        if not len(rows):
            return
        index = ElementIndex.from_position(selector.active_pages, position)
        labels = index.gather(batch.labels)
        state.cache.retain_pages(index.pages)
        state.last_tokens[index.pages] = labels + self.first_label_token
        head = _TokenHead(self, state, position, context[rows])
        space = self.compute_free_space(batch, index, selector)
        boxes = BoxDecoder(head, space, self.config.codec, index.gather(state.known_steps), selector).select_boxes()
        batch.boxes[index.pages, position] = boxes
        batch.fills[index.pages, position] = self.select_fills(batch, index, hidden[rows], labels, boxes, selector)


class _TokenHead:
    """The `SlotHead` of a `TokenDecoder`, which feeds each selected token back and slices the next token's logits."""

    def __init__(self, network: TokenDecoder, state: DecoderState, position: int, context: Tensor) -> None:
        self.network = network
        self.state = state
        self.position = position
        self.context = context

    def predict_actions(self, slot: int, max_value: Tensor) -> Tensor:
        logits = self._predict_next_token(self.state.last_tokens[self.state.cache.pages])
        return logits[:, _FIRST_ACTION_TOKEN:_FIRST_DISTANCE_TOKEN]

    def predict_anchors(self, slot: int, action: Tensor, anchor_values: Tensor, rows: Tensor) -> Tensor:
        distances = self.position - torch.arange(anchor_values.shape[1], device=rows.device)
        logits = self._predict_next_token(_FIRST_ACTION_TOKEN + action)
        return logits[rows[:, None], _FIRST_DISTANCE_TOKEN + distances]

    def predict_values(self, slot: int, action: Tensor, anchor: Tensor, rows: Tensor) -> Tensor:
        anchor_tokens = torch.where(action == GENERATE, _NULL_TOKEN, _FIRST_DISTANCE_TOKEN + self.position - anchor)
        return self._predict_next_token(anchor_tokens)[rows, _FIRST_VALUE_TOKEN:]

    def record_slot(self, slot: int, action: Tensor, value: Tensor, result: Tensor) -> None:
        value_tokens = torch.where(action == COPY, _NULL_TOKEN, _FIRST_VALUE_TOKEN + value)
        self.state.last_tokens[self.state.cache.pages] = value_tokens

    def _predict_next_token(self, tokens: Tensor) -> Tensor:
        """Append [elements] `tokens` to the cache, and return the logits of every token but the labels."""
        inputs = self.context + self.network.embed_tokens(tokens)
        return self.network.out(self.network.backbone.decode_position(inputs, self.state.cache))
