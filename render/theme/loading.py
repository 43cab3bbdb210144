"""Reads and validates theme files."""

import tomllib
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import MISSING, fields
from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple, get_type_hints

from render.content.user_files import decode_user_file
from render.theme.distributions import Sampler, accumulate_weights, compile_distribution
from render.theme.styles import DocumentStyle
from schemas.errors import InputError

BASE_THEME = "base"
MAX_THEME_LENGTH = 1_000_000  # characters
MAX_VARIANT_COUNT = 1000
_THEME_DIRECTORY = files("render") / "themes"


class Section(NamedTuple):
    """The samplers of one style record. The keys of one of `variants`, chosen once a document, override `keys`."""

    keys: Mapping[str, Sampler]
    variants: tuple[Mapping[str, Sampler], ...] = ()
    cumulative_weights: tuple[float, ...] = ()


class DocumentVariant(NamedTuple):
    """One of a theme's top-level variants. It applies to documents in `locales`, or to all if that is empty."""

    sections: Mapping[str, Section]
    weight: float
    locales: frozenset[str]


class Theme(NamedTuple):
    """Distributions over the fields of `DocumentStyle`, by section name. One of `variants` replaces `sections`."""

    name: str
    sections: Mapping[str, Section]
    variants: tuple[DocumentVariant, ...] = ()


@cache
def list_themes() -> tuple[str, ...]:
    """Return the names of the shipped themes."""
    names = (path.name.removesuffix(".toml") for path in _THEME_DIRECTORY.iterdir() if path.name.endswith(".toml"))
    return tuple(sorted(names))


@cache
def load_theme(name: str) -> Theme:
    """Return a shipped theme. Raises InputError if there is none called `name`."""
    if name not in list_themes():
        raise InputError(f"unknown theme {name!r}; the shipped themes are {', '.join(list_themes())}")
    text = (_THEME_DIRECTORY / f"{name}.toml").read_text(encoding="utf-8")
    return _compile_theme(tomllib.loads(text), name, None if name == BASE_THEME else BASE_THEME)


def parse_theme(text: str, source_name: str) -> Theme:
    """Return the theme in the TOML `text`. Raises InputError naming `source_name`, the key and the cause."""
    if len(text) > MAX_THEME_LENGTH:
        raise InputError(f"{source_name}: a theme may have at most {MAX_THEME_LENGTH:,} characters")
    try:
        return _compile_theme(tomllib.loads(text), source_name, BASE_THEME)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{source_name}: invalid TOML: {error}") from error
    except RecursionError as error:
        raise InputError(f"{source_name}: values are nested too deeply") from error


def parse_theme_file(data: bytes, path: str) -> Theme:
    return parse_theme(decode_user_file(data, path, MAX_THEME_LENGTH), path)


@cache
def get_field_types(record_type: type) -> dict[str, Any]:
    """Return the annotation of each field of the dataclass `record_type`, in field order."""
    return get_type_hints(record_type, include_extras=True)


def _compile_theme(document: dict[str, Any], name: str, default_parent: str | None) -> Theme:
    parent_name = document.pop("extends", default_parent)
    variant_tables = document.pop("variants", [])
    sections = _compile_sections(document, _load_parent_sections(parent_name, f"{name}: "), f"{name}: ")
    if not isinstance(variant_tables, list) or not all(isinstance(table, dict) for table in variant_tables):
        raise InputError(f"{name}: variants: expected an array of tables")
    variants: list[DocumentVariant] = []
    for index, table in enumerate(variant_tables):
        variants += _compile_variant(table, document, parent_name, f"{name}: variants[{index}].")
        if len(variants) > MAX_VARIANT_COUNT:
            raise InputError(f"{name}: variants and the themes that they extend may number {MAX_VARIANT_COUNT:,}")
    if variant_tables and not variants:
        raise InputError(f"{name}: variants: every weight is 0")
    return Theme(name, sections, tuple(variants))


