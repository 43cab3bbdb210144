import re

import pytest
from docling_core.types.doc import ContentLayer, DoclingDocument

from tests.pipelines.exporters.table_scores import compute_teds


@pytest.fixture(scope="module")
def documents(export_once):
    return {path.stem: DoclingDocument.load_from_json(path) for path in export_once("docling").glob("train/*.json")}


def test_docling_documents_hold_every_page_and_table(documents, stored_rows, export_once):
    assert sum(len(document.pages) for document in documents.values()) == len(stored_rows)
    for page_id, row in stored_rows.items():
        document = documents[row["document"]]
        page_number = row["page"] + 1
        image_path = export_once("docling") / "train" / document.pages[page_number].image.uri
        assert image_path.stem == page_id and image_path.is_file()
        items = [item for item in document.tables if item.prov[0].page_no == page_number]
        for item, table in zip(items, row["tables"], strict=True):
            html = re.sub(r"<caption>.*</caption>|(?<=</table>).*", "", item.export_to_html(document))
            assert compute_teds(re.sub(r"(</?)th\b", r"\1td", html), table) == 1


def test_docling_documents_link_captions_and_separate_running_heads(documents, stored_rows):
    regions = [region for row in stored_rows.values() for region in row["regions"]]
    floats = [item for document in documents.values() for item in (*document.tables, *document.pictures)]
    texts = [item for document in documents.values() for item in document.texts]
    caption_count = sum(region["role"] == "caption" and region["parent"] is not None for region in regions)
    assert sum(len(item.captions) for item in floats) == caption_count > 0
    running_head_count = sum(region["role"] in ("page_header", "page_footer") for region in regions)
    assert sum(item.content_layer == ContentLayer.FURNITURE for item in texts) == running_head_count > 0


def test_docling_documents_give_doctags_with_otsl(documents):
    for document in list(documents.values())[:5]:
        assert document.export_to_doctags().count("<otsl>") == len(document.tables)
