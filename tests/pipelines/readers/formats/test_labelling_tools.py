"""What is particular to each labelling tool's or service's format."""

import base64
import json
import re

import pytest

from tests.builders import build_invoice_pdf, build_layout, build_page_xml
from tests.pipelines.readers.samples import (
    ANNOTATIONS,
    PAGE,
    TABLE_BOX,
    assert_single_page,
    build_cvat,
    build_document_ai,
    build_label_studio_result,
    build_label_studio_task,
    build_labelme,
    build_polygon,
    build_presentation,
    build_table_page,
    build_textract_block,
    build_voc,
    encode_image,
    read_files,
)

YOLO_LABELS = ANNOTATIONS["yolo"][1]


def test_page_xml_reads_point_elements_and_a_table_as_one_region(tmp_path):
    points = '<Coords><Point x="80" y="100"/><Point x="400" y="300"/></Coords>'
    table = f"<TableRegion>{points}<TextRegion>{points}</TextRegion></TableRegion>"
    text = f'<PcGts><Page imageWidth="800" imageHeight="1000">{table}</Page></PcGts>'
    assert_single_page(read_files(tmp_path, {"a.xml": text}), build_table_page())


def test_page_xml_takes_words_from_the_ocr_file(tmp_path):
    files = {
        "x_1_gt.xml": ANNOTATIONS["page_xml"][1],
        "x_1_ocr.xml": build_page_xml([], [("ab12", 100, 110, 200, 130)]),
        "x_1.tif": encode_image(image_format="TIFF"),
    }
    result = read_files(tmp_path, files)
    assert_single_page(result, PAGE)
    assert [(region.fill.digits, region.fill.lines) for region in result.layouts[0].regions] == [(0.5, 1), (0, 0)]


@pytest.mark.parametrize("size", ["", "<size><width>0</width><height>0</height></size>"])
def test_voc_takes_a_missing_size_from_the_image(tmp_path, size):
    assert_single_page(read_files(tmp_path, {"page0.xml": build_voc(size), "page0.png": encode_image()}), PAGE)


def test_voc_counts_a_page_without_a_size_or_an_image(tmp_path):
    assert read_files(tmp_path, {"a.xml": build_voc("")}).counts == {"pages_left_out/without a size": 1}


@pytest.mark.parametrize(
    "class_files",
    [
        {"data.yaml": "names: [Tabelle ü, text]"},
        {"tables.YML": "train: images\nnames:\n  0: Tabelle ü\n  1: text"},
        {"labels/classes.txt": "\ufeffTabelle ü\r\ntext"},
        {"data.yaml": "nc: 2", "my.names": "Tabelle ü\ntext"},
    ],
)
def test_yolo_finds_class_names(tmp_path, class_files):
    result = read_files(tmp_path, {"labels/a.txt": YOLO_LABELS, "images/a.png": encode_image()} | class_files)
    assert_single_page(result, PAGE)
    assert result.layouts[0].labels == PAGE.labels


def test_yolo_numbers_classes_without_names(tmp_path):
    [layout] = read_files(tmp_path, {"labels/a.txt": YOLO_LABELS.replace(".", ","), "data.yaml": "nc: 2"}).layouts
    assert layout.labels == ["class 0", "class 1"]
    assert layout.fractions == pytest.approx(PAGE.fractions)


def test_yolo_refuses_conflicting_class_files(tmp_path):
    files = {"labels/a.txt": YOLO_LABELS, "a.yaml": "names: [table]", "b.yaml": "names: [text]"}
    assert read_files(tmp_path, files).skipped["a.txt"].startswith("ambiguous")


@pytest.mark.parametrize(
    ("suffix", "image_format"), [("jpg", "JPEG"), ("png", "PNG"), ("tif", "TIFF"), ("webp", "WEBP")]
)
def test_yolo_applies_exif_orientation(tmp_path, suffix, image_format):
    image = encode_image((1000, 800), image_format, orientation=6)
    files = {"a.txt": YOLO_LABELS, f"a.{suffix}": image, "classes.txt": "table\ntext"}
    assert_single_page(read_files(tmp_path, files), PAGE)


def test_slides_returns_the_upright_box_of_a_rotated_shape(tmp_path):
    [layout] = read_files(tmp_path, {"a.pptx": build_presentation(picture_rotation=90)}).layouts
    assert layout.labels == ["title", "table", "figure"]
    assert layout.regions[1].box == (50, 200, 350, 300)
    assert layout.regions[2].box == pytest.approx((150, 100, 250, 400))


