"""`manifest.json`: what an output directory holds. It is written last, so it marks the directory as complete."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from schemas.errors import InputError

FORMAT_VERSION = 2
READABLE_FORMAT_VERSIONS = (1, 2)


@dataclass(frozen=True)
class Manifest:
    """The description of a corpus, model, dataset or export.

    Attributes:
        labels: the role of each label.
        counts: totals by name, such as `pages` and `regions/table`.
        skipped: a `{file, reason}` entry for each input that was not read.
        environment: the library versions and the processor type.
        row_counts: the rows of each data file, by relative name. Format version 1 lacks it.
    """

    kind: str
    settings: dict[str, Any]
    labels: dict[str, str] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    skipped: list[dict[str, str]] = field(default_factory=list)
    environment: dict[str, Any] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION
    row_counts: dict[str, int] = field(default_factory=dict)

    def to_json(self) -> bytes:
        return json.dumps(asdict(self), indent=2).encode() + b"\n"

    @classmethod
    def from_json(cls, data: bytes, path: str) -> Manifest:
        """Raise InputError, naming `path`, unless `data` is a manifest of a readable format version."""
        try:
            fields = json.loads(data)
            version = fields["format_version"]
            if version not in READABLE_FORMAT_VERSIONS:
                raise InputError(f"{path} has format version {version}; this release reads up to {FORMAT_VERSION}")
            return cls(**fields)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path} is not a pagefoundry manifest ({error})") from error
