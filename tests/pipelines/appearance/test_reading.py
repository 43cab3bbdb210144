import json

import pypdfium2
import pytest

from pipelines.appearance.corpus import Corpus
from pipelines.folders import Stored
from pipelines.stages.ingest import ingest
from tests.builders import read_rows
from tests.pipelines.appearance.samples import TABLE_BOX, draw_pdf

IMAGE_NAMES = ["grid.png", "broken.png", "missing.png", "nul\0.png", "grid.png"]


@pytest.fixture
def labels_path(tmp_path):
    """A COCO file whose images lie beside it."""
    (tmp_path / "images").mkdir()
    page = pypdfium2.PdfDocument(draw_pdf(is_grid=True))[0]
    page.render(scale=2).to_pil().save(tmp_path / "images" / "grid.png")
    (tmp_path / "images" / "broken.png").write_bytes(b"\x89PNG")
    bbox = [TABLE_BOX.x0, TABLE_BOX.y0, TABLE_BOX.width, TABLE_BOX.height]
    coco = {
        "images": [{"id": i, "file_name": name, "width": 595, "height": 842} for i, name in enumerate(IMAGE_NAMES)],
        "annotations": [{"id": i, "image_id": i, "category_id": 1, "bbox": bbox} for i in range(len(IMAGE_NAMES))],
        "categories": [{"id": 1, "name": "table"}],
    }
    (tmp_path / "labels.json").write_text(json.dumps(coco))
    return tmp_path / "labels.json"


def test_ingest_measures_images_beside_labels_and_keeps_pages_without_one(tmp_path, labels_path):
    manifest = ingest([labels_path], tmp_path / "corpus")
    assert (manifest.counts["pages"], manifest.counts["measured_pages"], manifest.skipped) == (5, 2, [])
    assert [row["appearance"] is not None for row in read_rows(tmp_path / "corpus")] == [1, 0, 0, 0, 1]
    pages = Corpus.read(Stored(tmp_path / "corpus", "corpus")).measured_pages
    assert [page.tables[0].border for page in pages] == ["box", "box"]


def test_ingest_keeps_the_pages_beyond_those_that_it_measures(tmp_path, labels_path, monkeypatch):
    monkeypatch.setattr("pipelines.stages.ingest.MAX_MEASURED_PAGES", 2)
    manifest = ingest([labels_path], tmp_path / "corpus", beam_flags=["--direct_num_workers=1"])
    assert (manifest.counts["pages"], manifest.counts["measured_pages"]) == (5, 1)