def _compile_variant(
    table: dict[str, Any], shared_tables: dict[str, Any], default_parent: str | None, prefix: str
) -> list[DocumentVariant]:
    """Return a variant for each theme that `table` extends. `shared_tables`, the file's own sections, override it."""
    weight = table.pop("weight", 1)
    locales = table.pop("locales", [])
    parents = table.pop("extends", default_parent)
    parent_weights = parents if isinstance(parents, dict) else {str(parents): 1}
    if not isinstance(locales, list) or not all(isinstance(locale, str) for locale in locales):
        raise InputError(f"{prefix}locales: expected a list of locale names, not {locales!r}")
    if weight == 0:
        return []
    try:
        accumulate_weights([weight])
        total_weight = accumulate_weights(list(parent_weights.values()))[-1]
    except ValueError as error:
        raise InputError(f"{prefix.removesuffix('.')}: {error}") from error
    variants = []
    for parent_name, parent_weight in parent_weights.items():
        sections = _compile_sections(table, _load_parent_sections(parent_name, prefix), prefix)
        sections = _compile_sections(shared_tables, sections, prefix)
        variants.append(DocumentVariant(sections, weight * parent_weight / total_weight, frozenset(locales)))
    return [variant for variant in variants if variant.weight]


def _load_parent_sections(parent_name: Any, prefix: str) -> Mapping[str, Section]:
    if parent_name is None:
        return {key: _build_default_section(type_) for key, type_ in get_field_types(DocumentStyle).items()}
    if parent_name not in list_themes():
        raise InputError(f"{prefix}extends: {parent_name!r} is not one of {', '.join(list_themes())}")
    return load_theme(parent_name).sections


def _compile_sections(tables: Mapping[str, Any], inherited: Mapping[str, Section], prefix: str) -> dict[str, Section]:
    record_types = get_field_types(DocumentStyle)
    _validate_keys(tables, record_types, prefix)
    return {
        key: _compile_section(deepcopy(tables[key]), record_type, inherited[key], prefix + key)
        if key in tables
        else inherited[key]
        for key, record_type in record_types.items()
    }


def _build_default_section(record_type: type) -> Section:
    def compile_default(value: Any) -> Sampler:
        return lambda _: value

    defaults = (field for field in fields(record_type) if field.default is not MISSING)
    return Section({field.name: compile_default(field.default) for field in defaults})


def _validate_keys(table: Mapping[str, Any], known_keys: Mapping[str, Any], prefix: str) -> None:
    for key in table:
        if key not in known_keys:
            suggestions = get_close_matches(key, known_keys, n=1) or known_keys
            raise InputError(f"{prefix}{key}: unknown key; expected {', '.join(suggestions)}")


def _compile_section(table: Any, record_type: type, inherited: Section, location: str) -> Section:
    if not isinstance(table, dict):
        raise InputError(f"{location}: expected a table of keys, not {table!r}")
    variant_tables = table.pop("variants", None)
    own_keys = _compile_keys(table, record_type, location)
    keys = {**inherited.keys, **own_keys}
    if variant_tables is None:
        # A key that this theme sets also overrides the inherited variants.
        variants = tuple(
            {key: variant[key] for key in variant if key not in own_keys} for variant in inherited.variants
        )
        return Section(keys, variants, inherited.cumulative_weights)
    if not isinstance(variant_tables, list) or not all(isinstance(variant, dict) for variant in variant_tables):
        raise InputError(f"{location}.variants: expected an array of tables")
    if not variant_tables:
        return Section(keys)
    try:
        cumulative_weights = accumulate_weights([variant.pop("weight", 1) for variant in variant_tables])
    except ValueError as error:
        raise InputError(f"{location}.variants: {error}") from error
    variants = tuple(
        _compile_keys(variant, record_type, f"{location}.variants[{index}]")
        for index, variant in enumerate(variant_tables)
    )
    return Section(keys, variants, tuple(cumulative_weights))


def _compile_keys(table: Mapping[str, Any], record_type: type, location: str) -> dict[str, Sampler]:
    field_types = get_field_types(record_type)
    _validate_keys(table, field_types, f"{location}.")
    samplers = {}
    for key, value in table.items():
        try:
            samplers[key] = compile_distribution(value, field_types[key])
        except ValueError as error:
            raise InputError(f"{location}.{key}: {error}") from error
    return samplers
