"""The rendering settings that a model supplies when the user gives none."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class GenerationDefaults:
    """Stored under `defaults` in a model's config. An empty or None field takes the document kind's default.

    Attributes:
        themes: Weights by theme name.
        locales: Weights by locale name.
        scan: Share of documents that get scan effects.
        colour: Whether images have three channels.
        paper: `source`, `letter` or `a4`.
        page_count_weights: Weights of documents with 1, 2, 3, ... pages.
        table_share: Share of the pages that have a table, in varied sampling.
        keep_frames: Whether an invoice or statement keeps its sampled frames, whose padding was learned from a
            corpus, instead of having them fitted to its content.
        table_padding: The x and y distance in points from a fitted table's ink to its frame.
        totals_in_table: Whether exports extend a table's box over the totals that adjoin it.
    """

    themes: dict[str, float] = field(default_factory=dict)
    locales: dict[str, float] = field(default_factory=dict)
    scan: float | None = None
    colour: bool | None = None
    paper: str | None = None
    page_count_weights: list[float] = field(default_factory=list)
    table_share: float | None = None
    keep_frames: bool | None = None
    table_padding: list[float] = field(default_factory=list)
    totals_in_table: bool | None = None
