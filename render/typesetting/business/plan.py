"""Reduces a sampled layout to bands of columns, which is all that a fitted invoice or statement keeps of it."""

from collections import Counter
from collections.abc import Callable, Iterable
from random import Random
from typing import NamedTuple

from render.theme.business import BusinessStyle
from render.typesetting.business.builders import BUILDERS
from schemas.boxes import Box, compute_horizontal_extent
from schemas.layout import Layout, Region
from schemas.roles import TABLE

# Lengths are in points.
MIN_REGION_SIZE = (30.0, 6.0)
MARGIN_RANGE = (16.0, 90.0)
GUTTER = 14.0
OVERLAP_TOLERANCE = 5.0
# Shares of the text width.
SNAP_DISTANCE = 0.08
MIN_TEXT_COLUMN_WIDTH = 0.29
MIN_MARK_COLUMN_WIDTH = 0.12
TOTALS_LEFT = 0.56
MAX_COLUMN_COUNT = 3
# Shares of boxed documents.
CELL_REFERENCE_SHARE = 0.7
TAX_SUMMARY_SHARE = 0.6
WIDE_TOTALS_SHARE = 0.5
TOP_TITLE_SHARE = 0.6

_MARK_ROLES = frozenset({"logo", "barcode", "stamp"})
_MAX_ROLE_COUNTS = {"party": 2, "key_values": 2, "form": 2, "paragraph": 4, "other": 2, "heading": 2, TABLE: 2}
_HEAD_ROLES = frozenset({"letterhead", "logo", "title", "party"})


class Stack(NamedTuple):
    """A column of a band: its edges in points, and its regions from the top."""

    left: float
    right: float
    regions: tuple[Region, ...]


type Band = tuple[Stack, ...]


class PagePlan(NamedTuple):
    """`head` precedes the main table and `tail` follows it. `body` is the page inside its margins."""

    body: Box
    head: list[Band]
    table: Region | None
    tail: list[Band]
    footer: Region | None


def get_roles(bands: Iterable[Band]) -> list[str]:
    return [region.role for band in bands for stack in band for region in stack.regions]


def plan_page(layout: Layout, style: BusinessStyle, create_region: Callable[[str, Box], Region]) -> PagePlan:
    """Return the plan of a first page. `create_region(role, box)` makes each required region that `layout` lacks.

    On an invoice, the first band of `tail` ends with the totals. On a statement, they are the summary in `head`.
    """
    regions = _select_regions(layout)
    body = _compute_body(layout, regions, style)
    regions = _stretch_to_margins(regions, body)
    table = max((r for r in regions if r.role == TABLE), key=lambda region: region.box.area, default=None)
    footer = next((region for region in regions if region.role == "page_footer"), None)
    totals = next((region for region in regions if region.role == "totals"), None)
    divider = table or totals
    divider_y = divider.box.y0 if divider else body.y0 + body.height / 2
    head, tail = [], []
    for region in regions:
        if region is table or region is footer or (region is totals and layout.kind == "invoice"):
            continue
        is_above = region.box.y0 < divider_y - OVERLAP_TOLERANCE and region.role != TABLE
        if is_above or region is totals or region.role in _HEAD_ROLES:
            head.append(region)
        else:
            tail.append(region)
    head_bands = _complete_head(_group_bands(head, body), body, layout, create_region)
    if layout.kind != "invoice":
        return PagePlan(body, head_bands, table, _group_bands(tail, body), footer)
    totals = totals or create_region("totals", body.crop_fraction(TOTALS_LEFT, 0, 1, 0.08))
    return PagePlan(body, head_bands, table, _group_tail(tail, totals, body), footer)


