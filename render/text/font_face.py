"""One style of one font file, read lazily through HarfBuzz."""

from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import uharfbuzz as hb

from schemas.errors import InputError

UNITS_PER_EM = 1000  # Every face is scaled to the glyph space of PDF.
REGULAR_WEIGHT, BOLD_WEIGHT = 400, 700
CJK_PACKAGES = ("pylopdf_fonts_zh_cn", "pylopdf_fonts_jp")
CJK_INSTALL_HINT = "Chinese and Japanese fonts are in the cjk extra: pip install 'pagefoundry[cjk]'"
_SYNTHETIC_BOLD_EM = 0.014  # added to each side of a stroke


class FontSource(NamedTuple):
    """Where a face comes from.

    Attributes:
        file: `package/path` of an installed font, or the contents of a font file.
        weight: The value of the `wght` axis, if the font has one.
        is_emboldened: Whether to thicken the outlines, for a family without a bold file.
    """

    file: str | bytes
    weight: int = REGULAR_WEIGHT
    is_emboldened: bool = False


class FontFace:
    """Opens its file on first use. Package files are memory-mapped, so only the glyphs used are read."""

    def __init__(self, source: FontSource) -> None:
        self.source = source

    @cached_property
    def harfbuzz_font(self) -> hb.Font:
        """Raises InputError if the font's package is not installed."""
        file = self.source.file
        blob = hb.Blob(file) if isinstance(file, bytes) else hb.Blob.from_file_path(str(find_font_file(file)))
        font = hb.Font(hb.Face(blob))
        font.scale = (UNITS_PER_EM, UNITS_PER_EM)
        if font.face.has_var_data:
            font.set_variations({"wght": self.source.weight})
        if self.source.is_emboldened:
            font.synthetic_bold = (_SYNTHETIC_BOLD_EM, _SYNTHETIC_BOLD_EM, True)
        return font

    @cached_property
    def is_installed(self) -> bool:
        file = self.source.file
        return isinstance(file, bytes) or find_spec(file.partition("/")[0]) is not None

    def has_characters(self, characters: str) -> bool:
        return all(map(self.harfbuzz_font.get_nominal_glyph, map(ord, characters)))


def find_font_file(package_path: str) -> Path:
    """Locate `package/path` without importing the package. Raises InputError if the package is not installed."""
    package, _, relative_path = package_path.partition("/")
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        hint = f"; {CJK_INSTALL_HINT}" if package in CJK_PACKAGES else ""
        raise InputError(f"the font package {package} is not installed{hint}")
    return Path(spec.origin).parent / relative_path
