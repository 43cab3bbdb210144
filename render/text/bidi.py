"""The implicit part of the Unicode Bidirectional Algorithm (UAX #9), as substitutions on a string of classes.

There are no explicit embeddings, because `clean_text` removes them, and marks belong to their base's cluster.
Two deliberate differences: three or more groups of digits joined by spaces or hyphens, such as a telephone number,
an account number or an ISO date, stay one left-to-right run; and a left-to-right run of several words keeps its
trailing punctuation, because the box of its last word would otherwise cover the whole run.
"""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

# L and R are strong; A is an Arabic letter; E and N are European and Arabic digits; S, T and C are the signs,
# terminators and separators of numbers; a space, a bracket and O are neutral.
_CLASSES = {"L": "L", "R": "R", "AL": "A", "EN": "E", "AN": "N", "ES": "S", "ET": "T", "CS": "C", "WS": " "}
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_GROUPED_DIGITS = re.compile(r"(?<![ENC])S?[EN]+(?:[ S][EN]+){2,}(?!C?[EN])")
_DIGITS_AFTER_ARABIC = re.compile(r"A[^LR]*")
_NUMBER = re.compile(r"T*E(?:[SC]?E|T+E?)*|N(?:C?N)*")
_DIGITS_AFTER_LEFT_TO_RIGHT = re.compile(r"L[^R]*")
_NEUTRALS_IN_LEFT_TO_RIGHT = re.compile(r"(?<=L)[^LREN]+(?=L)")
_NEUTRALS_IN_RIGHT_TO_LEFT = re.compile(r"(?<=[REN])[^LREN]+(?=[REN])")
_RUN_WITH_TRAILING_PUNCTUATION = re.compile(r"([LEN]+)[CO]*")
_RUNS_IN_RIGHT_TO_LEFT = re.compile(r"([LEN]+)|[^LEN]+")
_RUNS_IN_LEFT_TO_RIGHT = re.compile(r"([REN]+)|[^REN]+")


class DirectionalRun(NamedTuple):
    """The clusters `start:end` of a line, in logical order."""

    start: int
    end: int
    is_right_to_left: bool


def get_bidi_class(character: str) -> str:
    return character if character in "()[]{}" else _CLASSES.get(unicodedata.bidirectional(character), "O")


@lru_cache(maxsize=4096)
def order_runs(classes: str, is_right_to_left: bool) -> tuple[DirectionalRun, ...]:
    """Return a line's directional runs from left to right.

    Args:
        classes: `get_bidi_class` of each cluster, in logical order.
        is_right_to_left: The base direction.
    """
    base = "R" if is_right_to_left else "L"
    resolved = _resolve_brackets(_resolve_numbers(base + classes + base), base)
    if is_right_to_left:
        resolved = _NEUTRALS_IN_LEFT_TO_RIGHT.sub(lambda match: "L" * len(match[0]), resolved)
        return tuple(_reverse_runs(_attach_punctuation(resolved[1:-1], classes), 0, len(classes)))
    resolved = _NEUTRALS_IN_RIGHT_TO_LEFT.sub(lambda match: "R" * len(match[0]), resolved)[1:-1]
    runs = []
    for match in _RUNS_IN_LEFT_TO_RIGHT.finditer(resolved):
        runs += _reverse_runs(resolved, *match.span()) if match[1] else [DirectionalRun(*match.span(), False)]
    return tuple(runs)


def _attach_punctuation(resolved: str, classes: str) -> str:
    """Extend each left-to-right run of `resolved` that has a space in `classes` over its trailing punctuation."""

    def extend_run(match: re.Match[str]) -> str:
        has_space = " " in classes[match.start() : match.end(1)]
        return "L" * len(match[0]) if has_space else match[0]

    return _RUN_WITH_TRAILING_PUNCTUATION.sub(extend_run, resolved)


def _reverse_runs(resolved: str, start: int, end: int) -> list[DirectionalRun]:
    matches = _RUNS_IN_RIGHT_TO_LEFT.finditer(resolved, start, end)
    return [DirectionalRun(*match.span(), not match[1]) for match in matches][::-1]


def _resolve_numbers(classes: str) -> str:
    """Apply rules W2 to W7."""
    if "E" not in classes and "N" not in classes:
        return classes.replace("A", "R")
    classes = _GROUPED_DIGITS.sub(lambda match: "E" * len(match[0]), classes)
    classes = _DIGITS_AFTER_ARABIC.sub(lambda match: match[0].replace("E", "N"), classes).replace("A", "R")
    classes = _NUMBER.sub(lambda match: ("E" if "E" in match[0] else "N") * len(match[0]), classes)
    return _DIGITS_AFTER_LEFT_TO_RIGHT.sub(lambda match: match[0].replace("E", "L"), classes)


def _resolve_brackets(classes: str, base: str) -> str:
    """Apply rule N0: both brackets of a pair take the direction of their contents and context."""
    openings: list[int] = []
    pairs = []
    for match in re.finditer(r"[()\[\]{}]", classes):
        if match[0] in _BRACKETS:
            openings.append(match.start())
            continue
        depths = [depth for depth, index in enumerate(openings) if _BRACKETS[classes[index]] == match[0]]
        if depths:
            pairs.append((openings[depths[-1]], match.start()))
            del openings[depths[-1] :]
    for opening, closing in sorted(pairs):
        contents = _extract_directions(classes[opening:closing])
        if contents:
            direction = base if base in contents else _extract_directions(classes[:opening])[-1]
            classes = direction.join((classes[:opening], classes[opening + 1 : closing], classes[closing + 1 :]))
    return classes


def _extract_directions(classes: str) -> str:
    return re.sub("[^LR]", "", classes.replace("E", "R").replace("N", "R"))
