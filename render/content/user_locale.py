"""The user's own locale file (`--locale FILE.toml`)."""

import tomllib
from random import Random
from typing import Any, get_args

from render.content.business_wording import Era, load_business_wording
from render.content.locale import Locale, load_locale
from render.content.locale_files import list_locale_names, merge_tables, read_shipped_locale
from render.content.locale_validation import find_locale_problems, flatten_table
from render.content.parties import sample_address
from render.content.user_files import decode_user_file
from render.text.fonts import find_unsupported_characters
from schemas.errors import InputError

MAX_LOCALE_BYTES = 500_000
_MAX_REPORTED_PROBLEM_COUNT = 5


def parse_locale(data: bytes, source_name: str) -> dict[str, Any]:
    """Parse and validate a locale file, and return the `override` argument of `load_locale`.

    The file has the tables of a shipped locale's files. With `extends = "de_DE"`, it needs only the keys that differ.

    Raises:
        InputError: the file is too large, is not TOML, or has a missing, unknown or invalid key.
    """
    try:
        override = tomllib.loads(decode_user_file(data, source_name, MAX_LOCALE_BYTES))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{source_name}: invalid TOML: {error}") from error
    base = {}
    if "extends" in override:
        if override["extends"] not in list_locale_names():
            names = ", ".join(list_locale_names())
            raise InputError(f"{source_name}: extends is {override['extends']!r}, expected one of {names}")
        base = read_shipped_locale(override["extends"])

    problems = find_locale_problems(merge_tables(base, override))
    for key, value in flatten_table(override).items():
        if isinstance(value, str) and (unsupported := find_unsupported_characters(" ".join(value.split()))):
            problems.append(f"{key} has {unsupported[0]!r}, which no installed font has")
    if problems:
        message = "; ".join(problems[:_MAX_REPORTED_PROBLEM_COUNT])
        if len(problems) > _MAX_REPORTED_PROBLEM_COUNT:
            message += f"; and {len(problems) - _MAX_REPORTED_PROBLEM_COUNT} more"
        advice = "" if base else '. To inherit missing keys, start the file with a line such as extends = "en_US"'
        raise InputError(f"{source_name}: {message}{advice}")
    _check_business_values(load_locale(source_name, override))
    return override


def _check_business_values(locale: Locale) -> None:
    """Raise the InputError of an invalid `[business]` value now, and not when a page first needs it."""
    for era in get_args(Era):
        sample_address(load_business_wording(locale, era), Random(0))
