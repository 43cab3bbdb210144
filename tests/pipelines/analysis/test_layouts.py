"""The correction of given detections by a page's words and rules. No network runs here."""

from dataclasses import replace

import numpy as np
import pytest

from pipelines.analysis.invoices import has_invoice_wording
from pipelines.analysis.layouts import PageEvidence, find_layouts
from pipelines.analysis.phrases import find_phrases, select_outside
from pipelines.analysis.primitives import Primitives
from pipelines.downstream.detection.config import CLASSES
from pipelines.downstream.detection.predictions import Detection
from schemas.boxes import Box

SENTENCE = "the survey was repeated in the spring of that year"


def build_page(lines, rules=(), **fields):
    """Each of `lines` is a left edge, a top and a text. Characters are 5 by 9 points."""
    boxes, texts = [], []
    for x, y, text in lines:
        for word in text.split():
            boxes.append((x, y, x + 5 * len(word), y + 9))
            texts.append(word)
            x += 5 * len(word) + 4
    words, rules = (np.reshape(values, (-1, 4)).astype(float) for values in (boxes, rules))
    return Primitives(612, 792, words, texts, np.zeros(len(texts), bool), rules, **fields)


def build_rows(top, row_count, cells=("Pumice", "12", "10.50", "20.50"), xs=(70, 300, 390, 480)):
    return [(x, top + 16 * row, cell) for row in range(row_count) for x, cell in zip(xs, cells, strict=True)]


def build_grid(xs, ys):
    return [(x, ys[0], x, ys[-1]) for x in xs] + [(xs[0], y, xs[-1], y) for y in ys]


def analyse_page(page, *detections):
    detections = [Detection(role, Box(*box), score) for role, box, score in detections]
    [(layout, _)] = find_layouts([PageEvidence(page, detections, np.eye(3), (612, 792))])
    return layout


def list_frames(layout, role="table"):
    return [region.box for region in layout.regions if region.role == role]


@pytest.mark.parametrize(
    ("text", "expected_for_scan", "expected_for_pdf"),
    [
        ("Facture 12,50", True, True),
        ("Счёт 12,50", True, True),
        ("請 求 書 500 円", True, True),
        ("INVOICE", True, False),
        ("For services rendered $500", True, False),
        ("Springfield, Illinois 62704", False, False),
        ("Cost of manufacture 12.50", False, False),
        ("Total revenue $500", False, False),
    ],
)
def test_has_invoice_wording_needs_less_of_a_scan(text, expected_for_scan, expected_for_pdf):
    assert has_invoice_wording([build_page([(80, 300, text)], is_scanned=True)]) == expected_for_scan
    assert has_invoice_wording([build_page([(80, 300, text)])]) == expected_for_pdf


@pytest.mark.parametrize("detection", [("table", (40, 280, 560, 420), 0.8), ("table", (72, 301, 500, 387), 0.2)])
def test_find_layouts_fits_a_table_to_its_words_and_rules(detection):
    page = build_page([(70, 282, SENTENCE), *build_rows(300, 6)], [(66, 296, 510, 296), (66, 393, 510, 393)])
    assert list_frames(analyse_page(page, detection)) == [(66, 296, 510, 393)]


def test_find_layouts_needs_a_confident_detection_for_a_table_without_numbers():
    page = build_page(build_rows(300, 3, ("Pumice", "grey"), (70, 300)))
    assert list_frames(analyse_page(page, ("table", (60, 290, 340, 350), 0.2))) == []
    assert list_frames(analyse_page(page, ("table", (60, 290, 340, 350), 0.8))) == [(70, 300, 320, 341)]


def test_find_layouts_vetoes_columns_of_prose():
    page = build_page(build_rows(100, 20, ("a survey was run in that year",) * 3, (60, 230, 400)))
    assert analyse_page(page, ("table", (50, 90, 560, 430), 0.9)).labels == ["paragraph"] * 3


def test_find_layouts_splits_a_detection_between_grids():
    ys = [296, 312, 328, 344]
    page = build_page(build_rows(300, 3), build_grid([60, 290, 330], ys) + build_grid([380, 470, 520], ys))
    frames = list_frames(analyse_page(page, ("table", (50, 290, 530, 350), 0.8)))
    assert frames == [(60, 296, 330, 344), (380, 296, 520, 344)]


def test_find_layouts_adds_a_missed_grid_unless_it_is_a_detected_figure():
    page = build_page(build_rows(300, 3), build_grid([60, 290, 380, 470, 520], [296, 312, 328, 344]))
    assert list_frames(analyse_page(page)) == [(60, 296, 520, 344)]
    assert list_frames(analyse_page(page, ("figure", (50, 290, 530, 350), 0.8))) == []


