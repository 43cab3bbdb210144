"""Scan profiles: which effects a kind of scan has, and how often."""

from collections.abc import Callable
from functools import partial

from render.degradation import scan_effects as effects
from render.degradation.scan_effects import Scan
from schemas.boxes import Array

# Effects in the order applied, each with its probability. The tone comes first; see `Scan.ink_areas`.
type ScanProfile = tuple[tuple[Callable[[Scan], None], float], ...]

OFFICE_PROFILE: ScanProfile = (
    (effects.apply_office_tone, 1.0),
    (effects.add_bleed_through, 0.03),
    (effects.add_dust, 0.3),
    (effects.add_pen_marks, 0.04),
    (effects.add_streaks, 0.03),
    (effects.add_fold_lines, 0.1),
    (effects.add_punch_holes, 0.02),
    (effects.add_dark_edges, 0.08),
    (effects.add_paper_texture, 0.05),
    (partial(effects.add_jpeg_artefacts, min_quality=55, max_quality=85), 0.15),
)
ARCHIVE_PROFILE: ScanProfile = (
    (effects.apply_archive_tone, 1.0),
    (effects.add_bleed_through, 0.04),
    (effects.add_speckle, 0.6),
    (effects.add_pen_marks, 0.3),
    (effects.add_faint_stamp, 0.08),
    (effects.add_streaks, 0.2),
    (effects.add_toner_haze, 0.1),
    (effects.add_fold_lines, 0.06),
    (effects.add_punch_holes, 0.17),
    (effects.add_dark_edges, 0.4),
    (effects.add_paper_texture, 0.05),
    (effects.add_jpeg_artefacts, 0.05),
)
SCAN_PROFILES = {"office_scan": OFFICE_PROFILE, "archive_scan": ARCHIVE_PROFILE}


def apply_scan_effects(scan: Scan, profile: ScanProfile = ARCHIVE_PROFILE) -> Array:
    """Return the degraded pixels. `scan.pixels` may be overwritten."""
    for apply_effect, probability in profile:
        if scan.rng.random() < probability:
            apply_effect(scan)
    return scan.pixels
