"""The language-neutral data files of the content sources."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

_DATA_DIRECTORY = Path(__file__).with_name("data")


@cache
def read_data_file(stem: str) -> dict[str, Any]:
    """Return the parsed file `data/<stem>.toml`. The result is shared, so do not mutate it."""
    return tomllib.loads((_DATA_DIRECTORY / f"{stem}.toml").read_text("utf-8"))
