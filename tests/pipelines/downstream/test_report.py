import os
import re
import shutil
import subprocess
from pathlib import Path

import lxml.html
import pytest

from pipelines.downstream.report import build_report
from pipelines.stages.generate import GenerateSettings, generate
from pipelines.stages.ingest import ingest
from tests.builders import read_pages_by_id, write_coco

BROWSER_FLAGS = [
    *"--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking".split(),
    *"--disable-component-update --disable-sync --dump-dom".split(),
    "--host-resolver-rules=MAP * ~NOTFOUND",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
PROBE_SCRIPT = """<script>
  const getDisplay = () => getComputedStyle(document.querySelector("rect.words")).display;
  const before = getDisplay();
  document.getElementById("words").click();
  document.title = [before, getDisplay(), document.querySelectorAll("svg").length].join(" ");
</script>"""


@pytest.fixture(scope="module")
def report_with_script_label(tmp_path_factory):
    directory = tmp_path_factory.mktemp("report")
    label = "<script>document.title='run'</script>"
    ingest([write_coco(directory / "a.json", 4, labels=[label, "table"])], directory / "corpus")
    generate(GenerateSettings(layouts=str(directory / "corpus")), directory / "dataset")
    return build_report(str(directory / "dataset"), str(directory / "corpus"), pages=2)


def test_build_report_shows_a_legend_and_each_pages_markup_and_fields(dataset):
    root = lxml.html.fromstring(build_report(str(dataset), pages=6))
    stored_rows = read_pages_by_id(dataset)
    rows = [stored_rows[caption.text] for caption in root.iter("figcaption")]
    legend = {item.text_content() for item in root.get_element_by_id("legend")}
    assert legend == {region["role"] for row in rows for region in row["regions"]}
    assert any(row["fields"] for row in rows)
    for row, aside in zip(rows, root.iter("aside"), strict=True):
        assert aside.findtext("pre").count("<table>") == len(row["tables"])
        assert [cell.text for cell in aside.findall(".//td[1]")] == [field["name"] for field in row["fields"]]


def test_build_report_names_the_column_that_format_1_lacks():
    assert "no column lines.ending" in build_report(str(Path(__file__).parents[2] / "released" / "1" / "dataset"))


def test_build_report_has_no_scripts_or_links(report_with_script_label):
    assert "<script" not in report_with_script_label
    assert not re.search(r'(href|src)="(?!data:)', report_with_script_label)


def test_build_report_overlays_switch_in_a_browser(report_with_script_label, tmp_path):
    browser = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    path = tmp_path / "report.html"
    path.write_text(report_with_script_label.replace("default-src 'none'", "script-src 'unsafe-inline'") + PROBE_SCRIPT)
    command = [browser, *BROWSER_FLAGS, f"--user-data-dir={tmp_path / 'profile'}", path.as_uri()]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert "<title>none inline 2</title>" in result.stdout
