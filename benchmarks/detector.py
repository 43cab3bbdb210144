"""Scores a detector on real pages, and times it.

    python -m benchmarks.detector [--model tables] [--split test] [--picture errors.png] [COLLECTION...]

Each collection is a directory under PAGEFOUNDRY_DATA with `<split>.json`. Choose settings on `--split train`.
"""

import argparse
import os
import time
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import torch

from pipelines.downstream.detection.coco_pages import read_coco_pages
from pipelines.downstream.detection.inference import load_detector
from pipelines.downstream.detection.metrics import count_matches
from render.preview import build_contact_sheet

COLLECTIONS = ("ctdar", "pod2017", "webinvoices", "rvlcdip")
COLLECTIONS_WITH_TOTALS = {"webinvoices"}
TILE_HEIGHT = 400  # pixels
MAX_TILE_COUNT = 18


def draw_errors(detector, pages, totals_in_table):
    """Yield the pages with an error at IoU 0.7: labelled tables in green, detections in red."""
    for page in pages:
        tables = [
            one.box for one in detector.detect(page.pixels, totals_in_table=totals_in_table) if one.role == "table"
        ]
        detected = np.reshape(tables, (-1, 4))
        if not count_matches(detected, page.tables, 0.7) == len(detected) == len(page.tables):
            tile = cv2.cvtColor(page.pixels, cv2.COLOR_GRAY2BGR)
            for boxes, colour in ((page.tables, (0, 170, 0)), (detected, (0, 0, 255))):
                for x0, y0, x1, y1 in boxes.astype(int).tolist():
                    cv2.rectangle(tile, (x0, y0), (x1, y1), colour, 3)
            yield cv2.resize(tile, (TILE_HEIGHT * 3 // 4, TILE_HEIGHT), interpolation=cv2.INTER_AREA)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collections", nargs="*", default=COLLECTIONS)
    parser.add_argument("--model", default="tables")
    parser.add_argument("--split", default="test")
    parser.add_argument("--stride", type=int, default=1, help="use every nth page")
    parser.add_argument("--picture", help="write pages with errors to this PNG file")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    detector = load_detector(arguments.model)
    tiles = []
    for name in arguments.collections:
        path = Path(os.environ["PAGEFOUNDRY_DATA"], name, f"{arguments.split}.json")
        pages = read_coco_pages(str(path))[:: arguments.stride]
        totals_in_table = name in COLLECTIONS_WITH_TOTALS
        start = time.process_time()
        scores = detector.score_pages(pages, totals_in_table)
        milliseconds = 1000 * (time.process_time() - start) / len(pages)
        empty_count = sum(not len(page.tables) for page in pages)
        summary = ", ".join(f"{key} {value:.1f}" for key, value in scores.items())
        print(f"{name}: {summary} of {empty_count} pages without a table; {milliseconds:.0f} ms a page", flush=True)
        if arguments.picture:
            errors = draw_errors(detector, pages, totals_in_table)
            tiles += islice(errors, MAX_TILE_COUNT // len(arguments.collections))
    if tiles:
        Path(arguments.picture).write_bytes(build_contact_sheet(tiles, 6))


if __name__ == "__main__":
    main()
