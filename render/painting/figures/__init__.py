"""Charts, diagrams and pictures. Some are gridded on purpose: they are what a table detector mistakes for tables."""

from render.painting.figures.panels import draw_figure

__all__ = ["draw_figure"]
