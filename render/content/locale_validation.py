"""Checking that a locale is complete and that its templates can be expanded."""

import difflib
import graphlib
import re
import string
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import babel
from babel.numbers import is_currency

from render.content.data_files import read_data_file
from render.content.grammar import Rules, compile_rules
from render.content.locale import split_alternatives
from render.content.locale_files import REFERENCE_LOCALE, read_shipped_locale
from render.content.prose_rules import BUILT_IN_NAMES, START_RULES

_SCRIPTS = ("Latn", "Cyrl", "Hans", "Jpan", "Arab", "Hebr", "Deva")
_PAPERS = ("a4", "letter")
_NEGATIVE_STYLES = ("minus", "parentheses")
_FREE_FORM_PREFIXES = ("prose.", "business.words.")  # a locale names these keys itself
_REQUIRED_WORDS = ("person", "company", "family_name")
_NON_EMPTY_BUSINESS_KEYS = ("phone", "address", "cities", "tax_rates", *(f"words.{name}" for name in _REQUIRED_WORDS))
_YEAR_RANGE = range(1900, 2101)
_ARCHIVE_PREFIX = "business.archive."
_OPTIONAL_FORMATS = ("formats.word_separator",)
_MAX_EXPANSION_COUNT = 100
_PLACEHOLDER_NAME = re.compile(r"[^\W\d]\w*")


