"""Parse the document and page number from the name of a page image."""

import re
from pathlib import PurePosixPath

_FILE_SUFFIX = re.compile(r"\.\w{3,4}$")
_ROBOFLOW_SUFFIX = re.compile(r"_(jpe?g|png|tiff?)\.rf\.[0-9a-f]+$", re.IGNORECASE)
_PUBMED_ID = re.compile(r"PMC\d+")
_PUBLAYNET_PAGE = re.compile(r"(PMC\d+)_(\d{1,6})")
_NUMBERED_PAGE = re.compile(r"(.+?)(?:[-_ .](?:page|pg|p|seite)|\.pdf)[-_ ]?(\d{1,6})", re.IGNORECASE)


def parse_document_page(file_name: str) -> tuple[str, int]:
    """Return the document name and the 0-based page number.

    PubLayNet numbers pages from 0, other sources from 1. Roboflow's augmented copies of an image share its document.
    """
    stem = _FILE_SUFFIX.sub("", file_name.replace("\\", "/"))
    stem = _ROBOFLOW_SUFFIX.sub("", stem)
    if "PMC" in stem and (match := _PUBLAYNET_PAGE.fullmatch(PurePosixPath(stem).name)):
        return match[1], int(match[2])
    if match := _NUMBERED_PAGE.fullmatch(stem):
        return match[1], max(0, int(match[2]) - 1)
    return stem, 0


def is_pubmed_article(document: str) -> bool:
    """Return whether a document name is a PubMed Central id, as in PubLayNet and PubTables-1M."""
    return _PUBMED_ID.fullmatch(document) is not None