@pytest.mark.parametrize(
    "shape",
    [
        '<box label="table" xtl="140" ytl="40" xbr="340" ybr="360" rotation="270.00"/>',
        '<polygon label="table" points="80.0,100.0;400.0,120.5;300,300"/>',
        '<ellipse label="table" cx="240" cy="200" rx="100" ry="160" rotation="90"/>',
        '<mask label="table" rle="0, 64000" left="80" top="100" width="320" height="200"/>',
    ],
)
def test_cvat_reads_every_shape_with_an_area(tmp_path, shape):
    result = read_files(tmp_path, {"a.xml": build_cvat(shape + '<tag label="invoice"/>')})
    assert_single_page(result, build_table_page())
    assert result.counts == {"boxes/dropped as points, lines or tags": 1}


def test_labelme_reads_circles_and_the_embedded_image(tmp_path):
    circle = {"label": "table", "shape_type": "circle", "points": [[200, 200], [230, 240]]}
    line = {"label": "table", "shape_type": "line", "points": [[0, 0], [500, 500]]}
    content = build_labelme([circle, line]) | {
        "imageWidth": None,
        "imageData": base64.b64encode(encode_image()).decode(),
    }
    assert_single_page(read_files(tmp_path, {"a.json": content}), build_table_page((150, 150, 250, 250)))


def test_label_studio_rotates_a_rectangle_about_its_first_corner(tmp_path):
    result = build_label_studio_result("table", (400, 100, 600, 420), rotation=90)
    assert_single_page(read_files(tmp_path, {"a.json": [build_label_studio_task([result])]}), build_table_page())


def test_label_studio_merges_the_results_of_one_region(tmp_path):
    rectangle = build_label_studio_result("", TABLE_BOX, rectanglelabels=[]) | {"id": "r"}
    labels = build_label_studio_result("", TABLE_BOX, rectanglelabels=[], labels=["table"]) | {"id": "r"}
    task = build_label_studio_task([rectangle, labels, {"type": "relation"}])
    assert_single_page(read_files(tmp_path, {"a.json": [task]}), build_table_page())


def test_label_studio_reads_json_min(tmp_path):
    result = build_label_studio_result("table", TABLE_BOX)
    value = result["value"] | {"original_width": 800, "original_height": 1000}
    files = {"a.json": [{"image": "/data/local-files/?d=scans/a%20b.png", "label": [value]}], "a b.png": encode_image()}
    assert_single_page(read_files(tmp_path, files), build_table_page())


def test_label_studio_uses_one_annotation_and_counts_unannotated_tasks(tmp_path):
    task = build_label_studio_task([build_label_studio_result("table", (0, 0, 90, 90))])
    task["annotations"].append({"result": [build_label_studio_result("table", TABLE_BOX)]})
    task["annotations"].append({"was_cancelled": True, "result": []})
    unannotated = {"data": {"image": "b.png"}, "annotations": []}
    result = read_files(tmp_path, {"a.json": [task, unannotated], "b.png": encode_image()})
    assert result.layouts[0].regions[0].box == TABLE_BOX
    assert result.counts == {"pages_left_out/as tasks without an annotation": 1}
    assert result.skipped["b.png"].startswith("not annotated")


@pytest.mark.parametrize(
    "text",
    [
        "filename,width,height,class,xmin,ymin,xmax,ymax\na.png,800,1000,table,80,100,400,300",
        "sep=;\nMy boxes\n\nImage Name;Label;X_Min;Y_Min;X_Max;Y_Max\na.png;table;80,0;100,00;400,0;300\n;;;;;\n",
        "image\tlabel\tx1\ty1\tx2\ty2\na\ttable\t80\t100\t400\t300",
        "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name\ntable,80,100,320,200,a.png",
        "file,class,x,y,width,height\na.png,table,80,100,320,200",
        '"image","xmin","ymin","xmax","ymax","label"\n"a.png",0.1,0.1,0.5,0.3,"table"',
        "scans/a.png,80,100,400,300,table",
        "a.png;table;80,0;100;400;300",
    ],
)
def test_csv_recognises_dialects_and_column_names(tmp_path, text):
    assert_single_page(read_files(tmp_path, {"boxes.csv": text, "a.png": encode_image()}), build_table_page())


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("a.png,table,80,5,100,5,400,300", "line 2 has too many columns"),
        ('a.png,table,80,100,"1,125",300', "thousands separator"),
        ("a.png,table,80,100,wide,300", "line 2"),
    ],
)
def test_csv_refuses_a_row_that_it_could_misread(tmp_path, row, reason):
    result = read_files(tmp_path, {"a.csv": f"filename,class,xmin,ymin,xmax,ymax\n{row}"})
    assert reason in result.skipped["a.csv"]


