"""Parse text, JSON and XML. Errors give a position and never quote the content."""

import codecs
import io
import json
from collections.abc import Iterator
from typing import IO, Any

import ijson
import numpy as np
from lxml import etree

from pipelines.readers.limits import check_limit
from schemas.errors import InputError

MAX_JSON_DEPTH = 5_000
_CHUNK_BYTES = 65_536


def decode_text(data: bytes, errors: str = "strict") -> str:
    """Decode UTF-8, UTF-16 or UTF-32, without the byte order mark."""
    try:
        return data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        raise InputError(f"broken: byte {error.start:,} is not UTF-8; save the file as UTF-8") from error


def load_json(stream: IO[bytes]) -> Any:
    try:
        return json.loads(decode_text(stream.read()))
    except json.JSONDecodeError as error:
        raise InputError(f"broken: not valid JSON at line {error.lineno}, column {error.colno}") from error
    except RecursionError as error:
        raise InputError("over a limit: too many levels of nesting") from error


def iterate_json_items(stream: IO[bytes], key: str) -> Iterator[dict[str, Any]]:
    """Yield the items of the list under the top-level `key`, in one pass over the file and in constant memory."""
    stream.seek(0)
    encoding = json.detect_encoding(stream.read(4))
    stream.seek(0)
    guarded = _DepthGuard(codecs.EncodedFile(stream, "utf-8", encoding, "replace"))
    try:
        yield from ijson.items(guarded, f"{key}.item", use_float=True, buf_size=_CHUNK_BYTES)
    except ijson.JSONError as error:
        raise InputError(f"broken: not valid JSON before byte {stream.tell():,}") from error


class _DepthGuard:
    """A UTF-8 JSON stream that enforces MAX_JSON_DEPTH, since ijson's memory is quadratic in the depth."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self._depth = 0
        self._is_in_string = False
        self._pending_escape = b""  # a backslash that ended the previous chunk

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self._check_depth(data)
        return data

    def _check_depth(self, data: bytes) -> None:
        data = self._pending_escape + data
        if b"\\" in data:
            data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
        self._pending_escape = b"\\" if data.endswith(b"\\") else b""
        marks = np.frombuffer(data.translate(None, _NON_STRUCTURAL_BYTES), np.uint8)
        if not len(marks):
            return
        is_in_string = np.logical_xor.accumulate(marks == ord('"')) ^ self._is_in_string
        steps = np.where(is_in_string, 0, _DEPTH_STEPS[marks])
        depths = self._depth + np.cumsum(steps)
        check_limit(depths.max(), MAX_JSON_DEPTH, "levels of nesting")
        self._depth = int(depths[-1])
        self._is_in_string = bool(is_in_string[-1])


_NON_STRUCTURAL_BYTES = bytes(code for code in range(256) if code not in b'"[]{}')
_DEPTH_STEPS = np.array([(code in b"[{") - (code in b"]}") for code in range(256)])


def parse_xml(data: bytes, description: str = "XML") -> etree._Element:
    """Return the root element. Entity declarations are refused. `description` names the file in errors."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(data.lstrip(b" \t\r\n"), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(
            f"broken: {description} is not well formed, or nested too deeply, at line {error.lineno}"
        ) from error
    declarations = root.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise InputError("refused: XML that declares entities")
    return root


def check_syntax(suffix: str, data: bytes) -> None:
    """Raise InputError if a JSON or XML file is not well formed."""
    if suffix == ".json":
        load_json(io.BytesIO(data))
    elif suffix == ".xml":
        parse_xml(data)
