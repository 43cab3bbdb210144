"""Pages as padded integer tensors, which networks train on and complete when sampling."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from generators.config import ModelConfig
from generators.layout_arrays import LayoutArrays
from generators.networks.examples import Example
from generators.networks.selectors import UNKNOWN
from schemas.boxes import Array, compute_hull
from schemas.text_statistics import TextStatistics

FILL_BINS = 48
FILL_FIELD_COUNT = len(TextStatistics._fields)
CHARACTER_SHARE_COUNT = 3  # the first fields of a fill: the shares of digits, letters and symbols
PAGE_FIELD_COUNT = 5
_LINE_COUNT_FIELD = TextStatistics._fields.index("lines")
# Each field's maximum. Fills are quantised by square root, which is finer near zero.
_MAX_FILL = np.array(TextStatistics(*[1.0] * FILL_FIELD_COUNT)._replace(lines=80, text_height=0.06))
_MAX_LOG_ASPECT = 1.2


@dataclass
class Batch:
    """Quantised pages. Values still to be sampled, and padding, are UNKNOWN.

    Attributes:
        page_values: [pages, 5] aspect ratio, then the hull of the boxes.
        labels: [pages, n + 1] label indices. The index one past the last label ends the page.
        boxes: [pages, n + 1, 4] boxes in bins.
        fills: [pages, n + 1, 10] text statistics.
        required_counts: [pages, labels] minimum number of elements with each label.
        is_exact: [pages] whether the page has no elements beyond `required_counts`.
        is_distorted: [pages] as in `Example`.
    """

    page_values: Tensor
    labels: Tensor
    boxes: Tensor
    fills: Tensor
    required_counts: Tensor
    is_exact: Tensor
    is_distorted: Tensor

    @property
    def hulls(self) -> Tensor:
        return self.page_values[:, 1:]

    @property
    def is_element(self) -> Tensor:
        """[pages, n + 1] whether each position holds a box."""
        return self.boxes[..., 0] >= 0

    def select_pages(self, page_indices: Tensor) -> Batch:
        """Return a copy of these pages, which may repeat."""
        return Batch(*(getattr(self, field.name).index_select(0, page_indices) for field in fields(self)))

    def encode_labels(self, labels: Tensor) -> Tensor:
        """Return [..., labels] one-hot vectors, which are all zero for the end label and for UNKNOWN."""
        return (labels[..., None] == torch.arange(self.required_counts.shape[1], device=labels.device)).long()

    def compute_remaining_counts(self) -> Tensor:
        """Return [pages, n + 1, labels] the part of `required_counts` that is unmet before each position."""
        one_hot = self.encode_labels(self.labels)
        earlier_counts = one_hot.cumsum(1) - one_hot
        return (self.required_counts[:, None] - earlier_counts).clamp(min=0)


class ElementIndex(NamedTuple):
    """The elements of a batch that are predicted together: all of them in training, and one per page in sampling.

    Attributes:
        pages: [rows] page indices.
        positions: [rows] positions within the page.
        max_position: The largest position, kept on the host because it determines tensor shapes.
    """

    pages: Tensor
    positions: Tensor
    max_position: int

    @classmethod
    def from_mask(cls, mask: Tensor) -> ElementIndex:
        """Index the true entries of a [pages, n + 1] mask."""
        pages, positions = mask.nonzero().T
        return cls(pages, positions, int(positions.max()))

    @classmethod
    def from_position(cls, pages: Tensor, position: int) -> ElementIndex:
        return cls(pages, torch.full_like(pages, position), position)

    def gather(self, values: Tensor) -> Tensor:
        """Return these elements' [rows, ...] entries of [pages, n + 1, ...] `values`."""
        return values[self.pages, self.positions]


def build_training_batch(
    examples: Sequence[Example], required_counts: Array, is_exact: Array, config: ModelConfig, device: torch.device
) -> Batch:
    """Return complete pages, padded to the longest."""
    element_counts = [len(example.labels) for example in examples]
    arrays = _quantise_examples(examples, max(element_counts), config)
    boxes = arrays["boxes"]
    arrays["page_values"][:, 1:] = compute_hull(np.where(boxes >= 0, boxes, boxes[:, :1]))
    arrays["labels"][np.arange(len(examples)), element_counts] = len(config.roles)
    return _move_to_device(arrays | {"required_counts": required_counts, "is_exact": is_exact}, device)


