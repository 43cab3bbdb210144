"""Properties that every reader has."""

import subprocess
import sys
from random import Random

import pytest

from pipelines.readers.registry import READERS
from tests.builders import ROOT, build_invoice_pdf
from tests.pipelines.readers.samples import (
    ANNOTATIONS,
    PAGE,
    assert_single_page,
    build_presentation,
    build_table_page,
    build_voc,
    build_zip,
    encode_image,
    read_files,
)

AUXILIARY_FILES = {"page0.png": encode_image(), "classes.txt": "Tabelle ü\ntext"}


def get_auxiliary_files(format_name):
    return AUXILIARY_FILES if format_name == "yolo" else {"page0.png": AUXILIARY_FILES["page0.png"]}


@pytest.mark.parametrize("format_name", ANNOTATIONS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_read_item_ignores_encoding_line_endings_and_letter_case(tmp_path, format_name, encoding):
    name, text = ANNOTATIONS[format_name]
    files = {name.upper(): text.replace("\n", "\r\n").encode(encoding)} | get_auxiliary_files(format_name)
    result = read_files(tmp_path / "отчёт [1]", files)
    assert_single_page(result, build_table_page() if format_name == "ctdar" else PAGE)
    assert result.pages[0].image.name.endswith("отчёт [1]/page0.png")


@pytest.mark.parametrize("format_name", ANNOTATIONS)
def test_read_item_reports_the_image_of_a_truncated_annotation_file(tmp_path, format_name):
    name, text = ANNOTATIONS[format_name]
    result = read_files(tmp_path, {name: text[:-13]} | get_auxiliary_files(format_name))
    assert result.layouts == []
    assert result.skipped[name].startswith("broken")
    assert result.skipped["page0.png"].startswith("annotations unreadable")


@pytest.mark.parametrize(
    ("name", "build_data", "reason"),
    [
        ("a.pdf", lambda: b"", "empty"),
        ("a.pdf", lambda: b"%PDF-1.4 junk", "broken"),
        ("a.pdf", lambda: build_invoice_pdf(encrypt="secret"), "encrypted"),
        ("a.json", lambda: '{"images": [{"id": ' + "[" * 1_000_000, "nesting"),
        ("a.json", lambda: '{"bounds": [0, 0, 9, 9], "children": [' * 150 + "]}" * 150, "nesting"),
        ("a.xml", lambda: '<!DOCTYPE a [<!ENTITY e SYSTEM "b.txt">]>' + build_voc().replace("text", "&e;"), "entities"),
        ("a.xml", lambda: "<a>" * 5000, "nested too deeply"),
        ("a.xml", lambda: '<document filename="a.pdf"><table><region/></table></document>', "not a known format"),
        ("a.xml", lambda: "<settings/>", "not a known format"),
        ("a.png", lambda: encode_image((13_000, 12_000), compress_level=1), "pixels"),
        ("a.zip", lambda: build_zip({"a.json": bytes(50_000_000)}), "when unpacked"),
        ("a.txt", lambda: "0 120 300 50 80", "line 1"),
    ],
)
def test_read_item_skips_a_bad_file_with_its_cause(tmp_path, name, build_data, reason):
    result = read_files(tmp_path, {name: build_data()})
    assert result.layouts == []
    assert reason in result.skipped[name]


def mutate_bytes(data, rng):
    mutated = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        offset = rng.randrange(len(mutated))
        replacement = rng.choice([b"", b"-", b"9e99", b"nan", b"\0", b"99999", rng.randbytes(1)])
        mutated[offset : offset + rng.randint(0, 3)] = replacement
    return bytes(mutated)


@pytest.mark.parametrize("format_name", [*ANNOTATIONS, "pdf", "pptx"])
def test_read_item_never_returns_invalid_boxes_for_a_mutated_file(tmp_path, format_name):
    auxiliary_files = {}
    if format_name == "pdf":
        name, data = "a.pdf", build_invoice_pdf(ruled=True, pageCompression=0)
    elif format_name == "pptx":
        name, data = "a.pptx", build_presentation()
    else:
        name, text = ANNOTATIONS[format_name]
        data = text.encode()
        auxiliary_files = {"page0.png": encode_image((80, 100))}
    rng = Random(0)
    for _ in range(30):
        result = read_files(tmp_path, {name: mutate_bytes(data, rng)} | auxiliary_files)
        assert result.layouts or result.skipped or result.counts
        for layout in result.layouts:
            assert ((layout.fractions >= 0) & (layout.fractions <= 1)).all()
            assert (layout.boxes[:, 2:] > layout.boxes[:, :2]).all()


def test_label_readers_import_neither_torch_nor_beam():
    modules = {reader.module_path for reader in READERS if reader.scope != "document"}
    script = f"import sys, pipelines.readers.planning, {', '.join(modules)}; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert modules <= set(imported)
    assert not {"torch", "apache_beam"} & set(imported)
