"""How well `ingest` finds regions on real pages without labels.

python -m benchmarks.unlabelled [COLLECTION ...] [--split train] [--max-pages N] [--ocr]
"""

import argparse
import json
import re
import time
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

import numpy as np
import pdfplumber
import pypdfium2
from lxml import etree

from benchmarks.common import get_data_directory
from benchmarks.icdar_pages import read_table_boxes
from pipelines.analysis.detector import prepare_detector
from pipelines.downstream.detection.metrics import count_matches
from pipelines.readers.formats import page_xml, pdf, scans
from pipelines.readers.source import Source, SourcePage
from schemas.boxes import compute_hull, find_contained_centres
from schemas.table_totals import extend_tables_over_totals

_BANK_DETAILS = re.compile(r"\b(IBAN|BIC|BLZ)\b")


def read_layouts(reader, path):
    with path.open("rb") as stream:
        records = reader.read_pages(Source(path.name, stream))
        return [record.layout for record in records if isinstance(record, SourcePage)]


def select_boxes(layout, role="table"):
    return np.reshape([region.box for region in layout.regions if region.role == role], (-1, 4))


def count_outcomes(found, expected):
    """Count the boxes, and the pairs that match at IoU 0.5."""
    found, expected = np.reshape(found, (-1, 4)), np.reshape(expected, (-1, 4))
    return Counter(matched=count_matches(found, expected), found=len(found), expected=len(expected))


def format_f1(counts):
    return f"F1 {2 * counts['matched'] / (counts['found'] + counts['expected']):.3f} {dict(counts)}"


