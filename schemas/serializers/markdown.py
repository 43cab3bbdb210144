"""Blocks as CommonMark, with tables and figures as HTML."""

import re
from collections.abc import Iterable
from html import escape

from schemas.serializers.blocks import Block, parse_list_item
from schemas.serializers.html import format_table_html

_HEADING_PREFIXES = {"title": "# ", "heading": "## "}
_HARD_LINE_BREAK = "  \n"
_INLINE_SYNTAX = re.compile(r"[\\`*_\[\]|~#]")
# The position before a character that would start a list, or make the line above a heading.
_LINE_START_SYNTAX = re.compile(r"(?=[-+=])|\d+(?=[.)](?: |$))")
_NUMBERED_MARKER = re.compile(r"[0-9]+\.")


def format_markdown(blocks: Iterable[Block]) -> str:
    """Return the text of a Markdown file. Blocks without content are omitted, except figures."""
    return "\n\n".join(filter(None, map(_format_block, blocks))) + "\n"


def _format_block(block: Block) -> str:
    if block.grid:
        return format_table_html(block.grid)
    if block.role == "figure":
        return f"<figure>{escape(' '.join(block.texts), quote=False)}</figure>"
    if block.role == "list":
        return "\n".join(map(_format_list_item, block.texts))
    if block.role in _HEADING_PREFIXES and block.texts:
        return _HEADING_PREFIXES[block.role] + _escape_inline(" ".join(block.texts))
    separator = "\n\n" if block.role == "paragraph" else _HARD_LINE_BREAK
    return separator.join(map(_escape_line, block.texts))


def _format_list_item(text: str) -> str:
    """Markers that Markdown lacks, such as `(a)` and `[1]`, stay in the item's text."""
    item = parse_list_item(text)
    if _NUMBERED_MARKER.fullmatch(item.marker):
        return f"{item.marker} {_escape_line(item.text)}"
    return f"- {_escape_line(text if item.is_enumerated else item.text)}"


def _escape_inline(text: str) -> str:
    return escape(_INLINE_SYNTAX.sub(r"\\\g<0>", text), quote=False)


def _escape_line(text: str) -> str:
    text = _escape_inline(text.strip())
    match = _LINE_START_SYNTAX.match(text)
    return f"{match[0]}\\{text[match.end() :]}" if match else text
