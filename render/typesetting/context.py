"""The input and output of a typesetter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, NamedTuple

from render.backend.canvas import RecordingCanvas
from render.content.locale import Locale
from render.text.fonts import FontLibrary
from render.theme.styles import DocumentStyle
from schemas.layout import Layout


@dataclass(frozen=True)
class DocumentContext:
    """Everything that determines one document.

    Attributes:
        layouts: One layout a page, in points, all of one size.
        fit_frames: Treat the layouts as plans and fit frames to their content. Otherwise every frame is kept.
        keep_labels: With `fit_frames`, add, drop and relabel no region.
        keep_frames: With `fit_frames`, an invoice or statement keeps its frames all the same.
        keep_tables: With `fit_frames`, a page has a table where its layout has one.
        roles: The role of each label that the model has.
    """

    layouts: Sequence[Layout]
    style: DocumentStyle
    locale: Locale
    fonts: FontLibrary
    rng: Random
    fit_frames: bool = True
    keep_labels: bool = False
    keep_frames: bool = False
    keep_tables: bool = False
    second_locale: Locale | None = None
    catalog: Any = None
    user_text: Any = None
    roles: Mapping[str, str] = field(default_factory=dict)

    def get_label(self, role: str) -> str:
        """Return the label for an added region: the model's first label with `role`, or else `role` itself."""
        return next((label for label, label_role in self.roles.items() if label_role == role), role)

    def create_canvas(self) -> RecordingCanvas:
        layout = self.layouts[0]
        return RecordingCanvas(layout.width, layout.height, mirrored=self.locale.is_right_to_left)


class TypesetPage(NamedTuple):
    """`layout` has the final regions in reading order, unmirrored. `canvas.region` and `parents` index them."""

    canvas: RecordingCanvas
    layout: Layout
    parents: list[int | None]
