from generators.postprocessing.table_coverage import fill_page_with_table, replace_tables
from tests.generators.builders import build_context, build_unit_page

PAGE = build_unit_page(
    ("page_header", 0.1, 0.02, 0.6, 0.04), ("text", 0.1, 0.1, 0.6, 0.3), ("table", 0.1, 0.4, 0.5, 0.9)
)


def test_fill_page_with_table_replaces_the_body_of_some_pages():
    changed = [layout for layout in fill_page_with_table([PAGE] * 300, build_context()) if layout != PAGE]
    assert 5 < len(changed) < 40
    assert set(changed) == {build_unit_page(("page_header", 0.1, 0.02, 0.6, 0.04), ("table", 0.1, 0.1, 0.6, 0.9))}


def test_replace_tables_uses_only_the_models_labels_and_keeps_the_boxes():
    context = build_context(roles={"table": "table", "text": "paragraph", "Picture": "figure"})
    layouts = replace_tables([PAGE] * 300, context)
    assert {layout.regions[2][:2] for layout in layouts} == set(context.config.roles.items())
    assert all((layout.boxes == PAGE.boxes).all() for layout in layouts)


def test_replace_tables_keeps_tables_if_the_model_has_no_paragraphs():
    assert list(replace_tables([PAGE] * 50, build_context(roles={"table": "table"}))) == [PAGE] * 50
