import pytest
from PIL import Image

from pipelines import storage
from pipelines.readers.item import ImageLocator
from pipelines.readers.listing import list_inputs
from pipelines.readers.names import parse_document_page
from pipelines.readers.opener import Opener
from pipelines.readers.planning import plan_inputs
from pipelines.readers.reading import count_unannotated_pages, read_item
from tests.builders import build_coco
from tests.pipelines.readers.samples import (
    PAGE,
    TABLE_BOX,
    build_document_ai,
    build_polygon,
    build_voc,
    build_zip,
    encode_image,
    read_files,
    write_files,
)

IMAGE = encode_image((80, 100))


def test_list_inputs_follows_symbolic_links_once(tmp_path):
    write_files(tmp_path, {"input/a.xml": "a", "elsewhere/b.xml": "b", "input/.hidden/c.xml": "c"})
    (tmp_path / "input/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "input/linked_again").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/loop").symlink_to(tmp_path / "input")
    (tmp_path / "input/dangling.pdf").symlink_to(tmp_path / "missing.pdf")
    entries, _ = list_inputs([tmp_path / "input"])
    assert [entry.key for entry in entries] == ["0/a.xml", "0/dangling.pdf", "0/linked/b.xml"]
    assert "No such file" in read_files(tmp_path / "input", {}).skipped["dangling.pdf"]


def test_read_item_reads_archives_in_place(tmp_path):
    members = {"../../outside.xml": build_voc(), "__MACOSX/._a.xml": "junk", "inner.zip": "junk"}
    result = read_files(tmp_path / "a" / "b", {"all.zip": build_zip(members)})
    assert (result.layouts, result.skipped) == ([PAGE], {"inner.zip": "not a known format"})
    assert [file.name for file in tmp_path.rglob("*.*")] == ["all.zip"]


@pytest.mark.parametrize(
    ("annotation_name", "image_name"),
    [
        ("annotations/instances_{}.json", "images/{}/page0.png"),
        ("{}/_annotations.coco.json", "{}/page0.png"),
        ("{}/annotations/all.json", "{}/images/page0.png"),
    ],
)
def test_plan_inputs_separates_images_of_the_same_name(tmp_path, annotation_name, image_name):
    expected = {annotation_name.format(split): image_name.format(split) for split in ("train", "test")}
    write_files(tmp_path, dict.fromkeys(expected, build_coco([PAGE])) | dict.fromkeys(expected.values(), IMAGE))
    items = plan_inputs([tmp_path]).items
    assert {item.entry.key[2:]: image.key[2:] for item in items for image in item.images} == expected
    assert len(items) == 2


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("b.json", '{"scanner": "office", "file_name": "b.png"}'),
        ("b.xml", "<scan><filename>b.png</filename></scan>"),
        ("b.txt", "Dear customer"),
        ("b.json", '{"original_width": 80}'),
        ("b.tsv", "level\tleft\ttop\twidth\theight\ttext\n5\t1\t2\t3\t4\tDear"),
        ("index.csv", "file,date\nb.png,2024-01-01"),
    ],
)
def test_plan_inputs_keeps_an_image_beside_an_unrelated_file(tmp_path, name, text):
    result = read_files(tmp_path, {name: text, "b.png": IMAGE})
    assert len(result.layouts) == 1
    assert list(result.skipped) == [name]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("b.json", ""),
        ("b.xml", "<annot"),
        ("via.json", '{"1": {"filename": "b.png", "regions": [{"shape_attributes": {}}]}}'),
    ],
)
def test_plan_inputs_does_not_analyse_an_image_with_unreadable_annotations(tmp_path, name, text):
    result = read_files(tmp_path, {name: text, "b.png": IMAGE})
    assert result.layouts == []
    assert result.skipped.keys() == {name, "b.png"}


THREE_PAGE_TIFF = encode_image(image_format="TIFF", save_all=True, append_images=[Image.new("L", (800, 1000))] * 2)


def test_count_unannotated_pages_combines_the_shards_of_a_document(tmp_path):
    page_fields = {"tables": [{"layout": build_polygon(TABLE_BOX)}]}
    shards = {
        f"a-{index}.json": build_document_ai(pageNumber=index + 1, **page_fields) | {"shardInfo": {"shardCount": "2"}}
        for index in range(2)
    }
    result = read_files(tmp_path, shards | {"a.tif": THREE_PAGE_TIFF})
    assert [(page.document, page.number) for page in result.pages] == [("0/a", 0), ("0/a", 1)]
    assert count_unannotated_pages(result.coverages) == 1


def test_csv_separates_the_pages_of_one_file(tmp_path):
    text = "file,page,class,xmin,ymin,xmax,ymax\na.tif,1,table,80,100,400,300\na.tif,3,table,80,100,400,300"
    result = read_files(tmp_path, {"boxes.csv": text, "a.tif": THREE_PAGE_TIFF})
    assert [(page.image.page_index, len(page.layout.regions)) for page in result.pages] == [(0, 1), (2, 1)]
    assert count_unannotated_pages(result.coverages) == 1


def test_image_locator_finds_an_image_that_is_not_an_input(tmp_path):
    write_files(tmp_path, {"annotations/instances_val.json": build_coco([PAGE, PAGE]), "images/val/page0.png": IMAGE})
    [item] = plan_inputs([tmp_path / "annotations"]).items
    with Opener() as opener:
        present, missing = (ImageLocator(item).locate(page.image) for page in read_item(item, opener))
    assert present.path == str(tmp_path / "images/val/page0.png")
    assert missing is None


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("x/PMC12_00003.jpg", ("PMC12", 3)),
        ("lease_page_2.png", ("lease", 1)),
        ("a_jpg.rf.0f.jpg", ("a", 0)),
        ("inv-20.png", ("inv-20", 0)),
    ],
)
def test_parse_document_page(name, expected):
    assert parse_document_page(name) == expected


def test_read_item_reads_an_archive_in_an_object_store(remote_location):
    storage.configure_object_stores(remote_location.flags)
    archive = build_zip({"page0.xml": build_voc(""), "page0.png": encode_image()})
    storage.write_bytes(f"{remote_location.path}/source/all.zip", archive)
    [item] = plan_inputs([f"{remote_location.path}/source"]).items
    with Opener() as opener:
        assert [page.layout for page in read_item(item, opener)] == [PAGE]


def test_plan_inputs_detects_a_remote_change_of_equal_size(remote_location):
    storage.configure_object_stores(remote_location.flags)
    versions = set()
    for content in (b"0 0.5 0.5 0.5 0.2", b"0 0.5 0.5 0.5 0.3"):
        storage.write_bytes(f"{remote_location.path}/a.txt", content)
        versions.add(plan_inputs([f"{remote_location.path}/*.txt"]).entries[0].version)
    assert len(versions) == 2
