"""Google Document AI's `Document` JSON: tables, paragraphs, and the entities of the invoice parser.

Protocol Buffers JSON omits fields that are 0, writes 64-bit integers as strings, and names fields in either
lowerCamelCase or snake_case.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from typing import Any

from pipelines.readers.geometry import compute_polygon_box, contains_centre
from pipelines.readers.limits import MAX_PAGES_PER_FILE, MAX_REGIONS_PER_PAGE, check_limit
from pipelines.readers.parsing import load_json
from pipelines.readers.source import Source, SourcePage, Word, add_text_statistics, build_document_page, build_region
from schemas.boxes import Box
from schemas.errors import InputError
from schemas.layout import Layout, Region
from schemas.roles import TABLE

# The label of a paragraph that contains an entity, by the entity's type.
_ENTITY_LABELS = {
    TABLE: r"line_item$",
    "letterhead": r"supplier_",
    "party": r"receiver_|ship_to_|remit_to_",
    "totals": r"total_|vat$|net_amount|freight_amount|amount_",
    "key_values": r"invoice_(id|date)|due_date|delivery_date|purchase_order",
}
_SHARD_SUFFIX = re.compile(r"-\d+\.\w+$")
_Message = dict[str, Any]


def read_pages(source: Source) -> Iterator[SourcePage]:
    """The file holds a `Document`, or a `ProcessResponse` that wraps one."""
    content = load_json(source.stream)
    document = content.get("document", content)
    if not document.get("pages"):
        raise InputError("not a known format: Document AI output without pages, which hold the boxes")
    check_limit(len(document["pages"]), MAX_PAGES_PER_FILE, "pages")
    entities_by_page = _group_entities(document)
    document_name = _SHARD_SUFFIX.sub("", source.name) if _get_field(document, "shardInfo") else None
    for position, page in enumerate(document["pages"]):
        dimension = page.get("dimension") or {}
        size = float(dimension.get("width") or 1), float(dimension.get("height") or 1)
        entities = [build_region(label, _parse_box(anchor, size)) for label, anchor in entities_by_page[position]]
        words = [
            Word(_parse_box(token["layout"], size), _get_text(document, token["layout"]))
            for token in page.get("tokens", [])
        ]
        regions = add_text_statistics(_select_regions(page, entities, size), words, size[1])
        page_index = int(_get_field(page, "pageNumber") or position + 1) - 1
        source_page = build_document_page(source.name, max(0, page_index), Layout(*size, regions))
        yield source_page._replace(document=document_name or source_page.document, is_relative=not dimension)


def _get_field(message: _Message, camel_case_name: str) -> Any:
    if camel_case_name in message:
        return message[camel_case_name]
    return message.get(re.sub("([A-Z])", r"_\1", camel_case_name).lower())


def _parse_box(message: _Message, size: tuple[float, float]) -> Box:
    """Return the box of a message's `boundingPoly`, in the page's units."""
    polygon = _get_field(message, "boundingPoly") or {}
    vertices = _get_field(polygon, "normalizedVertices")
    x_scale, y_scale = size if vertices else (1, 1)
    coordinates = []
    for vertex in vertices or polygon.get("vertices", []):
        coordinates += [vertex.get("x", 0) * x_scale, vertex.get("y", 0) * y_scale]
    return compute_polygon_box(coordinates)


def _get_text(document: _Message, layout: _Message) -> str:
    segments = _get_field(_get_field(layout, "textAnchor") or {}, "textSegments") or []
    spans = [(int(_get_field(one, "startIndex") or 0), int(_get_field(one, "endIndex") or 0)) for one in segments]
    return "".join(document.get("text", "")[start:end] for start, end in spans).strip()


def _group_entities(document: _Message) -> dict[int, list[tuple[str, _Message]]]:
    """Return the label and `PageRef` of each known entity, by index into `pages`."""
    entities_by_page = defaultdict(list)
    for entity in document.get("entities", []):
        entity_type = entity.get("type") or entity.get("type_") or ""
        label = next((label for label, pattern in _ENTITY_LABELS.items() if re.match(pattern, entity_type)), None)
        for anchor in _get_field(_get_field(entity, "pageAnchor") or {}, "pageRefs") or []:
            if label and _get_field(anchor, "boundingPoly"):
                entities_by_page[int(anchor.get("page") or 0)].append((label, anchor))
    return entities_by_page


def _select_regions(page: _Message, entities: list[Region], size: tuple[float, float]) -> list[Region]:
    """Return the tables and the text blocks outside them. Without `tables`, the line items form one table."""
    tables = [_parse_box(table["layout"], size) for table in page.get("tables", [])]
    line_items = [entity.box for entity in entities if entity.label == TABLE]
    if line_items and not tables:
        tables = [reduce(Box.union, line_items)]
    blocks = page.get("blocks") or page.get("paragraphs") or []
    check_limit(len(tables) + len(blocks) + len(entities), MAX_REGIONS_PER_PAGE, "boxes on a page")
    regions = [build_region(TABLE, box) for box in tables]
    fields = [entity for entity in entities if entity.label != TABLE]
    boxes = [_parse_box(block["layout"], size) for block in blocks] or [field.box for field in fields]
    for box in boxes:
        if not any(contains_centre(table, box) for table in tables):
            label = next((field.label for field in fields if contains_centre(box, field.box)), "paragraph")
            regions.append(build_region(label, box))
    return regions
