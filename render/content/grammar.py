"""Context-free grammars whose rules are `str.format` templates."""

import re
from collections.abc import Callable, Iterable, Mapping
from random import Random

from render.content.locale import split_alternatives
from render.content.records import TextRun

Rules = Mapping[str, tuple[str, ...]]

_INLINE_CHOICE = re.compile(r"\[([^\[\]]*)\]")
_EMPHASIS_MARKUP = re.compile(r"\*([^*]+)\*|\^([^^]+)\^")


def compile_rules(layers: Iterable[Mapping[str, str]]) -> dict[str, tuple[str, ...]]:
    """Concatenate the alternatives of rules of one name, and turn each inline `[a/b]` into a rule of its own."""
    rules: dict[str, tuple[str, ...]] = {}

    def extract_choice(match: re.Match[str]) -> str:
        name = f"_{len(rules)}"
        rules[name] = tuple(match[1].split("/"))
        return f"{{{name}}}"

    for layer in layers:
        for name, text in layer.items():
            alternatives = split_alternatives(_INLINE_CHOICE.sub(extract_choice, text))
            rules[name] = rules.get(name, ()) + alternatives
    return rules


class RuleExpander:
    """`expander[name]` expands a rule, sampling without replacement so that nearby text does not repeat.

    A name that is not a rule is looked up in `variables`, whose values are inserted without expansion.
    """

    def __init__(self, rules: Rules, variables: Mapping[str, Callable[[], str]], rng: Random) -> None:
        self._rules = rules
        self._variables = variables
        self._random = rng.random
        self._unused_alternatives: dict[str, list[str]] = {}

    def __getitem__(self, name: str) -> str:
        unused = self._unused_alternatives.get(name)
        if not unused:
            if name not in self._rules:
                return self._variables[name]()
            unused = self._unused_alternatives[name] = list(self._rules[name])
        template = unused.pop(int(self._random() * len(unused)))
        if not unused:
            unused.extend(alternative for alternative in self._rules[name] if alternative != template)
        if "{" not in template:
            return template
        # An abbreviation at the end of a sentence, such as "Inc.", shares the sentence's full stop.
        return template.format_map(self).replace("..", ".")


def capitalise_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def parse_emphasis(text: str) -> list[TextRun]:
    """Split grammar output at `*italic*` and `^superscript^` markup."""
    runs = []
    position = 0
    for match in _EMPHASIS_MARKUP.finditer(text):
        runs.append(TextRun(text[position : match.start()].strip()))
        runs.append(TextRun(match[1], "italic") if match[1] else TextRun(match[2], "superscript"))
        position = match.end()
    runs.append(TextRun(text[position:].strip()))
    return [run for run in runs if run.text]