@pytest.mark.parametrize(("x0", "x1"), [("80.5", "1,125"), ("80,5", "1.125"), ("80,50", "1 125,00")])
def test_csv_removes_thousands_separators_and_total_rows(tmp_path, x0, x1):
    header = "filename;width;height;class;xmin;ymin;xmax;ymax\n"
    text = header + f"a.png;1275;1650;table;{x0};100;{x1};300\n" * 2 + "Total;2550;3300;;161;200;2250;600"
    result = read_files(tmp_path, {"a.csv": text})
    assert [layout.boxes.tolist() for layout in result.layouts] == [[[80.5, 100, 1125, 300]] * 2]
    assert result.counts == {"boxes/dropped as rows without a file name": 1}


def test_textract_drops_nested_and_repeated_blocks(tmp_path):
    blocks = [
        build_textract_block("PAGE", (0, 0, 800, 1000)),
        build_textract_block("WORD", (100, 110, 200, 130), Text="ab12"),
        build_textract_block("LAYOUT_TABLE", (78, 98, 402, 302)),
        build_textract_block("TABLE", TABLE_BOX),
        build_textract_block("CELL", (80, 100, 200, 150)),
        build_textract_block("LAYOUT_LIST", (80, 400, 720, 500)),
        build_textract_block("LAYOUT_TEXT", (80, 400, 720, 440)),
    ]
    [layout] = read_files(tmp_path, {"a.json": {"Blocks": blocks}}).layouts
    assert layout.labels == ["table", "list"]
    assert layout.fractions == pytest.approx(PAGE.fractions)
    assert (layout.regions[0].fill.digits, layout.regions[0].fill.text_height) == pytest.approx((0.5, 0.02))


def test_textract_replaces_the_analysis_of_its_pdf(tmp_path):
    content = {"Blocks": [build_textract_block("TABLE", TABLE_BOX, Page=1)]}
    result = read_files(tmp_path, {"a.json": content, "a.pdf": build_invoice_pdf()})
    assert_single_page(result, build_table_page().resize(612, 792))


@pytest.mark.parametrize("field", ["DetectDocumentTextModelVersion", "NextToken"])
def test_textract_refuses_output_that_may_lack_tables(tmp_path, field):
    content = {"Blocks": [build_textract_block("PAGE", TABLE_BOX)], field: "1.0"}
    assert "Textract output" in read_files(tmp_path, {"a.json": content}).skipped["a.json"]


@pytest.mark.parametrize("is_snake_case", [False, True])
def test_document_ai_labels_blocks_by_their_entities(tmp_path, is_snake_case):
    blocks = [(0, 0, 300, 80), (90, 110, 390, 190), (500, 400, 700, 440)]
    token = build_polygon((10, 10, 90, 30)) | {"textAnchor": {"textSegments": [{"endIndex": "5"}]}}
    document = build_document_ai(blocks=[{"layout": build_polygon(box)} for box in blocks], tokens=[{"layout": token}])
    entities = [
        ("supplier_name", (10, 10, 90, 30)),
        ("line_item", (80, 100, 400, 200)),
        ("line_item", (80, 200, 400, 300)),
        ("total_amount", (600, 410, 690, 430)),
    ]
    document["text"] = "ab12 cd"
    document["entities"] = [{"type": name, "pageAnchor": {"pageRefs": [build_polygon(box)]}} for name, box in entities]
    text = json.dumps({"document": document})
    if is_snake_case:
        text = re.sub("[A-Z]", lambda match: f"_{match[0].lower()}", text)
    result = read_files(tmp_path, {"a.json": text})
    expected = [("table", *TABLE_BOX), ("letterhead", *blocks[0]), ("totals", *blocks[2])]
    assert_single_page(result, build_layout(*expected, width=800, height=1000))
    assert result.layouts[0].regions[1].fill.digits == 0.5
