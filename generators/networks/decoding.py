"""The decoding loop that completes a batch of pages with any layout network."""

import torch
from torch import Tensor

from generators.networks.base import LayoutNetwork
from generators.networks.batch import Batch
from generators.networks.free_space import MIN_BOX_SIZE
from generators.networks.selectors import UNKNOWN, RandomSelector
from schemas.boxes import Array

# With soft constraints, the required labels depend on the share of the hull that is covered.
FORCE_LABELS_COVERAGE = 0.45  # above this, only required labels are allowed
DROP_LABELS_COVERAGE = 0.75  # above this, labels are no longer required
COVERAGE_PER_ELEMENT = 0.02  # accounts for the spacing around each element
END_LOGIT_BIAS = 3.0  # ends such pages before their last gaps are filled with small boxes

COMPACTION_INTERVAL = 4  # elements between host synchronisations, with static shapes


@torch.inference_mode()
def decode_batch(
    network: LayoutNetwork,
    batch: Batch,
    selector: RandomSelector,
    soft_constraints: bool = False,
    max_abandoned: int = 0,
) -> dict[str, Array]:
    """Sample the unknown values of `batch` in place, and return the network's [pages] counters.

    Args:
        network: A network in evaluation mode.
        batch: Pages from `build_partial_batch`. Positions past a page's last element are left UNKNOWN.
        selector: Its `has_failed` marks the pages that could not be completed, whose values are arbitrary.
        soft_constraints: Whether a page that is full may omit required labels instead of failing.
        max_abandoned: Decoding stops when at most this many pages are unfinished, and those fail.
    """
    config = network.config
    _decode_page_values(network, batch, selector)
    selector.end_bias = config.end_bias + (END_LOGIT_BIAS if soft_constraints else 0.0)
    selector.size_bias = 0.0 if selector.request.varied else config.size_bias  # varied sampling lowers the temperature
    compaction_interval = COMPACTION_INTERVAL if selector.static_shapes else 1
    remaining_counts = batch.required_counts.clone()
    state = network.create_decoder_state(batch)
    page_contexts = network.page_embed(batch.page_values)
    for position in range(config.max_regions):
        pages = selector.active_pages
        counts = remaining_counts[pages]
        only_required = batch.is_exact[pages]
        if soft_constraints:
            counts, only_required = _relax_constraints(batch, pages, position, counts)
        context = page_contexts[pages] + network.embed_counts(counts, batch.is_exact[pages])
        allowed = network.build_label_mask(counts, only_required, torch.full_like(pages, position))
        network.decode_element(batch, state, position, context, allowed, selector)
        remaining_counts[pages] = (counts - batch.encode_labels(batch.labels[pages, position])).clamp(min=0)
        if (position + 1) % compaction_interval == 0:
            selector.drop_finished_pages()
            if len(selector.active_pages) <= max_abandoned:
                selector.has_failed.index_fill_(0, selector.active_pages, True)
                break
    _clear_padding(batch, len(config.roles))
    return network.finish_decoding(batch, state, may_move_boxes=not selector.request.start)


def _decode_page_values(network: LayoutNetwork, batch: Batch, selector: RandomSelector) -> None:
    """Sample each page's aspect ratio and hull."""
    context = network.embed_counts(batch.required_counts, batch.is_exact)
    allowed = _build_page_value_masks(batch, network.config.bins)
    batch.page_values = network.page_chain(context, batch.page_values, selector, allowed)
    corners = batch.hulls.unflatten(1, (2, 2)).sort(1).values  # an undertrained network may swap them
    batch.page_values[:, 1:] = corners.flatten(1)
    sizes = corners[:, 1] - corners[:, 0]
    selector.has_failed |= (sizes < MIN_BOX_SIZE).any(1)


def _build_page_value_masks(batch: Batch, bins: int) -> Tensor:
    """Return [pages, 5, bins] masks that allow any aspect ratio, and the hulls that contain the given boxes."""
    is_given = batch.is_element[..., None]
    values = torch.arange(bins, device=is_given.device)
    min_starts = torch.where(is_given, batch.boxes[..., :2], bins).amin(1)
    max_ends = torch.where(is_given, batch.boxes[..., 2:], 0).amax(1)
    hull_masks = torch.cat([values <= min_starts[..., None], values >= max_ends[..., None]], 1)
    return torch.cat([torch.ones_like(hull_masks[:, :1]), hull_masks], 1)


def _relax_constraints(batch: Batch, pages: Tensor, position: int, counts: Tensor) -> tuple[Tensor, Tensor]:
    """Return the [rows, labels] counts that `pages` still require, and [rows] whether only those labels are allowed."""
    covered_areas = _compute_areas(batch.boxes[pages, :position]).sum(1)
    coverage = covered_areas / _compute_areas(batch.hulls[pages]) + position * COVERAGE_PER_ELEMENT
    counts = counts.masked_fill((coverage > DROP_LABELS_COVERAGE)[:, None], 0)
    return counts, (coverage > FORCE_LABELS_COVERAGE) & (counts > 0).any(1)


def _compute_areas(boxes: Tensor) -> Tensor:
    widths, heights = (boxes[..., 2:] - boxes[..., :2]).unbind(-1)
    return widths * heights


def _clear_padding(batch: Batch, end_label: int) -> None:
    """Reset the labels and boxes from each page's end label on."""
    is_padding = (batch.labels == end_label).cumsum(1) > 0
    batch.labels.masked_fill_(is_padding, UNKNOWN)
    batch.boxes.masked_fill_(is_padding[..., None], UNKNOWN)
