"""Action sequences: each element is a label, then (action, anchor, value) for its x, y, width and height slots."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from schemas.boxes import Array
from schemas.layout import Layout

ACTIONS = ("generate", "copy", "margin")
GENERATE, COPY, MARGIN = range(len(ACTIONS))
BEGIN, END, NULL = "<bos>", "<eos>", "<null>"
SLOT_COUNT = 4
TOKENS_PER_ELEMENT = 1 + 3 * SLOT_COUNT
_NULL_VALUE = -1


@dataclass(frozen=True)
class Codec:
    """Converts between quantised boxes, whose corners are integers from 0 to `bins - 1`, and steps.

    The defaults are the paper's.

    Attributes:
        bins: Quantisation levels of a coordinate.
        centred: Whether x and y are the centre. Otherwise they are the top-left corner, so left edges can be copied.
        generate_only: Whether the copy and margin actions are disabled.
    """

    bins: int = 256
    centred: bool = True
    generate_only: bool = False

    def quantise(self, fractions: Array) -> Array:
        """Convert [..., 4] boxes in page fractions to quantised boxes at least one bin wide and high."""
        max_bin = self.bins - 1
        low = fractions[..., :2] * max_bin
        high = fractions[..., 2:] * max_bin
        if self.centred:
            sizes = np.rint(high - low).clip(1, max_bin)
            starts = np.rint((low + high) / 2) - sizes // 2
        else:
            sizes = (np.rint(high) - np.rint(low)).clip(1, max_bin)
            starts = np.rint(low)
        starts = starts.clip(0, max_bin - sizes)
        return np.concatenate([starts, starts + sizes], -1).astype(np.int64)

    def compute_slot_values(self, boxes: Array) -> Array:
        """Return the [..., 4] x, y, width and height of quantised boxes."""
        sizes = boxes[..., 2:] - boxes[..., :2]
        return np.concatenate([boxes[..., :2] + self._compute_position_offsets(sizes), sizes], -1)

    def compute_element_order(self, boxes: Array) -> Array:
        """Return the [..., n] indices that sort [..., n, 4] quantised boxes by y, then x, as the paper does."""
        values = self.compute_slot_values(boxes)
        return np.argsort(values[..., 1] * self.bins + values[..., 0], -1, kind="stable")

    def encode(self, boxes: Array) -> Array:
        """Convert [pages, n, 4] quantised boxes to [pages, n, 4, 3] steps.

        A step is an action, its anchor as a distance back, and its value; a null token is -1. The anchor is the most
        recent element that has the same value or, for a margin, that precedes this one with the same other coordinate.
        """
        values = self.compute_slot_values(boxes).transpose(2, 0, 1)
        element_count = boxes.shape[1]
        ordinals = np.arange(1, element_count + 1, dtype=np.int16)  # one-based, so that 0 can mean no anchor
        may_anchor = np.tri(element_count, k=-1, dtype=bool) & (not self.generate_only)
        has_same_value = (values[..., :, None] == values[..., None, :]) & may_anchor
        steps = np.empty((*boxes.shape, 3), np.int64)
        for slot in range(SLOT_COUNT):
            anchors = (has_same_value[slot] * ordinals).max(-1, initial=0)
            actions = np.where(anchors > 0, COPY, GENERATE)
            slot_values = np.where(anchors > 0, _NULL_VALUE, values[slot])
            if slot < 2:
                starts = boxes[..., slot]
                ends = boxes[..., slot + 2]
                may_follow = has_same_value[1 - slot] & (starts[:, :, None] >= ends[:, None, :])
                margin_anchors = (may_follow * ordinals).max(-1, initial=0)
                is_margin = (anchors == 0) & (margin_anchors > 0)
                actions[is_margin] = MARGIN
                anchors[is_margin] = margin_anchors[is_margin]
                slot_values[is_margin] = (starts - np.take_along_axis(ends, margin_anchors - 1, 1))[is_margin]
            distances = np.where(anchors > 0, ordinals - anchors, _NULL_VALUE)
            steps[:, :, slot] = np.stack([actions, distances, slot_values], -1)
        return steps

    def decode(self, steps: Array) -> Array:
        """Convert [n, 4, 3] steps to exactly the boxes that were encoded. Raise ValueError if one is ungrammatical."""
        boxes = np.zeros((len(steps), 4), np.int64)
        for index, element in enumerate(steps.tolist()):
            values = np.zeros(SLOT_COUNT, np.int64)
            for slot in (2, 3, 0, 1):  # a margin needs the element's own size
                action, distance, value = element[slot]
                if not _is_grammatical(element[slot], slot, index):
                    raise ValueError(f"element {index} has an ungrammatical step {element[slot]}")
                if action == COPY:
                    value = self.compute_slot_values(boxes[index - distance])[slot]
                elif action == MARGIN:
                    value += boxes[index - distance, slot + 2] + self._compute_position_offsets(values[2:])[slot]
                values[slot] = value
            starts = values[:2] - self._compute_position_offsets(values[2:])
            boxes[index] = np.r_[starts, starts + values[2:]]
        return boxes

    def _compute_position_offsets(self, sizes: Array) -> Array:
        """Return the offsets from the top-left corners of boxes of these sizes to their x and y."""
        return sizes // 2 if self.centred else np.zeros_like(sizes)


def _is_grammatical(step: list[int], slot: int, element_index: int) -> bool:
    action, distance, value = step
    if action == GENERATE:
        return distance == _NULL_VALUE and value != _NULL_VALUE
    if not 1 <= distance <= element_index:
        return False
    return value == _NULL_VALUE if action == COPY else value != _NULL_VALUE and slot < 2


PAPER_CODEC = Codec()
_SYMBOLS = (BEGIN, END, *ACTIONS, NULL)  # the numbers follow NULL, so that -1 maps to it


def list_token_names(max_elements: int) -> list[str]:
    """Return every token but the labels, for pages of up to `max_elements`. Label tokens follow these."""
    return [*_SYMBOLS, *map(str, range(max(max_elements, PAPER_CODEC.bins)))]


def encode_token_ids(label_ids: Array, fractions: Array) -> Array:
    """Return [pages, 13n + 2] indices into `list_token_names`, from [pages, n] label tokens and [pages, n, 4] boxes."""
    boxes = PAPER_CODEC.quantise(fractions)
    order = PAPER_CODEC.compute_element_order(boxes)
    page_count, element_count = order.shape
    steps = PAPER_CODEC.encode(np.take_along_axis(boxes, order[..., None], 1))
    step_ids = steps + (_SYMBOLS.index(ACTIONS[0]), len(_SYMBOLS), len(_SYMBOLS))
    step_ids = step_ids.reshape(page_count, element_count, TOKENS_PER_ELEMENT - 1)
    element_ids = np.concatenate([np.take_along_axis(label_ids, order, 1)[..., None], step_ids], -1)
    return np.c_[
        np.full(page_count, _SYMBOLS.index(BEGIN)),
        element_ids.reshape(page_count, element_count * TOKENS_PER_ELEMENT),
        np.full(page_count, _SYMBOLS.index(END)),
    ]


def layout_to_actions(layout: Layout) -> list[str]:
    """Return the 13n + 2 tokens that a corpus stores."""
    names = list_token_names(len(layout.regions))
    label_ids = len(names) + np.arange(len(layout.regions))
    [token_ids] = encode_token_ids(label_ids[None], layout.fractions[None])
    names += layout.labels
    return [names[token_id] for token_id in token_ids]


def actions_to_cells(tokens: Sequence[str]) -> tuple[list[str], Array]:
    """Return the labels and [n, 4] quantised boxes, in sequence order. Raise ValueError if ungrammatical."""
    if len(tokens) % TOKENS_PER_ELEMENT != 2 or (tokens[0], tokens[-1]) != (BEGIN, END):
        raise ValueError(f"{len(tokens)} tokens are not {BEGIN}, whole elements and {END}")
    elements = np.array(tokens[1:-1], object).reshape(-1, TOKENS_PER_ELEMENT)
    steps = [
        (ACTIONS.index(action), _parse_number(distance), _parse_number(value))
        for action, distance, value in elements[:, 1:].reshape(-1, 3)
    ]
    return list(elements[:, 0]), PAPER_CODEC.decode(np.array(steps, int).reshape(-1, SLOT_COUNT, 3))


def _parse_number(token: str) -> int:
    return _NULL_VALUE if token == NULL else int(token)
