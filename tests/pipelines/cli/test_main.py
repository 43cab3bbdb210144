"""Properties of every command in the table."""

import argparse
import os
import re
import shlex
from importlib import import_module

import pytest

from pipelines import __version__
from pipelines.cli.main import COMMANDS, dispatch_command
from schemas.errors import InputError
from tests.builders import ROOT, read_file_tree, run_command

GENERATE = "generate --model invoice --count 5 --output new"


def list_parsers(parser):
    yield parser
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for subparser in action.choices.values():
                yield from list_parsers(subparser)


def list_flags(command):
    """Yield each flag's parser and action."""
    for parser in list_parsers(import_module(f"pipelines.{command}").build_parser()):
        yield from ((parser, action) for action in parser._actions if action.option_strings and action.dest != "help")


def capture_exit(function, argv, capsys):
    """Return the exit status and everything printed."""
    with pytest.raises(SystemExit) as exit_info:
        function(argv)
    return exit_info.value.code, "".join(capsys.readouterr())


def test_version_and_help(capsys):
    assert capture_exit(dispatch_command, ["--version"], capsys) == (0, f"pagefoundry {__version__}\n")
    status, text = capture_exit(dispatch_command, ["--help"], capsys)
    assert status == 0 and all(re.search(rf"^ +{name}\b", text, re.MULTILINE) for name in COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_imports_no_heavy_library(command):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    status, text, import_log = run_command("cli.main", command, "--help", env=environment)
    assert status == 0 and f"usage: pagefoundry {command}" in text
    assert not re.findall(r"\| +(apache_beam|torch|numpy|pyarrow|cv2)$", import_log, re.MULTILINE)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_has_help_with_its_default(command):
    for parser, action in list_flags(command):
        assert action.help, action.option_strings
        assert re.search(r"\(required\)|default[: ]", parser._get_formatter()._expand_help(action)), action.help


@pytest.mark.parametrize("command", COMMANDS)
def test_every_single_valued_flag_refuses_a_repeat(command, capsys):
    for parser, action in list_flags(command):
        if action.nargs != 0 and not isinstance(action.default, list) and action.nargs != "+":
            flag = action.option_strings[0]
            value = next(iter(action.choices or ["1"]))
            status, text = capture_exit(parser.parse_args, [flag, value, flag, value], capsys)
            assert status == 2 and f"{flag} was given more than once" in text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{GENERATE} --dip 100", "unknown flag or argument --dip"),
        (f"{GENERATE} --no_auth stray", "unknown flag or argument stray"),
        (f"{GENERATE} --runner=DirectRunner --runner DaskRunner", "--runner was given more than once"),
        (f"{GENERATE} --require table=1 --require table=2", "gives table more than once"),
        (f"{GENERATE} --require table=1 --exactly table=2", "either --require or --exactly"),
        (f"{GENERATE} --layouts-only --scan 0", "--scan has no effect with --layouts-only"),
        (f"{GENERATE} --layouts-only --colour", "--colour has no effect with --layouts-only"),
        (f"{GENERATE} --layouts-only --no-colour", "--colour has no effect with --layouts-only"),
        (f"{GENERATE} --colour --no-colour", "--no-colour was given more than once"),
        ("generate --layouts corpus --output new --sampling varied", "--sampling has no effect with --layouts"),
        ("train corpus --output new --runner=DaskRunner", "unknown flag --runner"),
        ("evaluate layouts data --real corpus --fid-size 64", "--fid-size has no effect without --fid"),
        ("evaluate detector data --real a.json --test b.json --arms synthetic", "--real has no effect"),
        ("evaluate detector data --real a.json --test b.json --arms real", "DATASET has no effect"),
        ("translate", "invalid choice"),
    ],
)
def test_flag_that_would_be_dropped_is_a_usage_error(line, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, text = capture_exit(dispatch_command, line.split(), capsys)
    assert status == 2 and message in text and len(text.splitlines()) == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("generate --model nothing --count 5 --output new", "unknown model nothing"),
        ("generate --model invoice --count 5 --output taken --overwrite", "already holds other files"),
        (f"{GENERATE} --splits train=0", "a share above 0"),
        (f"{GENERATE} --gpu nvidia-tesla-a100", "only Dataflow"),
        (f"{GENERATE} --runner=DataflowRunner", "--project"),
        ("generate --model report --count 5 --catalog taken/broken.xml --output new", "--catalog has no effect"),
        (f"{GENERATE} --text taken/broken.xml", "--text has no effect"),
        ("detector train --real a.json --totals-in-table --output new", "only synthetic pages"),
        ("detector predict taken --classes figure --totals-in-table --output new", "needs the class table"),
        ("ingest missing.json --output new", "missing.json"),
        ("ingest taken --output new", "broken.xml"),
        ("train taken --output new", "not a corpus"),
        ("export missing --format coco --output new", "no dataset at missing"),
        ("export missing --format pubtables --classes figure --output new", "holds only table"),
    ],
)
def test_bad_input_raises_input_error_and_changes_nothing(line, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken" / "broken.xml").write_text("<PcGts")
    with pytest.raises(InputError, match=message):
        dispatch_command(line.split())
    assert read_file_tree(tmp_path) == {"taken/broken.xml": b"<PcGts"}
    assert not (tmp_path / "new").exists()


def test_run_command_prints_an_input_error_as_one_line():
    status, _, stderr = run_command("evaluate", "report", "missing", "--output", "report.html")
    assert (status, stderr) == (1, "error: there is no dataset at missing\n")


def test_every_documented_command_parses():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    blocks = [block for page in pages for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)]
    text = "\n".join(blocks).replace("\\\n", " ")
    commands = re.findall(r"^\S*(?:python -m pipelines\.|pagefoundry )(\w+) (.*)", text, re.MULTILINE)
    assert len(commands) > 5
    for command, line in commands:
        module = import_module(f"pipelines.{command}")
        parse = getattr(module, "parse_arguments", module.build_parser().parse_with_beam)
        parse([token for token in shlex.split(line, comments=True) if token != "..."])
