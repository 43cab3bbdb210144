"""Build a TrueType font whose glyphs are shaped clusters.

One glyph a cluster gives each PDF character code exactly one piece of text, in any script. Outlines are read through
HarfBuzz, so static, variable and PostScript fonts, and fallback faces, are all embedded in the same way.
"""

import struct
from collections.abc import Mapping
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import uharfbuzz as hb
from fontTools.cu2qu import curve_to_quadratic

from render.text.font_face import UNITS_PER_EM
from render.text.shaping import Cluster

_MAX_CURVE_ERROR = 1.0  # font units, when a cubic curve is approximated
_GLYPH_CACHE_SIZE = 2**16
_CHECKSUM_TARGET = 0xB1B0AFBA
_HEAD_MAGIC = 0x5F0F3CF5
_VERSION_1 = 0x00010000
FONT_BOX = (-1000, -700, 3000, 1500)  # generous bounds of all glyphs, in font units
ASCENT, DESCENT = 800, -200  # the nominal extent, which text extractors use for character boxes


class EncodedGlyph(NamedTuple):
    """`outline` is an entry of the `glyf` table and `metrics` one of the `hmtx` table."""

    outline: bytes
    metrics: bytes
    point_count: int
    contour_count: int


class _Outline:
    """Collects quadratic contours from HarfBuzz's drawing callbacks."""

    def __init__(self) -> None:
        self.xs: list[float] = []
        self.ys: list[float] = []
        self.on_curve_flags = bytearray()
        self.contour_ends: list[int] = []


def _add_point(x: float, y: float, outline: _Outline) -> None:
    outline.xs.append(x)
    outline.ys.append(y)
    outline.on_curve_flags.append(1)


def _add_quadratic(control_x: float, control_y: float, x: float, y: float, outline: _Outline) -> None:
    outline.xs += (control_x, x)
    outline.ys += (control_y, y)
    outline.on_curve_flags += b"\0\1"


def _add_cubic(x1: float, y1: float, x2: float, y2: float, x: float, y: float, outline: _Outline) -> None:
    curve = [(outline.xs[-1], outline.ys[-1]), (x1, y1), (x2, y2), (x, y)]
    xs, ys = zip(*curve_to_quadratic(curve, _MAX_CURVE_ERROR)[1:], strict=True)
    outline.xs += xs
    outline.ys += ys
    outline.on_curve_flags += bytes(len(xs) - 1) + b"\1"


def _close_contour(outline: _Outline) -> None:
    outline.contour_ends.append(len(outline.xs) - 1)


_DRAW_FUNCTIONS = hb.DrawFuncs()
_DRAW_FUNCTIONS.set_move_to_func(_add_point)
_DRAW_FUNCTIONS.set_line_to_func(_add_point)
_DRAW_FUNCTIONS.set_quadratic_to_func(_add_quadratic)
_DRAW_FUNCTIONS.set_cubic_to_func(_add_cubic)
_DRAW_FUNCTIONS.set_close_path_func(_close_contour)


@lru_cache(maxsize=_GLYPH_CACHE_SIZE)
def encode_glyph(cluster: Cluster) -> EncodedGlyph:
    """Merge the outlines of a cluster's glyphs into one unhinted glyph."""
    outline = _Outline()
    starts = []
    for glyph in cluster.glyphs:
        starts.append(len(outline.xs))
        cluster.face.harfbuzz_font.draw_glyph(glyph.glyph_id, _DRAW_FUNCTIONS, outline)
    advance = max(cluster.advance, 0)
    if not outline.xs:
        return EncodedGlyph(b"", struct.pack(">Hh", advance, 0), 0, 0)

    points = np.rint([outline.xs, outline.ys]).astype(int)
    for glyph, (start, end) in zip(cluster.glyphs, pairwise([*starts, len(outline.xs)]), strict=True):
        if glyph.x or glyph.y:
            points[:, start:end] += [[glyph.x], [glyph.y]]
    xs, ys = points.tolist()
    points[:, 1:] -= points[:, :-1].copy()  # The table stores each point relative to the one before.
    contour_count = len(outline.contour_ends)
    header = struct.pack(
        f">5h{contour_count + 1}H", contour_count, min(xs), min(ys), max(xs), max(ys), *outline.contour_ends, 0
    )
    data = header + outline.on_curve_flags + points.astype(">i2").tobytes()
    return EncodedGlyph(_pad(data), struct.pack(">Hh", advance, min(xs)), len(xs), contour_count)


def build_truetype_font(clusters: Mapping[int, Cluster]) -> bytes:
    """Return a font with the tables that PDF requires of a CID font. Glyph indices without a cluster are empty."""
    glyphs = [EncodedGlyph(b"", bytes(4), 0, 0)] * (max(clusters) + 1)
    for index, cluster in clusters.items():
        glyphs[index] = encode_glyph(cluster)
    outlines, metrics, point_counts, contour_counts = zip(*glyphs, strict=True)
    max_advance = max(0, *(cluster.advance for cluster in clusters.values()))
    tables = {
        b"glyf": b"".join(outlines) or bytes(4),
        b"head": struct.pack(
            ">4I2H16x4h2H3h", _VERSION_1, _VERSION_1, 0, _HEAD_MAGIC, 3, UNITS_PER_EM, *FONT_BOX, 0, 8, 2, 1, 0
        ),
        b"hhea": struct.pack(">I3hH6x3h10xH", _VERSION_1, ASCENT, DESCENT, 0, max_advance, 1, 0, 0, len(glyphs)),
        b"hmtx": b"".join(metrics),
        b"loca": struct.pack(f">{len(glyphs) + 1}I", *accumulate(map(len, outlines), initial=0)),
        b"maxp": struct.pack(">I3H4xH16x", _VERSION_1, len(glyphs), max(point_counts), max(contour_counts), 2),
    }
    return _assemble_tables(tables)


def _assemble_tables(tables: dict[bytes, bytes]) -> bytes:
    entry_selector = len(tables).bit_length() - 1
    search_range = 16 << entry_selector
    font = bytearray(
        struct.pack(">I4H", _VERSION_1, len(tables), search_range, entry_selector, 16 * len(tables) - search_range)
    )
    padded_tables = {tag: _pad(data) for tag, data in tables.items()}
    offsets = dict(
        zip(tables, accumulate(map(len, padded_tables.values()), initial=12 + 16 * len(tables)), strict=False)
    )
    for tag, data in tables.items():
        font += struct.pack(">4s3I", tag, _compute_checksum(padded_tables[tag]), offsets[tag], len(data))
    font += b"".join(padded_tables.values())
    struct.pack_into(">I", font, offsets[b"head"] + 8, (_CHECKSUM_TARGET - _compute_checksum(bytes(font))) % 2**32)
    return bytes(font)


def _compute_checksum(data: bytes) -> int:
    return int(np.frombuffer(data, ">u4").sum(dtype=np.uint32))


def _pad(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)
