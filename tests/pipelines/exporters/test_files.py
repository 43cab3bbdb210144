import json

import pdfplumber


def test_files_pdf_has_the_words_of_its_json(export_once):
    paths = sorted(export_once("files").glob("train/*.json"))
    for path in (paths[1], paths[-1]):
        words = json.loads(path.read_text("utf-8"))["words"]
        with pdfplumber.open(path.with_suffix(".pdf")) as document:
            [page] = document.pages
            assert sum(not char["text"].isspace() for char in page.chars) == sum(len(word["text"]) for word in words)
