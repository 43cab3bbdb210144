"""The input of the renderer for one document, and the defaults of each document kind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from render.settings import RenderSettings
from render.theme.defaults import DEFAULT_THEMES
from render.theme.loading import Theme
from schemas.document_kind import DocumentKind
from schemas.generation_defaults import GenerationDefaults
from schemas.layout import Layout

_COMMON_DEFAULTS = GenerationDefaults(locales={"en_US": 1.0}, colour=False)
_KIND_DEFAULTS: dict[DocumentKind, GenerationDefaults] = {
    "invoice": replace(_COMMON_DEFAULTS, scan=0.9, page_count_weights=[0.94, 0.05, 0.01]),
    "statement": replace(_COMMON_DEFAULTS, scan=0.3, page_count_weights=[0.45, 0.35, 0.15, 0.05]),
    "article": replace(_COMMON_DEFAULTS, scan=0.4, page_count_weights=[0.4, 0.3, 0.2, 0.1]),
    "report": replace(_COMMON_DEFAULTS, scan=0.4, page_count_weights=[0.4, 0.3, 0.2, 0.1]),
}


@dataclass(frozen=True)
class DocumentPlan:
    """A document's pages are a pure function of this record, the settings and the user's content.

    Attributes:
        layouts: One layout a page, in any units. All pages take the size and kind of the first.
        seed: Non-negative integers that seed all of the document's random choices.
        fit_frames: Treat the layouts as plans, and fit frames to their content. Otherwise every frame is kept.
        required_counts: The least number of regions by label on each page. If there are any, no region is added or
            dropped, and frames that are too small for a required region are enlarged.
        roles: The role of each of the model's labels, from which added regions take their label.
        defaults: The model's defaults.
        theme: The model's own theme, which replaces `defaults.themes`.
    """

    layouts: Sequence[Layout]
    seed: Sequence[int]
    fit_frames: bool = False
    required_counts: Mapping[str, int] = field(default_factory=dict)
    roles: Mapping[str, str] = field(default_factory=dict)
    defaults: GenerationDefaults = field(default_factory=GenerationDefaults)
    theme: Theme | None = None


@dataclass(frozen=True)
class UserContent:
    """The user's own files, parsed. `locales` and `themes` are keyed by the names that the settings give them."""

    locales: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    themes: Mapping[str, Any] = field(default_factory=dict)
    catalog: Any = None
    text: Any = None


def resolve_defaults(
    settings: RenderSettings, model_defaults: GenerationDefaults, kind: DocumentKind
) -> GenerationDefaults:
    """Return the values in effect: those of `settings`, or else the model's, or else those of `kind`."""
    requested = GenerationDefaults(
        settings.theme_weights, settings.locale_weights, settings.scan, settings.colour, settings.paper
    )
    values: dict[str, Any] = {"themes": DEFAULT_THEMES[kind]}
    for source in (model_defaults, requested):
        values |= {name: value for name, value in vars(source).items() if value not in (None, {}, [])}
    return replace(_KIND_DEFAULTS[kind], **values)
