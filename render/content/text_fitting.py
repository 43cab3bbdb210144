"""Choosing text that fits a length, counted in half-width characters."""

from collections.abc import Callable

from render.text.unicode import measure_length

_ATTEMPT_COUNT = 6


def truncate_text(text: str, max_length: int) -> str:
    """Cut `text` to `max_length` (at least one character), at a space if there is one."""
    if measure_length(text) <= max_length:
        return text
    end = max(1, min(len(text), max_length))
    while end > 1 and measure_length(text[:end]) > max_length:
        end -= 1
    return text[: end + 1].rpartition(" ")[0].rstrip(",;: ") or text[:end]


def sample_fitting_text(max_length: int, used_texts: set[str], *samplers: Callable[[], str]) -> str:
    """Return the first sample that fits `max_length` and is not in `used_texts`, and add it to them.

    `samplers` are tried in order. If every sample fails, return one that fits, or else the shortest one, cut.
    """
    candidates = []
    for sample in samplers:
        for _ in range(_ATTEMPT_COUNT):
            text = sample()
            if measure_length(text) <= max_length and text not in used_texts:
                used_texts.add(text)
                return text
            candidates.append(text)
    fitting_texts = [text for text in candidates if measure_length(text) <= max_length]
    return fitting_texts[-1] if fitting_texts else truncate_text(min(candidates, key=measure_length), max_length)
