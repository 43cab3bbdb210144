"""Samples layouts from any generator: decodes batches, resamples the pages that fail, and applies the profile."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from generators.config import ModelConfig
from generators.layout_arrays import LayoutArrays
from generators.networks.base import LayoutNetwork
from generators.networks.batch import Batch, batch_to_layouts, build_partial_batch
from generators.networks.decoding import decode_batch
from generators.networks.examples import Example, layout_to_example
from generators.networks.selectors import RandomSelector
from generators.postprocessing.profiles import PROFILES
from generators.postprocessing.step import StepContext
from generators.postprocessing.tables import find_undersized_tables
from generators.request import MIN_TEMPERATURE, Request
from schemas.boxes import Array
from schemas.errors import InputError
from schemas.layout import Layout
from schemas.roles import TABLE

MAX_ATTEMPTS = 12

# An attempt costs nearly as much for few pages as for many, so it also decodes spares to replace pages that fail.
PAGES_PER_SPARE = 9
PAGES_PER_SPARE_SOFT = 20  # soft constraints fail few pages
PAGES_PER_SPARE_FILTERED = 3  # `ModelConfig.min_plausibility` fails many
SPARES_PER_RETRY = 4

# Shares of a batch that the first attempt abandons when the other pages have ended. The longest are mostly malformed.
ABANDONED_SHARE_VARIED = 0.04
ABANDONED_SHARE_FAITHFUL = 0.004


class Sample(NamedTuple):
    """A layout one unit high, with its nonzero counters, such as how often it was `resampled`."""

    layout: Layout
    counters: Counter[str]


class SampleBatch(NamedTuple):
    """Layouts one unit high, and [pages] counters by name."""

    layouts: Sequence[Layout]
    counters: dict[str, Array]

    def to_samples(self) -> list[Sample]:
        samples = [Sample(layout, Counter()) for layout in self.layouts]
        for name, counts in self.counters.items():
            pages = np.flatnonzero(counts)
            for page, count in zip(pages.tolist(), counts[pages].tolist(), strict=True):
                samples[page].counters[name] = count
        return samples


class _Attempt(NamedTuple):
    """The pages of one decoded batch, their [rows] counters, and [rows] whether each is acceptable."""

    layouts: LayoutArrays
    counters: dict[str, Array]
    is_valid: Array


def sample(network: LayoutNetwork, indices: Sequence[int], request: Request, rng: np.random.Generator) -> list[Sample]:
    """Return a layout of the network's document kind for each page index.

    Raises:
        InputError: The model cannot satisfy `request`, or a page failed in MAX_ATTEMPTS attempts.
    """
    return sample_batch(network, indices, request, rng).to_samples()


def sample_batch(
    network: LayoutNetwork, indices: Sequence[int], request: Request, rng: np.random.Generator
) -> SampleBatch:
    """Do the same as `sample`, but keep the layouts as `LayoutArrays` if every post-processing step does."""
    if not len(indices):
        return SampleBatch([], {})
    config = network.config
    profile = PROFILES[config.kind]
    requested_counts = request.resolve_label_counts(config)
    uses_profile_labels = request.varied and request.is_unconstrained
    table_share = request.resolve_table_share(config)
    if uses_profile_labels:
        label_counts = profile.sample_label_counts(config, len(indices), rng)
        if table_share is not None:  # the network's own table counts apply, and `apply_table_share` removes some
            label_counts[:, config.find_role_index(TABLE)] = 1
    else:
        label_counts = np.tile([requested_counts[label] for label in range(len(config.roles))], (len(indices), 1))
    if request.varied:
        request = replace(request, temperature=max(MIN_TEMPERATURE, request.temperature * profile.temperature_scale))
    soft_constraints = uses_profile_labels and profile.soft_constraints
    decoded = decode_layouts(network, indices, label_counts, request, rng, soft_constraints)
    if not request.varied or request.start or request.exact:
        return decoded
    context = StepContext(config, rng, network.layout_bank, request.is_unconstrained, table_share)
    return decoded._replace(layouts=profile.apply_steps(decoded.layouts, context))


def decode_layouts(
    network: LayoutNetwork,
    indices: Sequence[int],
    label_counts: Array,
    request: Request,
    rng: np.random.Generator,
    soft_constraints: bool = False,
) -> SampleBatch:
    """Decode a valid layout for each page index, without post-processing.

    `label_counts` gives each page's [pages, labels] required counts, in place of those in `request.labels`.

    Raises:
        InputError: A page failed in MAX_ATTEMPTS attempts.
    """
    partial_pages, start_rows = _build_partial_pages(network, indices, request)
    groups = _group_interchangeable_pages(label_counts, start_rows, request)
    attempts: list[_Attempt] = []
    chosen_rows = np.zeros(len(indices), int)  # into the concatenation of all attempts
    failure_counts = np.zeros(len(indices), int)
    pending = np.arange(len(indices))
    while len(pending):
        if len(attempts) == MAX_ATTEMPTS:
            raise InputError(
                f"sampling failed for {len(pending)} pages after {MAX_ATTEMPTS} attempts with labels={request.labels} "
                f"and {len(request.start)} partial layouts; request fewer regions or leave more space for them"
            )
        if attempts:
            spares = np.tile(pending, SPARES_PER_RETRY)
        else:
            spares = pending[:: _choose_pages_per_spare(network.config, request, soft_constraints)]
        pages = np.r_[pending, spares]
        batch = partial_pages.select_pages(torch.from_numpy(start_rows[pages]).to(network.device))
        batch.required_counts = torch.from_numpy(label_counts[pages]).to(network.device)
        batch.is_exact.fill_(request.exact)
        attempt = _run_attempt(network, batch, request, rng, soft_constraints, is_first=not attempts)
        failure_counts[pending] += ~attempt.is_valid[: len(pending)]
        rows = _assign_rows(attempt.is_valid, groups[pages], len(pending))
        chosen_rows[pending] = rows + sum(len(earlier.layouts) for earlier in attempts)
        pending = pending[rows < 0]
        attempts.append(attempt)
    layouts = LayoutArrays.concatenate([attempt.layouts for attempt in attempts]).select_pages(chosen_rows)
    counters = {
        name: np.concatenate([attempt.counters[name] for attempt in attempts])[chosen_rows]
        for name in attempts[0].counters
    }
    return SampleBatch(layouts, counters | {"resampled": failure_counts})


def _build_partial_pages(network: LayoutNetwork, indices: Sequence[int], request: Request) -> tuple[Batch, Array]:
    """Return a batch of the distinct partial layouts that `indices` use, or of one empty page, and each index's row."""
    starts = request.start or (Layout(1, 1, ()),)
    start_indices, rows = np.unique(np.asarray(indices) % len(starts), return_inverse=True)
    examples = [_partial_layout_to_example(starts[index], network.config) for index in start_indices]
    return build_partial_batch(examples, network.config, network.device), rows


