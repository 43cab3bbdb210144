"""The mixture of themes that each kind of document has unless the user names others."""

from schemas.document_kind import DocumentKind

DEFAULT_THEMES: dict[DocumentKind, dict[str, float]] = {
    "invoice": {"typewriter": 7, "preprinted": 3, "business": 2, "minimal": 1, "banded": 1, "spreadsheet": 1},
    "statement": {"bank": 1},
    "article": {"journal": 3, "journal-open": 2.5, "proceedings": 3, "thesis": 3},
    "report": {
        "annual-report": 6,
        "financial-statements": 4,
        "prospectus": 8,
        "filing": 7,
        "statistics": 4,
        "manual": 2,
        "legal": 1.5,
    },
}