def sample_evenly(items, max_count):
    count = min(len(items), max_count or len(items))
    return [items[index * len(items) // count] for index in range(count)]


def measure_icdar(name, arguments):
    """The collection has no splits."""
    counts = {"ingest": Counter(), "pdfplumber": Counter()}
    seconds = Counter()
    for path in sorted((get_data_directory() / name).glob("*.pdf")):
        start_time = time.process_time()
        layouts = read_layouts(pdf, path)
        middle_time = time.process_time()
        with pdfplumber.open(path) as document:
            plumber_tables = [[table.bbox for table in page.find_tables()] for page in document.pages]
        seconds.update(
            ingest=middle_time - start_time, pdfplumber=time.process_time() - middle_time, pages=len(layouts)
        )
        expected = read_table_boxes(path, [layout.height for layout in layouts])
        for page_index, layout in enumerate(layouts):
            counts["ingest"] += count_outcomes(select_boxes(layout), expected[page_index])
            counts["pdfplumber"] += count_outcomes(plumber_tables[page_index], expected[page_index])
    for finder, finder_counts in counts.items():
        milliseconds = 1000 * seconds[finder] / seconds["pages"]
        print(f"{name}, {finder}: tables {format_f1(finder_counts)}; {milliseconds:.0f} CPU ms a page")


def measure_coco(name, arguments):
    """cTDaR is read without OCR by default. The tables of `webinvoices` include their adjoining totals."""
    coco = json.loads((get_data_directory() / name / f"{arguments.split}.json").read_text())
    images = sample_evenly(coco["images"], arguments.max_pages)
    without_ocr = mock.patch("pipelines.readers.scanned_pages.is_tesseract_installed", return_value=False)
    counts = Counter()
    start_time = time.process_time()
    for image in images:
        with without_ocr if name == "ctdar" and not arguments.ocr else nullcontext():
            [layout] = read_layouts(scans, get_data_directory() / name / "images" / Path(image["file_name"]).name)
        if name == "webinvoices":
            layout = layout.replace_boxes(extend_tables_over_totals(layout.boxes, layout.labels, layout.height).boxes)
        expected = np.reshape([one["bbox"] for one in coco["annotations"] if one["image_id"] == image["id"]], (-1, 4))
        counts += count_outcomes(select_boxes(layout), np.c_[expected[:, :2], expected[:, :2] + expected[:, 2:]])
    milliseconds = 1000 * (time.process_time() - start_time) / len(images)
    print(f"{name}, {len(images)} pages: tables {format_f1(counts)}; {milliseconds:.0f} CPU ms a page besides OCR")


def compute_word_hulls(words, frames):
    return [compute_hull(words[is_inside]) for is_inside in find_contained_centres(words, frames) if is_inside.any()]


def measure_rvlcdip(name, arguments):
    """The collection's boxes are loose, so each is replaced by the hull of its words."""
    tables, loose_tables, regions = Counter(), Counter(), Counter()
    paths = sample_evenly(sorted((get_data_directory() / name / arguments.split).glob("*.tif")), arguments.max_pages)
    for path in paths:
        [found] = read_layouts(scans, path)
        [labelled] = read_layouts(page_xml, path.with_name(f"{path.stem}_gt.xml"))
        ocr = etree.parse(path.with_name(f"{path.stem}_ocr.xml")).getroot()
        words = np.reshape([box for box, _ in page_xml.find_words(ocr, "Word")], (-1, 4))
        tables += count_outcomes(select_boxes(found), compute_word_hulls(words, select_boxes(labelled)))
        loose_tables += count_outcomes(select_boxes(found), select_boxes(labelled))
        regions += count_outcomes(found.boxes, compute_word_hulls(words, labelled.boxes))
    print(f"{name}, {len(paths)} pages: tables {format_f1(tables)}; all regions {format_f1(regions)}")
    print(f"{name}, against the boxes as labelled: tables {format_f1(loose_tables)}")


def read_buyer(document):
    """Return the buyer's name and postcode from the XML that a ZUGFeRD invoice embeds."""
    for index in range(document.count_attachments()):
        attachment = document.get_attachment(index)
        if attachment.get_name().lower().endswith(".xml"):
            buyer = etree.fromstring(bytes(attachment.get_data())).find(".//{*}BuyerTradeParty")
            if buyer is not None:
                return [buyer.findtext("{*}Name", ""), buyer.findtext(".//{*}PostcodeCode", "")]
    return []


def count_invoice_outcomes(path, layout):
    document = pypdfium2.PdfDocument(path)
    text_page = document[0].get_textpage()

    def read_texts(boxes):
        bounds = [(x0, layout.height - y1, x1, layout.height - y0) for x0, y0, x1, y1 in boxes]
        return [" ".join(text_page.get_text_bounded(*bound).split()) for bound in bounds]

    [page_text] = read_texts([(0, 0, layout.width, layout.height)])
    buyer = [part.strip() for part in read_buyer(document) if part.strip() and part.strip() in page_text]
    parties = read_texts(select_boxes(layout, "party"))
    return Counter(
        printed=bool(buyer),
        found=bool(buyer) and any(all(part in party for part in buyer) for party in parties),
        bank_tables=sum(bool(_BANK_DETAILS.search(text)) for text in read_texts(select_boxes(layout))),
    )


def measure_invoice_pdfs(name, arguments):
    """A customer is found if one `party` holds its name and postcode, as far as the first page prints them."""
    paths = sorted((get_data_directory() / "formats" / name).glob("*.pdf"))
    counts = sum((count_invoice_outcomes(path, read_layouts(pdf, path)[0]) for path in paths), Counter())
    print(
        f"{name}: the customer is one party on {counts['found']} of {counts['printed']} first pages; "
        f"{counts['bank_tables']} tables hold bank details"
    )


MEASUREMENTS = {
    "icdar2013": measure_icdar,
    "invoice-pdfs": measure_invoice_pdfs,
    "ctdar": measure_coco,
    "webinvoices": measure_coco,
    "rvlcdip": measure_rvlcdip,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collections", nargs="*", choices=MEASUREMENTS, help="default: all")
    parser.add_argument("--split", choices=("train", "test"), default="test")
    parser.add_argument("--max-pages", type=int, help="of each image collection")
    parser.add_argument(
        "--ocr", action="store_true", help="also for ctdar, whose dense pages take several seconds each"
    )
    arguments = parser.parse_args()
    prepare_detector()
    for name in arguments.collections or MEASUREMENTS:
        MEASUREMENTS[name](name, arguments)


if __name__ == "__main__":
    main()