def flatten_table(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return the values of nested tables by dotted key."""
    values: dict[str, Any] = {}
    for key, value in table.items():
        values |= flatten_table(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return values


def _suggest_name(name: str, known_names: Iterable[str]) -> str:
    matches = difflib.get_close_matches(name, list(known_names), n=1)
    return f"; did you mean {matches[0]}?" if matches else ""


def _parse_placeholders(template: str) -> set[str]:
    """Return the names in braces. Raises ValueError for any other use of braces."""
    names = set()
    for _, name, format_spec, conversion in string.Formatter().parse(template):
        if name is not None:
            if format_spec or conversion or not _PLACEHOLDER_NAME.fullmatch(name):
                raise ValueError("a placeholder must be a name in braces")
            names.add(name)
    return names


def _find_value_problems(key: str, value: Any, expected: Any, word_names: set[str]) -> Iterator[str]:
    is_number_pair = type(value) in (int, float) and type(expected) in (int, float)
    if type(value) is not type(expected) and not is_number_pair:
        yield f"{key} has type {type(value).__name__}, expected {type(expected).__name__}"
        return
    if key.endswith("_year") and key.startswith("business.") and value not in _YEAR_RANGE:
        yield f"{key} is {value!r}, expected a year from {_YEAR_RANGE[0]} to {_YEAR_RANGE[-1]}"
    if not isinstance(value, str):
        return
    entries = split_alternatives(value)
    is_business = key.startswith("business.")
    can_be_empty = key in _OPTIONAL_FORMATS or (is_business and not key.endswith(_NON_EMPTY_BUSINESS_KEYS))
    if not entries and not can_be_empty:
        yield f"{key} is empty"
    if key.startswith("tables.lists.") and len(entries) != len(split_alternatives(expected)):
        yield f"{key} has {len(entries)} entries, expected {len(split_alternatives(expected))}"
    try:
        names = set().union(*map(_parse_placeholders, entries))
    except ValueError as error:
        yield f"{key} has an invalid template: {error}"
        return
    if not key.startswith("prose."):
        allowed_names = _parse_placeholders(expected) | (word_names if is_business else set())
        for name in sorted(names - allowed_names):
            yield f"{key} has the unknown placeholder {{{name}}}{_suggest_name(name, allowed_names)}"


def _is_required_key(key: str, reference: Mapping[str, Any]) -> bool:
    """A key of `[business.archive]` is optional if it only overrides one of `[business]`."""
    current_key = key.replace(_ARCHIVE_PREFIX, "business.")
    return not current_key.startswith(_FREE_FORM_PREFIXES) and (current_key == key or current_key not in reference)


def _find_key_problems(data: Mapping[str, Any]) -> Iterator[str]:
    values = flatten_table({key: value for key, value in data.items() if key != "extends"})
    reference = flatten_table(read_shipped_locale(REFERENCE_LOCALE))
    word_names = {key.rpartition(".")[2] for key in values if key.startswith("business.") and ".words." in key}
    word_names |= {"letter", "digit"}
    for key, value in values.items():
        current_key = key if key in reference else key.replace(_ARCHIVE_PREFIX, "business.")
        if current_key.startswith(_FREE_FORM_PREFIXES):
            yield from _find_value_problems(key, value, reference.get(current_key, ""), word_names)
        elif key in reference or current_key in reference:
            yield from _find_value_problems(key, value, reference.get(current_key, reference.get(key)), word_names)
        else:
            yield f"unknown key {key}{_suggest_name(key, reference)}"
    required_keys = [key for key in reference if _is_required_key(key, reference)]
    required_keys += [f"business.words.{name}" for name in _REQUIRED_WORDS]
    yield from (f"missing key {key}" for key in required_keys if key not in values)


def _find_format_problems(data: Mapping[str, Any]) -> Iterator[str]:
    formats = data["formats"]
    try:
        babel.Locale.parse(formats["cldr"])
    except ValueError, babel.UnknownLocaleError:
        yield f"formats.cldr is {formats['cldr']!r}, which is not a CLDR locale"
    if not is_currency(formats["currency"]):
        yield f"formats.currency is {formats['currency']!r}, which is not an ISO 4217 code"
    if formats["script"] not in _SCRIPTS:
        yield f"formats.script is {formats['script']!r}, expected one of {', '.join(_SCRIPTS)}"
    if formats["paper"] not in _PAPERS:
        yield f"formats.paper is {formats['paper']!r}, expected one of {', '.join(_PAPERS)}"
    if not set(split_alternatives(data["tables"]["negative_styles"])) <= set(_NEGATIVE_STYLES):
        yield f"tables.negative_styles may hold only {' and '.join(_NEGATIVE_STYLES)}"


def _find_oversized_rule(rules: Rules, order: Iterable[str]) -> str | None:
    """Return the first rule with too many nested placeholders. In `order`, a rule follows those that it refers to."""
    counts: dict[str, int] = {}
    for name in order:
        template_counts = (
            sum(1 + counts[field] for _, field, _, _ in string.Formatter().parse(template) if field)
            for template in rules.get(name, ())
        )
        counts[name] = max(template_counts, default=0)
        if counts[name] > _MAX_EXPANSION_COUNT:
            return name
    return None


def _find_grammar_problems(prose: Mapping[str, Any], inherited_prose: Mapping[str, Any]) -> Iterator[str]:
    domain_layers = {domain: [*layers, domain] for domain, layers in read_data_file("prose")["layers"].items()}
    layer_names = {name for layers in domain_layers.values() for name in layers}
    yield from (f"unknown key prose.{name}{_suggest_name(name, layer_names)}" for name in prose.keys() - layer_names)
    if missing_layers := sorted(name for name in layer_names if not isinstance(prose.get(name), Mapping)):
        yield from (f"missing table prose.{name}" for name in missing_layers)
        return
    if nested_keys := [key for key in flatten_table(prose, "prose.") if key.count(".") > 2]:
        yield from (f"unknown key {key}" for key in nested_keys)
        return

    used_names = set(START_RULES)
    for domain, layers in domain_layers.items():
        rules = compile_rules(prose[name] for name in layers)
        try:
            references = {name: set().union(*map(_parse_placeholders, rules[name])) for name in rules}
            order = list(graphlib.TopologicalSorter(references).static_order())
        except graphlib.CycleError as error:
            yield f"prose.{domain} has rules that refer to themselves: {' -> '.join(error.args[1])}"
            return
        except ValueError as error:
            yield f"prose.{domain} has an invalid inline choice: {error}"
            return
        if long_name := _find_oversized_rule(rules, order):
            yield f"prose.{domain}.{long_name} can expand to more than {_MAX_EXPANSION_COUNT} placeholders"
        referenced_names = set(START_RULES).union(*references.values())
        used_names |= referenced_names
        known_names = rules.keys() | BUILT_IN_NAMES
        for name in sorted(referenced_names - known_names):
            yield f"missing key prose.{domain}.{name}, which the grammar refers to{_suggest_name(name, known_names)}"
    for layer in sorted(layer_names):
        for name in sorted(prose[layer].keys() - used_names - inherited_prose.get(layer, {}).keys()):
            yield f"unknown key prose.{layer}.{name}, which no rule refers to{_suggest_name(name, used_names)}"


def find_locale_problems(data: Mapping[str, Any]) -> list[str]:
    """Return one message, naming its key, for each fault of a locale's merged `data`."""
    if problems := list(_find_key_problems(data)):
        return problems
    inherited_prose = read_shipped_locale(data["extends"])["prose"] if "extends" in data else {}
    return [*_find_format_problems(data), *_find_grammar_problems(data.get("prose", {}), inherited_prose)]
