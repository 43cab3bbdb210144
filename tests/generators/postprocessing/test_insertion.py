from generators.postprocessing.insertion import replace_text
from tests.generators.builders import assert_valid_layouts, build_context, build_unit_page

PARAGRAPHS = [("paragraph", 0.1, top, 0.6, top + 0.14) for top in (0.1, 0.25, 0.71)]
PAGE = build_unit_page(("table", 0.1, 0.42, 0.6, 0.68), *PARAGRAPHS)


def insert_figures(height):
    return list(replace_text([PAGE] * 20, build_context(roles={"Picture": "figure"}), "figure", 1, (height, height)))


def test_replace_text_takes_space_only_from_body_text():
    layouts = insert_figures(0.18)
    assert_valid_layouts(layouts)
    assert all(PAGE.regions[0] in layout.regions and layout.labels.count("paragraph") == 2 for layout in layouts)
    figures = [region for layout in layouts for region in layout.regions if region.label == "Picture"]
    assert len(figures) == 20
    assert {round(figure.box.y1, 2) for figure in figures} == {0.28, 0.89}


def test_replace_text_changes_nothing_without_enough_text():
    assert insert_figures(0.4) == [PAGE] * 20
