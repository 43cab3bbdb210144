"""Field types of style records. A field's annotation determines how its theme key is validated and sampled."""

from typing import Annotated, Literal, NamedTuple

from render.text.style import SIZE_STEP


class Bounds(NamedTuple):
    """The inclusive range of a numeric key. With `is_relative`, the sampled value is multiplied by `body.size`."""

    minimum: float
    maximum: float
    is_relative: bool = False
    step: float = 0.001  # sampled values are rounded to a multiple of this


Share = Annotated[float, Bounds(0, 1)]
Em = Annotated[float, Bounds(0, 8)]  # multiples of the record's own font size
Leading = Annotated[float, Bounds(1, 3)]  # baseline distance in multiples of the font size
RuleWeight = Annotated[float, Bounds(0.1, 4)]  # points
FontSize = Annotated[float, Bounds(5, 24, step=SIZE_STEP)]  # points
# Multiples of `body.size` in a theme file, and points once sampled.
RelativeFontSize = Annotated[float, Bounds(0.5, 4, is_relative=True, step=SIZE_STEP)]

Emphasis = Literal["regular", "bold", "italic", "bold_italic"]
Alignment = Literal["left", "centre", "right", "justify"]
VerticalAlignment = Literal["top", "middle", "bottom"]
