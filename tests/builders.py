"""Builders of test inputs, readers of outputs, and runners of commands and servers."""

import io
import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from PIL import Image, ImageDraw
from reportlab.pdfgen.canvas import Canvas

from schemas.boxes import Box
from schemas.layout import Layout, Region
from schemas.roles import guess_role

ROOT = Path(__file__).parents[1]
COMMAND_TIMEOUT_SECONDS = 240
POLL_SECONDS = 0.02


def build_layout(*regions, width=612, height=792):
    """Each region is (label, x0, y0, x1, y1)."""
    return Layout(width, height, tuple(Region(label, guess_role(label), Box(*box)) for label, *box in regions))


def sample_layout(rng, labels=("text", "table", "title"), count=None):
    """Return `count` rows of one or two regions that do not overlap."""
    count = count or int(rng.integers(3, 7))
    edges = np.r_[0, np.cumsum(rng.uniform(0.3, 2, count))]
    edges = rng.uniform(30, 90) + edges / edges[-1] * rng.uniform(500, 660)
    left = rng.uniform(30, 110)
    right = rng.uniform(480, 590)
    regions = []
    for top, bottom in pairwise(edges):
        column_edges = [left, right] if rng.random() < 0.5 else [left, rng.uniform(200, 400), right]
        regions += [(str(rng.choice(labels)), x0, top, x1 - 8, bottom - 6) for x0, x1 in pairwise(column_edges)]
    return build_layout(*regions)


def build_coco(layouts, name="page{}.png"):
    labels = sorted({label for layout in layouts for label in layout.labels})
    images = []
    annotations = []
    for index, layout in enumerate(layouts):
        images.append({"id": index, "file_name": name.format(index), "width": layout.width, "height": layout.height})
        for region in layout.regions:
            bbox = [*region.box[:2], region.box.width, region.box.height]
            category_id = labels.index(region.label) + 1
            annotations.append(
                {"id": len(annotations) + 1, "image_id": index, "category_id": category_id, "bbox": bbox}
            )
    categories = [{"id": number, "name": label} for number, label in enumerate(labels, 1)]
    return {"images": images, "annotations": annotations, "categories": categories}


def write_coco(path, count=12, seed=0, **options):
    rng = np.random.default_rng(seed)
    path.write_text(json.dumps(build_coco([sample_layout(rng, **options) for _ in range(count)])))
    return path


def write_labelled_images(directory, count, seed=0):
    """Write pages on which each table is a grey rectangle, and return the path of their COCO file."""
    rng = np.random.default_rng(seed)
    layouts = [sample_layout(rng, labels=("table",), count=2) for _ in range(count)]
    directory.mkdir()
    for index, layout in enumerate(layouts):
        image = Image.new("L", (layout.width, layout.height), 255)
        for region in layout.regions:
            ImageDraw.Draw(image).rectangle(region.box, 120)
        image.save(directory / f"page{index}.png")
    (directory / "labels.json").write_text(json.dumps(build_coco(layouts)))
    return directory / "labels.json"


def build_page_xml(regions, words=(), version="2013-07-15"):
    def format_coords(x0, y0, x1, y1):
        return f'<Coords points="{x1},{y1} {x0},{y1} {x0},{y0} {x1},{y0}"/>'

    body = "".join(
        f'<TextRegion><Property key="entity" value="{label}"/>{format_coords(*box)}</TextRegion>'
        for label, *box in regions
    )
    word_elements = "".join(
        f"<Word>{format_coords(*box)}<TextEquiv><Unicode>{text}</Unicode></TextEquiv></Word>" for text, *box in words
    )
    if words:
        body += f"<TextRegion>{format_coords(0, 0, 800, 1000)}<TextLine>{word_elements}</TextLine></TextRegion>"
    namespace = f"http://schema.primaresearch.org/PAGE/gts/pagecontent/{version}"
    return f'<PcGts xmlns="{namespace}"><Page imageWidth="800" imageHeight="1000">{body}</Page></PcGts>'


def build_invoice_pdf(seed=0, secret="Example", ruled=False, **options):
    """Return a one-page invoice whose supplier and items contain `secret`."""
    rng = np.random.default_rng(seed)
    buffer = io.BytesIO()
    canvas = Canvas(buffer, (612, 792), **options)
    left = rng.uniform(50, 90)
    y = rng.uniform(420, 500)
    canvas.setFont("Helvetica", 10)
    for k, line in enumerate([f"{secret} Trading Ltd", "12 Mill Road", "Springfield, IL 62704"]):
        canvas.drawString(left, 640 - 13 * k, line)
    canvas.drawString(left + 330, 585, f"Invoice No: {4000 + seed}")
    canvas.drawString(left + 330, 572, "Date: 03/04/2021")
    rows = [("Description", "Qty", "Price", "Amount")]
    rows += [(f"{secret} part", "2", "10.00", "20.00")] * int(rng.integers(4, 9))
    if ruled:
        canvas.grid([left + x for x in (-4, 200, 290, 380, 464)], [y + 13 - 18 * k for k in range(len(rows) + 1)])
    for row in rows:
        canvas.drawString(left, y, row[0])
        for k, cell in enumerate(row[1:]):
            canvas.drawRightString(left + 280 + 90 * k, y, cell)
        y -= 18
    canvas.drawString(left + 330, y - 12, "Total")
    canvas.drawRightString(left + 460, y - 12, "100.00")
    canvas.save()
    return buffer.getvalue()


def read_rows(directory):
    files = sorted(Path(directory, "data").glob("*.parquet"))
    return [row for file in files for row in pq.read_table(file).to_pylist()]


def read_pages_by_id(directory):
    """Return each page's columns, except those that depend on the shard size."""
    return {
        row["id"]: {column: value for column, value in row.items() if column not in ("pdf", "pdf_page")}
        for row in read_rows(directory)
    }


def read_file_tree(directory):
    """Return the bytes of every file by relative name."""
    files = (path for path in Path(directory).rglob("*", recurse_symlinks=True) if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in files}


def start_command(name, *flags, **options):
    command = [options.pop("python", sys.executable), "-m", f"pipelines.{name}", *map(str, flags)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **{"cwd": ROOT} | options
    )


def run_command(name, *flags, **options):
    """Return the exit status, stdout and stderr."""
    process = start_command(name, *flags, **options)
    stdout, stderr = process.communicate(timeout=COMMAND_TIMEOUT_SECONDS)
    return process.returncode, stdout, stderr


def run_command_checked(name, *flags, **options):
    """Assert success and return stdout."""
    status, stdout, stderr = run_command(name, *flags, **options)
    assert status == 0, stderr
    return stdout


def wait_until(condition, timeout_seconds=120):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(POLL_SECONDS)


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def run_server(arguments, port=None, **options):
    """Yield a server process, once it is listening on the loopback `port`."""

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    output_streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, arguments)), **output_streams, **options) as process:
        try:
            wait_until(lambda: port is None or is_listening())
            yield process
        finally:
            process.kill()
