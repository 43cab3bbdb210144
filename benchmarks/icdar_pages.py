"""The ICDAR 2013 PDFs as a COCO set. Half of their pages have no table, so they show a detector's false alarms.

python -m benchmarks.icdar_pages DIRECTORY
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import pypdfium2
from lxml import etree

from benchmarks.common import get_data_directory
from render.backend.raster import encode_png, rasterise_page


def read_table_boxes(pdf, heights):
    """Return the ground-truth boxes by page index, in points from the top left."""
    tables = defaultdict(list)
    for region in etree.parse(pdf.with_name(f"{pdf.stem}-reg.xml")).iter("region"):
        page, box = int(region.get("page")) - 1, region.find("bounding-box")
        x0, y0, x1, y1 = (float(box.get(name)) for name in ("x1", "y1", "x2", "y2"))
        tables[page].append((x0, heights[page] - y1, x1, heights[page] - y0))
    return tables


def write_coco(output_directory):
    images, annotations = [], []
    for pdf in sorted((get_data_directory() / "icdar2013").glob("*.pdf")):
        pages = list(pypdfium2.PdfDocument(pdf))
        tables = read_table_boxes(pdf, [page.get_height() for page in pages])
        for page_index, page in enumerate(pages):
            name, (width, height) = f"{pdf.stem}-{page_index}.png", map(round, page.get_size())
            (output_directory / name).write_bytes(encode_png(rasterise_page(page, width, height)))
            boxes = [[x0, y0, x1 - x0, y1 - y0] for x0, y0, x1, y1 in tables[page_index]]
            annotations += [{"image_id": len(images), "category_id": 1, "bbox": box} for box in boxes]
            images.append({"id": len(images), "file_name": name, "width": width, "height": height})
    coco = {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "table"}]}
    (output_directory / "test.json").write_text(json.dumps(coco))
    print(f"{len(images)} pages, {len({box['image_id'] for box in annotations})} with a table")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    write_coco(Path(sys.argv[1]))
