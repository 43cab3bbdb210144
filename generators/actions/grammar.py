"""Decodes an element's twelve geometry tokens, masked so that its box is valid, in the hull and clear of the others.

An element has four slots (x, y, width and height), and each slot has three tokens (action, anchor and value).
"""

from typing import Protocol

import torch
from torch import Tensor
from torch.nn import functional

from generators.networks.batch import Batch
from generators.networks.free_space import MIN_BOX_SIZE, FreeSpace
from generators.networks.selectors import UNKNOWN, Selector
from schemas.actions import COPY, GENERATE, MARGIN, SLOT_COUNT, Codec

X_SLOT, Y_SLOT, WIDTH_SLOT, HEIGHT_SLOT = range(SLOT_COUNT)


class SlotHead(Protocol):
    """A network's logits for a set of elements. Methods are called in this order for each slot.

    `rows` indexes the elements to compute; other tensor arguments cover all the elements.
    """

    def predict_actions(self, slot: int, max_value: Tensor) -> Tensor:
        """Return [elements, 3] logits. `max_value` is the largest value that the slot may take."""

    def predict_anchors(self, slot: int, action: Tensor, anchor_values: Tensor, rows: Tensor) -> Tensor:
        """Return [rows, n] logits of earlier elements, whose values in this slot are `anchor_values`."""

    def predict_values(self, slot: int, action: Tensor, anchor: Tensor, rows: Tensor) -> Tensor:
        """Return [rows, bins] logits."""

    def record_slot(self, slot: int, action: Tensor, value: Tensor, result: Tensor) -> None:
        """Condition later slots on the selected tokens and on `result`, the position or size that they give."""


def encode_known_steps(batch: Batch, codec: Codec) -> Tensor:
    """Return the [pages, n + 1, 4, 3] tokens of the boxes in `batch`, with UNKNOWN for missing boxes and null tokens.

    Anchors are positions on the page, where `Codec.encode` gives distances back.
    """
    device = batch.boxes.device
    known_count = int(batch.is_element.sum(1).max())
    boxes = batch.boxes[:, :known_count]
    steps = torch.from_numpy(codec.encode(boxes.cpu().numpy())).to(device)
    distances = steps[..., 1]
    positions = torch.arange(known_count, device=device)[:, None]
    steps[..., 1] = torch.where(distances > 0, positions - distances, UNKNOWN)
    padded = torch.full((*batch.boxes.shape, 3), UNKNOWN, device=device)
    padded[:, :known_count] = steps.masked_fill((steps < 0) | (boxes[..., None] < 0), UNKNOWN)
    return padded


