"""A font with its fallbacks: turns any text into cluster codes, advances and ink metrics.

A font numbers the clusters that it has seen. Encoded text is a `str` with one character a cluster, in logical order,
whose ordinal is the cluster's code. A printable ASCII character is its own code, so most Latin text needs no encoding.
Other codes depend on what the process rendered before, so they never reach an output.
"""

import threading
from array import array
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain

from render.text.bidi import get_bidi_class
from render.text.font_face import CJK_INSTALL_HINT, UNITS_PER_EM, FontFace
from render.text.shaping import Cluster, map_character, measure_ink, shape_segment
from render.text.unicode import COMBINING_MARK, NO_BREAK_SPACE, SHAPED_SEGMENT, LazyTable, clean_text, has_cjk
from schemas.errors import InputError

SPACE_CODE = " "
ASCII_CODE_COUNT = 127
MIN_ASCENT, MIN_DESCENT = 700, 180  # font units that a word's box reaches at least, above and below the baseline
METRIC_COLUMNS = ("advance", "left", "right", "ascent", "descent", "word_class")
SPACE_CLASS, LETTER_CLASS, IDEOGRAPH_CLASS, MARK_CLASS = range(4)  # values of word_class; see `split_words`
_WORD_CACHE_SIZE = 4096  # for each font
_JOINERS = dict.fromkeys(map(ord, "\u200c\u200d"))
_MIRRORED_CHARACTERS = dict(zip("()[]{}<>«»‹›≤≥", ")(][}{><»«›‹≥≤", strict=True))
_REGISTRATION_LOCK = threading.RLock()


class _ShapingRequired(Exception):
    """Aborts a table lookup at a character that cannot be encoded on its own."""


