"""Amazon Textract's AnalyzeDocument and GetDocumentAnalysis responses, with the TABLES or LAYOUT feature.

Boxes are shares of the page, and the response states no page size.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from pipelines.readers.geometry import build_box, contains_centre
from pipelines.readers.limits import MAX_PAGES_PER_FILE, MAX_REGIONS_PER_PAGE, check_limit
from pipelines.readers.parsing import load_json
from pipelines.readers.source import (
    Source,
    SourcePage,
    Word,
    add_text_statistics,
    build_document_page,
    build_region,
)
from schemas.boxes import Box
from schemas.errors import InputError
from schemas.layout import Layout, Region
from schemas.roles import TABLE

# A block is dropped if its centre lies in a region of an earlier type: LAYOUT_TABLE repeats TABLE, and the items of a
# LAYOUT_LIST are LAYOUT_TEXT blocks.
_LABELS = {
    "TABLE": TABLE,
    "LAYOUT_TABLE": TABLE,
    "TABLE_TITLE": "caption",
    "TABLE_FOOTER": "footnote",
    "LAYOUT_LIST": "list",
    "LAYOUT_FIGURE": "figure",
    "LAYOUT_KEY_VALUE": "form",
    "LAYOUT_TITLE": "title",
    "LAYOUT_SECTION_HEADER": "heading",
    "LAYOUT_HEADER": "page_header",
    "LAYOUT_FOOTER": "page_footer",
    "LAYOUT_PAGE_NUMBER": "page_number",
    "LAYOUT_TEXT": "paragraph",
    "SIGNATURE": "signature",
}
_Block = dict[str, Any]


def read_pages(source: Source) -> Iterator[SourcePage]:
    """The file holds one response, or the list of a paginated job's responses."""
    content = load_json(source.stream)
    responses = content if isinstance(content, list) else [content]
    if any("Blocks" not in response or "DetectDocumentTextModelVersion" in response for response in responses):
        raise InputError("not a known format: Textract output without layout; use AnalyzeDocument's TABLES or LAYOUT")
    if responses[-1].get("NextToken"):
        raise InputError("incomplete: Textract output with a NextToken; save all responses of the job as one JSON list")
    blocks_by_page = _group_blocks([block for response in responses for block in response["Blocks"]])
    check_limit(len(blocks_by_page), MAX_PAGES_PER_FILE, "pages")
    for page_index, blocks in sorted(blocks_by_page.items()):
        words = [Word(_parse_box(block), block["Text"]) for block in blocks if block["BlockType"] == "WORD"]
        layout = Layout(1, 1, add_text_statistics(_select_regions(blocks), words, page_height=1))
        yield build_document_page(source.name, page_index, layout)._replace(is_relative=True)


def _group_blocks(blocks: list[_Block]) -> dict[int, list[_Block]]:
    """Group by 0-based page. Synchronous responses have no `Page`; there each PAGE block starts a page."""
    blocks_by_page = defaultdict(list)
    page_block_count = 0
    for block in blocks:
        if block["BlockType"] == "PAGE":
            page_block_count += 1
        page_number = max(1, int(block.get("Page") or page_block_count))
        blocks_by_page[page_number - 1].append(block)
    return blocks_by_page


def _parse_box(block: _Block) -> Box:
    box = block["Geometry"]["BoundingBox"]
    return build_box(box["Left"], box["Top"], box["Width"], box["Height"])


def _select_regions(blocks: list[_Block]) -> list[Region]:
    blocks = [block for block in blocks if block["BlockType"] in _LABELS]
    check_limit(len(blocks), MAX_REGIONS_PER_PAGE, "boxes on a page")
    regions: dict[int, Region] = {}
    for block_type, label in _LABELS.items():
        frames = [region.box for region in regions.values()]
        for index, block in enumerate(blocks):
            if block["BlockType"] != block_type:
                continue
            box = _parse_box(block)
            repeats_table = label == TABLE and any(contains_centre(box, frame) for frame in frames)
            if not repeats_table and not any(contains_centre(frame, box) for frame in frames):
                regions[index] = build_region(label, box)
    return [regions[index] for index in sorted(regions)]
