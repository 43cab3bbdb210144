"""The training regimes that a trial compares. The command's help lists them, so this module imports no torch."""

from typing import NamedTuple

_THIRD_COUNT = 3


class Phase(NamedTuple):
    """An interval of training, in thirds of the trial's steps. Each source has an equal share of every batch."""

    sources: tuple[str, ...]
    start: int = 0
    end: int = _THIRD_COUNT

    def count_steps(self, total_steps: int) -> int:
        """Return this phase's share of `total_steps`. Consecutive phases add up to the total exactly."""
        steps_from_start = total_steps * (_THIRD_COUNT - self.start) // _THIRD_COUNT
        steps_from_end = total_steps * (_THIRD_COUNT - self.end) // _THIRD_COUNT
        return steps_from_start - steps_from_end


_REAL = ("real",)
_SYNTHETIC = ("synthetic",)
_BOTH = ("synthetic", "real")
_PRETRAINING = Phase(_SYNTHETIC, end=2)
BLENDED = "blended"  # its weights are interpolated between those before and after its last phase
ARMS = {
    "real": [Phase(_REAL)],
    "synthetic": [Phase(_SYNTHETIC)],
    "synthetic-then-real": [_PRETRAINING, Phase(_REAL, start=2)],
    BLENDED: [_PRETRAINING, Phase(_REAL, start=2)],
    "synthetic-then-mixed": [_PRETRAINING, Phase(_BOTH, start=2)],
    "mixed": [Phase(_BOTH)],
}
DEFAULT_ARMS = [arm for arm in ARMS if arm != "mixed"]
