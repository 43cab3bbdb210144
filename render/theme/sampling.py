"""Samples the style of one document from a theme."""

import math
from collections.abc import Mapping
from dataclasses import replace
from random import Random
from typing import Any

from render.text.fonts import FontLibrary
from render.theme.distributions import SamplingScope
from render.theme.loading import Section, Theme, get_field_types
from render.theme.styles import DocumentStyle

_MIN_CJK_LEADING = 1.5  # em; Han glyphs fill the em square, so Latin leading leaves no gap between lines
_CJK_FIRST_INDENTS = {"Hans": 2.0, "Jpan": 1.0}  # em


def sample_document_style(
    theme: Theme, fonts: FontLibrary, rng: Random, locale_name: str = "", max_body_size: float = math.inf
) -> DocumentStyle:
    """Sample every key of `theme` once. Later sections may refer to earlier colours, fonts and `body.size`."""
    scope = SamplingScope(rng, fonts)
    sections = _sample_sections(theme, locale_name, rng)
    records = {}
    for name, record_type in get_field_types(DocumentStyle).items():
        record = _sample_record(sections[name], record_type, scope)
        if name == "body" and record.size > max_body_size:
            record = replace(record, size=max_body_size)
        if name == "body" and fonts.script in _CJK_FIRST_INDENTS:
            first_indent = record.first_indent and _CJK_FIRST_INDENTS[fonts.script]
            record = replace(record, leading=max(record.leading, _MIN_CJK_LEADING), first_indent=first_indent)
        records[name] = record
        if name == "colours":
            scope.colours.update(text=record.text, accent=record.accent)
        elif name == "body":
            scope.body_size = record.size
            scope.families.update(body=record.font, heading=record.font)
        elif name == "heading":
            scope.families.update(heading=record.font)
    return DocumentStyle(**records)


def _sample_sections(theme: Theme, locale_name: str, rng: Random) -> Mapping[str, Section]:
    """Choose among the variants that apply to `locale_name`, or among all if none does."""
    if not theme.variants:
        return theme.sections
    applicable = [variant for variant in theme.variants if not variant.locales or locale_name in variant.locales]
    variants = applicable or theme.variants
    return rng.choices(variants, [variant.weight for variant in variants])[0].sections


def _sample_record(section: Section, record_type: type, scope: SamplingScope) -> Any:
    samplers = section.keys
    if section.variants:
        samplers = {**samplers, **scope.rng.choices(section.variants, cum_weights=section.cumulative_weights)[0]}
    return record_type(**{key: sample_value(scope) for key, sample_value in samplers.items()})