class Font:
    """One style of a family. Characters that `faces[0]` lacks come from the first later face that has them.

    Latin, Greek, Cyrillic and CJK characters are looked up in tables, without kerning or ligatures. Other scripts and
    combining marks go through HarfBuzz, and each shaped word is cached.

    Attributes:
        clusters: The cluster of each code.
        metrics: `METRIC_COLUMNS` for each code, flattened, in font units.
        bidi_classes: Translation table from a code to its class for `render.text.bidi`.
        mirrored_codes: Translation table from a code to the code to draw in a right-to-left run.
    """

    def __init__(self, name: str, faces: Sequence[FontFace], sample_text: str) -> None:
        """`sample_text` holds the tallest and deepest characters expected, and sets `vertical_extent`."""
        self.name = name
        self.clusters: list[Cluster] = []
        self.metrics = array("i")
        self.bidi_classes = LazyTable[int, str](lambda code: get_bidi_class(self.clusters[code].text[0]))
        self.mirrored_codes = LazyTable(self._mirror_code)
        self._faces = faces
        self._is_loaded = False
        self._sample_text = sample_text
        self._codes_by_cluster: dict[Cluster, str] = {}
        self._code_advances: dict[str, int] = {}
        self._word_codes = LazyTable(self._encode_word, _WORD_CACHE_SIZE)
        self._word_advances = LazyTable(self._measure_word_characters, _WORD_CACHE_SIZE)
        self._character_codes = LazyTable(self._encode_character)
        self._character_advances = LazyTable[str, int](
            lambda text: self._code_advances[self._character_codes[ord(text)]]
        )

    def __repr__(self) -> str:
        return f"Font({self.name!r})"

    @cached_property
    def vertical_extent(self) -> tuple[float, float]:
        """The ascent and descent of the sample text's ink, in ems."""
        codes = self.encode(self._sample_text)
        column_count = len(METRIC_COLUMNS)
        offsets = [ord(code) * column_count + METRIC_COLUMNS.index("ascent") for code in codes]
        ascent = max(self.metrics[offset] for offset in offsets)
        descent = max(self.metrics[offset + 1] for offset in offsets)
        return ascent / UNITS_PER_EM, descent / UNITS_PER_EM

    @cached_property
    def line_height(self) -> float:
        """The sum of `vertical_extent`."""
        return sum(self.vertical_extent)

    def encode(self, text: str) -> str:
        """Return the cluster codes of `text`. Raises InputError if no face has one of its characters."""
        if text.isascii() and text.isprintable() and self._is_loaded:
            return text
        try:
            return text.translate(self._character_codes)
        except _ShapingRequired:
            return SPACE_CODE.join(map(self._word_codes.__getitem__, text.split(" ")))

    def measure(self, text: str) -> int:
        """Return the advance of `text` in font units."""
        try:
            return sum(map(self._character_advances.__getitem__, text))
        except _ShapingRequired:
            return self.measure_codes(self.encode(text))

    def measure_codes(self, codes: str) -> int:
        return sum(map(self._code_advances.__getitem__, codes))

    def measure_characters(self, text: str) -> Sequence[float]:
        """Return an advance for each character of cleaned `text`. A shaped segment's is divided evenly."""
        try:
            return list(map(self._character_advances.__getitem__, text))
        except _ShapingRequired:
            return list(chain.from_iterable(map(self._word_advances.__getitem__, text.split(" "))))[:-1]

    def find_face(self, characters: str) -> FontFace | None:
        """Return the first face that has all of `characters`. Fallbacks that are not installed are skipped."""
        faces = (face for face in self._faces if face is self._faces[0] or face.is_installed)
        return next((face for face in faces if face.has_characters(characters)), None)

    def _get_face(self, character: str) -> FontFace:
        face = self.find_face(character)
        if face is None:
            hint = f"; {CJK_INSTALL_HINT}" if has_cjk(character) else ""
            raise InputError(f"no installed font has the character {character!r} (U+{ord(character):04X}){hint}")
        return face

    def _encode_character(self, ordinal: int) -> str:
        self._load_ascii()
        character = chr(ordinal)
        if character == NO_BREAK_SPACE:
            return SPACE_CODE
        if SHAPED_SEGMENT.match(character) or clean_text(character) != character:
            raise _ShapingRequired
        return self._register_clusters([map_character(self._get_face(character), character)])

    def _encode_word(self, word: str) -> str:
        pieces = SHAPED_SEGMENT.split(clean_text(word))
        pieces[0::2] = [piece.translate(self._character_codes) for piece in pieces[0::2]]
        pieces[1::2] = map(self._shape_segment, pieces[1::2])
        return "".join(pieces)

    def _measure_word_characters(self, word: str) -> list[float]:
        """Return the advances of the characters of `word` and of a space after it."""
        advances: list[float] = []
        for index, piece in enumerate(SHAPED_SEGMENT.split(word + " ")):
            if index % 2:
                advances += [self.measure_codes(self._word_codes[piece]) / len(piece)] * len(piece)
            else:
                advances += map(self._character_advances.__getitem__, piece)
        return advances

    def _shape_segment(self, text: str) -> str:
        face = self.find_face(text.translate(_JOINERS))
        if face is not None:
            return self._register_clusters(shape_segment(face, text))
        # No face has the whole segment. It becomes one cluster for each character, each from a face that has it.
        characters = text.translate(_JOINERS)
        return self._register_clusters(map_character(self._get_face(character), character) for character in characters)

    def _mirror_code(self, code: int) -> str:
        cluster = self.clusters[code]
        mirrored_text = _MIRRORED_CHARACTERS.get(cluster.text)
        if mirrored_text is None:
            return chr(code)
        mirrored = map_character(self._get_face(mirrored_text), mirrored_text)
        return self._register_clusters([mirrored._replace(advance=cluster.advance)])

    def _register_clusters(self, clusters: Iterable[Cluster]) -> str:
        with _REGISTRATION_LOCK:
            return "".join([self._codes_by_cluster.get(cluster) or self._add_cluster(cluster) for cluster in clusters])

    def _load_ascii(self) -> None:
        """Give each ASCII character its ordinal as its code. Control characters hold unused copies of the space."""
        with _REGISTRATION_LOCK:
            if not self._is_loaded:
                characters = [max(chr(ordinal), " ") for ordinal in range(ASCII_CODE_COUNT)]
                clusters = [map_character(self._get_face(character), character) for character in characters]
                for cluster in clusters:
                    self._add_cluster(cluster)
                self._is_loaded = True

    def _add_cluster(self, cluster: Cluster) -> str:
        x_min, y_min, x_max, y_max = measure_ink(cluster)
        word_class = _classify_character(cluster.text[0])
        right = max(x_max, cluster.advance)
        code = chr(len(self.clusters))
        self.clusters.append(cluster)
        self.metrics.extend(
            (cluster.advance, x_min, right, max(y_max, MIN_ASCENT), max(-y_min, MIN_DESCENT), word_class)
        )
        self._code_advances[code] = cluster.advance
        self._codes_by_cluster[cluster] = code
        return code


def _classify_character(character: str) -> int:
    if character == " ":
        return SPACE_CLASS
    if has_cjk(character):
        return IDEOGRAPH_CLASS
    return MARK_CLASS if COMBINING_MARK.match(character) else LETTER_CLASS
