"""The roles that the renderer can draw, and the mapping from a source's label names to them."""

import re
import unicodedata
from functools import lru_cache

TABLE = "table"

_TABLE_WORD = r"\b(tables?|tabular|tbl|\w*tabellen?|tableaux?|tablas?|tabel[al]?|tabella|таблиц[аы])\b"
_TABLE_PART_WORD = (
    r"\b(row|col|column|cell|header|head|heading|footer|title|name|number|caption|legend|credit|(foot)?note|total|body"
    r"|line)s?\b"
)
# Words that end a label's head phrase: `table with header` is a table, and `header of table` is not.
_PREPOSITION = re.compile(r" (?:with|without|w|wo|no|of|for|in|incl|including|and|mit|ohne|de|des|avec|sans|con|sin) ")
_NEGATED_TABLE = re.compile(rf"^(no|non|not|not a|without|kein|keine) ?{_TABLE_WORD[2:]}")
_TABLE_OF_CONTENTS = re.compile(r"table (of contents?|des mati)|contents table")

# The first pattern found in a label's words decides its role.
_PATTERNS = {
    "caption": r"caption|legend|credit",
    "footnote": r"footnote|endnote|marginalia|\bnotes?\b",
    "contents": r"\btoc\b|contents|\bindex\b",
    "key_values": r"key ?values?|\binfo\b|meta|\bdate\b|invoice (number|no|id)|reference number|details",
    "totals": r"total|amount due|\btax\b|\bvat\b|balance",
    # Table words that reach this pattern name a part of a table, such as a row.
    "paragraph": rf"{_TABLE_WORD}|paragraph|abstract|\bbody\b",
    TABLE: r"positions|line ?items?|^items$|border(ed|less)$",
    "letterhead": r"supplier|vendor|seller|sender|letterhead|issuer",
    "party": r"receiver|recipient|customer|buyer|client|address|party|(bill|ship) ?to",
    "heading": r"section|heading|sub ?title|headline",
    "page_header": r"header|running head",
    "page_footer": r"footer|page ?number|catch word|signature mark",
    "title": r"title",
    "list": r"list|bullet",
    "formula": r"formula|equation|math",
    "logo": r"logo|icon",
    "figure": r"figure|picture|image|graphic|chart|photo|diagram|drawing|\bmap\b|plot",
    "form": r"\bforms?\b|input|check ?box|field",
    "signature": r"signature",
    "stamp": r"stamp|\bseal\b",
    "barcode": r"bar ?code|\bqr\b",
    "rule": r"separator|\brule\b",
    "other": r"other|misc|unknown|noise",
}

ROLES = tuple(_PATTERNS)


@lru_cache(maxsize=4096)
def guess_role(label: str) -> str:
    """Return the role that a label's name suggests, or `paragraph` if it suggests none."""
    if label in ROLES:
        return label
    words = _split_words(label)
    if _NEGATED_TABLE.search(words):
        return "other"
    if _TABLE_OF_CONTENTS.search(words):
        return "contents"
    if _is_table_name(words):
        return TABLE
    return next((role for role, pattern in _PATTERNS.items() if re.search(pattern, words)), "paragraph")


def _split_words(label: str) -> str:
    """Return the lower-case words of a snake_case, kebab-case or CamelCase label, separated by spaces."""
    separated = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)", " ", unicodedata.normalize("NFKC", label))
    return re.sub(r"[\W_]+", " ", separated).lower().strip()


def _is_table_name(words: str) -> bool:
    """Return whether the head phrase has a table word that no word for a table's part follows."""
    head_phrase = _PREPOSITION.split(words)[0]
    table_word = re.search(_TABLE_WORD, head_phrase)
    if table_word is None:
        return False
    remainder = head_phrase[table_word.end() :]
    return re.search(r"line ?items?", remainder) is not None or re.search(_TABLE_PART_WORD, remainder) is None
