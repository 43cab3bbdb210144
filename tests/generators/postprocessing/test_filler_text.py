from generators.postprocessing.filler_text import add_filler_text
from tests.generators.builders import assert_valid_layouts, build_context, build_unit_page

PAGE = build_unit_page(("table", 0.1, 0.3, 0.4, 0.5), ("table", 0.1, 0.6, 0.7, 0.7), width=0.77)


def test_add_filler_text_surrounds_the_tables_of_a_tables_only_model():
    layouts = add_filler_text([PAGE] * 20, build_context(roles={"table": "table"}))
    assert_valid_layouts(layouts)
    assert all(layout.regions[:2] == PAGE.regions and len(layout.regions) > 3 for layout in layouts)


def test_add_filler_text_ignores_a_model_that_has_text():
    assert add_filler_text([PAGE], build_context()) == [PAGE]
