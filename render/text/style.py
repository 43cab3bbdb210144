"""The font, size and colour of text."""

from typing import NamedTuple

from render.text.font import Font
from render.text.font_face import UNITS_PER_EM

Colour = tuple[float, float, float]
BLACK: Colour = (0.0, 0.0, 0.0)
WHITE: Colour = (1.0, 1.0, 1.0)
SIZE_STEP = 0.25  # points


class TextStyle(NamedTuple):
    """All lengths are points. `ascent` and `descent` keep the words of stacked lines from overlapping."""

    font: Font
    size: float
    colour: Colour = BLACK

    @property
    def ascent(self) -> float:
        return self.font.vertical_extent[0] * self.size

    @property
    def descent(self) -> float:
        return self.font.vertical_extent[1] * self.size

    @property
    def height(self) -> float:
        return self.font.line_height * self.size

    def measure(self, text: str) -> float:
        """Return the advance of `text`. The ink of an italic may reach slightly past it."""
        return self.font.measure(text) * self.size / UNITS_PER_EM

    def resize(self, size: float) -> TextStyle:
        """Round `size` down to a multiple of `SIZE_STEP`, so that the rasteriser's glyph cache is hit."""
        return TextStyle(self.font, max(size // SIZE_STEP, 1) * SIZE_STEP, self.colour)
