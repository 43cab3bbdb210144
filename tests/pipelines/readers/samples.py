"""The same page in every annotation format, and a function that reads files as `ingest` does."""

import io
import json
import zipfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from PIL import Image
from pptx import Presentation

from pipelines.readers.normalisation import Filters, normalise_layout
from pipelines.readers.opener import Opener
from pipelines.readers.planning import plan_inputs
from pipelines.readers.reading import read_item
from pipelines.readers.source import Omission, PageCoverage, SkippedFile
from tests.builders import build_coco, build_layout, build_page_xml

SIZE = (800, 1000)
TABLE_BOX = (80, 100, 400, 300)
PAGE = build_layout(("Tabelle ü", *TABLE_BOX), ("text", 80, 400, 720, 500), width=800, height=1000)
EMU_PER_POINT = 12_700


@dataclass
class ReadResult:
    pages: list = field(default_factory=list)
    layouts: list = field(default_factory=list)
    coverages: list = field(default_factory=list)
    skipped: dict = field(default_factory=dict)  # reasons by base name
    counts: Counter = field(default_factory=Counter)


def write_files(directory, files):
    for name, data in files.items():
        if isinstance(data, dict | list):
            data = json.dumps(data)
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(data.encode() if isinstance(data, str) else data)


def read_files(directory, files):
    """Write `files` (bytes, text or JSON values by relative name) and read the directory."""
    write_files(directory, files)
    plan = plan_inputs([directory])
    with Opener() as opener:
        records = plan.skipped + [record for item in plan.items for record in read_item(item, opener)]
    result = ReadResult()
    for record in records:
        if isinstance(record, SkippedFile):
            result.skipped[Path(record.file).name] = record.reason
        elif isinstance(record, PageCoverage):
            result.coverages.append(record)
        elif isinstance(record, Omission):
            result.counts[record.counter] += record.amount
        else:
            layout, changes = normalise_layout(record.layout, Filters())
            result.counts.update(changes)
            if layout:
                result.pages.append(record)
                result.layouts.append(layout)
    return result


def assert_single_page(result, expected):
    assert result.skipped == {}
    [layout] = result.layouts
    assert (layout.width, layout.height) == (expected.width, expected.height)
    assert [region.role for region in layout.regions] == [region.role for region in expected.regions]
    assert layout.boxes == pytest.approx(expected.boxes, abs=0.01)


def build_table_page(box=TABLE_BOX):
    return build_layout(("table", *box), width=800, height=1000)


