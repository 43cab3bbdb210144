"""Displayed formulas: sums of terms with subscripts, superscripts and fractions; derivations; and matrices."""

from random import Random

from render.backend.canvas import RecordingCanvas, Stroke
from render.text.style import TextStyle
from render.theme.styles import BlockStyle
from render.typesetting.prose.blocks import Block, build_text_block, merge_blocks, move_blocks
from render.typesetting.prose.state import DocumentState
from schemas.boxes import Box

_VARIABLES = "xyzabknptuvEFNPRT"
_GREEK_LETTERS = "αβγδθλμσφω"
_INDICES = ("i", "j", "k", "t", "0", "1", "n")
_SCRIPT_SCALE = 0.7
_FRACTION_PROBABILITY = 0.35
_MATRIX_PROBABILITY = 0.15
_DERIVATION_PROBABILITY = 0.25
_MAX_ROW_COUNT = 5
_MAX_MATRIX_COLUMN_COUNT = 6
_ROW_PITCH = 1.1  # line heights
# Lengths in em.
_MIN_NUMBERED_WIDTH = 16
_TERM_GAP = 0.3
_MATRIX_COLUMN_GAP = 1.2


def build_formula(state: DocumentState, style: BlockStyle, width: float, height: float) -> list[Block]:
    """Return a centred equation that fits `width` by `height`, with its number at the right if there is room."""
    rng = state.rng
    writer = _FormulaWriter(style, TextStyle(state.context.fonts.math_font, style.size, style.colour), rng)
    can_hold_fraction = height >= 2 * writer.line_height + 2
    if height < writer.line_height:
        return []
    is_numbered = width > _MIN_NUMBERED_WIDTH * style.size
    max_width = min(width * rng.uniform(0.45, 0.72), 26 * style.size) if is_numbered else width
    pieces = writer.build_product()
    if _compute_right(pieces) > width:
        return []
    # Matrices and derivations need several lines, and would be out of character in a report.
    max_row_count = min(_MAX_ROW_COUNT, int(height / (_ROW_PITCH * writer.line_height)))
    choice = rng.random() if state.kind == "article" and is_numbered and max_row_count > 2 else 1.0
    right_width = max_width - _compute_right(pieces) - _TERM_GAP * style.size
    if choice < _MATRIX_PROBABILITY:
        right_side = writer.build_matrix(rng.randint(3, max_row_count), right_width)
    elif choice < _MATRIX_PROBABILITY + _DERIVATION_PROBABILITY:
        right_side = writer.build_derivation(rng.randint(2, max_row_count), right_width)
    else:
        right_side = writer.build_sum(right_width, can_hold_fraction)
    pieces = _join_pieces([pieces, right_side], _TERM_GAP * style.size)
    if state.locale.is_right_to_left:
        _mirror_pieces(pieces)
    move_blocks(pieces, (width - _compute_right(pieces)) / 2, 0)
    if is_numbered:
        number = f"({state.increment_counter('formula')})"
        number_block = build_text_block("formula", number, style, width, style.line_pitch, "right")
        pieces += move_blocks(number_block, 0, -style.text_style.ascent)
    return move_blocks(merge_blocks("formula", pieces), 0, -min(piece.box.y0 for piece in pieces))


def _compute_right(pieces: list[Block]) -> float:
    return max((piece.box.x1 for piece in pieces), default=0.0)


def _mirror_pieces(pieces: list[Block]) -> None:
    """Reverse `pieces` in x, so that a mirrored canvas draws the formula from left to right."""
    right = _compute_right(pieces)
    for piece in pieces:
        x0, y0, x1, y1 = piece.box
        piece.box = Box(right - x1, y0, right - x0, y1)


def _join_pieces(groups: list[list[Block]], gap: float) -> list[Block]:
    joined: list[Block] = []
    for group in groups:
        joined += move_blocks(group, _compute_right(joined) + gap if joined else 0, 0)
    return joined