class BoxDecoder:
    """Selects the boxes of a set of elements. `known_steps` holds their [elements, 4, 3] `encode_known_steps`."""

    def __init__(self, head: SlotHead, space: FreeSpace, codec: Codec, known_steps: Tensor, selector: Selector) -> None:
        self.head = head
        self.space = space
        self.codec = codec
        self.known_steps = known_steps
        self.selector = selector
        sizes = space.boxes[..., 2:] - space.boxes[..., :2]
        positions = space.boxes[..., :2] + sizes // 2 if codec.centred else space.boxes[..., :2]
        self.slot_values = torch.cat([positions, sizes], -1).clamp(0, codec.bins - 1)
        self.may_anchor = torch.zeros_like(space.is_earlier) if codec.generate_only else space.is_earlier

    def select_boxes(self) -> Tensor:
        """Return [elements, 4] boxes in bins."""
        space = self.space
        x, x_action = self._select_slot(X_SLOT, space.build_x_mask(), space.hull[:, 2] - MIN_BOX_SIZE)
        y, y_action = self._select_slot(Y_SLOT, space.build_y_mask(x), space.hull[:, 3] - MIN_BOX_SIZE)
        x0, x1 = self._select_extent(0, x, x_action, y, y + MIN_BOX_SIZE)
        y0, y1 = self._select_extent(1, y, y_action, x0, x1)
        return torch.stack([x0, y0, x1, y1], 1).clamp(0, self.codec.bins - 1)  # only a failed box is out of range

    def _select_extent(
        self, axis: int, position: Tensor, position_action: Tensor, band_start: Tensor, band_end: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Select the size on `axis` of a box that spans the band on the other axis; return its start and end."""
        space = self.space
        if space.steer:
            gap_start, gap_end = space.find_gap(axis, position, band_start, band_end)
        else:
            gap_start, gap_end = space.hull[:, axis], space.hull[:, axis + 2]
        # In the paper's codec a position is a centre, except after a margin action, which fixes the near edge.
        is_centre = (position_action != MARGIN) & self.codec.centred
        space_after = gap_end - position
        max_size = torch.where(is_centre, 2 * torch.minimum(position - gap_start, space_after), space_after)
        allowed = space.build_range_mask(torch.full_like(max_size, MIN_BOX_SIZE), max_size)
        size, _ = self._select_slot(WIDTH_SLOT + axis, allowed, max_size)
        start = torch.where(is_centre, position - size // 2, position)
        return start, start + size

    def _select_slot(self, slot: int, allowed: Tensor, max_value: Tensor) -> tuple[Tensor, Tensor]:
        """Select a slot's three tokens so that its result is `allowed`; return the result and the action."""
        anchor_values = self.slot_values[..., slot]
        anchor_ends = self.space.boxes[..., slot % 2 + 2].clamp(min=0)
        may_copy = self.may_anchor & allowed.gather(1, anchor_values)
        may_follow = self.may_anchor & (anchor_ends <= max_value[:, None]) & (slot < WIDTH_SLOT)
        may_generate = torch.ones_like(max_value, dtype=torch.bool)
        allowed_actions = torch.stack([may_generate, may_copy.any(1), may_follow.any(1)], 1)
        logits = self.head.predict_actions(slot, max_value)
        action = self.selector.select_values(logits, allowed_actions, self.known_steps[:, slot, 0])

        allowed_anchors = torch.where(action[:, None] == COPY, may_copy, may_follow)
        anchor = self._select_anchors(slot, action, allowed_anchors)
        origin = torch.where(action == MARGIN, anchor_ends.gather(1, anchor[:, None])[:, 0], 0)
        value = self._select_offsets(slot, action, anchor, origin, allowed)
        copied = anchor_values.gather(1, anchor[:, None])[:, 0]
        result = torch.where(action == COPY, copied, origin + value).clamp(max=self.codec.bins - 1)
        self.head.record_slot(slot, action, value, result)
        return result, action

    def _select_anchors(self, slot: int, action: Tensor, allowed: Tensor) -> Tensor:
        """Return [elements] anchor positions, which are 0 for the generate action."""
        has_anchor = action != GENERATE
        rows = self.selector.find_rows(has_anchor)
        logits = self.head.predict_anchors(slot, action, self.slot_values[..., slot], rows)
        anchor = torch.where(has_anchor, self.known_steps[:, slot, 1], 0)
        return anchor.index_copy(0, rows, self.selector.select_values(logits, allowed[rows], anchor[rows], rows))

    def _select_offsets(self, slot: int, action: Tensor, anchor: Tensor, origin: Tensor, allowed: Tensor) -> Tensor:
        """Return [elements] value tokens, which are offsets from `origin`, or 0 for the copy action."""
        has_value = action != COPY
        rows = self.selector.find_rows(has_value)
        bins = self.codec.bins
        allowed_offsets = functional.pad(allowed, (0, bins)).unfold(1, bins, 1)[rows, origin[rows]]
        logits = self.head.predict_values(slot, action, anchor, rows)
        value = torch.where(has_value, self.known_steps[:, slot, 2], 0)
        return value.index_copy(0, rows, self.selector.select_values(logits, allowed_offsets, value[rows], rows))