def _partial_layout_to_example(layout: Layout, config: ModelConfig) -> Example:
    """Map the labels to the model's, and keep the boxes untrimmed even if they overlap."""
    regions = [region._replace(label=config.labels[config.get_label_index(region.label)]) for region in layout.regions]
    return layout_to_example(layout.replace_regions(regions), replace(config, steer=False))


def _group_interchangeable_pages(label_counts: Array, start_rows: Array, request: Request) -> Array:
    """Return [pages] group indices, which are equal for pages that have the same user constraints."""
    if request.is_unconstrained:
        return np.zeros(len(start_rows), int)
    return np.unique(np.c_[label_counts, start_rows], axis=0, return_inverse=True)[1]


def _is_filtered(config: ModelConfig, request: Request) -> bool:
    """Return whether the first attempt rejects pages below `config.min_plausibility`."""
    return bool(config.min_plausibility) and request.is_unconstrained and not request.varied


def _choose_pages_per_spare(config: ModelConfig, request: Request, soft_constraints: bool) -> int:
    if _is_filtered(config, request):
        return PAGES_PER_SPARE_FILTERED
    return PAGES_PER_SPARE_SOFT if soft_constraints else PAGES_PER_SPARE


def _run_attempt(
    network: LayoutNetwork,
    batch: Batch,
    request: Request,
    rng: np.random.Generator,
    soft_constraints: bool,
    is_first: bool,
) -> _Attempt:
    """Decode `batch` and validate its pages."""
    page_count = len(batch.labels)
    max_abandoned = 0
    if is_first and request.is_unconstrained:
        max_abandoned = int(page_count * (ABANDONED_SHARE_VARIED if request.varied else ABANDONED_SHARE_FAITHFUL))
    selector = RandomSelector(request, page_count, rng, network.device)
    counters = decode_batch(network, batch, selector, soft_constraints, max_abandoned)
    layouts = batch_to_layouts(batch, network.config)
    is_valid = ~selector.has_failed.cpu().numpy()
    if is_first and _is_filtered(network.config, request):
        is_valid &= (layouts.compute_plausibility() >= network.config.min_plausibility).all(1)
    if not (request.start or soft_constraints):  # with soft constraints, post-processing removes such tables
        is_valid[layouts.page_indices[find_undersized_tables(layouts)]] = False
    return _Attempt(layouts, counters, is_valid)


def _assign_rows(is_valid: Array, groups: Array, page_count: int) -> Array:
    """Return the row for each of the first `page_count` rows: its own if valid, a valid spare of its group, or -1."""
    spares_by_group = defaultdict(list)
    spare_rows = page_count + np.flatnonzero(is_valid[page_count:])
    for row, group in zip(spare_rows.tolist(), groups[spare_rows].tolist(), strict=True):
        spares_by_group[group].append(row)
    rows = np.arange(page_count)
    for row in np.flatnonzero(~is_valid[:page_count]).tolist():
        spares = spares_by_group[groups[row]]
        rows[row] = spares.pop() if spares else -1
    return rows
