"""Bars, frames and corner shapes in the margins of business stationery. They belong to no region."""

from random import Random

from render.backend.canvas import RecordingCanvas, Stroke
from render.text.style import Colour
from render.theme.business import Decoration
from render.theme.distributions import mix_with_white
from schemas.boxes import Box

FOLD_MARK_POSITIONS = (0.354, 0.5, 0.707)  # shares of the page height, from DIN 5008
FOLD_MARK_EXTENT = (4.0, 14.0)  # points from the left edge


def draw_decoration(canvas: RecordingCanvas, body: Box, decoration: Decoration, colour: Colour, rng: Random) -> None:
    """Paint `decoration` between the edges of the page and `body`."""
    page = Box(0, 0, canvas.width, canvas.height)
    share = rng.uniform(0.25, 0.6)  # of a margin
    top_bar = page._replace(y1=share * body.y0)
    bottom_bar = page._replace(y0=page.y1 - share * (page.y1 - body.y1))
    if decoration in ("top_bar", "bars"):
        canvas.draw_rectangle(top_bar, None, colour)
    if decoration in ("bottom_bar", "bars"):
        canvas.draw_rectangle(bottom_bar, None, colour)
    if decoration == "sidebar":
        canvas.draw_rectangle(page._replace(x1=share * body.x0), None, colour)
    elif decoration == "frame":
        inset = share * min(body.x0, body.y0, page.y1 - body.y1)
        canvas.draw_rectangle(page.inset(inset, inset), Stroke(rng.choice((0.5, 0.8, 1.5, 3.0)), colour), None)
    elif decoration == "corners":
        for fill, reach in ((mix_with_white(colour, 0.45), 0.75), (colour, 0.45)):
            canvas.draw_polygon([(0, 0), (reach * page.x1, 0), (0, 0.8 * body.y0)], None, fill)
            rise = 0.8 * (page.y1 - body.y1)
            canvas.draw_polygon([page[2:], ((1 - reach) * page.x1, page.y1), (page.x1, page.y1 - rise)], None, fill)
    elif decoration == "fold_marks":
        left, right = FOLD_MARK_EXTENT
        canvas.draw_rules([(left, y * page.y1, right, y * page.y1) for y in FOLD_MARK_POSITIONS], Stroke(0.4))