def complete_boxed_plan(plan: PagePlan, create_region: Callable[[str, Box], Region], rng: Random) -> PagePlan:
    """Return `plan` with what tax forms have: references in cells, a tax summary and a signed declaration."""
    body = plan.body
    box = body.crop_fraction(0, 0, 1, 0.08)
    head, tail = list(plan.head), list(plan.tail)
    if rng.random() < CELL_REFERENCE_SHARE:
        form = create_region("form", body.crop_fraction(0, 0, 1, rng.uniform(0.08, 0.2)))
        head = [tuple(_replace_role(stack, "key_values", form) for stack in band) for band in head]
    if rng.random() < WIDE_TOTALS_SHARE:
        tail[0] = (tail[0][-1]._replace(left=body.x0),)
    if rng.random() < TOP_TITLE_SHARE:
        head = [(Stack(body.x0, body.x1, (create_region("title", box),)),), *_remove_role(head, "title")]
    if "signature" not in get_roles(tail):
        divider = body.x0 + rng.uniform(0.5, 0.65) * body.width
        declaration = Stack(body.x0, divider, (create_region("paragraph", box),))
        tail.append((declaration, Stack(divider, body.x1, (create_region("signature", box),))))
    plan = plan._replace(head=head, tail=tail)
    return add_tax_summary_band(plan, create_region) if rng.random() < TAX_SUMMARY_SHARE else plan


def add_tax_summary_band(plan: PagePlan, create_region: Callable[[str, Box], Region]) -> PagePlan:
    """Return `plan` with a second table after the totals, unless it has one."""
    if TABLE in get_roles(plan.tail):
        return plan
    body = plan.body
    band = (Stack(body.x0, body.x1, (create_region(TABLE, body.crop_fraction(0, 0, 1, 0.08)),)),)
    return plan._replace(tail=[plan.tail[0], band, *plan.tail[1:]])


def tabulate_references(plan: PagePlan, create_region: Callable[[str, Box], Region]) -> PagePlan:
    """Return `plan` with its first block of references as a table, in place of any table after the totals."""
    stacks = (stack for band in plan.head for stack in band)
    references = next((region for stack in stacks for region in stack.regions if region.role == "key_values"), None)
    if references is None:
        return plan
    table = create_region(TABLE, references.box)
    head = [
        tuple(stack._replace(regions=tuple(table if r is references else r for r in stack.regions)) for stack in band)
        for band in plan.head
    ]
    return plan._replace(head=head, tail=_remove_role(plan.tail, TABLE))


def _replace_role(stack: Stack, role: str, replacement: Region) -> Stack:
    return stack._replace(regions=tuple(replacement if region.role == role else region for region in stack.regions))


def _remove_role(bands: list[Band], role: str) -> list[Band]:
    remaining = []
    for band in bands:
        stacks = (stack._replace(regions=tuple(r for r in stack.regions if r.role != role)) for stack in band)
        remaining.append(tuple(stack for stack in stacks if stack.regions))
    return [band for band in remaining if band]


def _select_regions(layout: Layout) -> list[Region]:
    """Return the regions from the top, without slivers, roles that have no block, and surplus regions of a role."""
    counts: Counter[str] = Counter()
    selected = []
    for region in sorted(layout.regions, key=lambda region: -region.box.area):
        if region.box.width < MIN_REGION_SIZE[0] or region.box.height < MIN_REGION_SIZE[1]:
            continue
        if region.role != TABLE and (region.role not in BUILDERS or region.role == "page_header"):
            continue
        counts[region.role] += 1
        if counts[region.role] <= _MAX_ROLE_COUNTS.get(region.role, 1):
            selected.append(region)
    return sorted(selected, key=lambda region: region.box.y0)


def _compute_body(layout: Layout, regions: list[Region], style: BusinessStyle) -> Box:
    low, high = MARGIN_RANGE
    left, right = compute_horizontal_extent([region.box for region in regions])
    side = min(left, layout.width - right)
    top = min((region.box.y0 for region in regions), default=high)
    unit = min(layout.width, layout.height)
    side = style.side_margin * unit or style.margin_scale * min(side, high, layout.width / 9)
    top = style.top_margin * unit or style.margin_scale * min(top, high, layout.height / 10)
    return Box(0, 0, layout.width, layout.height).inset(max(low, side), max(low, top))


def _stretch_to_margins(regions: list[Region], body: Box) -> list[Region]:
    left, right = compute_horizontal_extent([region.box for region in regions])
    scale = body.width / max(right - left, 1)
    return [
        region._replace(
            box=region.box._replace(
                x0=body.x0 + (region.box.x0 - left) * scale, x1=body.x0 + (region.box.x1 - left) * scale
            )
        )
        for region in regions
    ]


