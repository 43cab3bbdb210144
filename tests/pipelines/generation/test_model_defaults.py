"""A model's own theme and defaults, and the flags that override them."""

import shutil
from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest

from generators.request import Request
from pipelines.exporters.planning import select_objects
from pipelines.exporters.settings import ExportSettings
from pipelines.folders import Stored
from pipelines.generation.page_generator import PageGenerator
from pipelines.generation.plan import resolve_settings
from pipelines.models import get_model_directory, read_model
from pipelines.stages.generate import GenerateSettings, generate
from render.settings import RenderSettings
from schemas.errors import InputError

SMALL_IMAGES = RenderSettings(dpi=36, scan=0)
LANDSCAPE_THEME = 'extends = "business"\npage.aspect_ratio = 1.2'


def copy_model(directory, base="invoice-modern", theme=None, **defaults):
    shutil.copytree(get_model_directory(base), directory)
    config = read_model(base).config
    (directory / "config.json").write_bytes(replace(config, defaults=replace(config.defaults, **defaults)).to_json())
    if theme:
        (directory / "theme.toml").write_text(theme)
    return str(directory)


def render_pages(model, count, render=SMALL_IMAGES, **settings):
    generator = PageGenerator(resolve_settings(GenerateSettings(models={model: 1}, render=render, **settings)).plan)
    return list(generator.render_pages(generator.list_documents(range(count)), range(count)).pages)


def test_model_theme_applies_unless_a_flag_names_another(tmp_path):
    model = copy_model(tmp_path / "model", theme=LANDSCAPE_THEME)
    assert {round(page.layout.width / page.layout.height, 1) for page in render_pages(model, 4)} == {1.2}
    pages = render_pages(model, 4, replace(SMALL_IMAGES, theme="business"))
    assert any(page.layout.width < page.layout.height for page in pages)


def test_large_type_on_a_short_page_leaves_room_for_the_items(tmp_path):
    theme = 'extends = "minimal"\npage.aspect_ratio = 1.8\nbody.size = 17'
    pages = render_pages(copy_model(tmp_path / "model", theme=theme, table_share=1.0), 20, max_document_pages=1)
    assert fmean(page.layout.has_table for page in pages) >= 0.9


def test_model_theme_is_part_of_the_identity_and_is_validated_before_sampling(tmp_path):
    model = copy_model(tmp_path / "model", theme=LANDSCAPE_THEME)
    assert read_model(model).identity != read_model("invoice-modern").identity
    (tmp_path / "model" / "theme.toml").write_text("body.size = 900")
    with pytest.raises(InputError, match=r"model/theme\.toml: body\.size"):
        resolve_settings(GenerateSettings(models={model: 1}))


@pytest.mark.parametrize("base", ["invoice-modern", "report"])
def test_table_share_of_the_model_applies_unless_the_request_has_one(tmp_path, base):
    model = copy_model(tmp_path / "model", base, table_share=0.5, page_count_weights=[0.7, 0.3])
    assert fmean(bool(page.tables) for page in render_pages(model, 64)) == pytest.approx(0.5, abs=0.2)
    assert fmean(bool(page.tables) for page in render_pages(model, 20, request=Request(table_share=1))) >= 0.9
    pages = render_pages(model, 20, request=Request(table_share=0), max_document_pages=1)
    assert not any(page.tables for page in pages)


def test_request_rejects_a_table_share_that_would_have_no_effect():
    for arguments in ({"table_share": 2}, {"table_share": 1, "varied": False}):
        with pytest.raises(InputError, match="table-share"):
            Request(**arguments)


def test_table_padding_loosens_frames_without_covering_other_regions(tmp_path):
    model = copy_model(tmp_path / "model", table_padding=[10, 6])
    side_paddings = []
    for page in render_pages(model, 12, replace(SMALL_IMAGES, dpi=72)):
        for table in page.tables:
            frame = page.layout.regions[table.region].box
            side_paddings.append(page.ink_boxes[table.region][0] - frame.x0)
            others = (region.box for region in page.layout.regions if region.box != frame)
            assert not any(frame.inset(1, 1).intersects(other) for other in others)
    assert np.median(side_paddings) == pytest.approx(10, abs=0.5)


def test_export_joins_totals_to_tables_as_the_model_does(tmp_path):
    model = copy_model(tmp_path / "model", totals_in_table=True)
    generate(GenerateSettings(3, {model: 1}, layouts_only=True), tmp_path / "dataset")
    dataset = Stored(tmp_path / "dataset", "dataset")
    assert select_objects(dataset, ExportSettings("coco")).totals_in_table
    assert not select_objects(dataset, ExportSettings("coco", totals_in_table=False)).totals_in_table
    assert not select_objects(dataset, ExportSettings("coco", classes=("totals",))).totals_in_table
    generate(GenerateSettings(layouts=dataset.path, layouts_only=True), tmp_path / "reused")
    assert select_objects(Stored(tmp_path / "reused", "dataset"), ExportSettings("coco")).totals_in_table


def test_stored_layouts_keep_the_theme_of_their_model(tmp_path):
    model = copy_model(tmp_path / "model", theme=LANDSCAPE_THEME)
    models = {"invoice": 2, model: 1, f"{model}/": 1}  # two models of one kind, the second under two names
    for _ in range(2):  # the second run resumes
        generate(GenerateSettings(24, models, layouts_only=True), tmp_path / "layouts")
    shutil.rmtree(model)
    settings = GenerateSettings(layouts=str(tmp_path / "layouts"), render=SMALL_IMAGES)
    plan = resolve_settings(settings).plan
    documents = PageGenerator(plan).list_documents(range(24))
    styles = {(one.model_index, one.plan.theme is not None, bool(one.plan.defaults.colour)) for one in documents}
    assert styles == {(0, False, False), (1, True, True)}

    (tmp_path / "layouts" / "themes" / "1.toml").write_text("body.size = 900")
    with pytest.raises(InputError, match=r"themes/1\.toml: body\.size"):
        resolve_settings(settings)
