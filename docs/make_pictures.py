"""Writes the manual's pictures: python docs/make_pictures.py"""

from dataclasses import replace
from io import BytesIO
from pathlib import Path

from PIL import Image

from pipelines.downstream.detection.inference import detect_tables
from pipelines.torch_dataset import GenerateSettings, PageDataset
from render.preview import build_contact_sheet, draw_overlay
from render.renderer import encode_page
from render.settings import RenderSettings
from schemas.layout import Region

TILE_SIZE = (380, 510)  # pixels
COLUMN_COUNT = 4


def render_pages(models, count, **settings):
    dataset = PageDataset(
        GenerateSettings(count, dict.fromkeys(models, 1), render=RenderSettings(colour=True, **settings))
    )
    return [encode_page(page) for _, page in dataset.iterate_pages()]


def write_picture(name, pages, show_regions=False):
    layouts = [page.layout if show_regions else page.layout.replace_regions(()) for page in pages]
    tiles = [draw_overlay(layout, page.png, TILE_SIZE) for layout, page in zip(layouts, pages, strict=True)]
    path = Path(__file__).with_name("pictures") / f"{name}.jpg"
    path.write_bytes(build_contact_sheet(tiles, COLUMN_COUNT, ".jpg"))


def write_detections(pages):
    """The shipped detector's tables, from the pixels alone."""
    detected_pages = []
    for page in pages:
        tables = detect_tables(Image.open(BytesIO(page.png)))
        regions = [Region(table.role, table.role, table.box) for table in tables]
        detected_pages.append(replace(page, layout=page.layout.replace_regions(regions)))
    write_picture("detections", detected_pages, show_regions=True)


def main():
    pages = {model: render_pages([model], 8) for model in ("invoice-modern", "report", "invoice", "article")}
    first_with_table = [next(page for page in model_pages if page.tables) for model_pages in pages.values()]
    write_picture("labelled", first_with_table, show_regions=True)
    write_picture("invoices", pages["invoice-modern"][:4] + pages["invoice"][:4])
    write_picture("reports", pages["report"][:4] + pages["article"][:4])
    write_picture("statements", render_pages(["statement"], 4))
    scripts = {"zh_CN+en_US": "report", "ja_JP": "invoice-modern", "ar_SA": "invoice-modern", "hi_IN": "article"}
    write_picture("scripts", [render_pages([model], 1, locale=locale, scan=0)[0] for locale, model in scripts.items()])
    write_picture("photographs", render_pages(["invoice-modern", "report"], 4, camera=1))
    captures = {"report": {"scan": 0}, "invoice": {}, "invoice-modern": {"camera": 1}, "article": {"scan": 1}}
    candidates = (render_pages([model], 8, **capture) for model, capture in captures.items())
    write_detections([max(model_pages, key=lambda page: len(page.tables)) for model_pages in candidates])


if __name__ == "__main__":
    main()
