"""Shape text with HarfBuzz into clusters: the smallest units that have both their own text and their own glyphs."""

from itertools import groupby
from typing import NamedTuple

import uharfbuzz as hb

from render.text.font_face import FontFace


class PositionedGlyph(NamedTuple):
    """A glyph of a face, offset from its cluster's origin in font units, with y running up."""

    glyph_id: int
    x: int = 0
    y: int = 0


class Cluster(NamedTuple):
    """A character, ligature, syllable or letter with marks. `advance` is in font units."""

    text: str
    face: FontFace
    glyphs: tuple[PositionedGlyph, ...]
    advance: int


def map_character(face: FontFace, character: str) -> Cluster:
    """Return the cluster of a character that needs no shaping. `face` must have the character."""
    font = face.harfbuzz_font
    glyph_id = font.get_nominal_glyph(ord(character))
    return Cluster(character, face, (PositionedGlyph(glyph_id),), font.get_glyph_h_advance(glyph_id))


def shape_segment(face: FontFace, text: str) -> list[Cluster]:
    """Return the clusters of `text`, which has one script, in logical order."""
    buffer = hb.Buffer()
    buffer.add_codepoints(list(map(ord, text)))
    buffer.language = "und"  # The default is the process's locale, which would make glyphs depend on the machine.
    buffer.flags = hb.BufferFlags.DO_NOT_INSERT_DOTTED_CIRCLE
    buffer.guess_segment_properties()
    hb.shape(face.harfbuzz_font, buffer)

    shaped = zip(buffer.glyph_infos, buffer.glyph_positions, strict=True)
    glyphs_by_start = {}
    for start, members in groupby(shaped, lambda member: member[0].cluster):
        glyphs = []
        advance = 0
        for info, position in members:
            glyphs.append(PositionedGlyph(info.codepoint, advance + position.x_offset, position.y_offset))
            advance += position.x_advance
        glyphs_by_start[start] = (tuple(glyphs), advance)
    starts = sorted(glyphs_by_start)
    ends = [*starts[1:], len(text)]
    return [Cluster(text[start:end], face, *glyphs_by_start[start]) for start, end in zip(starts, ends, strict=True)]


def measure_ink(cluster: Cluster) -> tuple[int, int, int, int]:
    """Return the hull of the cluster's outlines and its origin: x_min, y_min, x_max, y_max in font units, y up."""
    x_min = y_min = x_max = y_max = 0
    for glyph_id, x, y in cluster.glyphs:
        extents = cluster.face.harfbuzz_font.get_glyph_extents(glyph_id)
        if extents is not None and extents.width:
            x_min = min(x_min, x + extents.x_bearing)
            x_max = max(x_max, x + extents.x_bearing + extents.width)
            y_min = min(y_min, y + extents.y_bearing + extents.height)
            y_max = max(y_max, y + extents.y_bearing)
    return x_min, y_min, x_max, y_max
