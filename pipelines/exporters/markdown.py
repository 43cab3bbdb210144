"""Markdown: `<split>/<id>.md` beside `<id>.png` for each page, and `documents/<split>/<document>.md`."""

from pipelines.exporters.context import ExportContext, IndexParts
from pipelines.exporters.data_file import DataFile
from pipelines.exporters.documents import export_document_images
from schemas.serializers.blocks import BLOCK_COLUMNS, build_page_blocks
from schemas.serializers.document import join_pages, join_paragraphs
from schemas.serializers.markdown import format_markdown


def write_pages(context: ExportContext, data_file: DataFile) -> IndexParts:
    for part in export_document_images(context, data_file, BLOCK_COLUMNS):
        pages = list(map(build_page_blocks, part.rows))
        for row, blocks in zip(part.rows, pages, strict=True):
            context.writer.write(f"{data_file.split}/{row['id']}.md", format_markdown(join_paragraphs(blocks)).encode())
        if part.is_first:
            first_row = part.rows[0]
            pages += map(build_page_blocks, part.later_rows)
            text = format_markdown(join_pages(pages, first_row["kind"]))
            context.writer.write(f"documents/{data_file.split}/{first_row['document']}.md", text.encode())
    return {}
