"""Combine the detector's figures and text regions with the shapes and blocks of text that the page has."""

from functools import reduce

import numpy as np

from pipelines.analysis.block_joining import MIN_COVERED_SHARE, join_detected_blocks, join_spaced_lines
from pipelines.analysis.blocks import Block, find_blocks, infer_text_role
from pipelines.analysis.detector import MIN_CONFIDENT_SCORE
from pipelines.analysis.invoices import infer_invoice_role, join_keys_and_values
from pipelines.analysis.phrases import Phrase, compute_extent, select_inside
from pipelines.analysis.primitives import Primitives, compute_covered_share
from pipelines.downstream.detection.predictions import Detection
from pipelines.readers.limits import MAX_REGIONS_PER_PAGE, check_limit
from schemas.boxes import Box, compute_ious

_MARK_ROLES = frozenset({"logo", "signature", "stamp", "barcode"})
_INVOICE_TEXT_ROLES = frozenset({"letterhead", "party", "key_values", "totals", "form", "other", "title"})
_REPORT_TEXT_ROLES = frozenset({"paragraph", "list", "formula", "contents", "caption", "footnote"})
_MAX_FIGURE_TEXT_SHARE = 0.25  # of a figure's area
_MIN_ROLE_IOU = 0.5
_MIN_INVOICE_SCORE = 0.2
_MAX_SPECK_CHARACTERS, _MAX_SPECK_AREA = 1, 300


def find_figures(
    page: Primitives,
    phrases: list[Phrase],
    shapes: list[Box],
    detections: list[Detection],
    occupied: list[Box],
    is_invoice: bool,
) -> list[tuple[str, Box]]:
    """Return the roles and frames of the figures and marks that lie outside the `occupied` frames.

    `shapes` are the figures that the page's drawings suggest. A detected figure joins those that it covers.
    """
    frames = list(shapes)
    confident = [one for one in detections if one.score >= MIN_CONFIDENT_SCORE]
    for box in (one.box for one in confident if one.role == "figure" and not is_invoice):
        inside = select_inside(phrases, box)
        parts = [frame for frame in frames if compute_covered_share(frame, box) > MIN_COVERED_SHARE]
        is_text = sum(phrase.box.area for phrase in inside) > _MAX_FIGURE_TEXT_SHARE * box.area
        if is_text or any(frame.intersects(box) for frame in [*frames, *occupied] if frame not in parts):
            continue
        if parts or _has_drawing(page, box):
            frames = [frame for frame in frames if frame not in parts]
            frames.append(reduce(Box.union, [*parts, *(phrase.box for phrase in inside)] if parts else [box]))
    marks = [one for one in confident if one.role in _MARK_ROLES]
    figures = []
    for frame in frames:
        if all(max(compute_covered_share(frame, box), compute_covered_share(box, frame)) < 0.5 for box in occupied):
            roles = (mark.role for mark in marks if compute_covered_share(frame, mark.box) > MIN_COVERED_SHARE)
            figures.append((next(roles, "logo") if is_invoice else "figure", frame))
    return figures


def _has_drawing(page: Primitives, frame: Box) -> bool:
    shapes = np.concatenate([page.rules, page.panels, page.pictures, page.curves])
    return any(frame.intersects(Box(*shape)) for shape in shapes.tolist())


def find_text_regions(
    page: Primitives, phrases: list[Phrase], detections: list[Detection], occupied: list[Box], is_invoice: bool
) -> list[tuple[str, Box]]:
    """Return roles and frames that hold all `phrases` but a scan's specks. Raise InputError if there are too many.

    A detection joins the blocks that it covers, and names them where their words and style do not.
    """
    if not phrases:
        return []
    roles = _INVOICE_TEXT_ROLES if is_invoice else _REPORT_TEXT_ROLES
    min_score = _MIN_INVOICE_SCORE if is_invoice else MIN_CONFIDENT_SCORE
    proposals = [one for one in detections if one.role in roles and one.score >= min_score]
    blocks = find_blocks(phrases, is_invoice, page.is_scanned)
    if page.is_scanned and page.has_text:
        blocks = [block for block in blocks if not _is_speck(block, is_invoice)]
    check_limit(len(blocks), MAX_REGIONS_PER_PAGE, "regions on a page")
    if page.is_scanned:
        blocks = join_detected_blocks(blocks, [proposal.box for proposal in proposals], occupied)
    if is_invoice:
        blocks = join_spaced_lines(join_keys_and_values(blocks), occupied, page.is_scanned)
    body_size = float(np.median(page.words[:, 3] - page.words[:, 1]))
    regions = []
    for block in blocks:
        box = compute_extent(block)
        text_role = infer_text_role(block, page.height, body_size)
        if is_invoice:
            detected = (one.role for one in proposals if compute_covered_share(box, one.box) > MIN_COVERED_SHARE)
            role = infer_invoice_role(block, page.height) or next(detected, text_role)
        else:
            ious = compute_ious(np.array([box]), np.reshape([one.box for one in proposals], (-1, 4)))[0]
            is_detected = text_role == "paragraph" and ious.max(initial=0) > _MIN_ROLE_IOU
            role = proposals[ious.argmax()].role if is_detected else text_role
        regions.append((role, box))
    return regions


def _is_speck(block: Block, is_invoice: bool) -> bool:
    """Return whether the block of a scan is a mark in which OCR found hardly any letter or digit.

    Outside invoices, a large one is more likely text that OCR could not read.
    """
    character_count = sum(character.isalnum() for phrase in block for character in phrase.text)
    return character_count <= _MAX_SPECK_CHARACTERS and (is_invoice or compute_extent(block).area < _MAX_SPECK_AREA)