def _group_overlapping(regions: Iterable[Region], axis: int) -> list[list[Region]]:
    """Partition regions into runs whose extents overlap along `axis`, which is 0 for x and 1 for y."""
    groups: list[list[Region]] = []
    end = float("-inf")
    for region in sorted(regions, key=lambda region: region.box[axis]):
        if region.box[axis] > end - OVERLAP_TOLERANCE:
            groups.append([])
        groups[-1].append(region)
        end = max(end, region.box[axis + 2])
    return groups


def _group_bands(regions: list[Region], body: Box) -> list[Band]:
    bands: list[Band] = []
    for row in _group_overlapping((region for region in regions if region.role != TABLE), axis=1):
        columns = _group_overlapping(row, axis=0)
        for start in range(0, len(columns), MAX_COLUMN_COUNT):
            bands.append(_build_band(columns[start : start + MAX_COLUMN_COUNT], body))
    tables: list[Band] = [(Stack(body.x0, body.x1, (region,)),) for region in regions if region.role == TABLE]
    return tables + bands


def _build_band(columns: list[list[Region]], body: Box) -> Band:
    """Snap outer edges to the margins. Columns that are too narrow for their content share the width equally."""
    stacks: list[Stack] = []
    is_too_narrow = False
    for column in columns:
        left = min(region.box.x0 for region in column)
        right = max(region.box.x1 for region in column)
        if left < body.x0 + SNAP_DISTANCE * body.width:
            left = body.x0
        if right > body.x1 - SNAP_DISTANCE * body.width:
            right = body.x1
        if stacks:
            left = max(left, stacks[-1].right + GUTTER)
        is_mark = all(region.role in _MARK_ROLES for region in column)
        is_too_narrow |= right - left < body.width * (MIN_MARK_COLUMN_WIDTH if is_mark else MIN_TEXT_COLUMN_WIDTH)
        stacks.append(Stack(left, right, tuple(sorted(column, key=lambda region: region.box.y0))))
    if not is_too_narrow:
        return tuple(stacks)
    column_count = max(2, len(stacks))
    pitch = (body.width + GUTTER) / column_count
    is_lone_right = len(stacks) == 1 and stacks[0].left > body.x0 + body.width / 2
    return tuple(
        stack._replace(left=body.x0 + index * pitch, right=body.x0 + (index + 1) * pitch - GUTTER)
        for index, stack in enumerate(stacks, start=int(is_lone_right))
    )


def _complete_head(
    bands: list[Band], body: Box, layout: Layout, create_region: Callable[[str, Box], Region]
) -> list[Band]:
    """Add bands for the sender, title, recipient, references and account summary where they are missing."""
    roles = set(get_roles(bands))
    if "form" in roles:
        roles.add("key_values")
    if layout.kind == "invoice":
        roles.add("totals")

    def build_missing_bands(*required_roles: str) -> list[Band]:
        boxes = (body.crop_fraction(0, 0, 0.48, 0.09), body.crop_fraction(0.56, 0, 1, 0.09))
        missing_roles = [role for role in required_roles if role not in roles]
        band = tuple(
            Stack(box.x0, box.x1, (create_region(role, box),)) for role, box in zip(missing_roles, boxes, strict=False)
        )
        return [band] if band else []

    return [
        *build_missing_bands("letterhead", "title"),
        *bands,
        *build_missing_bands("party", "key_values"),
        *build_missing_bands("totals"),
    ]


def _group_tail(regions: list[Region], totals: Region, body: Box) -> list[Band]:
    """Put the totals, with a region on their left if there is one, before the other bands."""
    is_wide = totals.box.width > 0.8 * body.width
    left = body.x0 if is_wide else body.x0 + TOTALS_LEFT * body.width
    band: Band = (Stack(left, body.x1, (totals,)),)
    row = totals.box._replace(x0=body.x0, x1=left)
    beside = next((r for r in regions if r.role != TABLE and r.box.intersects(row) and not is_wide), None)
    if beside:
        band = (Stack(body.x0, left - 2 * GUTTER, (beside,)), *band)
    return [band, *_group_bands([region for region in regions if region is not beside], body)]