def build_partial_batch(examples: Sequence[Example], config: ModelConfig, device: torch.device) -> Batch:
    """Return pages that start with these elements, have space for `config.max_regions` and require no labels."""
    arrays = _quantise_examples(examples, config.max_regions, config)
    arrays["required_counts"] = np.zeros((len(examples), len(config.roles)), int)
    arrays["is_exact"] = np.zeros(len(examples), bool)
    return _move_to_device(arrays, device)


def _quantise_examples(examples: Sequence[Example], capacity: int, config: ModelConfig) -> dict[str, Array]:
    """Return the fields of a `Batch` that `examples` determine, with `capacity + 1` positions."""
    element_counts = np.array([len(example.labels) for example in examples])
    is_element = np.arange(capacity + 1) < element_counts[:, None]

    def pad_elements(values: Array) -> Array:
        padded = np.full((*is_element.shape, *values.shape[1:]), UNKNOWN)
        padded[is_element] = values
        return padded

    page_values = np.full((len(examples), PAGE_FIELD_COUNT), UNKNOWN)
    aspects = _quantise_aspects(np.array([example.aspect for example in examples]), config)
    page_values[:, 0] = np.where(element_counts > 0, aspects, UNKNOWN)
    return {
        "page_values": page_values,
        "labels": pad_elements(np.concatenate([example.labels for example in examples])),
        "boxes": pad_elements(config.codec.quantise(np.concatenate([example.boxes for example in examples]))),
        "fills": pad_elements(_quantise_fills(np.concatenate([example.fills for example in examples]))),
        "is_distorted": np.array([example.is_distorted for example in examples]),
    }


def _move_to_device(arrays: dict[str, Array], device: torch.device) -> Batch:
    return Batch(**{name: torch.from_numpy(array).to(device) for name, array in arrays.items()})


def _quantise_aspects(aspects: Array, config: ModelConfig) -> Array:
    max_bin = config.bins - 1
    return np.rint((np.log(aspects) / _MAX_LOG_ASPECT + 1) / 2 * max_bin).clip(0, max_bin)


def dequantise_aspects(bins: Array, config: ModelConfig) -> Array:
    return np.exp((2 * bins / (config.bins - 1) - 1) * _MAX_LOG_ASPECT)


def _quantise_fills(fills: Array) -> Array:
    levels = np.sqrt(fills / _MAX_FILL).clip(0, 1) * (FILL_BINS - 1)
    return np.nan_to_num(np.rint(levels), nan=UNKNOWN)


def _dequantise_fills(bins: Array) -> Array:
    fills = (bins / (FILL_BINS - 1)) ** 2 * _MAX_FILL
    character_shares = fills[:, :CHARACTER_SHARE_COUNT]
    character_shares /= np.maximum(character_shares.sum(1, keepdims=True), 1e-9)
    fills[:, _LINE_COUNT_FIELD] = np.rint(fills[:, _LINE_COUNT_FIELD])
    return fills


def batch_to_layouts(batch: Batch, config: ModelConfig) -> LayoutArrays:
    """Dequantise the pages. Only their elements, as 16-bit integers, are copied from the device."""
    is_element = batch.is_element
    elements = is_element.nonzero(as_tuple=True)
    widths = dequantise_aspects(batch.page_values[:, 0].cpu().numpy(), config)
    region_counts = is_element.sum(1).cpu().numpy()
    boxes = batch.boxes[elements].short().cpu().numpy() / (config.bins - 1)
    boxes[:, ::2] *= np.repeat(widths, region_counts)[:, None]
    if config.has_fill:
        fills = _dequantise_fills(batch.fills[elements].short().cpu().numpy())
    else:
        fills = np.full((len(boxes), FILL_FIELD_COUNT), np.nan)
    class_indices = batch.labels[elements].short().cpu().numpy()
    return LayoutArrays(config.kind, tuple(config.roles.items()), widths, region_counts, class_indices, boxes, fills)
