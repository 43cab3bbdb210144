"""The typesetter of articles and reports."""

from collections.abc import Sequence

from render.backend import canvas as canvas_module
from render.typesetting.context import DocumentContext, TypesetPage
from render.typesetting.prose.blocks import DECORATION, Block
from render.typesetting.prose.kept_frames import typeset_kept_frames
from render.typesetting.prose.page_flow import PageFlow
from schemas.boxes import Box
from schemas.layout import Layout, Region


def typeset_prose(context: DocumentContext) -> list[TypesetPage]:
    """Return one page for each of `context.layouts`."""
    if not context.fit_frames or context.keep_labels:
        return typeset_kept_frames(context)
    flow = PageFlow(context)
    return [_draw_page(context, layout, flow.typeset_page(index)) for index, layout in enumerate(context.layouts)]


def _draw_page(context: DocumentContext, layout: Layout, blocks: Sequence[Block]) -> TypesetPage:
    canvas = context.create_canvas()
    region_blocks = [block for block in blocks if block.role != DECORATION]
    indices = {block: index for index, block in enumerate(region_blocks)}
    for block in blocks:
        canvas.region = indices.get(block, canvas_module.DECORATION)
        if block.rotation_frame:
            with canvas.rotate(block.rotation_frame, -90):
                block.draw(canvas, block.box)
        else:
            block.draw(canvas, block.box)
    regions = [_build_region(context, block) for block in region_blocks]
    parents = [indices[block.parent] if block.parent else None for block in region_blocks]
    return TypesetPage(canvas, layout.replace_regions(regions), parents)


def _build_region(context: DocumentContext, block: Block) -> Region:
    role = block.role
    model_roles = context.roles.values()
    if role == "heading" and "heading" not in model_roles and "title" in model_roles:
        role = "title"
    label = block.label if block.label and context.roles.get(block.label, role) == role else context.get_label(role)
    return Region(label, role, _rotate_box(block.box, block.rotation_frame) if block.rotation_frame else block.box)


def _rotate_box(box: Box, frame: Box) -> Box:
    """Return `box` rotated anticlockwise by 90 degrees about the centre of `frame`."""
    x, y = (frame.x0 + frame.x1) / 2, (frame.y0 + frame.y1) / 2
    return Box(x + box.y0 - y, y - box.x1 + x, x + box.y1 - y, y - box.x0 + x)
