"""Separate files: `<split>/<id>.png`, `.pdf` and `.json` for each page."""

import io
from itertools import groupby

import pypdfium2

from pipelines import storage
from pipelines.exporters.context import ExportContext, IndexParts
from pipelines.exporters.data_file import DataFile
from pipelines.exporters.page_json import LABEL_COLUMNS, encode_page_json
from render.backend.raster import PDFIUM_LOCK


def write_pages(context: ExportContext, data_file: DataFile) -> IndexParts:
    all_pages = data_file.read_pages([*LABEL_COLUMNS, "pdf", "pdf_page"])
    for pdf_name, pages in groupby(all_pages, lambda page: page.row["pdf"]):
        shard_pdf = storage.read_bytes(storage.join_path(context.dataset_path, pdf_name))
        with PDFIUM_LOCK, pypdfium2.PdfDocument(shard_pdf) as document:
            for row, split, png in pages:
                stem = f"{split}/{row['id']}"
                labels = encode_page_json(row | {"pdf": f"{row['id']}.pdf", "pdf_page": 0}, context.selection)
                context.writer.write(f"{stem}.pdf", _extract_page(document, row["pdf_page"]))
                context.writer.write(f"{stem}.png", png)
                context.writer.write(f"{stem}.json", labels)
    return {}


def _extract_page(document: pypdfium2.PdfDocument, page_index: int) -> bytes:
    buffer = io.BytesIO()
    with pypdfium2.PdfDocument.new() as extract:
        extract.import_pages(document, [page_index])
        extract.save(buffer)
    return buffer.getvalue()
