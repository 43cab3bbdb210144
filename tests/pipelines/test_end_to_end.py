"""The guide's commands, and the installed package."""

import configparser
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
import zlib

import pyarrow.parquet as pq
import pypdfium2
from PIL import Image

from pipelines.cli.main import dispatch_command
from pipelines.folders import Stored
from pipelines.models import SHIPPED
from tests.builders import ROOT, build_invoice_pdf, build_page_xml, read_file_tree, read_rows, run_command_checked

LOGO_COLOUR = bytes.fromhex("c7356b")


def list_decoded_contents(directory):
    """Yield every file's name and bytes, and its Parquet rows or PDF streams decompressed."""
    for name, data in read_file_tree(directory).items():
        yield name.encode() + data
        if name.endswith(".parquet"):
            yield repr(pq.read_table(directory / name).to_pylist()).encode()
        if name.endswith(".pdf"):
            for stream in re.findall(rb"stream\r?\n(.*?)endstream", data, re.DOTALL):
                yield zlib.decompressobj().decompress(stream)


def build_branded_pdf():
    """Return an invoice with a logo in LOGO_COLOUR, whose font's name is planted too."""
    pdf = pypdfium2.PdfDocument(build_invoice_pdf(20).replace(b"/Helvetica", b"/ZyxqvSans"))
    logo = pypdfium2.PdfImage.new(pdf)
    logo.set_bitmap(pypdfium2.PdfBitmap.from_pil(Image.new("RGB", (40, 40), tuple(LOGO_COLOUR))))
    logo.set_matrix(pypdfium2.PdfMatrix().scale(60, 60).translate(480, 700))
    page = pdf[0]
    page.insert_obj(logo)
    page.gen_content()
    buffer = io.BytesIO()
    pdf.save(buffer)
    return buffer.getvalue()


def test_guide_runs_and_no_source_text_reaches_an_output(tmp_path, monkeypatch, quick_training):
    monkeypatch.chdir(tmp_path)
    source = tmp_path / "my-invoices" / "Zyxqv directory"
    source.mkdir(parents=True)
    for seed in range(12):
        (source / f"Zyxqv {seed}.pdf").write_bytes(build_invoice_pdf(seed, "Zyxqv"))
    (source / "Zyxqv branded.pdf").write_bytes(build_branded_pdf())
    (source / "Zyxqv_gt.xml").write_text(build_page_xml([("table", 50, 50, 700, 400)]))
    (source / "Zyxqv_ocr.xml").write_text(build_page_xml([], [("Zyxqv", 100, 100, 200, 120)]))
    guide = re.search(r"```sh\n(.*?)```", (ROOT / "docs" / "your-documents.md").read_text(), re.DOTALL)[1]
    for line in guide.replace("--output out/model", "--steps 8 --output out/model").replace("1000", "30").splitlines():
        dispatch_command(shlex.split(re.sub(r"^python -m pipelines\.|^pagefoundry ", "", line), comments=True))
    assert any(field["name"] == "total" for row in read_rows(tmp_path / "out" / "dataset") for field in row["fields"])
    appearances = [row["appearance"] for row in read_rows(tmp_path / "out" / "corpus") if row["appearance"]]
    assert len(appearances) == 13 and any(appearance["accent"] == 0xC36 for appearance in appearances)
    assert "[[variants]]" in (tmp_path / "out" / "model" / "theme.toml").read_text()
    for data in list_decoded_contents(tmp_path / "out"):
        assert not re.search(rb"zyxqv|my-invoices|c7356b", data.lower())
        assert LOGO_COLOUR * 2 not in data


def test_built_wheel_generates_outside_the_checkout(tmp_path):
    ignored = shutil.ignore_patterns(".*", "out", "build", "docs", "tests", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source], check=True)
    [wheel] = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    zipfile.ZipFile(wheel).extractall(site)
    for package in ("pipelines", "generators", "render", "schemas"):
        assert read_file_tree(site / package).keys() == read_file_tree(source / package).keys()
    entry_points = configparser.ConfigParser()
    entry_points.read(site.glob("*.dist-info/entry_points.txt"))
    assert entry_points["console_scripts"]["pagefoundry"] == "pipelines.cli.main:main"
    flags = [*(f"--model={name}" for name in SHIPPED), "--count=4", "--output=pages"]
    run_command_checked("cli.main", "generate", *flags, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)})
    assert Stored(tmp_path / "pages", "dataset").manifest.counts["pages"] == 4
