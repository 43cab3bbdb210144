"""Generated pages as a torch dataset, without Beam, PNG encoding or files."""

import itertools
from collections.abc import Iterator
from typing import Any

import cv2
import torch
from torch.utils.data import IterableDataset, get_worker_info

from pipelines.generation.page_generator import PageGenerator, PlannedPage
from pipelines.generation.plan import resolve_settings
from pipelines.generation.sampled_documents import get_batch_range
from pipelines.generation.settings import MAX_PAGE_COUNT, GenerateSettings
from schemas.boxes import compute_areas
from schemas.errors import InputError
from schemas.page import Page
from schemas.roles import ROLES

__all__ = ["GenerateSettings", "PageDataset"]

_CHUNK_SIZE = 512  # pages that are typeset into one PDF
Target = dict[str, Any]


class PageDataset(IterableDataset[tuple[torch.Tensor, Target]]):
    """Yields `(image, target)` for the pages that `generate` would write with `settings`.

    `image` is a [3, height, width] RGB uint8 tensor, as from `decode_image`. `target` has torchvision's keys `boxes`
    ([n, 4] pixels), `labels` (1 plus the index into `classes`), `area`, `iscrowd` and `image_id` (the page index), and
    the page's `id`. DataLoader workers and distributed ranks get disjoint pages.

    Args:
        settings: Without a `count` or `layouts`, the dataset is endless.
        classes: The roles to keep; by default all.
        split: Yield only the pages of this one of `settings.splits`.
    """

    def __init__(self, settings: GenerateSettings, classes: list[str] | None = None, split: str | None = None) -> None:
        if settings.layouts_only:
            raise InputError("PageDataset renders pages, so layouts_only must be False")
        if unknown := set(classes or ()) - set(ROLES):
            raise InputError(f"unknown role {min(unknown)!r} in classes; roles are {', '.join(ROLES)}")
        if split not in (None, *settings.splits):
            raise InputError(f"split must be one of {', '.join(settings.splits)}, not {split!r}")
        self.settings = settings
        self.classes = list(classes or ROLES)
        self.split = split
        self._plan = resolve_settings(settings).plan
        self._count = settings.count or self._plan.stored_layout_count or MAX_PAGE_COUNT
        # Read here, since a worker process that is not forked has no process group.
        is_distributed = torch.distributed.is_available() and torch.distributed.is_initialized()
        self._rank = torch.distributed.get_rank() if is_distributed else 0
        self._world_size = torch.distributed.get_world_size() if is_distributed else 1

    def __iter__(self) -> Iterator[tuple[torch.Tensor, Target]]:
        for planned, page in self.iterate_pages():
            yield _convert_image(page), self._build_target(planned, page)

    def iterate_pages(self) -> Iterator[tuple[PlannedPage, Page]]:
        """Yield this worker's pages with all their labels, and with `Page.pixels`."""
        generator = PageGenerator(self._plan)
        for indices in self._list_own_chunks():
            documents = generator.list_documents(indices)
            planned_pages = generator.list_planned_pages(documents, indices)
            if self.split is None:
                yield from zip(planned_pages, generator.render_pages(documents, indices).pages, strict=True)
                continue
            for document in documents:
                planned_pages = generator.list_planned_pages([document], indices)
                if planned_pages[0].split == self.split:
                    yield from zip(planned_pages, generator.render_pages([document], indices).pages, strict=True)

    def _list_own_chunks(self) -> Iterator[range]:
        """Yield this consumer's page indices. Whole sampling batches are dealt out if there are enough of them."""
        worker = get_worker_info()
        worker_index, worker_count = (worker.id, worker.num_workers) if worker else (0, 1)
        consumer_index = self._rank * worker_count + worker_index
        consumer_count = self._world_size * worker_count
        if worker:
            cv2.setNumThreads(1)
        if self._count == MAX_PAGE_COUNT:
            own_ranges = itertools.islice(self._iterate_batches(), consumer_index, None, consumer_count)
        else:
            start, stop = (self._count * index // consumer_count for index in (consumer_index, consumer_index + 1))
            own_ranges = itertools.islice([range(start, stop)], None)
        for indices in own_ranges:
            for offset in range(0, len(indices), _CHUNK_SIZE):
                yield indices[offset : offset + _CHUNK_SIZE]

    def _iterate_batches(self) -> Iterator[range]:
        batch = range(0)
        while batch.stop < self._count:
            batch = get_batch_range(batch.stop, self._plan.batch_size)
            yield batch

    def _build_target(self, planned: PlannedPage, page: Page) -> Target:
        regions, boxes = page.layout.regions, page.layout.boxes
        areas = compute_areas(boxes)
        kept = [index for index, region in enumerate(regions) if region.role in self.classes and areas[index] > 0]
        return {
            "boxes": torch.from_numpy(boxes[kept]).float(),
            "labels": torch.tensor([self.classes.index(regions[index].role) + 1 for index in kept], dtype=torch.int64),
            "area": torch.from_numpy(areas[kept]).float(),
            "iscrowd": torch.zeros(len(kept), dtype=torch.int64),
            "image_id": int(planned.identity.id.rpartition("-")[2]),
            "id": planned.identity.id,
        }


def _convert_image(page: Page) -> torch.Tensor:
    """The three channels of a grey page are views of one plane."""
    assert page.pixels is not None
    if page.pixels.ndim == 2:
        return torch.from_numpy(page.pixels).expand(3, -1, -1)
    return torch.from_numpy(cv2.cvtColor(page.pixels, cv2.COLOR_BGR2RGB)).permute(2, 0, 1)
