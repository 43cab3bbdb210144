"""Repair a source's boxes, and apply the user's label mapping and page filters."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from pipelines.readers.limits import MAX_REGIONS_PER_PAGE
from schemas.boxes import Box
from schemas.errors import InputError
from schemas.layout import Layout, Region
from schemas.roles import ROLES, guess_role

MIN_BOX_SHARE = 0.0025  # of the page's width and height; a box below it in both is an accidental click
MAX_LABEL_LENGTH = 200
_MIN_PAGE_SIDE, _MAX_PAGE_SIDE = 1e-3, 1e9


@dataclass(frozen=True)
class Filters:
    """Labels are renamed first; `roles` and `drop` may use either name."""

    rename: dict[str, str] = field(default_factory=dict)
    roles: dict[str, str] = field(default_factory=dict)
    drop: tuple[str, ...] = ()
    min_regions: int = 0
    max_regions: int | None = None
    portrait_only: bool = False

    def __post_init__(self) -> None:
        if unknown := set(self.roles.values()) - set(ROLES):
            raise InputError(f"unknown role {min(unknown)!r}; roles are {', '.join(ROLES)}")
        if "" in self.rename.values():
            raise InputError("a label cannot be renamed to an empty string; use --drop")


class NormalisedPage(NamedTuple):
    """`layout` is None if the page is left out. `changes` has a counter name for each repair and each omission."""

    layout: Layout | None
    changes: list[str]


def normalise_layout(layout: Layout, filters: Filters) -> NormalisedPage:
    """Return the layout with valid boxes inside the page, and with `filters` applied."""
    if not all(_MIN_PAGE_SIDE < side < _MAX_PAGE_SIDE for side in (layout.width, layout.height)):
        return NormalisedPage(None, ["pages_left_out/without a size"])
    if len(layout.regions) > MAX_REGIONS_PER_PAGE:
        return NormalisedPage(None, [f"pages_left_out/with more than {MAX_REGIONS_PER_PAGE:,} boxes"])
    regions, changes = _repair_regions(layout)
    if filters.rename or filters.roles or filters.drop:
        relabelled = [_relabel_region(region, filters) for region in regions]
        if any(new.role != old.role for new, old in zip(relabelled, regions, strict=True)):
            layout = Layout(layout.width, layout.height, tuple(relabelled))  # infers the kind from the new roles
        pairs = zip(relabelled, regions, strict=True)
        regions = [new for new, old in pairs if new.label not in filters.drop and old.label not in filters.drop]
        changes += ["boxes/dropped by label"] * (len(relabelled) - len(regions))
    max_regions = math.inf if filters.max_regions is None else filters.max_regions
    if not filters.min_regions <= len(regions) <= max_regions:
        return NormalisedPage(None, [*changes, "pages_left_out/by region count"])
    if filters.portrait_only and layout.width > layout.height:
        return NormalisedPage(None, [*changes, "pages_left_out/as landscape"])
    return NormalisedPage(layout.replace_regions(regions), changes)


def _repair_regions(layout: Layout) -> tuple[list[Region], list[str]]:
    """Return the valid regions, and the counter names of the changes."""
    width, height = layout.width, layout.height
    regions, changes = [], []
    for region in layout.regions:
        x0, y0, x1, y1 = region.box
        if not (0 <= x0 < x1 <= width and 0 <= y0 < y1 <= height):
            ordered = Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))
            x0, y0, x1, y1 = ordered.clip(Box(0, 0, width, height))
            if not (x0 < x1 and y0 < y1 and math.isfinite(sum(region.box))):
                changes.append("boxes/dropped as empty or off the page")
                continue
            changes.append("boxes/repaired")
            region = region._replace(box=Box(x0, y0, x1, y1))
        if x1 - x0 < MIN_BOX_SHARE * width and y1 - y0 < MIN_BOX_SHARE * height:
            changes.append("boxes/dropped as too small")
        elif len(region.label) > MAX_LABEL_LENGTH:
            changes.append(f"boxes/dropped for a label of more than {MAX_LABEL_LENGTH} characters")
        else:
            regions.append(region)
    return regions, changes


def _relabel_region(region: Region, filters: Filters) -> Region:
    label = filters.rename.get(region.label, region.label)
    default_role = region.role if label == region.label else guess_role(label)
    role = filters.roles.get(label) or filters.roles.get(region.label, default_role)
    return region._replace(label=label, role=role)
