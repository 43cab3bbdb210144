"""Validate the user's own font files and group them into families."""

import io
import struct
from collections.abc import Mapping

import uharfbuzz as hb
from fontTools.ttLib import TTLibError
from fontTools.ttLib.sfnt import SFNTReader

from render.text.font_catalog import FamilyEntry
from render.text.font_face import BOLD_WEIGHT, REGULAR_WEIGHT, FontFace, FontSource
from schemas.errors import InputError

_OUTLINE_TABLES = {"glyf", "CFF ", "CFF2"}
_FS_TYPE_OFFSET = 8  # bytes into the OS/2 table
_FS_TYPE_RESTRICTED = 0x0002
_FS_TYPE_NO_OUTLINE_SUBSETS = 0x0300
_MAX_LISTED_CHARACTERS = 20


def group_user_fonts(files: Mapping[str, bytes], required_letters: str) -> list[FamilyEntry]:
    """Return the families among `files` (contents by file name) that have all of `required_letters`.

    Raises InputError if a file is not a font that may be embedded, or if no file has the letters.
    """
    faces = {file_name: _open_user_font(file_name, data) for file_name, data in sorted(files.items())}
    faces_by_family: dict[str, list[FontFace]] = {}
    for face in faces.values():
        if face.has_characters(required_letters):
            family_name = face.harfbuzz_font.face.get_name(hb.OTNameIdPredefined.FONT_FAMILY) or "Font"
            faces_by_family.setdefault(family_name, []).append(face)
    if faces and not faces_by_family:
        file_name, face = next(iter(faces.items()))
        missing = "".join(letter for letter in required_letters if not face.has_characters(letter))
        raise InputError(
            f"none of the fonts has every character of the locale; {file_name} lacks {missing[:_MAX_LISTED_CHARACTERS]}"
        )
    return [_build_family(name, members) for name, members in faces_by_family.items()]


def _open_user_font(file_name: str, data: bytes) -> FontFace:
    try:
        entries = SFNTReader(io.BytesIO(data), fontNumber=0).tables.values()
    except (TTLibError, ImportError, struct.error) as error:  # ImportError: a WOFF2 file
        raise InputError(f"{file_name} cannot be embedded; fonts must be TrueType or OpenType ({error})") from error
    if any(entry.offset + entry.length > len(data) for entry in entries):
        raise InputError(f"{file_name} cannot be embedded; it is truncated at {len(data)} bytes")
    face = FontFace(FontSource(data))
    tables = face.harfbuzz_font.face
    has_outlines = any(tables.reference_table(tag).data for tag in _OUTLINE_TABLES)
    if not has_outlines or not tables.unicodes:
        raise InputError(f"{file_name} cannot be embedded; fonts must be TrueType or OpenType files with outlines")
    fs_type = int.from_bytes(tables.reference_table("OS/2").data[_FS_TYPE_OFFSET : _FS_TYPE_OFFSET + 2])
    if fs_type == _FS_TYPE_RESTRICTED or fs_type & _FS_TYPE_NO_OUTLINE_SUBSETS:
        raise InputError(f"{file_name} cannot be embedded; its licence flags forbid it (fsType {fs_type:#06x})")
    return face


def _build_family(name: str, faces: list[FontFace]) -> FamilyEntry:
    sources = tuple(
        _select_source(faces, weight, is_italic)
        for is_italic in (False, True)
        for weight in (REGULAR_WEIGHT, BOLD_WEIGHT)
    )
    return FamilyEntry(name, "sans", sources)


def _select_source(faces: list[FontFace], weight: int, is_italic: bool) -> FontSource:
    """Return the face nearest to the style, by slant first and then by weight."""

    def measure_distance(face: FontFace) -> tuple[bool, float]:
        font = face.harfbuzz_font
        is_slanted = bool(font.get_style_value(hb.StyleTag.ITALIC) or font.get_style_value(hb.StyleTag.SLANT_ANGLE))
        return is_slanted != is_italic, abs(font.get_style_value(hb.StyleTag.WEIGHT) - weight)

    return min(faces, key=measure_distance).source._replace(weight=weight)
