"""Compiles the TOML value of one theme key to a function that samples it."""

import re
from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from random import Random
from typing import Annotated, Any, Literal, get_args, get_origin

from render.text.fonts import FontFamily, FontLibrary, check_family_name
from render.text.style import Colour
from render.theme.value_types import Bounds
from schemas.errors import InputError

_COLOUR_PATTERN = re.compile(r"(#[0-9a-fA-F]{6}|text|accent|black|white)(?: (100|\d{1,2})%)?")
_FONT_REFERENCES = ("body", "heading")
_MAX_MAGNITUDE = 1e9
_NO_BOUNDS = Bounds(-_MAX_MAGNITUDE, _MAX_MAGNITUDE)


@dataclass(slots=True)
class SamplingScope:
    """The random generator, and the values sampled so far that later keys refer to."""

    rng: Random
    fonts: FontLibrary
    colours: dict[str, Colour] = field(default_factory=lambda: {"black": (0.0, 0.0, 0.0), "white": (1.0, 1.0, 1.0)})
    families: dict[str, FontFamily] = field(default_factory=dict)
    body_size: float = 1.0


Sampler = Callable[[SamplingScope], Any]


def compile_distribution(value: Any, annotation: Any) -> Sampler:
    """Return a sampler for a constant, a list of choices, `{choices, weights}`, `{min, max}` or `{choice = weight}`.

    Raises:
        ValueError: `value` is not valid for a field of type `annotation`.
    """
    if isinstance(value, list):
        return _compile_choice(value, [1] * len(value), annotation)
    if not isinstance(value, dict):
        return _compile_constant(value, annotation)
    if value.keys() & {"min", "max"}:
        return _compile_range(value, annotation)
    if value.keys() & {"choices", "weights"}:
        if value.keys() != {"choices", "weights"} or not all(isinstance(item, list) for item in value.values()):
            raise ValueError("a weighted choice needs exactly the lists choices and weights")
        return _compile_choice(value["choices"], value["weights"], annotation)
    return _compile_choice(list(value), list(value.values()), annotation)


def accumulate_weights(weights: list[Any]) -> list[float]:
    """Return cumulative weights. Raises ValueError unless `weights` are non-negative numbers with a positive sum."""
    if not all(_is_number(weight) and weight >= 0 for weight in weights) or not any(weights):
        raise ValueError(f"weights must be non-negative numbers with a positive sum, not {weights}")
    return list(accumulate(weights))


@lru_cache(maxsize=1024)
def mix_with_white(colour: Colour, strength: float) -> Colour:
    """Return a tint of `colour`: white at `strength` 0, `colour` itself at 1."""
    red, green, blue = (round(1 - strength * (1 - channel), 3) for channel in colour)
    return red, green, blue


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= _MAX_MAGNITUDE


def _split_annotation(annotation: Any) -> tuple[Any, Bounds]:
    if get_origin(annotation) is Annotated:
        base_type, bounds = get_args(annotation)
        return base_type, bounds
    return annotation, _NO_BOUNDS


def _compile_choice(choices: list[Any], weights: list[Any], annotation: Any) -> Sampler:
    if not choices:
        raise ValueError("the list of choices is empty")
    if len(choices) != len(weights):
        raise ValueError(f"{len(choices)} choices have {len(weights)} weights")
    cumulative_weights = accumulate_weights(weights)
    samplers = [compile_distribution(choice, annotation) for choice in choices]
    *boundaries, total = cumulative_weights
    return lambda scope: samplers[bisect(boundaries, scope.rng.random() * total)](scope)


def _compile_range(value: dict[str, Any], annotation: Any) -> Sampler:
    base_type, bounds = _split_annotation(annotation)
    if base_type not in (int, float):
        raise ValueError("only numeric keys take a range")
    if value.keys() != {"min", "max"}:
        raise ValueError("a range needs exactly the keys min and max")
    low, high = (_validate_number(value[key], base_type, bounds) for key in ("min", "max"))
    if low > high:
        raise ValueError(f"min {low} is greater than max {high}")
    if base_type is int:
        return lambda scope: scope.rng.randint(low, high)
    return lambda scope: _scale_number(scope.rng.uniform(low, high), bounds, scope)


def _scale_number(number: float, bounds: Bounds, scope: SamplingScope) -> float:
    scaled = number * scope.body_size if bounds.is_relative else number
    return round(scaled / bounds.step) * bounds.step


def _validate_number(value: Any, base_type: type, bounds: Bounds) -> Any:
    if not _is_number(value) or (base_type is int and type(value) is not int):
        raise ValueError(f"expected {'an integer' if base_type is int else 'a number'}, not {value!r}")
    if not bounds.minimum <= value <= bounds.maximum:
        raise ValueError(f"{value} is outside the range {bounds.minimum} to {bounds.maximum}")
    return base_type(value)


def _compile_constant(value: Any, annotation: Any) -> Sampler:
    base_type, bounds = _split_annotation(annotation)
    if base_type is bool:
        if not isinstance(value, int | float) or not 0 <= value <= 1:
            raise ValueError(f"expected true, false or a probability from 0 to 1, not {value!r}")
        return lambda scope: scope.rng.random() < value
    if base_type in (int, float):
        number = _validate_number(value, base_type, bounds)
        return (lambda scope: _scale_number(number, bounds, scope)) if bounds.is_relative else (lambda _: number)
    if not isinstance(value, str):
        raise ValueError(f"expected a string, not {value!r}")
    if base_type == Colour | None and value == "none":
        return lambda _: None
    if base_type in (Colour, Colour | None):
        return _compile_colour(value)
    if base_type is FontFamily:
        return _compile_font(value)
    if get_origin(base_type) is Literal and value not in get_args(base_type):
        raise ValueError(f"{value!r} is not one of {', '.join(get_args(base_type))}")
    return lambda _: value


def _compile_colour(value: str) -> Sampler:
    match = _COLOUR_PATTERN.fullmatch(value)
    if not match:
        raise ValueError(
            f"expected #rrggbb, text, accent, black or white, with an optional tint such as 20%: {value!r}"
        )
    name = match[1]
    strength = int(match[2] or 100) / 100
    if name.startswith("#"):
        red, green, blue = (channel / 255 for channel in bytes.fromhex(name[1:]))
        colour = mix_with_white((red, green, blue), strength)
        return lambda _: colour
    # Inside [colours], a key that is not sampled yet is black.
    return lambda scope: mix_with_white(scope.colours.get(name, scope.colours["black"]), strength)


def _compile_font(name: str) -> Sampler:
    if name in _FONT_REFERENCES:
        return lambda scope: scope.families.get(name) or scope.fonts.sample_family("serif", scope.rng)
    try:
        check_family_name(name)
    except InputError as error:
        raise ValueError(str(error)) from error
    return lambda scope: scope.fonts.sample_family(name, scope.rng)
