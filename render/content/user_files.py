"""Decoding the text files that users supply as content."""

from schemas.errors import InputError


def decode_user_file(data: bytes, source_name: str, max_byte_count: int) -> str:
    """Decode UTF-8, with or without a byte order mark.

    Raises:
        InputError: `data` is longer than `max_byte_count`, or is not UTF-8.
    """
    if len(data) > max_byte_count:
        raise InputError(f"{source_name}: the file exceeds the limit of {max_byte_count:,} bytes")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line_number = error.object.count(b"\n", 0, error.start) + 1
        position = f"byte {error.start}, line {line_number}"
        raise InputError(f"{source_name}: invalid UTF-8 at {position}; save the file as UTF-8") from error
