"""The reading order of boxes, by recursive cuts along white space (XY-cut)."""

from collections.abc import Sequence

Boxes = Sequence[Sequence[float]]
_X, _Y = range(2)


def compute_reading_order(boxes: Boxes) -> list[int]:
    """Return the indices of `boxes` from top to bottom, and column by column where bands share a gutter."""
    order: list[int] = []
    stack = [list(range(len(boxes)))]
    while stack:
        group = stack.pop()
        parts = _cut_group(boxes, group)
        if len(parts) > 1:
            stack += reversed(parts)
        else:
            order += sorted(group, key=lambda index: (boxes[index][_Y], boxes[index][_X]))
    return order


def _cut_group(boxes: Boxes, group: list[int]) -> list[list[int]]:
    """Split the indices `group` into columns if there are several, and otherwise into bands."""
    if len(group) <= 1:
        return [group]
    columns = _split_at_gaps(boxes, group, _X)
    if len(columns) > 1:
        return columns
    return _merge_column_bands(boxes, _split_at_gaps(boxes, group, _Y))


def _split_at_gaps(boxes: Boxes, group: list[int], axis: int) -> list[list[int]]:
    """Split the indices `group` wherever the projection of their boxes on `axis` has a gap."""
    parts: list[list[int]] = []
    max_end = float("-inf")
    for index in sorted(group, key=lambda index: boxes[index][axis]):
        if boxes[index][axis] >= max_end:
            parts.append([])
        parts[-1].append(index)
        max_end = max(max_end, boxes[index][axis + 2])
    return parts


def _merge_column_bands(boxes: Boxes, bands: list[list[int]]) -> list[list[int]]:
    """Merge consecutive bands that share a gutter, since two columns may have a gap at the same height by chance."""
    merged = bands[:1]
    for band in bands[1:]:
        if len(_split_at_gaps(boxes, merged[-1] + band, _X)) > 1:
            merged[-1] = merged[-1] + band
        else:
            merged.append(band)
    return merged
