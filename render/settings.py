"""How pages should look. This module imports nothing heavy, so flags are validated at once."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from schemas.errors import InputError

PAPERS = ("source", "letter", "a4")
DPI_RANGE = (36, 600)
BILINGUAL_SEPARATOR = "+"
FILE_SUFFIX = ".toml"


@dataclass(frozen=True)
class RenderSettings:
    """A field that is None takes its value from the model's defaults, or else from the document kind's.

    Attributes:
        dpi: Image resolution.
        scan: Share of the documents that look scanned, among those that are not photographed.
        locale: A shipped locale or a TOML file, or weights by those. `zh_CN+en_US` gives bilingual documents.
        paper: One of PAPERS.
        colour: Whether images have three channels.
        theme: A shipped theme or a TOML file, or weights by those.
        camera: Share of the documents that look photographed.
    """

    dpi: int = 100
    scan: float | None = None
    locale: str | Mapping[str, float] | None = None
    paper: str | None = None
    colour: bool | None = None
    theme: str | Mapping[str, float] | None = None
    camera: float = 0.0

    def __post_init__(self) -> None:
        if not DPI_RANGE[0] <= self.dpi <= DPI_RANGE[1]:
            raise InputError(f"dpi must be between {DPI_RANGE[0]} and {DPI_RANGE[1]}, not {self.dpi}")
        for name, share in (("scan", self.scan), ("camera", self.camera)):
            if share is not None and not 0 <= share <= 1:
                raise InputError(f"{name} must be a share between 0 and 1, not {share}")
        if self.paper not in (None, *PAPERS):
            raise InputError(f"unknown paper {self.paper!r}; expected one of {', '.join(PAPERS)}")
        check_weights(self.locale_weights)
        check_weights(self.theme_weights)

    @property
    def locale_weights(self) -> dict[str, float]:
        return _convert_to_weights(self.locale)

    @property
    def theme_weights(self) -> dict[str, float]:
        return _convert_to_weights(self.theme)


def check_weights(weights: Mapping[str, float]) -> None:
    """Raise InputError unless every weight is finite and above 0."""
    for name, weight in weights.items():
        if not 0 < weight < math.inf:
            raise InputError(f"the weight of {name} must be above 0, not {weight}")


def is_file_name(name: str) -> bool:
    """Whether the locale or theme `name` is the user's own file."""
    return name.lower().endswith(FILE_SUFFIX)


def split_locale_names(name: str) -> list[str]:
    """Return the main locale of `name`, then its second locale if it is bilingual. A path may hold the separator."""
    first, separator, second = name.rpartition(BILINGUAL_SEPARATOR)
    return [first, second] if separator and not is_file_name(second) else [name]


def _convert_to_weights(value: str | Mapping[str, float] | None) -> dict[str, float]:
    return {value: 1.0} if isinstance(value, str) else dict(value or {})
