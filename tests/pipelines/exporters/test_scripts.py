"""Exports of right-to-left pages, and of pages whose words have no spaces between them."""

import json
import re

from pipelines.stages.export import ExportSettings, export
from pipelines.stages.generate import GenerateSettings, generate
from render.settings import RenderSettings
from tests.builders import read_pages_by_id


def export_locale(directory, locale, model, format_name):
    generate(GenerateSettings(3, {model: 1}, render=RenderSettings(dpi=72, locale=locale)), directory / "dataset")
    export(directory / "dataset", directory / "export", ExportSettings(format_name))
    return read_pages_by_id(directory / "dataset")


def test_pubtabnet_lists_a_hebrew_row_from_the_left(tmp_path):
    rows = export_locale(tmp_path, "he_IL", "invoice-modern", "pubtabnet")
    records = list(map(json.loads, (tmp_path / "export" / "train.jsonl").read_text("utf-8").splitlines()))
    assert records
    tables = {page_id: iter(row["tables"]) for page_id, row in rows.items()}
    for record in records:
        stored_cells = next(tables[record["filename"].partition("_")[0]])["cells"]
        texts = [cell["text"] for cell in stored_cells if cell["row"] == 0]
        cells = record["html"]["cells"][: len(texts)]
        assert ["".join(cell["tokens"]) for cell in cells] == texts[::-1]
        left_edges = [cell["bbox"][0] for cell in cells if cell["tokens"]]
        assert left_edges == sorted(left_edges)


def test_markdown_joins_chinese_lines_without_spaces(tmp_path):
    rows = export_locale(tmp_path, "zh_CN", "article", "markdown")
    pair_count = 0
    for page_id, row in rows.items():
        text = (tmp_path / "export" / "train" / f"{page_id}.md").read_text("utf-8")
        for line, next_line in zip(row["lines"], row["lines"][1:], strict=False):
            pair = line["text"][-2:] + next_line["text"][:2]
            is_same_paragraph = line["region"] == next_line["region"] and line["ending"] == "none"
            if is_same_paragraph and re.fullmatch("[一-鿿]{4}", pair):
                assert pair in text
                pair_count += 1
    assert pair_count > 0