def test_find_layouts_includes_row_labels_beside_a_grid():
    page = build_page(
        build_rows(300, 4, xs=(240, 300, 390, 480)), build_grid([290, 380, 470, 520], range(296, 361, 16))
    )
    assert list_frames(analyse_page(page, ("table", (230, 290, 530, 365), 0.8))) == [(240, 296, 520, 360)]


def test_find_layouts_splits_stacked_tables_at_their_titles():
    lines, rules = [], []
    for top in (100, 180):
        lines += [(70, top, "Returns"), *build_rows(top + 16, 1, ("Item", "Bags", "Mass", "Value"))]
        lines += build_rows(top + 32, 3)
        rules += [(66, y, 510, y) for y in (top + 13, top + 76)]
    frames = list_frames(analyse_page(build_page(lines, rules), ("table", (60, 112, 520, 260), 0.8)))
    assert frames == [(66, 113, 510, 176), (66, 193, 510, 256)]


def test_find_layouts_joins_a_header_that_was_detected_separately():
    page = build_page(build_rows(284, 1, ("Item", "Bags", "Mass", "Value")) + build_rows(300, 6))
    layout = analyse_page(page, ("table", (60, 298, 520, 395), 0.8), ("table", (60, 280, 520, 296), 0.5))
    assert list_frames(layout) == [(70, 284, 505, 389)]


def test_find_layouts_names_the_parts_of_an_invoice():
    parts = {
        "key_values": [(420, 130, "Invoice No: 4000"), (420, 143, "Date: 03/04/2021")],
        "party": [(70, 170, "Sample Stores Inc."), (70, 196, "12 Mill Road"), (70, 222, "Springfield, IL 62704")],
        "table": build_rows(320, 5),
        "totals": [(390, 400, "Total"), (480, 400, "99.50")],
        "letterhead": [(70, 730, "IBAN XX00 0000 Telephone 555 0100")],
    }
    page = build_page([line for lines in parts.values() for line in lines])
    layout = analyse_page(page, ("table", (60, 310, 520, 415), 0.8), ("table", (60, 720, 520, 750), 0.7))
    assert layout.kind == "invoice"
    assert sorted(layout.labels) == sorted(parts)
    assert {region.role: region.box.x0 for region in layout.regions} == {role: parts[role][0][0] for role in parts}


def test_find_layouts_joins_distant_totals_that_the_detector_counts_with_the_table():
    lines = [(70, 100, "Invoice"), *build_rows(320, 3), (390, 500, "Due"), (480, 500, "99.50"), (70, 520, "Thank you")]
    table, outline = ("table", (60, 310, 520, 365), 0.8), ("table_with_totals", (60, 310, 520, 515), 0.7)
    assert list_frames(analyse_page(build_page(lines), table)) == [(70, 320, 505, 361)]
    layout = analyse_page(build_page(lines), table, outline)
    assert list_frames(layout) == [(70, 320, 505, 491)]
    assert list_frames(layout, "totals") == [(390, 500, 505, 509)]


def test_find_layouts_takes_invoice_roles_from_the_detector_without_text():
    page = build_page([(70, 170, "x x x"), (420, 130, "x x")], is_scanned=True, has_text=False)
    layout = analyse_page(page, ("party", (60, 160, 120, 190), 0.6), ("key_values", (410, 120, 460, 150), 0.6))
    assert (layout.kind, sorted(layout.labels)) == ("invoice", ["key_values", "party"])
    assert [region.fill for region in layout.regions] == [None, None]


def test_find_layouts_covers_every_phrase_of_a_random_page():
    vocabulary = ["Invoice", "Total", "12.50", "iv)", "12.", "Table 1", ": 40", "Date:", "word", "62704 Town"]
    for seed in range(100):
        rng = np.random.default_rng(seed)
        cells = rng.integers(0, [rng.choice([1, 3, 8]), rng.choice([1, 4, 25])], (rng.choice([0, 1, 2, 5, 12, 60]), 2))
        lines = [(x, y, rng.choice(vocabulary)) for x, y in (cells * (60, 14) + (20, 300)).tolist()]
        starts = rng.uniform(0, 300, (rng.choice([0, 12]), 2))
        rules = np.c_[starts, starts + np.where(rng.random((len(starts), 1)) < 0.5, (300, 1), (1, 300))]
        page = replace(build_page(lines, rules), is_scanned=seed % 2 == 1)
        boxes = np.sort(rng.uniform((0, 280), (520, 680), (6, 2, 2)), 1).reshape(-1, 4).tolist()
        roles = ["table"] * 3 + rng.choice(CLASSES[2:], 3).tolist()
        layout = analyse_page(page, *zip(roles, boxes, rng.random(6).tolist(), strict=True))
        assert all(region.box.area > 0 for region in layout.regions), seed
        assert select_outside(find_phrases(page), layout.boxes + (-1, -1, 1, 1)) == [], seed
