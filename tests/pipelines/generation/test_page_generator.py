"""Pages as a function of the settings and the index."""

import json
from collections import Counter, defaultdict
from functools import cache

import numpy as np
import pytest

from generators.networks.registry import get_preset
from pipelines.generation.page_generator import PageGenerator
from pipelines.generation.plan import resolve_settings
from pipelines.generation.settings import GenerateSettings
from pipelines.stages.ingest import ingest
from render.settings import RenderSettings
from schemas.arrow import table_to_layouts
from schemas.errors import InputError
from schemas.page import PageIdentity
from tests.builders import write_coco

SPLITS = {"train": 0.5, "validation": 0.2, "test": 0.3}
SMALL_IMAGES = RenderSettings(dpi=36, scan=0)


def create_generator(**settings):
    return PageGenerator(resolve_settings(GenerateSettings(**{"render": SMALL_IMAGES} | settings)).plan)


def plan_pages(generator, indices):
    return generator.list_planned_pages(generator.list_documents(indices), indices)


def render_pages(generator, indices):
    return list(generator.render_pages(generator.list_documents(indices), indices).pages)


def get_field_values(page, name):
    return {field.value for field in page.fields if field.name == name}


@cache
def get_mixed_generator():
    return create_generator(models={"statement": 1, "report": 1}, splits=SPLITS)


def test_documents_have_consecutive_pages_in_one_split():
    pages_by_document = defaultdict(list)
    for index, page in enumerate(plan_pages(get_mixed_generator(), range(64))):
        pages_by_document[page.identity.document].append((index, page))
    assert any(len(pages) > 1 for pages in pages_by_document.values())
    for pages in pages_by_document.values():
        assert [(index - pages[0][0], page.identity.page) for index, page in pages] == [
            (k, k) for k in range(len(pages))
        ]
        assert len({(page.split, page.layout.kind) for _, page in pages}) == 1


def test_render_pages_does_not_depend_on_where_a_shard_cuts_a_document():
    generator = get_mixed_generator()
    cut = next(index for index, page in enumerate(plan_pages(generator, range(64))) if page.identity.page == 1)
    whole = render_pages(generator, range(cut + 2))
    parts = render_pages(generator, range(cut)) + render_pages(generator, range(cut, cut + 2))
    assert [(page.pixels.tobytes(), page.words.texts) for page in whole] == [
        (page.pixels.tobytes(), page.words.texts) for page in parts
    ]


def test_build_layout_rows_equals_the_planned_pages_across_batches():
    generator = get_mixed_generator()
    indices = range(50, 90)
    pages = plan_pages(generator, indices)
    rows = generator.build_layout_rows(indices)
    identities = [tuple(row.values()) for row in rows.table.select(PageIdentity._fields).to_pylist()]
    assert identities == [page.identity for page in pages]
    assert rows.splits == [page.split for page in pages]
    assert rows.counts == sum((page.counters for page in pages), Counter())
    for layout, page in zip(table_to_layouts(rows.table), pages, strict=True):
        assert layout.kind == page.layout.kind
        assert [region._replace(box=None) for region in layout.regions] == [
            region._replace(box=None) for region in page.layout.regions
        ]
        assert np.allclose(layout.fractions, page.layout.fractions.clip(0, 1))


def test_resolve_settings_takes_the_gpu_batch_size_from_the_preset():
    settings = GenerateSettings(models={"article": 1}, gpu="nvidia-l4")
    assert resolve_settings(settings).plan.batch_size == get_preset("actions", "fast").gpu_batch_size


def test_stored_layouts_that_change_after_planning_are_refused(tmp_path):
    ingest([write_coco(tmp_path / "first.json", count=3)], tmp_path / "corpus")
    generator = create_generator(layouts=str(tmp_path / "corpus"))
    ingest([write_coco(tmp_path / "second.json", count=4)], tmp_path / "corpus", overwrite=True)
    with pytest.raises(InputError, match="corpus was changed"):
        generator.list_documents(range(1))


def test_max_document_pages_of_one_gives_single_pages():
    generator = create_generator(models={"statement": 1}, max_document_pages=1)
    assert {page.identity.page for page in plan_pages(generator, range(64))} == {0}


@pytest.mark.parametrize(
    "other", [{"models": {"invoice": 1}}, {"models": {"invoice-modern": 1}, "render": RenderSettings(dpi=37, scan=0)}]
)
def test_other_models_or_settings_share_no_answers_at_one_seed(other):
    first = render_pages(create_generator(models={"invoice-modern": 1}), range(40))
    second = render_pages(create_generator(**other), range(40))
    for name in ("invoice_number", "customer_name"):
        values = [set().union(*(get_field_values(page, name) for page in pages)) for pages in (first, second)]
        assert min(map(len, values)) > 10 and len(values[0] & values[1]) <= 1


def test_reused_and_duplicate_layouts_stay_in_one_split(tmp_path):
    (tmp_path / "input").mkdir()
    coco = json.loads(write_coco(tmp_path / "input/first.json", count=30).read_text())
    for image in coco["images"]:
        image["file_name"] = f"copy{image['id']}.png"
    (tmp_path / "input/second.json").write_text(json.dumps(coco))
    assert ingest([tmp_path / "input"], tmp_path / "corpus").counts["duplicates"] == 30
    splits_by_layout = defaultdict(set)
    for page in plan_pages(create_generator(layouts=str(tmp_path / "corpus"), splits=SPLITS), range(200)):
        splits_by_layout[page.layout].add(page.split)
    assert len(splits_by_layout) == 30 and all(len(splits) == 1 for splits in splits_by_layout.values())
    assert set().union(*splits_by_layout.values()) == set(SPLITS)


def test_locale_weights_mix_documents():
    settings = RenderSettings(dpi=36, locale={"de_DE": 1, "fr_FR": 1})
    pages = render_pages(create_generator(models={"invoice-modern": 1}, render=settings), range(16))
    assert {page.locale for page in pages} == {"de_DE", "fr_FR"}


def test_user_files_reach_the_pages_but_their_names_do_not(tmp_path):
    (tmp_path / "secret.toml").write_text('extends = "de_DE"\n[formats]\ncldr = "de_CH"\ncurrency = "CHF"\n')
    (tmp_path / "secret-theme.toml").write_text('extends = "minimal"\n')
    (tmp_path / "secret.csv").write_text("Description;Unit;Price\nQuokka <b> feed;kg;12,50\n", "utf-8-sig")
    (tmp_path / "secret.txt").write_text("Wombats {dig} deep burrows. They sleep by day.")
    render = RenderSettings(36, 0, str(tmp_path / "secret.toml"), theme=str(tmp_path / "secret-theme.toml"))
    files = {"catalog": str(tmp_path / "secret.csv"), "text": str(tmp_path / "secret.txt")}
    resolved = resolve_settings(GenerateSettings(models={"invoice-modern": 1, "article": 1}, render=render, **files))
    pages = render_pages(PageGenerator(resolved.plan), range(12))
    assert {"Quokka", "<b>", "{dig}"} <= {word for page in pages for word in page.words.texts}
    assert {page.locale for page in pages} == {"de_CH"}
    assert "secret" not in json.dumps(resolved.description)


@pytest.mark.parametrize("setting", ["locale", "theme"])
def test_renderer_names_an_unknown_locale_or_theme(setting):
    with pytest.raises(InputError, match="xx_XX"):
        _ = create_generator(models={"report": 1}, render=RenderSettings(**{setting: "xx_XX"})).renderer
