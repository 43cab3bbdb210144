"""Divides a figure into panels and chooses what each shows."""

from random import Random

from render.backend.canvas import RecordingCanvas
from render.content.prose import ProseSource
from render.content.records import ChartContent
from render.content.weighted_choice import sample_weighted_key
from render.painting.figures.charts import draw_chart
from render.painting.figures.context import FigureContext, sample_figure_context
from render.painting.figures.diagrams import draw_diagram
from render.painting.figures.illustrations import draw_heat_map, draw_photograph
from render.painting.figures.schematics import draw_schematic
from render.theme.styles import DocumentStyle
from schemas.boxes import Box

# Points.
_MIN_CHART_SIZE = (90.0, 60.0)
_MIN_PANEL_SIZE = (140.0, 105.0)
_MAX_PANEL_HEIGHT = 280.0
_PANEL_GAP = 8.0
_MAX_PANELS_PER_SIDE = 3
_BORDER_SHARE = 0.25
# For a figure without a given chart.
_PANEL_WEIGHTS = {draw_diagram: 28, draw_schematic: 30, draw_photograph: 27, draw_heat_map: 15}
_NON_TECHNICAL_PANEL_WEIGHTS = {draw_diagram: 60, draw_photograph: 40}
_NON_TECHNICAL_DOMAINS = ("finance", "law")


def draw_figure(
    canvas: RecordingCanvas,
    box: Box,
    source: ProseSource,
    style: DocumentStyle,
    rng: Random,
    chart: ChartContent | None = None,
) -> None:
    """Fill `box` with charts, a diagram or pictures. A box that is too small for labels gets a picture.

    With `chart`, that is the first panel, so that a caption can describe it.
    """
    context = sample_figure_context(canvas, source, style, rng)
    if box.width < _MIN_CHART_SIZE[0] or box.height < _MIN_CHART_SIZE[1]:
        draw_photograph(context, box)
        return
    weights = _NON_TECHNICAL_PANEL_WEIGHTS if source.domain in _NON_TECHNICAL_DOMAINS else _PANEL_WEIGHTS
    draw_panel = sample_weighted_key(weights, rng)
    if rng.random() < _BORDER_SHARE:
        canvas.draw_rectangle(box.inset(0.6, 0.6), context.axis)
        box = box.inset(5, 5)
    if chart:
        first_panel, *panels = _split_into_panels(box, rng)
        draw_chart(context, first_panel.inset(1, 1), chart)
        draw_panel = _draw_sampled_chart
    else:
        panels = [box] if draw_panel in (draw_diagram, draw_schematic) else _split_into_panels(box, rng)
    for panel in panels:
        draw_panel(context, panel)


def _draw_sampled_chart(context: FigureContext, box: Box) -> None:
    draw_chart(context, box.inset(1, 1), context.source.sample_chart())


def _split_into_panels(box: Box, rng: Random) -> list[Box]:
    def limit_count(count: float) -> int:
        return max(1, min(_MAX_PANELS_PER_SIDE, int(count)))

    column_count = rng.randint(1, limit_count(box.width / _MIN_PANEL_SIZE[0]))
    row_count = rng.randint(
        limit_count(box.height / _MAX_PANEL_HEIGHT + 1), limit_count(box.height / _MIN_PANEL_SIZE[1])
    )
    width = (box.width + _PANEL_GAP) / column_count
    height = (box.height + _PANEL_GAP) / row_count
    corners = [
        (box.x0 + column * width, box.y0 + row * height) for row in range(row_count) for column in range(column_count)
    ]
    return [Box(x, y, x + width - _PANEL_GAP, y + height - _PANEL_GAP) for x, y in corners]
