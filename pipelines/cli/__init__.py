"""What the commands share: strict flags, and errors as one line. Nothing heavy is imported until the flags parse."""

from pipelines.cli.parser import Parser, parse_names, parse_non_negative_int, parse_positive_int, parse_weights
from pipelines.cli.process import JOB_NOT_RUN_MESSAGE, run_command

__all__ = [
    "JOB_NOT_RUN_MESSAGE",
    "Parser",
    "parse_names",
    "parse_non_negative_int",
    "parse_positive_int",
    "parse_weights",
    "run_command",
]
