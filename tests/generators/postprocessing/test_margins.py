import numpy as np

from generators.postprocessing.margins import MarginVariation, narrow_content, vary_margins
from tests.generators.builders import assert_valid_layouts, build_context, build_unit_page

PAGE = build_unit_page(("text", 0, 0, 0.3, 0.4), ("table", 0.3, 0.1, 0.7, 0.4), ("text", 0, 0.4, 0.7, 1))


def test_vary_margins_varies_each_page_and_preserves_alignments():
    layouts = vary_margins([PAGE] * 100, build_context(), MarginVariation(0.025, 0.12, 0.5))
    assert_valid_layouts(layouts)
    assert len({layout.regions for layout in layouts}) == 100
    for left, right, bottom in (layout.boxes for layout in layouts):
        assert left[2] == right[0] and left[0] == bottom[0] and left[3] == right[3] == bottom[1]


def test_narrow_content_scales_only_x_on_some_pages():
    layouts = narrow_content([PAGE] * 100, build_context())
    assert_valid_layouts(layouts)
    assert all((layout.boxes[:, 1::2] == PAGE.boxes[:, 1::2]).all() for layout in layouts)
    assert 25 < sum(not np.allclose(layout.boxes, PAGE.boxes) for layout in layouts) < 55
