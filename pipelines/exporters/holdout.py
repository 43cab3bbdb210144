"""Chooses the training documents that become the validation split of a dataset that has none."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from pipelines.storage.fingerprint import compute_fingerprint
from schemas.errors import InputError

VALIDATION_SHARE = 0.1
_HASH_LENGTH = 12  # hexadecimal digits
_MAX_INSPECTED_DOCUMENTS = 1000


class DocumentSummary(NamedTuple):
    split_key: str
    has_table: bool


class Holdout(NamedTuple):
    """Documents whose rank is below `threshold` are held out, so a dataset that grows keeps its validation pages."""

    threshold: float = VALIDATION_SHARE

    def is_held_out(self, split_key: str) -> bool:
        return _compute_rank(split_key) < self.threshold


def _compute_rank(split_key: str) -> float:
    """Return a uniform number in [0, 1), independent of the split that `generate` derived from `split_key`."""
    return int(compute_fingerprint(f"holdout {split_key}".encode(), _HASH_LENGTH), 16) / 16**_HASH_LENGTH


def choose_holdout(documents: Iterable[DocumentSummary], dataset_path: str) -> Holdout:
    """Return a holdout that leaves a document on each side: one with a table, if two documents have one.

    Only the first of `documents` are read. Raise InputError if there is just one.
    """
    ranks: set[float] = set()
    table_ranks: set[float] = set()
    for split_key, has_table in documents:
        rank = _compute_rank(split_key)
        ranks.add(rank)
        if has_table:
            table_ranks.add(rank)
        if len(ranks) == _MAX_INSPECTED_DOCUMENTS:
            break
    if len(ranks) < 2:
        raise InputError(
            f"this format needs a validation split, and {dataset_path} has only one training document or source "
            "document, so none can be held out; generate more pages, from more than one source document"
        )
    return Holdout(_choose_threshold(table_ranks if len(table_ranks) > 1 else ranks))


def _choose_threshold(ranks: Collection[float]) -> float:
    """Return the default threshold if it separates `ranks`, or else one that holds out only the lowest."""
    lowest, second_lowest, *_ = sorted(ranks)
    return VALIDATION_SHARE if lowest < VALIDATION_SHARE <= max(ranks) else second_lowest
