"""One layout as the arrays that a network trains on or completes."""

from typing import NamedTuple

import numpy as np

from generators.config import ModelConfig
from schemas.boxes import Array, compute_areas, remove_overlaps
from schemas.layout import Layout
from schemas.reading_order import compute_reading_order
from schemas.text_statistics import MISSING_TEXT_STATISTICS


class Example(NamedTuple):
    """The elements of one page.

    Attributes:
        aspect: Page width divided by height.
        labels: [n] label indices.
        boxes: [n, 4] boxes in page fractions.
        fills: [n, 10] text statistics; NaN where unknown.
        is_distorted: Whether augmentation took the page outside the corpus's distribution. The network is conditioned
            on this flag, which is off in sampling.
    """

    aspect: float
    labels: Array
    boxes: Array
    fills: Array
    is_distorted: bool = False

    def select_elements(self, indices: Array | list[int] | slice) -> Example:
        return self._replace(labels=self.labels[indices], boxes=self.boxes[indices], fills=self.fills[indices])

    def sort_by_reading_order(self) -> Example:
        return self.select_elements(compute_reading_order(self.boxes.tolist()))


def layout_to_example(layout: Layout, config: ModelConfig) -> Example:
    """Return the regions in reading order, trimmed so that none overlap if `config.steer`, without empty boxes."""
    boxes = remove_overlaps(layout.fractions) if config.steer else layout.fractions
    label_indices = {label: index for index, label in enumerate(config.roles)}
    labels = np.array([label_indices[label] for label in layout.labels], int)
    fills = np.array([region.fill or MISSING_TEXT_STATISTICS for region in layout.regions], float)
    example = Example(layout.width / layout.height, labels, boxes, fills.reshape(-1, len(MISSING_TEXT_STATISTICS)))
    return example.select_elements(compute_areas(boxes) > 0).sort_by_reading_order()
