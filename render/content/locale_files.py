"""Reading and merging the TOML files of the shipped locales."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from schemas.errors import InputError

LOCALE_DIRECTORY = Path(__file__).with_name("locales")
REFERENCE_LOCALE = "en_US"


@cache
def list_locale_names() -> tuple[str, ...]:
    """Return the names of the shipped locales, sorted."""
    return tuple(sorted(path.parent.name for path in LOCALE_DIRECTORY.glob("*/formats.toml")))


def merge_tables(base: Mapping[str, Any], override: Mapping[str, Any]) -> dict[str, Any]:
    """Merge nested tables key by key. Any other value of `override` replaces that of `base`."""
    merged = dict(base)
    for key, value in override.items():
        is_nested = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = merge_tables(merged[key], value) if is_nested else value
    return merged


@cache
def read_shipped_locale(name: str) -> dict[str, Any]:
    """Return the merged files of locale `name`, over those of the locale that it `extends`. Do not mutate it."""
    if name not in list_locale_names():
        raise InputError(f"unknown locale {name!r}: expected a TOML file or one of {', '.join(list_locale_names())}")
    data: dict[str, Any] = {}
    for path in sorted((LOCALE_DIRECTORY / name).glob("*.toml")):
        data = merge_tables(data, tomllib.loads(path.read_text("utf-8")))
    return merge_tables(read_shipped_locale(data["extends"]), data) if "extends" in data else data
