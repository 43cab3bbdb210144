"""The document that each page index belongs to."""

from collections import Counter
from collections.abc import Mapping
from itertools import accumulate
from typing import NamedTuple, Protocol

from pipelines.storage.fingerprint import compute_fingerprint
from render.document_plan import DocumentPlan

# The second integer of a random seed, after the plan's seed.
SAMPLING_STREAM, RENDERING_STREAM = range(2)
PAGE_INDEX_DIGITS = 9  # at the end of an id
_SPLIT_HASH_LENGTH = 8  # hexadecimal digits


class Document(NamedTuple):
    """Consecutive pages that share content, a style and a split.

    Attributes:
        start: The index of the first page.
        split_key: Documents with the same key are in the same split.
        model_index: Of the model that sampled the layouts; None for those of a corpus.
        counters: For each page, counts for the manifest, such as how often its layout was resampled.
    """

    start: int
    plan: DocumentPlan
    split_key: str
    model_index: int | None
    counters: list[Counter[str]]

    @property
    def stop(self) -> int:
        return self.start + len(self.plan.layouts)


class DocumentSource(Protocol):
    def load_batch(self, index: int) -> list[Document]:
        """Return consecutive documents, one of which holds the page `index`. They do not depend on which page it is."""


def assign_split(key: str, weights: Mapping[str, float]) -> str:
    """Return a split that depends on `key` alone, so that a dataset can grow."""
    if len(weights) == 1:
        return next(iter(weights))
    share = int(compute_fingerprint(key.encode(), _SPLIT_HASH_LENGTH), 16) / 16**_SPLIT_HASH_LENGTH
    limits = zip(weights, accumulate(weights.values()), strict=True)
    return next(name for name, limit in limits if share * sum(weights.values()) < limit)
