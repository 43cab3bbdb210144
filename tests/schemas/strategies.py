"""Hypothesis strategies and settings that the geometry tests share."""

import numpy as np
from hypothesis import settings, strategies

GRID_SIZE = 24  # coarse, so that boxes often align, touch and overlap
QUICK = settings(derandomize=True, max_examples=80, deadline=None, database=None)

_INTERVALS = strategies.lists(strategies.integers(0, GRID_SIZE), min_size=2, max_size=2, unique=True).map(sorted)
_BOXES = strategies.tuples(_INTERVALS, _INTERVALS).map(lambda intervals: np.array(intervals).T.ravel())
BOX_ARRAYS = strategies.lists(_BOXES, min_size=1, max_size=12).map(np.array)
