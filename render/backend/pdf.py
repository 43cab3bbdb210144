"""Write canvases as the pages of one PDF."""

import io
import math
from operator import attrgetter

from render.backend.canvas import RecordedLine, RecordingCanvas, Transform
from render.backend.deflate import deflate
from render.backend.paths import format_fill_colour
from render.backend.pdf_font import MAX_CLUSTER_COUNT, FontSubset
from render.text.font import Font
from render.text.font_face import UNITS_PER_EM
from render.text.glyph_runs import GlyphRun
from render.text.style import TextStyle

_HEADER = b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n"
_CATALOG_OBJECT, _PAGE_TREE_OBJECT = 1, 2


class PdfWriter:
    """Compresses each page as it is added and keeps no reference to its canvas, so a page costs a few kilobytes.

    Each font is embedded once, with only the glyphs used. The same canvases always give the same bytes.
    """

    def __init__(self) -> None:
        self._buffer = io.BytesIO()
        self._buffer.write(_HEADER)
        self._offsets = [0, 0]  # of each object, by its number less one
        self._page_objects: list[int] = []
        self._subsets: dict[Font, FontSubset] = {}

    def add_page(self, canvas: RecordingCanvas) -> None:
        content = _ContentStream(self, canvas)
        content_object = self._add_stream(content.format_operators().encode("ascii"))
        fonts = "".join(f"/F{number} {number} 0 R" for number in content.font_objects)
        page = (
            f"<</Type/Page/Parent {_PAGE_TREE_OBJECT} 0 R/MediaBox[0 0 {canvas.width:.2f} {canvas.height:.2f}]"
            f"/Resources<</Font<<{fonts}>>>>/Contents {content_object} 0 R>>"
        )
        self._page_objects.append(self._add_object(page))
        for font in [font for font, subset in self._subsets.items() if len(subset.clusters) > MAX_CLUSTER_COUNT]:
            self._write_subset(self._subsets.pop(font))

    def finish(self) -> bytes:
        """Write the fonts and the cross-reference table, and return the file. No page may be added afterwards."""
        for subset in self._subsets.values():
            self._write_subset(subset)
        kids = " ".join(f"{number} 0 R" for number in self._page_objects)
        self._write_object(_PAGE_TREE_OBJECT, f"<</Type/Pages/Count {len(self._page_objects)}/Kids[{kids}]>>".encode())
        self._write_object(_CATALOG_OBJECT, f"<</Type/Catalog/Pages {_PAGE_TREE_OBJECT} 0 R>>".encode())
        info_object = self._add_object("<</Creator(pagefoundry)>>")
        size = len(self._offsets) + 1
        entries = "".join(f"{offset:010d} 00000 n \n" for offset in self._offsets)
        self._buffer.write(
            f"xref\n0 {size}\n0000000000 65535 f \n{entries}"
            f"trailer\n<</Size {size}/Root {_CATALOG_OBJECT} 0 R/Info {info_object} 0 R>>\n"
            f"startxref\n{self._buffer.tell()}\n%%EOF\n".encode()
        )
        return self._buffer.getvalue()

    def get_subset(self, font: Font) -> FontSubset:
        if font not in self._subsets:
            self._subsets[font] = FontSubset(font, self._reserve_object())
        return self._subsets[font]

    def _write_subset(self, subset: FontSubset) -> None:
        self._write_object(subset.object_number, subset.format_dictionary(self._add_stream, self._add_object).encode())

    def _reserve_object(self) -> int:
        self._offsets.append(0)
        return len(self._offsets)

    def _write_object(self, number: int, body: bytes) -> int:
        self._offsets[number - 1] = self._buffer.tell()
        self._buffer.write(b"%d 0 obj\n%b\nendobj\n" % (number, body))
        return number

    def _add_object(self, body: str) -> int:
        return self._write_object(self._reserve_object(), body.encode())

    def _add_stream(self, data: bytes, entries: str = "") -> int:
        compressed = deflate(data)
        body = b"<</Filter/FlateDecode/Length %d%b>>\nstream\n%b\nendstream" % (
            len(compressed),
            entries.encode(),
            compressed,
        )
        return self._write_object(self._reserve_object(), body)


class _ContentStream:
    """Formats one canvas. Its y axis runs down; the axis is flipped here and nowhere else."""

    def __init__(self, writer: PdfWriter, canvas: RecordingCanvas) -> None:
        self.font_objects: dict[int, None] = {}
        self._writer = writer
        self._canvas = canvas
        self._operators = [f"1 0 0 -1 0 {canvas.height:.2f} cm q"]
        self._style: TextStyle | None = None
        self._subset: FontSubset
        self._cluster_spacing = 0.0

    def format_operators(self) -> str:
        for operation in self._canvas.operations:
            if isinstance(operation, RecordedLine):
                runs = operation.runs
                for run in runs if len(runs) == 1 else sorted(runs, key=attrgetter("x")):
                    self._add_run(run)
            elif isinstance(operation, Transform):
                self._set_transform(operation)
            else:
                self._operators.append(operation)
        return "\n".join([*self._operators, "Q\n"])

    def _set_transform(self, transform: Transform) -> None:
        """Replace the current rotation instead of composing with it, so that one angle always gives one matrix."""
        cos, sin = math.cos(math.radians(transform.degrees % 360)), math.sin(math.radians(transform.degrees % 360))
        dx, dy = transform.matrix[:2, 2]
        self._operators.append(f"Q q {cos:.6f} {sin:.6f} {-sin:.6f} {cos:.6f} {dx:.3f} {dy:.3f} cm")
        self._style = None
        self._cluster_spacing = 0.0

    def _add_run(self, run: GlyphRun) -> None:
        codes, style, x, baseline, word_spacing, cluster_spacing, is_right_to_left = run
        state = ""
        if style != self._style:
            subset = self._writer.get_subset(style.font)
            self.font_objects[subset.object_number] = None
            self._style = style
            self._subset = subset
            state = f"{format_fill_colour(style.colour)} /F{subset.object_number} {style.size:.2f} Tf "
        if cluster_spacing != self._cluster_spacing:
            self._cluster_spacing = cluster_spacing
            state += f"{cluster_spacing:.4f} Tc "
        show_operator = self._subset.format_codes(
            codes[::-1] if is_right_to_left else codes, word_spacing * UNITS_PER_EM / style.size
        )
        self._operators.append(f"BT {state}1 0 0 -1 {x:.2f} {baseline:.2f} Tm{show_operator} ET")