def save_to_bytes(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def encode_image(size=SIZE, image_format="PNG", orientation=1, **options):
    exif = Image.Exif()
    exif[0x0112] = orientation
    image = Image.new("L", size, 255)
    image.putpixel((0, 0), 0)
    return save_to_bytes(lambda file: image.save(file, image_format, exif=exif, **options))


def build_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def build_presentation(picture_rotation=None):
    presentation = Presentation()
    slide = presentation.slides.add_slide(presentation.slide_layouts[1])
    slide.shapes.title.text = "Title"
    frame = [EMU_PER_POINT * value for value in (50, 200, 300, 100)]
    slide.shapes.add_table(2, 2, *frame)
    if picture_rotation:
        slide.shapes.add_picture(io.BytesIO(encode_image((4, 4))), *frame).rotation = picture_rotation
    return save_to_bytes(presentation.save)


def format_regions(template):
    """Concatenate `template` for each region of PAGE. Its fields are the label and x0, y0, x1, y1."""
    return "".join(template.format(region.label, *region.box) for region in PAGE.regions)


def build_voc(size="<size><width>800</width><height>1000</height></size>"):
    edges = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
    objects = format_regions(f"<object><name>{{}}</name><bndbox>{edges}</bndbox></object>\n")
    return f"<annotation><filename>page0.png</filename>{size}{objects}</annotation>"


def build_cvat(shapes):
    return f'<annotations><version>1.1</version><image name="page0.png" width="800" height="1000">{shapes}</image></annotations>'  # noqa: E501


def build_label_studio_result(label, box, **value):
    x0, y0, x1, y1 = box
    geometry = {"x": x0 / 8, "y": y0 / 10, "width": (x1 - x0) / 8, "height": (y1 - y0) / 10}
    value = geometry | {"rectanglelabels": [label]} | value
    return {"original_width": 800, "original_height": 1000, "from_name": "label", "value": value}


def build_label_studio_task(results, image="/data/upload/1/0a1b2c3d-page0.png"):
    return {"data": {"image": image}, "annotations": [{"was_cancelled": False, "result": results}]}


def build_labelme(shapes):
    return {"shapes": shapes, "imagePath": "page0.png", "imageData": None, "imageHeight": 1000, "imageWidth": 800}


def build_textract_block(block_type, box, **fields):
    x0, y0, x1, y1 = box
    geometry = {"Left": x0 / 800, "Top": y0 / 1000, "Width": (x1 - x0) / 800, "Height": (y1 - y0) / 1000}
    return {"BlockType": block_type, "Geometry": {"BoundingBox": geometry}} | fields


def build_polygon(box):
    """Return a Document AI message with a `boundingPoly`. Like the service, omit coordinates that are 0."""
    x0, y0, x1, y1 = box
    vertices = [{"x": x / 800, "y": y / 1000} for x, y in ((x0, y0), (x1, y0), (x1, y1), (x0, y1))]
    vertices = [{axis: value for axis, value in vertex.items() if value} for vertex in vertices]
    return {"boundingPoly": {"normalizedVertices": vertices}}


def build_document_ai(**page_fields):
    return {"pages": [{"pageNumber": 1, "dimension": {"width": 800, "height": 1000, "unit": "pixels"}} | page_fields]}


def dump_json(value):
    return json.dumps(value, indent=1, ensure_ascii=False)


_TEXT_BOX = PAGE.regions[1].box
_BLOCKS = [build_textract_block("TABLE", TABLE_BOX), build_textract_block("LAYOUT_TEXT", _TEXT_BOX)]
_SHAPES = [
    {"label": one.label, "points": [one.box[:2], one.box[2:]], "shape_type": "rectangle"} for one in PAGE.regions
]
_VIEWS = [{"componentLabel": region.label, "bounds": region.box} for region in PAGE.regions]
_CTDAR_TABLE = '<table><Coords points="80,100 80,300 400,300 400,100"/><cell><Coords points="1,1 9,9"/></cell></table>'

# The file name and text of each format's annotations of `page0.png`.
ANNOTATIONS = {
    "coco": ("all.json", dump_json(build_coco([PAGE]))),
    "rico": ("page0.json", dump_json({"bounds": [0, 0, *SIZE], "children": _VIEWS})),
    "labelme": ("page0.json", dump_json(build_labelme(_SHAPES))),
    "label_studio": (
        "export.json",
        dump_json([build_label_studio_task([build_label_studio_result(one.label, one.box) for one in PAGE.regions])]),
    ),
    "textract": ("page0.json", dump_json({"Blocks": _BLOCKS})),
    "document_ai": (
        "page0-0.json",
        dump_json(
            build_document_ai(
                tables=[{"layout": build_polygon(TABLE_BOX)}], blocks=[{"layout": build_polygon(_TEXT_BOX)}]
            )
        ),
    ),
    "voc": ("page0.xml", build_voc()),
    "page_xml": ("page0.xml", build_page_xml([(one.label, *one.box) for one in PAGE.regions], version="2019-07-15")),
    "cvat": ("annotations.xml", build_cvat(format_regions('<box label="{}" xtl="{}" ytl="{}" xbr="{}" ybr="{}"/>\n'))),
    "ctdar": ("page0.xml", f'<document filename="page0.png">\n{_CTDAR_TABLE}</document>'),
    "csv": ("boxes.csv", "filename,class,xmin,ymin,xmax,ymax\n" + format_regions("page0.png,{},{},{},{},{}\n")),
    "yolo": ("page0.txt", "0 0.3 0.2 0.4 0.2\n\n1 0.1 0.4 0.9 0.4 0.9 0.5\n"),
}
