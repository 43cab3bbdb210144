"""Group words into phrases, and phrases into lines."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from pipelines.analysis.primitives import Primitives, label_touching_boxes
from schemas.boxes import Array, Box, compute_group_hulls, find_contained_centres

LIST_MARKER = re.compile(r"[^\w\s$€£(<+]{1,2}|[o§]|\(?(\d{1,2}|[a-zA-Z]|[ivxIVX]{1,4})[.)]|\[\d{1,3}\]")
CAPTION = re.compile(
    r"(?i)(tab(le|elle|leau|la|ela|\.)|таблица|(?P<figure>fig(ure|ura|\.)|chart|abb(ildung|\.)|рис(унок|\.))|exhibit)"
    r"\s*[A-Z]{0,3}[-.]?\s?[\dIVX]"
)
MIN_SENTENCE_WORDS = 8
_NUMBER = re.compile(r"(?i)[-–−+<>(\[$€£¥\s]*\d[\d\s.,:/%)\]*±–-]*\w{0,3}[$€£]?|[-–—]+|n\.?/?a\.?")
_MAX_WORD_GAP, _MAX_SCANNED_WORD_GAP = 0.95, 1.4  # in word heights; a scan's boxes exclude side bearings
_LINE_INSET = 0.35  # share of a word's height removed above and below, so that lines do not touch
_MIN_DIVIDER_LENGTH, _MAX_DIVIDER_THICKNESS = 6, 4


class Phrase(NamedTuple):
    """Words on one line with at most a wide space between them. `size` is their median height."""

    box: Box
    text: str
    word_count: int
    size: float
    is_bold: bool

    @property
    def is_numeric(self) -> bool:
        return _NUMBER.fullmatch(self.text) is not None


def find_phrases(page: Primitives) -> list[Phrase]:
    """Return the phrases from the top of the page down. A vertical rule ends a phrase."""
    if not len(page.words):
        return []
    widths, heights = (page.words[:, 2:] - page.words[:, :2]).T
    is_vertical = (heights > 2 * widths) & (heights > 2.5 * np.median(heights))
    sizes: Array = np.where(is_vertical, widths, heights)
    rule_widths, rule_heights = (page.rules[:, 2:] - page.rules[:, :2]).T
    dividers = page.rules[(rule_heights > _MIN_DIVIDER_LENGTH) & (rule_widths < _MAX_DIVIDER_THICKNESS)]
    dividers[:, ::2] = dividers[:, ::2].mean(1, keepdims=True)
    margin = (_MAX_SCANNED_WORD_GAP if page.is_scanned else _MAX_WORD_GAP) / 2
    groups = label_touching_boxes(page.words + sizes[:, None] * (-margin, _LINE_INSET, margin, -_LINE_INSET), dividers)
    members: list[list[int]] = [[] for _ in range(groups.max() + 1)]
    for index in np.argsort(page.words[:, 0], kind="stable").tolist():
        members[groups[index]].append(index)
    phrases = []
    for box, indices in zip(compute_group_hulls(page.words, groups).tolist(), members, strict=True):
        text = " ".join(page.texts[index] for index in indices).strip()
        size = sorted(sizes[indices].tolist())[len(indices) // 2]
        phrases.append(Phrase(Box(*box), text, len(indices), size, bool(page.is_bold[indices].all())))
    return sorted(phrases, key=lambda phrase: (phrase.box.y0, phrase.box.x0))


def stack_boxes(phrases: Sequence[Phrase]) -> Array:
    return np.fromiter(chain.from_iterable(phrase.box for phrase in phrases), float).reshape(-1, 4)


def compute_extent(phrases: Iterable[Phrase]) -> Box:
    x0, y0, x1, y1 = zip(*(phrase.box for phrase in phrases), strict=True)
    return Box(min(x0), min(y0), max(x1), max(y1))


def select_inside(phrases: Sequence[Phrase], frame: Box) -> list[Phrase]:
    """Return the phrases whose centre lies in `frame`."""
    is_inside = find_contained_centres(stack_boxes(phrases), np.array([frame]))[0]
    return list(compress(phrases, is_inside.tolist()))


def select_outside(phrases: Sequence[Phrase], frames: Sequence[Box]) -> list[Phrase]:
    """Return the phrases whose centre lies in none of `frames`."""
    is_inside = find_contained_centres(stack_boxes(phrases), np.reshape(frames, (-1, 4))).any(0)
    return list(compress(phrases, (~is_inside).tolist()))


def group_lines(phrases: Iterable[Phrase]) -> list[list[Phrase]]:
    """Return the lines from top to bottom, each from left to right."""
    lines: list[list[Phrase]] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.box.y0 + phrase.box.y1):
        if lines and (phrase.box.y0 + phrase.box.y1) / 2 < lines[-1][0].box.y1:
            lines[-1].append(phrase)
        else:
            lines.append([phrase])
    return [sorted(line) for line in lines]


def join_text(phrases: Iterable[Phrase]) -> str:
    return "\n".join(" ".join(phrase.text for phrase in line) for line in group_lines(phrases))
