from dataclasses import replace

import numpy as np
import pytest

from generators.layout_arrays import LayoutArrays
from generators.postprocessing.profiles import PROFILES
from schemas.document_kind import DOCUMENT_KINDS
from tests.generators.builders import assert_valid_layouts, build_context, sample_corpus

ROLES = {"table": "table", "text": "paragraph", "figure": "figure"}


@pytest.mark.parametrize("kind", DOCUMENT_KINDS)
@pytest.mark.parametrize("page_count", [1, 300])
def test_apply_steps_returns_valid_arrays_and_leaves_its_input_unchanged(kind, page_count):
    layouts = sample_corpus(page_count, labels=("table", "text", "text", "figure"), count=8)
    pages = replace(LayoutArrays.from_layouts(layouts), kind=kind)
    original_boxes = pages.boxes.copy()
    result = PROFILES[kind].apply_steps(pages, build_context(roles=ROLES))
    assert isinstance(result, LayoutArrays)
    assert (len(result), result.kind) == (page_count, kind)
    assert_valid_layouts(result)
    np.testing.assert_array_equal(pages.boxes, original_boxes)
