"""A network calls a selector at each decision, so training and sampling share one decoding path and its masks."""

import copy
from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from generators.request import Request

MASKED_LOGIT = -1e4
UNKNOWN = -100


class Selector(Protocol):
    """Turns logits into values.

    Attributes:
        end_bias: For the network to add to the logit that ends a page.
        size_bias: For the network to multiply by the log of a size and add to that size's logit.
        steer: Whether the network may mask the positions that overlap earlier boxes.
    """

    end_bias: float
    size_bias: float
    steer: bool

    def select_values(
        self, logits: Tensor, allowed: Tensor | None, known: Tensor, rows: Tensor | None = None
    ) -> Tensor:
        """Return [rows] one option per row.

        Args:
            logits: [rows, options].
            allowed: [rows, options] mask, or None to allow every option.
            known: [rows] the value where it is given, otherwise UNKNOWN.
            rows: From `find_rows`, if the other arguments cover only some of the elements being predicted.
        """

    def find_rows(self, mask: Tensor) -> Tensor:
        """Return the indices of the rows to compute: those where `mask` is true, and possibly the others too."""

    def reset_temperature(self) -> Selector:
        """Return a selector that shares this one's state, but neither scales nor truncates the distribution."""


class TeacherForcingSelector:
    """Selects the known value and accumulates its negative log-likelihood in `loss`."""

    end_bias = 0.0
    size_bias = 0.0
    steer = True

    def __init__(self) -> None:
        self.loss: Tensor = torch.zeros(())

    def select_values(
        self, logits: Tensor, allowed: Tensor | None, known: Tensor, rows: Tensor | None = None
    ) -> Tensor:
        values = known.clamp(min=0)
        if allowed is not None:
            allowed = allowed.scatter(1, values[:, None], True)  # real pages may violate the mask
            logits = logits.masked_fill(~allowed, MASKED_LOGIT)
        self.loss = self.loss + functional.cross_entropy(logits.float(), known, reduction="sum", ignore_index=UNKNOWN)
        return values

    def find_rows(self, mask: Tensor) -> Tensor:
        return mask.nonzero()[:, 0]

    def reset_temperature(self) -> Selector:
        return self


class RandomSelector:
    """Samples the unknown values, and tracks which pages are still being decoded.

    A page's random numbers do not depend on which other pages are active.

    Attributes:
        active_pages: Sorted indices of the pages being decoded, one per row of the logits.
        has_ended: [pages] whether the page's end has been sampled.
        has_failed: [pages] whether a decision had no allowed option.
        static_shapes: Whether to compute and ignore unneeded rows. Skipping them is faster on a CPU, but makes tensor
            shapes depend on data, and on a GPU each such shape is a host synchronisation.
    """

    end_bias = 0.0
    size_bias = 0.0

    def __init__(self, request: Request, page_count: int, rng: np.random.Generator, device: torch.device) -> None:
        self.request = request
        self.steer = request.steer
        self.static_shapes = device.type != "cpu"
        self.active_pages = torch.arange(page_count, device=device)
        self.has_ended = torch.zeros(page_count, dtype=torch.bool, device=device)
        self.has_failed = torch.zeros_like(self.has_ended)
        self._generator = torch.Generator(device).manual_seed(int(rng.integers(2**63)))

    def select_values(
        self, logits: Tensor, allowed: Tensor | None, known: Tensor, rows: Tensor | None = None
    ) -> Tensor:
        pages = self.active_pages if rows is None else self.active_pages[rows]
        if self.request.temperature != 1:
            logits = logits / self.request.temperature
        if allowed is not None:
            logits = torch.where(allowed, logits, MASKED_LOGIT)
        cumulative = self._truncate_distribution(logits.softmax(1)).cumsum(1)
        thresholds = self._sample_uniform()[pages, None] * cumulative[:, -1:]
        sampled = torch.searchsorted(cumulative, thresholds)
        is_unknown = known < 0
        if allowed is not None:
            is_masked = ~allowed.gather(1, sampled)[:, 0]
            self.has_failed[pages] |= is_masked & is_unknown & ~self.has_ended[pages]
        return torch.where(is_unknown, sampled[:, 0], known)

    def find_rows(self, mask: Tensor) -> Tensor:
        if self.static_shapes:
            return torch.arange(len(mask), device=mask.device)
        return mask.nonzero()[:, 0]

    def reset_temperature(self) -> Selector:
        selector = copy.copy(self)
        selector.request = Request()
        return selector

    def end_pages(self, is_end: Tensor) -> Tensor:
        """Record which of the active pages end at this position; return the rows that remain active."""
        self.has_ended[self.active_pages] |= is_end
        rows = self.find_rows(~is_end)
        self.active_pages = self.active_pages[rows]
        return rows

    def drop_finished_pages(self) -> None:
        """Remove the pages that have ended or failed from `active_pages`. This synchronises with the host."""
        is_finished = self.has_ended | self.has_failed
        self.active_pages = self.active_pages[~is_finished[self.active_pages]]

    def _sample_uniform(self) -> Tensor:
        """Return [pages] random numbers in (0, 1]."""
        return 1 - torch.rand(len(self.has_ended), generator=self._generator, device=self.has_ended.device)

    def _truncate_distribution(self, probabilities: Tensor) -> Tensor:
        """Zero the probabilities outside the request's top-k and top-p."""
        if 0 < self.request.top_k < probabilities.shape[1]:
            min_probability = probabilities.topk(self.request.top_k).values[:, -1:]
            probabilities = probabilities * (probabilities >= min_probability)
        if self.request.top_p < 1:
            ranked = probabilities.sort(descending=True).values
            is_in_nucleus = ranked.cumsum(1) - ranked < self.request.top_p * ranked.sum(1, keepdim=True)
            min_probability = ranked.gather(1, is_in_nucleus.sum(1, keepdim=True) - 1)
            probabilities = probabilities * (probabilities >= min_probability)
        return probabilities
