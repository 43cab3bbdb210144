import os

import pytest
from PIL import Image

from pipelines import ingest as ingest_command
from pipelines.folders import Stored
from pipelines.stages import ingest as ingest_stage
from schemas.errors import InputError
from schemas.manifest import Manifest
from tests.builders import build_coco, build_invoice_pdf, build_layout, build_page_xml, read_rows, write_coco
from tests.pipelines.readers.samples import save_to_bytes, write_files


def test_ingest_marks_duplicates_and_reports_skipped_files(tmp_path, capsys):
    source = tmp_path / "source"
    write_files(source, {"c.pdf": b"junk"})
    write_coco(source / "a.json", 5)
    write_coco(source / "b.json", 7)
    ingest_command.main([str(source / "*"), "--output", str(tmp_path / "corpus")])
    rows = read_rows(tmp_path / "corpus")
    assert [row["duplicate_of"] for row in rows] == [None] * 5 + [row["id"] for row in rows[:5]] + [None] * 2
    assert all(len(row["actions"]) == 13 * len(row["regions"]) + 2 for row in rows)
    assert "c.pdf" in capsys.readouterr().err
    assert Stored(tmp_path / "corpus", "corpus").manifest.counts["skipped/broken"] == 1


def test_ingest_decides_the_kind_over_a_file_or_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(ingest_stage, "TASK_SECONDS", 0.001)  # a task for each file
    table, date = ("table", 10, 10, 300, 300), ("date", 10, 400, 300, 420)
    files = {
        "a_invoices/1.xml": build_page_xml([table]),
        "a_invoices/2.xml": build_page_xml([("supplier", 10, 10, 300, 300)]),
        "b_reports.json": build_coco([build_layout(table)] * 9 + [build_layout(table, date)]),
        "c_articles.json": build_coco([build_layout(table)], name="PMC12_0000{}.jpg"),
    }
    write_files(tmp_path / "source", files)
    ingest_stage.ingest([tmp_path / "source"], tmp_path / "corpus")
    assert [row["kind"] for row in read_rows(tmp_path / "corpus")] == ["invoice"] * 2 + ["report"] * 10 + ["article"]


def test_ingest_reuses_a_corpus_only_for_the_same_inputs_and_ocr(tmp_path, monkeypatch):
    write_files(tmp_path, {"a.pdf": build_invoice_pdf()})
    arguments = [tmp_path / "a.pdf"], tmp_path / "corpus"
    manifest = ingest_stage.ingest(*arguments)
    assert ingest_stage.ingest(*arguments) == manifest
    with monkeypatch.context() as patch:
        patch.setattr(ingest_stage, "describe_tesseract", lambda: "tesseract 9 (eng, rus)")
        with pytest.raises(InputError, match="ocr"):
            ingest_stage.ingest(*arguments)
    os.utime(tmp_path / "a.pdf", (0, 0))
    with pytest.raises(InputError, match="inputs"):
        ingest_stage.ingest(*arguments)


def test_ingest_draws_a_preview_over_the_source_pages(tmp_path):
    page = Image.new("RGB", (612, 792), (0, 200, 0))
    coco = build_coco([build_layout(("table", 10, 10, 300, 300))], name="{}.png")
    files = {"a.json": coco, coco["images"][0]["file_name"]: save_to_bytes(lambda file: page.save(file, "PNG"))}
    write_files(tmp_path / "source", files)
    arguments = [str(tmp_path / "source"), "--output", str(tmp_path / "corpus"), "--preview"]
    for path in ("corpus/pages.png", "source/pages.png", "pages.txt"):
        with pytest.raises(InputError, match="--preview"):
            ingest_command.main([*arguments, str(tmp_path / path)])
    ingest_command.main([*arguments, str(tmp_path / "pages.png")])
    assert Image.open(tmp_path / "pages.png").getpixel((500, 700)) == (0, 200, 0)
    assert Image.open(tmp_path / "corpus" / "preview.png").getpixel((250, 350)) == (255, 255, 255)


def test_print_warnings_names_a_missing_language_pack_once(capsys):
    ingest_command.print_warnings(Manifest("corpus", {}, counts={"pages": 9, "ocr_pack_missing/rus": 6}))
    assert capsys.readouterr().err == "Tesseract lacks the language pack rus, which 6 scanned files need\n"
