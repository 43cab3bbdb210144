"""Join blocks of text into the larger regions that a person would label. No result covers an occupied frame."""

from collections import defaultdict

import numpy as np

from pipelines.analysis.blocks import Block
from pipelines.analysis.invoices import is_address
from pipelines.analysis.phrases import compute_extent
from pipelines.analysis.primitives import compute_covered_share
from schemas.boxes import Box, find_intersecting

MIN_COVERED_SHARE = 0.6  # of a block's area, for a detection to claim it
_MAX_LINE_GAP, _MAX_SCANNED_LINE_GAP = 3.0, 2.0  # text heights between the double-spaced lines of an invoice's block
_MAX_SIZE_RATIO = 1.25


def join_detected_blocks(blocks: list[Block], proposals: list[Box], occupied: list[Box]) -> list[Block]:
    """Join the blocks that one of `proposals` covers, unless they are several addresses."""
    members: dict[int | None, list[Block]] = defaultdict(list)
    for block in blocks:
        box = compute_extent(block)
        indices = (index for index, one in enumerate(proposals) if compute_covered_share(box, one) > MIN_COVERED_SHARE)
        members[next(indices, None)].append(block)
    joined = members.pop(None, [])
    for parts in members.values():
        union = [phrase for part in parts for phrase in part]
        is_separate = sum(map(is_address, parts)) > 1 or any(map(compute_extent(union).intersects, occupied))
        joined += parts if is_separate else [union]
    return joined


def join_spaced_lines(blocks: list[Block], occupied: list[Box], is_scanned: bool) -> list[Block]:
    """From the top down, add each block to one closely above it, if the two then cover no other."""
    blocks = sorted(blocks, key=lambda block: compute_extent(block).y0)
    frames = np.reshape([*map(compute_extent, blocks), *occupied], (-1, 4))
    for index, block in enumerate(blocks):
        reach = (_MAX_SCANNED_LINE_GAP if is_scanned else _MAX_LINE_GAP) * block[0].size
        for upper in np.flatnonzero(find_intersecting(frames[:index], frames[index] - (0, reach, 0, 0))).tolist():
            union = compute_extent(block + blocks[upper])
            is_free = set(np.flatnonzero(find_intersecting(frames, np.array(union)))) <= {index, upper}
            if is_free and _is_block_continuation(block, blocks[upper], is_scanned):
                blocks[upper], blocks[index] = blocks[upper] + block, []
                frames[upper], frames[index] = union, np.nan
                break
    return [block for block in blocks if block]


def _is_block_continuation(block: Block, upper: Block, is_scanned: bool) -> bool:
    """Return whether `block` is aligned with `upper` and in its font size, and `upper` is no complete address."""
    box, upper_box = compute_extent(block), compute_extent(upper)
    small_size, large_size = sorted((block[0].size, upper[-1].size))
    is_aligned = upper_box.clip(box).width > min(box.width, upper_box.width) / 2
    return is_aligned and (is_scanned or large_size < _MAX_SIZE_RATIO * small_size) and not is_address(upper)
