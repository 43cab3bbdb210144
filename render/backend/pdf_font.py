"""The part of a font that one PDF uses, as a Type 0 font."""

import codecs
import hashlib
import re
from collections.abc import Callable
from itertools import batched, count

from render.backend.truetype import ASCENT, DESCENT, FONT_BOX, build_truetype_font
from render.text.font import ASCII_CODE_COUNT, SPACE_CODE, Font
from render.text.glyph_runs import has_right_to_left_text
from render.text.shaping import Cluster
from render.text.unicode import LazyTable

MAX_CLUSTER_COUNT = 40_000  # Identifiers must stay below the surrogates, so a fuller subset takes no further pages.
_SPACE_DIGITS = f"{ord(SPACE_CODE):04x}"
_DEFAULT_ADVANCE = 1000  # that of CJK characters
_MAX_CMAP_BLOCK_SIZE = 100
_CMAP_TEMPLATE = """/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def
/CMapName /Adobe-Identity-UCS def /CMapType 2 def
1 begincodespacerange <0000> <ffff> endcodespacerange
{blocks}endcmap CMapName currentdict /CMap defineresource pop end end
"""


class FontSubset:
    """Gives the clusters that one PDF uses their character identifiers, which are also their glyph indices.

    An ASCII character keeps its code. Other clusters follow in order of first use, so that a PDF's bytes depend on its
    own pages alone.
    """

    def __init__(self, font: Font, object_number: int) -> None:
        self.font = font
        self.object_number = object_number
        self.clusters: dict[int, Cluster] = {}
        self._next_identifiers = count(ASCII_CODE_COUNT)
        self._used_ascii = b""
        self._identifiers = LazyTable(self._add_code)

    def format_codes(self, codes: str, space_adjustment: float) -> str:
        """Return the operator that shows `codes`. `space_adjustment` is added after each space, in font units."""
        if not codes.isascii() or codes.encode().translate(None, self._used_ascii):
            codes = codes.translate(self._identifiers)
        data = codecs.utf_16_be_encode(codes)[0]
        if not space_adjustment:
            return f"<{data.hex()}>Tj"
        # The Tw operator does not apply to two-byte codes. The separators keep the search aligned to whole codes.
        digits = data.hex(" ", 2).replace(_SPACE_DIGITS, f"{_SPACE_DIGITS}>{-space_adjustment:.1f}<")
        return f"[<{digits.replace(' ', '')}>]TJ"

    def format_dictionary(self, add_stream: Callable[[bytes, str], int], add_object: Callable[[str], int]) -> str:
        """Write the objects that the font refers to through the callbacks, and return the font's own dictionary."""
        program = build_truetype_font(self.clusters)
        tag = "".join(chr(ord("A") + byte % 26) for byte in hashlib.sha1(program).digest()[:6])
        name = f"/{tag}+{re.sub('[^A-Za-z0-9-]', '', self.font.name)}"
        descriptor = add_object(
            f"<</Type/FontDescriptor/FontName{name}/Flags 4/FontBBox[{' '.join(map(str, FONT_BOX))}]/ItalicAngle 0"
            f"/Ascent {ASCENT}/Descent {DESCENT}/CapHeight 700/StemV 80"
            f"/FontFile2 {add_stream(program, f'/Length1 {len(program)}')} 0 R>>"
        )
        # pdfium searches this array for each character, so it is kept short, with the commonest tending to be first.
        widths = "".join(
            f"{identifier}[{cluster.advance}]"
            for identifier, cluster in self.clusters.items()
            if cluster.advance != _DEFAULT_ADVANCE
        )
        descendant = add_object(
            f"<</Type/Font/Subtype/CIDFontType2/BaseFont{name}/CIDToGIDMap/Identity/FontDescriptor {descriptor} 0 R"
            f"/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>/DW {_DEFAULT_ADVANCE}/W[{widths}]>>"
        )
        return (
            f"<</Type/Font/Subtype/Type0/BaseFont{name}/Encoding/Identity-H/DescendantFonts[{descendant} 0 R]"
            f"/ToUnicode {add_stream(self._format_cmap().encode(), '')} 0 R>>"
        )

    def _add_code(self, code: int) -> int:
        if code < ASCII_CODE_COUNT:
            identifier = code
            self._used_ascii += bytes([code])
        else:
            identifier = next(self._next_identifiers)
        self.clusters[identifier] = self.font.clusters[code]
        return identifier

    def _format_cmap(self) -> str:
        entries = []
        for identifier, cluster in sorted(self.clusters.items()):
            # Extractors reverse a right-to-left run by characters, so a ligature's text is stored in visual order.
            text = cluster.text[::-1] if has_right_to_left_text(cluster.text) else cluster.text
            entries.append(f"<{identifier:04x}> <{text.encode('utf-16-be').hex()}>\n")
        blocks = batched(entries, _MAX_CMAP_BLOCK_SIZE, strict=False)
        return _CMAP_TEMPLATE.format(blocks="".join(f"{len(b)} beginbfchar\n{''.join(b)}endbfchar\n" for b in blocks))
