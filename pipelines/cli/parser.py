"""An argument parser that drops no flag: unknown, repeated and inapplicable flags are one-line errors."""

import argparse
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

from pipelines.runners.beam_internals import read_beam_flags

USAGE_ERROR_STATUS = 2
_STORAGE_FLAG_PREFIXES = ("--s3_", "--aws_")


class _HelpFormatter(argparse.HelpFormatter):
    """Appends a flag's default value to its help, unless the help states it."""

    def _get_help_string(self, action: argparse.Action) -> str:
        help_text = action.help or ""
        if not action.option_strings or action.default is argparse.SUPPRESS or "default" in help_text:
            return help_text
        if action.required:
            return f"{help_text} (required)"
        if action.default is False:
            return f"{help_text} (default: off)"
        if action.default in (None, [], ()):
            return f"{help_text} (default: none)"
        return f"{help_text} (default: %(default)s)"


def _get_given_destinations(arguments: argparse.Namespace) -> set[str]:
    """Return the mutable set of the destinations whose flags were on the command line."""
    return vars(arguments).setdefault("_given_destinations", set())


def _mark_given(parser: Parser, arguments: argparse.Namespace, destination: str, flag: str | None) -> None:
    """Exit if a flag has already set `destination`."""
    given_destinations = _get_given_destinations(arguments)
    if flag and destination in given_destinations:
        parser.error(f"{flag} was given more than once, but takes one value")
    given_destinations.add(destination)


class _StoreOnce(argparse.Action):
    """argparse's `store`, which would keep only the last value of a repeated flag."""

    def __call__(self, parser: Any, arguments: argparse.Namespace, value: Any, flag: str | None = None) -> None:
        _mark_given(parser, arguments, self.dest, flag)
        setattr(arguments, self.dest, value)


class _StoreSwitchOnce(argparse.BooleanOptionalAction):
    """`--name` or `--no-name`. Either counts as given, and the pair is an error."""

    def __call__(self, parser: Any, arguments: argparse.Namespace, value: Any, flag: str | None = None) -> None:
        _mark_given(parser, arguments, self.dest, flag)
        super().__call__(parser, arguments, value, flag)


class _ExtendPairs(argparse.Action):
    """Collects (name, value) pairs over repeats of a flag, and rejects a name that occurs twice."""

    def __call__(self, parser: Any, arguments: argparse.Namespace, value: Any, flag: str | None = None) -> None:
        pairs = [*getattr(arguments, self.dest), *value]
        names = [name for name, _ in pairs]
        for name in names:
            if names.count(name) > 1:
                parser.error(f"{flag} gives {name} more than once")
        setattr(arguments, self.dest, pairs)


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str | None = None, **options: Any) -> None:
        options.setdefault("formatter_class", _HelpFormatter)
        super().__init__(prog, description=description, allow_abbrev=False, **options)
        self.register("action", None, _StoreOnce)
        self.register("action", "store", _StoreOnce)
        self.register("action", "switch", _StoreSwitchOnce)

    def error(self, message: str) -> NoReturn:
        self.exit(USAGE_ERROR_STATUS, f"error: {message}\n")

    def parse_with_beam(self, argv: Sequence[str] | None) -> tuple[argparse.Namespace, list[str]]:
        """Return this parser's arguments and the remaining tokens, which must all be Beam's flags or their values."""
        arguments, beam_flags = self.parse_known_args(argv)
        seen_names = set()
        expects_value = False
        for token in beam_flags:
            if expects_value and not token.startswith("--"):
                expects_value = False
                continue
            spelling, separator, _ = token.partition("=")
            flag = read_beam_flags().get(spelling)
            if flag is None:
                self.error(f"unknown flag or argument {spelling}; see --help")
            if flag.name in seen_names and not flag.is_repeatable:
                self.error(f"{spelling} was given more than once, but takes one value")
            seen_names.add(flag.name)
            expects_value = flag.takes_value and not separator
        return arguments, beam_flags

    def parse_with_storage(self, argv: Sequence[str] | None) -> tuple[argparse.Namespace, list[str]]:
        """For commands that run no pipeline: of Beam's flags, they accept only those that configure S3."""
        arguments, storage_flags = self.parse_with_beam(argv)
        for token in storage_flags:
            if token.startswith("--") and not token.startswith(_STORAGE_FLAG_PREFIXES):
                self.error(f"unknown flag {token.partition('=')[0]}; see --help")
        return arguments, storage_flags

    def reject_flags(self, arguments: argparse.Namespace, flags: Iterable[str], condition: str) -> None:
        """Exit if one of `flags` was given. `condition` completes "has no effect", as in "with --layouts"."""
        for flag in flags:
            destination = flag.removeprefix("--").replace("-", "_")
            value = getattr(arguments, destination)
            is_set = value is True or (isinstance(value, list) and bool(value))  # switches and repeatable flags
            if is_set or destination in _get_given_destinations(arguments):
                self.error(f"{flag} has no effect {condition}; remove it")

    def add_output(self, metavar: str) -> None:
        self.add_argument("--output", required=True, metavar=metavar, help="a local, gs:// or s3:// directory")
        self.add_argument(
            "--overwrite",
            action="store_true",
            help="replace the files that this command wrote there before; other files stay",
        )

    def add_pairs(
        self, flag: str, metavar: str, parse_value: Callable[[str], object], help: str, group: Any = None
    ) -> None:
        """Add a flag of NAME=VALUE pairs, separated by commas or repeated, that parses to a list of pairs."""

        def parse_pairs(text: str) -> list[tuple[str, object]]:
            parts = [part.rpartition("=") for part in text.split(",")]
            error = argparse.ArgumentTypeError(f"expected {metavar}; got {text!r}")
            if not all(name for name, _, _ in parts):
                raise error
            try:
                return [(name.strip(), parse_value(value.strip())) for name, _, value in parts]
            except ValueError:
                raise error from None

        container = group or self
        container.add_argument(flag, metavar=metavar, type=parse_pairs, action=_ExtendPairs, default=[], help=help)


def parse_positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected an integer >= 1; got {text!r}")
    return int(text)


def parse_non_negative_int(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected an integer >= 0; got {text!r}")
    return int(text)


def parse_names(text: str) -> list[str]:
    """Split a comma-separated list."""
    return [name.strip() for name in text.split(",")]


def parse_weights(entries: Sequence[str]) -> dict[str, float]:
    """Parse `NAME[:WEIGHT]` entries. The default weight is 1, and the weights of a repeated name add up."""
    weights: dict[str, float] = {}
    for entry in entries:
        match = re.fullmatch(r"(.+)[:=](-?\d*\.?\d+)", entry)
        name = match[1] if match else entry
        weight = float(match[2]) if match else 1.0
        weights[name] = weights.get(name, 0) + weight
    return weights
