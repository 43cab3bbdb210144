"""The parts that every layout network shares: page values, label conditioning, element embeddings and the loss."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from generators.config import MAX_REGIONS, ModelConfig
from generators.networks.batch import (
    CHARACTER_SHARE_COUNT,
    FILL_BINS,
    FILL_FIELD_COUNT,
    PAGE_FIELD_COUNT,
    Batch,
    ElementIndex,
    build_training_batch,
)
from generators.networks.examples import Example
from generators.networks.free_space import FreeSpace
from generators.networks.layers import AutoregressiveHead, MultiResolutionEmbedding, build_feed_forward
from generators.networks.selectors import RandomSelector, Selector, TeacherForcingSelector
from generators.postprocessing.layout_bank import LayoutBank
from schemas.boxes import Array
from schemas.roles import TABLE

# Probabilities that a training page is conditioned on its exact label counts, or on lower bounds.
EXACT_COUNTS_PROBABILITY = 0.2
LOWER_BOUNDS_PROBABILITY = 0.3
# Probabilities that those lower bounds include a label.
LABEL_BOUND_PROBABILITY = 0.15
TABLE_BOUND_PROBABILITY = 0.9

_BOX_FEATURE_COUNT = 10  # corners, size, and distances to the hull's sides
_PAGE_HEAD_WIDTH = 64
_FILL_HEAD_WIDTH = 48


class LayoutNetwork(nn.Module, ABC):
    """An autoregressive model of a page: its aspect ratio and hull, then its elements one at a time.

    The attribute names of parameters and submodules are keys in `model.safetensors`, so they must not change.
    A parameter whose name contains `by_label` has one row per label, so that fine-tuning can change the labels.
    """

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.layout_bank: LayoutBank | None = None
        width = config.width
        label_count = len(config.roles)
        self.embed_by_label = nn.Parameter(0.1 * torch.randn(label_count, width))
        self.need_by_label = nn.Parameter(0.05 * torch.randn(label_count, 3, width))  # embeds the remaining counts
        self.out_by_label = nn.Parameter(0.02 * torch.randn(label_count, width))
        self.out_end = nn.Parameter(0.02 * torch.randn(1, width))
        self.need_exact = nn.Parameter(0.05 * torch.randn(2, width))
        self.altered = nn.Parameter(0.2 * torch.randn(width))  # embeds `Batch.is_distorted`
        self.label_mix = build_feed_forward(width, width, width, config.dropout)
        self.page_chain = AutoregressiveHead(PAGE_FIELD_COUNT, config.bins, width, _PAGE_HEAD_WIDTH, config.dropout)
        self.page_embed = MultiResolutionEmbedding(PAGE_FIELD_COUNT, config.bins, width, max_knots=64)
        self.box_embed = MultiResolutionEmbedding(_BOX_FEATURE_COUNT, config.bins, width, max_knots=64)
        self.fill_chain = AutoregressiveHead(FILL_FIELD_COUNT, FILL_BINS, width, _FILL_HEAD_WIDTH, config.dropout)
        # With the box, the character shares make up the graph paper's seven node features.
        self.fill_embed = MultiResolutionEmbedding(CHARACTER_SHARE_COUNT, FILL_BINS, width, max_knots=4)

    @property
    def device(self) -> torch.device:
        return self.out_end.device

    def order_elements(self, example: Example, rng: np.random.Generator) -> Example:
        """Return `example`, which is in reading order, in the order in which this network decodes elements."""
        return example

    @abstractmethod
    def accumulate_loss(self, batch: Batch, selector: TeacherForcingSelector) -> None:
        """Add to `selector.loss` the loss of every element of complete pages."""

    @abstractmethod
    def create_decoder_state(self, batch: Batch) -> Any:
        """Return the state that `decode_element` keeps between positions."""

    @abstractmethod
    def decode_element(
        self, batch: Batch, state: Any, position: int, context: Tensor, allowed: Tensor, selector: RandomSelector
    ) -> None:
        """Write to `batch` the element or end label at `position` of each active page, and call `selector.end_pages`.

        `context` is the [rows, width] conditioning and `allowed` the [rows, labels + 1] label mask. With
        `selector.static_shapes`, this must not synchronise with the host, and may write any valid values past a page's
        end.
        """

    def finish_decoding(self, batch: Batch, state: Any, may_move_boxes: bool) -> dict[str, Array]:
        """Make final changes to the decoded pages, and return any [pages] counters to report."""
        return {}

    def compute_loss(self, examples: Sequence[Example], rng: np.random.Generator) -> Tensor:
        """Return the mean negative log-likelihood per page."""
        examples = [self.order_elements(example.select_elements(slice(MAX_REGIONS)), rng) for example in examples]
        required_counts, is_exact = self._sample_conditioning(examples, rng)
        batch = build_training_batch(examples, required_counts, is_exact, self.config, self.device)
        selector = TeacherForcingSelector()
        context = self.embed_counts(batch.required_counts, batch.is_exact) + batch.is_distorted[:, None] * self.altered
        self.page_chain(context, batch.page_values, selector)
        self.accumulate_loss(batch, selector)
        return selector.loss / len(examples)

    def _sample_conditioning(self, examples: Sequence[Example], rng: np.random.Generator) -> tuple[Array, Array]:
        """Return random `Batch.required_counts` and `Batch.is_exact` that `examples` satisfy."""
        counts = np.array([np.bincount(example.labels, minlength=len(self.config.roles)) for example in examples])
        random_values = rng.random(len(examples))
        is_exact = random_values < EXACT_COUNTS_PROBABILITY
        has_bounds = random_values > 1 - LOWER_BOUNDS_PROBABILITY
        is_bounded = rng.random(counts.shape) < LABEL_BOUND_PROBABILITY
        table_index = self.config.find_role_index(TABLE)
        if table_index is not None:
            is_bounded[:, table_index] = rng.random(len(examples)) < TABLE_BOUND_PROBABILITY
        lower_bounds = np.ceil(counts * rng.random(counts.shape)).astype(int)
        lower_bounds[~(is_bounded & has_bounds[:, None])] = 0
        return np.where(is_exact[:, None], counts, lower_bounds), is_exact

    def compute_contexts(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return the `context` and `allowed` arguments of `decode_element` for every position of complete pages."""
        remaining_counts = batch.compute_remaining_counts()
        is_exact = batch.is_exact[:, None].expand_as(batch.labels)
        positions = torch.arange(batch.labels.shape[1], device=self.device).expand_as(batch.labels)
        page_context = self.page_embed(batch.page_values) + batch.is_distorted[:, None] * self.altered
        contexts = page_context[:, None] + self.embed_counts(remaining_counts, is_exact)
        return contexts, self.build_label_mask(remaining_counts, is_exact, positions)

    def embed_counts(self, remaining_counts: Tensor, is_exact: Tensor) -> Tensor:
        """Return [..., width] vectors of [..., labels] counts still required and [...] exactness flags."""
        label_features = torch.stack([remaining_counts.log1p(), remaining_counts > 0, remaining_counts == 1], -1)
        exact_features = torch.stack([is_exact, is_exact * remaining_counts.sum(-1).log1p()], -1)
        return label_features.flatten(-2) @ self.need_by_label.flatten(0, 1) + exact_features @ self.need_exact

    def embed_elements(self, labels: Tensor, boxes: Tensor, hulls: Tensor, fills: Tensor | None = None) -> Tensor:
        """Return [..., width] vectors of [...] labels, [..., 4] boxes and hulls, and [..., 10] fills."""
        box_features = torch.cat([boxes, boxes[..., 2:] - boxes[..., :2], (boxes - hulls).abs()], -1)
        vectors = self.embed_labels(labels) + self.box_embed(box_features)
        if fills is None or not self.config.has_fill:
            return vectors
        return vectors + self.fill_embed(fills[..., :CHARACTER_SHARE_COUNT])

    def embed_labels(self, labels: Tensor) -> Tensor:
        return nn.functional.embedding(labels.clamp(0, len(self.config.roles) - 1), self.embed_by_label)

    def build_label_mask(self, remaining_counts: Tensor, only_required: Tensor, positions: Tensor) -> Tensor:
        """Return [..., labels + 1] the allowed labels; the last entry is the end label."""
        remaining_total = remaining_counts.sum(-1)
        only_required = only_required | (positions + remaining_total >= self.config.max_regions)
        may_add = (remaining_counts > 0) | ~only_required[..., None]
        may_end = (remaining_total == 0) & (positions > 0)
        return torch.cat([may_add, may_end[..., None]], -1)

    def compute_label_logits(self, state: Tensor, end_bias: float = 0.0) -> Tensor:
        """Return [rows, labels + 1] logits; the last is that of the end label."""
        logits = (state + self.label_mix(state)) @ torch.cat([self.out_by_label, self.out_end]).T
        logits[:, -1] += end_bias
        return logits

    def decode_label(
        self, batch: Batch, position: int, state: Tensor, allowed: Tensor, selector: RandomSelector
    ) -> Tensor:
        """Write to `batch` each active page's label or end label at `position`; return the rows that remain active."""
        pages = selector.active_pages
        logits = self.compute_label_logits(state, selector.end_bias)
        labels = selector.select_values(logits, allowed, batch.labels[pages, position])
        batch.labels[pages, position] = labels
        return selector.end_pages(labels == len(self.config.roles))

    def select_fills(
        self, batch: Batch, index: ElementIndex, state: Tensor, labels: Tensor, boxes: Tensor, selector: Selector
    ) -> Tensor:
        """Return the [rows, 10] fills of the elements at `index`, whose `labels` and `boxes` are decided."""
        known_fills = index.gather(batch.fills)
        if not self.config.has_fill:
            return known_fills
        context = state + self.embed_elements(labels, boxes, batch.hulls[index.pages])
        return self.fill_chain(context, known_fills, selector.reset_temperature())

    def compute_free_space(self, batch: Batch, index: ElementIndex, selector: Selector) -> FreeSpace:
        """Return the space that the elements before `index` leave."""
        box_count = max(1, index.max_position)
        return FreeSpace(
            boxes=batch.boxes[index.pages, :box_count],
            is_earlier=torch.arange(box_count, device=self.device) < index.positions[:, None],
            hull=batch.hulls[index.pages],
            bins=self.config.bins,
            steer=selector.steer and self.config.steer,
        )