class _FormulaWriter:
    """Builds pieces of a formula, with x from 0 and the baseline at y = 0."""

    def __init__(self, style: BlockStyle, symbol_style: TextStyle, rng: Random) -> None:
        self._symbol_style = symbol_style
        self._variable_style = style.build_text_style("italic")
        self._size = style.size
        self._rng = rng
        self.line_height = max(symbol_style.height, self._variable_style.height) + 0.5 * style.size

    def build_symbol(self, text: str, style: TextStyle | None = None, rise: float = 0.0) -> list[Block]:
        text_style = style or self._symbol_style

        def draw(canvas: RecordingCanvas, box: Box) -> None:
            canvas.draw_text(text, box.x0, box.y0 + text_style.ascent, text_style, ending="space")

        top = -rise - text_style.ascent
        return [Block("formula", Box(0, top, text_style.measure(text), top + text_style.height), draw)]

    def build_product(self) -> list[Block]:
        rng = self._rng
        factors = [self.build_symbol(rng.choice(("2", "∑", "√", "4", "∫")))] if rng.random() < 0.25 else []
        for _ in range(rng.randint(1, 2)):
            if rng.random() < 0.35:
                factors.append(self.build_symbol(rng.choice(_GREEK_LETTERS)))
            else:
                factors.append(self.build_symbol(rng.choice(_VARIABLES), self._variable_style))
            script_style = self._variable_style.resize(self._size * _SCRIPT_SCALE)
            choice = rng.random()
            if choice < 0.45:
                factors.append(self.build_symbol(rng.choice(_INDICES), script_style, -0.18 * self._size))
            elif choice < 0.6:
                factors.append(self.build_symbol("2", script_style, 0.36 * self._size))
            elif choice < 0.75:
                factors.append(self.build_symbol(f"({rng.choice(_VARIABLES)})", self._variable_style))
        return _join_pieces(factors, 0.12 * self._size)

    def build_sum(self, max_width: float, allows_fractions: bool) -> list[Block]:
        """Return a relation symbol and as many terms as fit `max_width`, which may be none."""
        rng, gap = self._rng, _TERM_GAP * self._size
        pieces: list[Block] = []
        operator = rng.choice("====≤≈")
        while True:
            has_fraction = allows_fractions and rng.random() < _FRACTION_PROBABILITY
            term = self.build_fraction() if has_fraction else self.build_product()
            term = _join_pieces([self.build_symbol(operator), term], gap)
            if _compute_right(pieces) + _compute_right(term) + gap > max_width:
                return pieces
            pieces = _join_pieces([pieces, term], gap)
            operator = rng.choice("++−")

    def build_derivation(self, row_count: int, max_width: float) -> list[Block]:
        """Return sums below one another, aligned at their relation symbols."""
        rows = [self.build_sum(max_width * self._rng.uniform(0.6, 1), False) for _ in range(row_count)]
        pitch = _ROW_PITCH * self.line_height
        return [piece for index, row in enumerate(filter(None, rows)) for piece in move_blocks(row, 0, index * pitch)]

    def build_matrix(self, row_count: int, max_width: float) -> list[Block]:
        """Return an equals sign and a bracketed matrix centred on the baseline, or nothing if it does not fit."""
        rng, gap, pitch = self._rng, _MATRIX_COLUMN_GAP * self._size, self.line_height
        symbol_share = rng.choice((0.0, 0.5, 1.0))
        equals = self.build_symbol("=")
        columns: list[list[Block]] = []
        width = _compute_right(equals) + gap
        for _ in range(rng.randint(3, _MAX_MATRIX_COLUMN_COUNT)):
            entries = [
                self.build_product() if rng.random() < symbol_share else self.build_symbol(rng.choice("00112"))
                for _ in range(row_count)
            ]
            column_width = max(map(_compute_right, entries))
            width += column_width + gap
            if width > max_width:
                break
            for index, entry in enumerate(entries):
                move_blocks(entry, (column_width - _compute_right(entry)) / 2, (index - (row_count - 1) / 2) * pitch)
            columns.append([piece for entry in entries for piece in entry])
        if len(columns) < 2:
            return []
        opening, closing = (self._build_bracket(row_count * pitch, is_opening) for is_opening in (True, False))
        return _join_pieces([equals, opening, _join_pieces(columns, gap), closing], _TERM_GAP * self._size)

    def _build_bracket(self, height: float, is_opening: bool) -> list[Block]:
        stroke = Stroke(0.6, self._symbol_style.colour)

        def draw(canvas: RecordingCanvas, box: Box) -> None:
            x0, y0, x1, y1 = box.inset(stroke.weight, stroke.weight)
            tip, stem = (x1, x0) if is_opening != canvas.mirrored else (x0, x1)
            canvas.draw_polygon([(tip, y0), (stem, y0), (stem, y1), (tip, y1)], stroke)

        top = -0.27 * self._size - height / 2
        return [Block("formula", Box(0, top, 0.45 * self._size, top + height), draw)]

    def build_fraction(self) -> list[Block]:
        numerator = _join_pieces([self.build_product(), self.build_symbol("−"), self.build_product()], self._size / 4)
        denominator = self.build_product()
        width = max(_compute_right(numerator), _compute_right(denominator))
        axis = -0.27 * self._size
        move_blocks(numerator, (width - _compute_right(numerator)) / 2, axis - 1 - max(p.box.y1 for p in numerator))
        move_blocks(
            denominator, (width - _compute_right(denominator)) / 2, axis + 1 - min(p.box.y0 for p in denominator)
        )
        stroke = Stroke(0.5, self._symbol_style.colour)

        def draw_bar(canvas: RecordingCanvas, box: Box) -> None:
            canvas.draw_rules([(box.x0, box.y0, box.x1, box.y0)], stroke)

        return [*numerator, Block("formula", Box(0, axis, width, axis), draw_bar), *denominator]
