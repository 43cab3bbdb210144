"""Reads the files that the user supplies for rendering: fonts, locales, themes, a catalog and prose."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from pipelines import storage
from pipelines.generation.settings import GenerateSettings
from pipelines.storage.fingerprint import compute_fingerprint
from render.content.catalog import parse_catalog
from render.content.user_locale import parse_locale
from render.content.user_text import parse_user_text
from render.document_plan import UserContent
from render.settings import is_file_name, split_locale_names
from render.theme.loading import parse_theme_file
from schemas.errors import InputError

MAX_FILE_BYTES = 64 << 20  # checked before reading; each parser has a lower limit of its own
_FONT_NAME_PATTERN = r"(?i)(.*/)?[^./][^/]*\.[ot]tf"


@dataclass(frozen=True)
class UserFiles:
    """Absolute paths. `locales` and `themes` are keyed by the names that the settings give them."""

    font_directory: str | None = None
    locales: dict[str, str] = field(default_factory=dict)
    themes: dict[str, str] = field(default_factory=dict)
    catalog: str | None = None
    text: str | None = None

    @classmethod
    def from_settings(cls, settings: GenerateSettings) -> UserFiles:
        locales = [part for name in settings.render.locale_weights for part in split_locale_names(name)]
        return cls(
            settings.fonts,
            {name: name for name in locales if is_file_name(name)},
            {name: name for name in settings.render.theme_weights if is_file_name(name)},
            settings.catalog,
            settings.text,
        ).map_paths(storage.resolve_path, storage.resolve_path)

    @property
    def paths(self) -> list[str]:
        optional = filter(None, (self.font_directory, self.catalog, self.text))
        return [*optional, *self.locales.values(), *self.themes.values()]

    def map_paths(self, map_file: Callable[[str], str], map_font_directory: Callable[[str], str]) -> UserFiles:
        return replace(
            self,
            font_directory=self.font_directory and map_font_directory(self.font_directory),
            locales={name: map_file(path) for name, path in self.locales.items()},
            themes={name: map_file(path) for name, path in self.themes.items()},
            catalog=self.catalog and map_file(self.catalog),
            text=self.text and map_file(self.text),
        )

    def read_content(self) -> UserContent:
        """Raise InputError, naming the file and the cause, if one cannot be used."""
        return UserContent(
            locales={name: _parse_file(path, parse_locale) for name, path in self.locales.items()},
            themes={name: _parse_file(path, parse_theme_file) for name, path in self.themes.items()},
            catalog=self.catalog and _parse_file(self.catalog, parse_catalog),
            text=self.text and _parse_file(self.text, parse_user_text),
        )


def read_fonts(directory: str | None) -> dict[str, bytes]:
    """Return the contents of the font files under `directory`, by relative name."""
    if directory is None:
        return {}
    paths = storage.find_matching_files(directory, _FONT_NAME_PATTERN)
    if not paths:
        raise InputError(f"{directory} holds no .ttf or .otf font")
    return {path[len(directory) + 1 :]: storage.read_bytes(path) for path in paths}


def compute_file_fingerprint(path: str) -> str:
    return _parse_file(path, lambda data, _: compute_fingerprint(data))


def _parse_file(path: str, parse: Callable[[bytes, str], Any]) -> Any:
    if (storage.get_size(path) or 0) > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB")
    return parse(storage.read_bytes(path), path)
