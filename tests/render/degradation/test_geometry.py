"""Scan geometry."""

from random import Random

import numpy as np
import pytest

from render.degradation.geometry import find_warped_ink_areas, sample_scan_matrix, warp_page
from render.degradation.scan_effects import Scan, apply_archive_tone, apply_office_tone

WIDTH, HEIGHT = 300, 400


def scan_areas(pixels, matrix, areas, seed):
    scan = Scan(warp_page(pixels, matrix, areas), areas, np.zeros((0, 4)), False, 2.5, Random(seed), None)
    (apply_office_tone if seed % 2 else apply_archive_tone)(scan)
    return scan.pixels.astype(int)


@pytest.mark.parametrize("channels", [(), (3,)])
def test_processing_only_ink_areas_equals_processing_the_whole_page(channels):
    for seed in range(40):
        rng = Random(seed)
        pixels = np.full((HEIGHT, WIDTH, *channels), 255, np.uint8)
        for _ in range(seed % 8):
            x, y = rng.randrange(WIDTH), rng.randrange(HEIGHT)
            pixels[y : y + rng.randint(1, 30), x : x + rng.randint(1, 200)] = rng.randrange(100)
        matrix = sample_scan_matrix(rng, np.array([[50, 50, 250, 350]]), WIDTH, HEIGHT)
        expected = scan_areas(pixels, matrix, [np.s_[0:HEIGHT, 0:WIDTH]], seed)
        actual = scan_areas(pixels, matrix, find_warped_ink_areas(pixels, matrix), seed)
        # Interpolation may round by one level differently, which a steep tone curve amplifies.
        assert (abs(actual - expected) > 4).sum() <= 3
