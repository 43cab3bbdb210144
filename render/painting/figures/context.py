"""The style that the panels of one figure share, and their text labels."""

import colorsys
from dataclasses import dataclass
from random import Random

from render.backend.canvas import RecordingCanvas, Stroke
from render.content.prose import ProseSource
from render.text.style import BLACK, Colour, TextStyle
from render.theme.distributions import mix_with_white
from render.theme.styles import DocumentStyle
from schemas.boxes import Box

LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0
MIN_LABEL_SIZE = 5.0  # points
_LABEL_SIZE_RANGE = (6.0, 9.0)  # points
_GREY_PALETTE_SHARE = 0.4
_GREY_LEVELS = (0.15, 0.6, 0.85, 0.38, 0.72, 0.5)


@dataclass(frozen=True)
class FigureContext:
    """`palette` has a colour for each series. `grid` is None for plots without grid lines."""

    canvas: RecordingCanvas
    source: ProseSource
    rng: Random
    label_style: TextStyle
    title_style: TextStyle
    palette: tuple[Colour, ...]
    axis: Stroke
    grid: Stroke | None
    has_vertical_grid: bool
    has_plot_frame: bool
    plot_fill: Colour | None

    def get_colour(self, index: int) -> Colour:
        return self.palette[index % len(self.palette)]

    def draw_label(self, text: str, box: Box, alignment: float = CENTRE, style: TextStyle | None = None) -> None:
        """Draw one line, centred vertically in `box`. It is made smaller to fit, and left out if it cannot."""
        style = style or self.label_style
        width = style.measure(text)
        scale = min(1.0, box.width / (width + 1), box.height / style.height)
        if scale < 1:
            if style.size * scale < MIN_LABEL_SIZE:
                return
            style = style.resize(int(2 * style.size * scale) / 2)
            width = style.measure(text)
        baseline = (box.y0 + box.y1 - style.height) / 2 + style.ascent
        self.canvas.draw_text(text, box.x0 + (box.width - width) * alignment, baseline, style)

    def draw_vertical_label(self, text: str, box: Box, alignment: float = CENTRE) -> None:
        with self.canvas.rotate(box, -90) as upright:
            self.draw_label(text, upright, alignment)


def sample_figure_context(
    canvas: RecordingCanvas, source: ProseSource, style: DocumentStyle, rng: Random
) -> FigureContext:
    family = style.heading.font
    size = min(max(round(style.body.size * rng.uniform(0.7, 0.9)), _LABEL_SIZE_RANGE[0]), _LABEL_SIZE_RANGE[1])
    grid = Stroke(0.4, build_grey(rng.choice((0.2, 0.6, 0.8, 0.85))), rng.choice(((), (), (), (2, 2))))
    return FigureContext(
        canvas,
        source,
        rng,
        label_style=TextStyle(family.regular, size),
        title_style=TextStyle(family.bold, size + 1),
        palette=_sample_palette(style.colours.accent, rng),
        axis=Stroke(rng.choice((0.5, 0.7, 1.0)), BLACK),
        grid=grid if rng.random() < 0.6 else None,
        has_vertical_grid=rng.random() < 0.4,
        has_plot_frame=rng.random() < 0.5,
        plot_fill=build_grey(rng.choice((0.8, 0.92, 0.95))) if rng.random() < 0.12 else None,
    )


def build_grey(level: float) -> Colour:
    return level, level, level


def lighten_colour(colour: Colour, white_share: float) -> Colour:
    return mix_with_white(colour, 1 - white_share)


def _sample_palette(accent: Colour, rng: Random) -> tuple[Colour, ...]:
    if rng.random() < _GREY_PALETTE_SHARE:
        return tuple(map(build_grey, _GREY_LEVELS))
    hue = colorsys.rgb_to_hsv(*accent)[0] or 0.6
    hue_step = rng.choice((0.02, 0.27, 0.42))
    return tuple(
        lighten_colour(colorsys.hsv_to_rgb((hue + hue_step * index) % 1, 0.75, 0.65), 0.8 * (level - 0.15))
        for index, level in enumerate(_GREY_LEVELS)
    )
