"""The `pagefoundry` command. `pagefoundry NAME ...` is the same as `python -m pipelines.NAME ...`."""

import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from pipelines import __version__
from pipelines.cli import Parser, run_command

# Each name is a module of `pipelines` that defines `build_parser()` and `main(argv)`.
COMMANDS = {
    "ingest": "read real pages into a corpus of layouts",
    "train": "train a layout model on a corpus",
    "generate": "generate labelled pages from models",
    "export": "write a dataset in another tool's format",
    "evaluate": "score a dataset against real pages, or write a report on it",
    "detector": "train a table detector, run it on real pages, or export it",
}


def build_parser() -> Parser:
    parser = Parser(
        "pagefoundry",
        "Synthetic document pages with exact labels, for training table detectors.",
        epilog="Run `pagefoundry COMMAND --help` for a command's flags.",
    )
    parser.add_argument("--version", action="version", version=f"pagefoundry {__version__}")
    subparsers = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        subparsers.add_parser(name, help=summary, add_help=False)
    return parser


def dispatch_command(argv: Sequence[str]) -> None:
    """Only the first argument is parsed here. The command's own parser gets the rest."""
    arguments = build_parser().parse_args(argv[:1] or ["--help"])
    import_module(f"pipelines.{arguments.command}").main(argv[1:])


def main() -> NoReturn:
    run_command(lambda: dispatch_command(sys.argv[1:]))


if __name__ == "__main__":
    main()
