"""Builds documents for typesetting tests, and checks that their labels are true."""

from functools import cache
from random import Random

import numpy as np

from render.content.locale import load_locale
from render.labels import PageRecord
from render.page_mapping import PageMapping
from render.text.fonts import FontLibrary
from render.theme.loading import load_theme
from render.theme.sampling import sample_document_style
from render.typesetting.context import DocumentContext
from schemas.boxes import compute_areas, compute_intersection_areas, find_contained_centres

GLYPH_OVERHANG = 0.3  # of a word's height; italic and accented glyphs reach past their advance
WORDLESS_ROLES = {"figure", "logo", "signature", "stamp", "barcode", "rule", "other"}


@cache
def load_fonts(locale_name="en_US"):
    locale = load_locale(locale_name)
    return FontLibrary(locale.script, locale.required_characters)


def build_context(layouts, theme="base", seed=0, locale_name="en_US", **options):
    rng = Random(seed)
    fonts = load_fonts(locale_name)
    style = sample_document_style(load_theme(theme) if isinstance(theme, str) else theme, fonts, rng)
    return DocumentContext(layouts, style, load_locale(locale_name), fonts, rng, **options)


def build_labels(canvas, region_count):
    """Return the labels of `canvas` in points."""
    return PageRecord(canvas, region_count).build_labels(PageMapping(np.eye(3)), canvas.width, canvas.height)


def assert_cells_match_words(labels):
    words = labels.words
    for table in labels.tables:
        indices = np.flatnonzero(words.line_regions[words.lines] == table.region)
        covered = np.zeros((len(table.rows), len(table.columns)), int)
        for (row, column, row_span, column_span, _), text, inside in zip(
            table.spans, table.texts, find_contained_centres(words.boxes[indices], table.boxes), strict=True
        ):
            covered[row : row + row_span, column : column + column_span] += 1
            assert "".join(words.texts[index] for index in indices[inside]) == "".join(text.split())
        assert (covered == 1).all()


def assert_labels_are_true(page):
    """Check that regions have words, that words stay in their region and off each other, and that grids are exact."""
    regions = page.layout.regions
    labels = build_labels(page.canvas, len(regions))
    boxes = labels.words.boxes
    word_regions = labels.words.line_regions[labels.words.lines]
    for index, region in enumerate(regions):
        assert region.role in WORDLESS_ROLES or index in word_regions, region
    assert [table.region for table in labels.tables] == [
        i for i, region in enumerate(regions) if region.role == "table"
    ]

    frames = page.layout.boxes
    if page.canvas.mirrored:
        frames[:, [0, 2]] = page.layout.width - frames[:, [2, 0]]
    overhangs = ((boxes - frames[word_regions]) * (-1, -1, 1, 1)).max(1, initial=0)
    outside = overhangs > 1 + GLYPH_OVERHANG * (boxes[:, 2:] - boxes[:, :2]).min(1)
    assert not outside.any(), [(labels.words.texts[i], regions[word_regions[i]]) for i in np.flatnonzero(outside)[:3]]

    areas = compute_areas(boxes)
    overlaps = np.triu(compute_intersection_areas(boxes, boxes), 1) > 0.35 * np.minimum.outer(areas, areas)
    assert not overlaps.any(), [
        (labels.words.texts[i], labels.words.texts[j], regions[word_regions[i]].role)
        for i, j in np.argwhere(overlaps)[:3]
    ]
    assert_cells_match_words(labels)
    return labels
