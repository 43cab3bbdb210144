"""Documents whose layouts are sampled from models."""

from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pipelines.generation.documents import RENDERING_STREAM, SAMPLING_STREAM, Document
from pipelines.generation.plan import PagePlan
from pipelines.models import read_model
from render.document_plan import DocumentPlan, resolve_defaults
from render.theme.loading import Theme
from schemas.boxes import Array

if TYPE_CHECKING:
    from generators.networks.base import LayoutNetwork
    from generators.sampler import SampleBatch

# Batches are fixed by page index, since float sums depend on a batch's size. The first is small, so that short runs
# start quickly. No document crosses the end of a batch.
FIRST_BATCH_SIZE = 64


class ModelPages(NamedTuple):
    """One model's pages of a batch: their [pages] indices, and the index at which each one's document starts."""

    model_index: int
    indices: Array
    document_starts: Array
    samples: SampleBatch


class SampledDocuments:
    def __init__(self, plan: PagePlan) -> None:
        self.plan = plan
        request = plan.request
        self._fit_frames = request.varied and not request.start
        self._is_multi_page = self._fit_frames and not request.labels

    @cached_property
    def networks(self) -> list[LayoutNetwork]:
        return [read_model(name).network(self.plan.device) for name in self.plan.models]

    @cached_property
    def themes(self) -> list[Theme | None]:
        return [read_model(name).parse_theme() for name in self.plan.models]

    def load_batch(self, index: int) -> list[Document]:
        parts = self.sample_model_pages(get_batch_range(index, self.plan.batch_size))
        documents = [document for pages in parts for document in self._build_documents(pages)]
        return sorted(documents, key=lambda document: document.start)

    def sample_model_pages(self, batch: range) -> list[ModelPages]:
        """Sample a layout for each index of `batch`, which comes from `get_batch_range`."""
        from generators.device import use_one_thread
        from generators.sampler import sample_batch

        rng = np.random.default_rng([self.plan.seed, SAMPLING_STREAM, batch.start])
        model_indices, document_starts = self._sample_document_slots(batch, rng)
        parts = []
        for model_index in np.unique(model_indices).tolist():
            offsets = np.flatnonzero(model_indices == model_index)
            indices = batch.start + offsets
            with use_one_thread():
                samples = sample_batch(self.networks[model_index], indices.tolist(), self.plan.request, rng)
            parts.append(ModelPages(model_index, indices, document_starts[offsets], samples))
        return parts

    def _sample_document_slots(self, batch: range, rng: np.random.Generator) -> tuple[Array, Array]:
        """Divide `batch` into documents, and return each page's model index and the start of its document.

        A model's weight is its share of the pages, not of the documents.
        """
        choices, weights = [], []
        for model_index, model_weight in enumerate(self.plan.models.values()):
            length_weights = self._get_page_count_weights(self.networks[model_index])
            page_total = sum(length * weight for length, weight in enumerate(length_weights, 1))
            for length, weight in enumerate(length_weights, 1):
                choices.append((model_index, length))
                weights.append(model_weight * weight / page_total)
        model_indices, lengths = rng.choice(choices, len(batch), p=np.divide(weights, sum(weights))).T
        starts = batch.start + lengths.cumsum() - lengths
        return model_indices.repeat(lengths)[: len(batch)], starts.repeat(lengths)[: len(batch)]

    def _get_page_count_weights(self, network: LayoutNetwork) -> list[float]:
        """Return the weights of documents with 1, 2, ... pages. Longer ones are cut to the allowed length."""
        weights = resolve_defaults(self.plan.render, network.config.defaults, network.config.kind).page_count_weights
        max_length = self.plan.max_document_pages if self._is_multi_page else 1
        return [*weights[: max_length - 1], sum(weights[max_length - 1 :])]

    def _build_documents(self, pages: ModelPages) -> list[Document]:
        config = self.networks[pages.model_index].config
        theme = self.themes[pages.model_index]
        defaults = replace(config.defaults, table_share=self.plan.request.resolve_table_share(config))
        label_counts = self.plan.request.resolve_label_counts(config)
        required_counts = {config.labels[index]: count for index, count in label_counts.items()}
        samples = pages.samples.to_samples()
        starts, offsets = np.unique(pages.document_starts, return_index=True)
        documents = []
        for start, (first, stop) in zip(starts.tolist(), pairwise([*offsets.tolist(), len(samples)]), strict=True):
            layouts, counters = zip(*samples[first:stop], strict=True)
            seed = (self.plan.seed, RENDERING_STREAM, start)
            plan = DocumentPlan(layouts, seed, self._fit_frames, required_counts, config.roles, defaults, theme)
            documents.append(Document(start, plan, str(start), pages.model_index, list(counters)))
        return documents


def get_batch_range(index: int, batch_size: int) -> range:
    """Return the page indices that are sampled together with `index`."""
    if index < FIRST_BATCH_SIZE:
        return range(FIRST_BATCH_SIZE)
    start = index - index % batch_size
    return range(max(start, FIRST_BATCH_SIZE), start + batch_size)
