"""Stable hashes of settings and file contents."""

import hashlib
import json
from typing import Any


def compute_fingerprint(value: Any, length: int = 16) -> str:
    """Return `length` hexadecimal digits for bytes or a JSON-serialisable value, in which 1 equals 1.0."""
    if not isinstance(value, bytes):
        normalised = json.loads(json.dumps(value), parse_int=float)
        value = json.dumps(normalised, sort_keys=True).encode()
    return hashlib.sha256(value).hexdigest()[:length]
