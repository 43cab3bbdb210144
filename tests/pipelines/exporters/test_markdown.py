import re
from itertools import groupby

import lxml.html
import pyarrow.parquet as pq
import pytest
from markdown_it import MarkdownIt

from tests.pipelines.exporters.table_scores import compute_teds

# Markdown's own list markers replace these, and joining lines removes hyphens.
MARKUP_CHARACTERS = re.compile(r"[\s•–-]")


@pytest.fixture(scope="module")
def directory(export_once):
    return export_once("markdown")


def parse_markdown(path):
    """Return the HTML tree, in which each numbered item starts with its number."""
    root = lxml.html.fragment_fromstring(MarkdownIt().render(path.read_text("utf-8")), create_parent=True)
    for numbered_list in root.iter("ol"):
        for number, item in enumerate(numbered_list, int(numbered_list.get("start", 1))):
            item.text = f"{number}.{item.text or ''}"
    return root


def test_markdown_pages_hold_every_word_in_reading_order(directory, stored_rows):
    for page_id, row in stored_rows.items():
        assert (directory / "train" / f"{page_id}.png").read_bytes() == row["image"]["bytes"]
        text = parse_markdown(directory / "train" / f"{page_id}.md").text_content()
        text = MARKUP_CHARACTERS.sub("", text)
        # A paragraph that continues in the next column is joined, so it moves ahead of the floats in between.
        paragraph_end = 0
        region_texts = []
        for region, words in groupby(row["words"], lambda word: word["region"]):
            region_texts.append(MARKUP_CHARACTERS.sub("", "".join(word["text"] for word in words)))
            assert region_texts[-1] in text
            if row["regions"][region]["role"] == "paragraph":
                paragraph_end = text.index(region_texts[-1], paragraph_end) + len(region_texts[-1])
        assert sorted(text) == sorted("".join(region_texts))


def test_markdown_tables_give_a_teds_of_one_against_the_stored_cells(directory, stored_rows):
    for page_id, row in stored_rows.items():
        elements = parse_markdown(directory / "train" / f"{page_id}.md").iter("table")
        for element, table in zip(elements, row["tables"], strict=True):
            html = lxml.html.tostring(element, encoding="unicode", with_tail=False)
            assert compute_teds(html, table) == 1
    assert compute_teds(html.replace("<td>", "<td>x", 1), table) < 1


def test_markdown_documents_join_tables_across_data_files(directory, stored_rows, unsplit_dataset):
    documents = {name: list(rows) for name, rows in groupby(stored_rows.values(), lambda row: row["document"])}
    assert {path.stem for path in directory.glob("documents/train/*.md")} == documents.keys()
    first_ids = [pq.read_table(path, columns=["id"])["id"][0].as_py() for path in unsplit_dataset.glob("data/*")]
    assert any(stored_rows[page_id]["page"] > 0 for page_id in first_ids)
    assert any("Carried forward" in line["text"] for row in stored_rows.values() for line in row["lines"])
    for name, rows in documents.items():
        root = parse_markdown(directory / "documents" / "train" / f"{name}.md")
        parts = [table for row in rows for table in row["tables"]]
        assert len(root.findall("table")) == len({table["table_id"] for table in parts})
        # The page count may end inside a document, whose last carried sum is then not brought forward.
        unpaired_count = sum("carried forward" in line["text"].lower() for line in rows[-1]["lines"])
        assert not unpaired_count or rows[-1]["id"] == max(stored_rows)
        assert root.text_content().lower().count("carried forward") == unpaired_count
        assert not re.search(r"(?i)brought forward|page \d+ of \d+", root.text_content())
        body_texts = [cell["text"] for table in parts for cell in table["cells"] if not cell["header"]]
        carried_row_count = sum(bool(re.search("(?i)(carried|brought) forward", text)) for text in body_texts)
        body_row_count = sum(len({cell["row"] for cell in table["cells"] if not cell["header"]}) for table in parts)
        assert len(root.findall("table/tbody/tr")) == body_row_count - carried_row_count + unpaired_count
