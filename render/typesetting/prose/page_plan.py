"""Reads a sampled layout as a plan: margins, a column count, and the items that flow through the page in order."""

from collections.abc import Sequence
from dataclasses import dataclass

from render.theme.styles import DocumentStyle
from render.typesetting.prose.blocks import Block
from schemas.boxes import Box, compute_horizontal_extent
from schemas.layout import Layout, Region
from schemas.reading_order import compute_reading_order
from schemas.roles import TABLE

FLOAT_ROLES = (TABLE, "figure")
# The typesetter generates these itself, where a real page would have them.
_GENERATED_ROLES = frozenset({"page_header", "page_footer", "caption", "footnote"})
_MAX_NARROW_WIDTH = 0.58  # share of the content's width
_MAX_THIRD_WIDTH = 0.36
_MIN_SIDE_AREA_SHARE = 0.12  # of the content's area, in narrow regions on each side of a page in columns
_MIN_COLUMN_WIDTH = 16  # em
_MIN_FIGURE_SIZE = 36  # points; smaller figures are icons
_MAX_FIGURE_HEIGHT_SHARE = 0.45  # of the body
_MAX_FLOAT_REDUCTION = 0.25  # share of their height that floats give up on an overfull page
_MARGIN_RANGE = (0.05, 0.2)  # share of the page's shorter side, to which a layout's margins are clamped


@dataclass(slots=True)
class Item:
    """Something to typeset. `height` is in points, and `width_share` is relative to the item's column.

    Attributes:
        label: The layout's label, or None for an item that the typesetter added.
        is_wide: Whether the item spans all columns.
        part_count: How many consecutive regions of the layout were merged into this item.
        blocks: The blocks of an item that is already typeset, such as the continuation of a table.
    """

    role: str
    height: float
    label: str | None = None
    width_share: float = 1.0
    is_wide: bool = False
    part_count: int = 1
    blocks: list[Block] | None = None


@dataclass(frozen=True)
class PageGrid:
    """The body area and columns that all pages of a document share."""

    page: Box
    body: Box
    column_count: int
    column_gap: float

    @property
    def column_width(self) -> float:
        return (self.body.width + self.column_gap) / self.column_count - self.column_gap

    def get_column_left(self, index: int) -> float:
        return self.body.x0 + index * (self.column_width + self.column_gap)


def list_body_regions(layout: Layout) -> list[Region]:
    """Return the regions that the flow follows, in reading order."""
    regions = [
        region
        for region in layout.regions
        if region.role not in _GENERATED_ROLES
        and (region.role != "figure" or min(region.box.width, region.box.height) >= _MIN_FIGURE_SIZE)
    ]
    return [regions[index] for index in compute_reading_order([region.box for region in regions])]


def count_columns(regions: Sequence[Region]) -> int:
    """Return 1, 2 or 3: the number of columns that `regions` appear to be set in."""
    left, right = compute_horizontal_extent([region.box for region in regions])
    width = right - left
    boxes = [region.box for region in regions if region.role != "heading"]
    min_area = _MIN_SIDE_AREA_SHARE * sum(box.area for box in boxes)

    def has_columns(count: int, max_width: float) -> bool:
        areas = [0.0] * count
        for box in boxes:
            if 0 < box.width < max_width * width:
                areas[min(count - 1, int(count * ((box.x0 + box.x1) / 2 - left) / width))] += box.area
        return min(areas) > min_area

    if has_columns(3, _MAX_THIRD_WIDTH):
        return 3
    return 2 if has_columns(2, _MAX_NARROW_WIDTH) else 1


def build_page_grid(layout: Layout, style: DocumentStyle) -> PageGrid:
    """Return margins between the theme's and those of `layout`, and as many of its columns as the theme allows."""
    page_style = style.page
    unit = min(layout.width, layout.height)
    regions = list_body_regions(layout)
    left, right = compute_horizontal_extent([region.box for region in regions])
    top = min((region.box.y0 for region in regions), default=0)

    def blend_margin(theme_margin: float, layout_margin: float) -> float:
        clamped = min(max(layout_margin / unit, _MARGIN_RANGE[0]), _MARGIN_RANGE[1])
        return unit * (theme_margin + page_style.layout_weight * (clamped - theme_margin))

    side = blend_margin(page_style.side_margin, min(left, layout.width - right))
    top = max(blend_margin(page_style.top_margin, top), 0.8 * page_style.top_margin * unit)
    body = Box(side, top, layout.width - side, layout.height - page_style.bottom_margin * unit)
    column_count = min(max(count_columns(regions), page_style.min_column_count), page_style.max_column_count)
    column_count = max(1, min(column_count, int(body.width / (_MIN_COLUMN_WIDTH * style.body.size))))
    if column_count == 1:
        body = body._replace(x0=body.x0 + page_style.text_indent * body.width)
        if layout.width <= layout.height:
            body = body.inset(max(0.0, body.width - page_style.max_line_width * style.body.size) / 2, 0)
    return PageGrid(Box(0, 0, layout.width, layout.height), body, column_count, page_style.column_gap * style.body.size)


def list_items(layout: Layout, grid: PageGrid) -> list[Item]:
    """Return the items of `layout`, with heights for the columns of `grid`."""
    regions = list_body_regions(layout)
    left, right = compute_horizontal_extent([region.box for region in regions])
    content_width = max(right - left, 1.0)
    layout_column_count = count_columns(regions)
    items: list[Item] = []
    for region in regions:
        box = region.box
        width_share = box.width / content_width
        is_narrow = layout_column_count > 1 and width_share < _MAX_NARROW_WIDTH
        if is_narrow:
            width_share *= layout_column_count
        item = Item(region.role, box.height, region.label, min(1.0, width_share))
        if region.role == "figure":
            item.height = min(item.height, _MAX_FIGURE_HEIGHT_SHARE * grid.body.height)
        item.is_wide = grid.column_count > 1 and region.role in FLOAT_ROLES and not is_narrow and width_share > 0.7
        if region.role == "list" and items and items[-1].role == "list":
            items[-1].height += 1.2 * item.height
            items[-1].part_count += 1
        else:
            items.append(item)
    return items


def fit_items(items: Sequence[Item], capacity: float, spacing: float, float_overhead: float) -> list[Item]:
    """Shrink floats a little, and then shorten or drop text, until the last float ends within `capacity` points.

    Each item needs `spacing` besides its height, and each float `float_overhead` more for its caption.
    """
    last_float = max((index for index, item in enumerate(items) if item.role in FLOAT_ROLES), default=0)
    leading_items = items[: last_float + 1]  # text after the last float is simply cut off
    floats = [item for item in leading_items if item.role in FLOAT_ROLES and not item.blocks]
    excess = sum(item.height + spacing for item in leading_items) + float_overhead * len(floats) - capacity
    if excess <= 0:
        return list(items)
    float_height = sum(item.height for item in floats)
    reduction = min(excess / 2, _MAX_FLOAT_REDUCTION * float_height)
    for item in floats:
        item.height *= 1 - reduction / max(float_height, 1.0)
    excess -= reduction
    # Long text goes first, and the text that introduces a float last.
    candidates = [index for index in range(last_float) if items[index].role not in FLOAT_ROLES]
    candidates.sort(key=lambda index: (items[index + 1].role in FLOAT_ROLES, -items[index].height))
    removed = set()
    for index in candidates:
        item = items[index]
        if excess <= 0 or item.height - excess > 2 * spacing:
            item.height -= max(0.0, excess)
            break
        removed.add(index)
        excess -= item.height + spacing
    return [item for index, item in enumerate(items) if index not in removed]
