"""Limits on input files."""

from schemas.errors import InputError

MB = 2**20
MAX_PAGES_PER_FILE = 10_000  # in one PDF, TIFF or presentation
MAX_PIXELS = 150_000_000
MAX_REGIONS_PER_PAGE = 2_000
MAX_WORDS_PER_PAGE = 50_000
MAX_CHARACTERS_PER_PAGE = 8 * MAX_WORDS_PER_PAGE
MAX_NESTING_DEPTH = 100  # of Rico views and PDF form objects


def check_limit(value: float, limit: int, unit: str) -> None:
    """Raise InputError if `value` exceeds `limit`. `unit` completes the message "more than `limit` ..."."""
    if value > limit:
        raise InputError(f"over a limit: more than {limit:,} {unit}")
