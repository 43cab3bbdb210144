"""Docling: a `DoclingDocument` as `<split>/<document>.json`, beside its page images `<id>.png`.

Each region is an item of its own page, so that a page's DocTags describe that page's image.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from docling_core.types.doc import (
    BoundingBox,
    ContentLayer,
    DocItem,
    DocItemLabel,
    DoclingDocument,
    FloatingItem,
    ImageRef,
    ListGroup,
    ProvenanceItem,
    Size,
    TableData,
)

from pipelines.exporters.context import ExportContext, IndexParts
from pipelines.exporters.data_file import DataFile
from pipelines.exporters.documents import export_document_images
from schemas.boxes import Box
from schemas.rows import PageRow
from schemas.serializers.blocks import BLOCK_COLUMNS, RUNNING_ROLES, Block, build_page_blocks, parse_list_item
from schemas.serializers.grid import Grid, order_left_to_right

_COLUMNS = (*BLOCK_COLUMNS, "regions.box", "tables.cells.box")
_TEXT_LABELS = {
    "title": DocItemLabel.TITLE,
    "heading": DocItemLabel.SECTION_HEADER,
    "caption": DocItemLabel.CAPTION,
    "footnote": DocItemLabel.FOOTNOTE,
    "formula": DocItemLabel.FORMULA,
    "page_header": DocItemLabel.PAGE_HEADER,
    "page_footer": DocItemLabel.PAGE_FOOTER,
}
_PICTURE_ROLES = frozenset({"figure", "logo", "stamp", "signature", "barcode"})
# `grid` repeats every cell and is computed again on loading.
_EXCLUDED_FIELDS = {"tables": {"__all__": {"data": {"grid"}}}}


def write_pages(context: ExportContext, data_file: DataFile) -> IndexParts:
    for part in export_document_images(context, data_file, _COLUMNS):
        if part.is_first:
            document = build_document(part.rows + part.later_rows, context.dpi)
            text = document.model_dump_json(by_alias=True, exclude_none=True, exclude=_EXCLUDED_FIELDS)
            context.writer.write(f"{data_file.split}/{document.name}.json", text.encode())
    return {}


def build_document(rows: Sequence[PageRow], dpi: int) -> DoclingDocument:
    """Return the document of the pages `rows`. Coordinates are image pixels from the top left."""
    document = DoclingDocument(name=rows[0]["document"])
    for row in rows:
        size = Size(width=row["width"], height=row["height"])
        image = ImageRef(mimetype="image/png", dpi=dpi, size=size, uri=Path(f"{row['id']}.png"))
        document.add_page(row["page"] + 1, size, image)
        _PageBuilder(document, row).add_blocks()
    return document


class _PageBuilder:
    """Adds the regions of one page to a document."""

    def __init__(self, document: DoclingDocument, row: PageRow) -> None:
        self._document = document
        self._row = row
        self._list_group: ListGroup | None = None

    def add_blocks(self) -> None:
        blocks = build_page_blocks(self._row)
        items = list(map(self._add_block, blocks))
        for block, item in zip(blocks, items, strict=True):
            parent = None if block.parent is None else items[block.parent]
            if item and isinstance(parent, FloatingItem):
                references = parent.captions if block.role == "caption" else parent.footnotes
                references.append(item.get_ref())

    def _add_block(self, block: Block) -> DocItem | None:
        """Return the item, or None for a list or an empty region."""
        if block.role == "list" and block.texts:
            self._add_list_items(block)
            return None
        self._list_group = None
        if block.grid:
            return self._document.add_table(_build_table_data(block.grid), prov=self._locate_block(block))
        if block.role not in _PICTURE_ROLES:
            return self._add_text(block) if block.texts else None
        picture = self._document.add_picture(prov=self._locate_block(block))
        if block.texts:
            self._add_text(block, picture)
        return picture

    def _add_text(self, block: Block, parent: DocItem | None = None) -> DocItem:
        text = " ".join(block.texts)
        label = _TEXT_LABELS.get(block.role, DocItemLabel.TEXT)
        layer = ContentLayer.FURNITURE if block.role in RUNNING_ROLES else ContentLayer.BODY
        provenance = self._locate_block(block, len(text))
        return self._document.add_text(label, text, prov=provenance, parent=parent, content_layer=layer)

    def _add_list_items(self, block: Block) -> None:
        """Consecutive list regions are one list."""
        self._list_group = self._list_group or self._document.add_list_group()
        for text, box in zip(block.texts, self._list_item_boxes(block), strict=True):
            item = parse_list_item(text)
            provenance = self._build_provenance(box, len(item.text))
            self._document.add_list_item(item.text, item.is_enumerated, item.marker, text, provenance, self._list_group)

    def _list_item_boxes(self, block: Block) -> list[list[float]]:
        """Return the hull of each item's lines."""
        boxes: list[list[float]] = []
        is_new_item = True
        for line in self._row["lines"]:
            if line["region"] == block.region:
                boxes.append(line["box"] if is_new_item else list(Box(*boxes.pop()).union(Box(*line["box"]))))
                is_new_item = line["ending"] == "break"
        return boxes

    def _locate_block(self, block: Block, text_length: int = 0) -> ProvenanceItem:
        return self._build_provenance(self._row["regions"][block.region]["box"], text_length)

    def _build_provenance(self, box: list[float], text_length: int) -> ProvenanceItem:
        bounding_box = BoundingBox(**_name_sides(box))
        return ProvenanceItem(page_no=self._row["page"] + 1, bbox=bounding_box, charspan=(0, text_length))


def _build_table_data(grid: Grid) -> TableData:
    """Columns are numbered from the left, as TableFormer predicts them."""
    cells = [
        {
            "text": cell["text"],
            "bbox": _name_sides(cell["box"]),
            "row_span": cell["row_span"],
            "col_span": cell["column_span"],
            "start_row_offset_idx": cell["row"],
            "end_row_offset_idx": cell["row"] + cell["row_span"],
            "start_col_offset_idx": cell["column"],
            "end_col_offset_idx": cell["column"] + cell["column_span"],
            "column_header": cell["header"],
            "row_section": grid.is_section_cell(cell),
        }
        for cell in order_left_to_right(grid).cells
    ]
    return TableData.model_validate({"table_cells": cells, "num_rows": len(grid.rows), "num_cols": grid.column_count})


def _name_sides(box: list[float]) -> dict[str, Any]:
    left, top, right, bottom = box
    return {"l": left, "t": top, "r": right, "b": bottom}
