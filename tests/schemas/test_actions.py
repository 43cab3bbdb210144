import pytest
from hypothesis import given, strategies

from schemas.actions import PAPER_CODEC, Codec, actions_to_cells, layout_to_actions
from tests.builders import build_layout
from tests.schemas.strategies import BOX_ARRAYS, GRID_SIZE, QUICK


@QUICK
@given(BOX_ARRAYS, strategies.sampled_from([PAPER_CODEC, Codec(512, centred=False), Codec(generate_only=True)]))
def test_decode_returns_exactly_the_quantised_boxes(boxes, codec):
    quantised = codec.quantise(boxes / GRID_SIZE)
    assert (codec.decode(codec.encode(quantised[None])[0]) == quantised).all()
    assert abs(quantised / (codec.bins - 1) - boxes / GRID_SIZE).max() < 1.6 / codec.bins


def test_layout_to_actions_copies_x_and_uses_a_margin_for_a_stacked_box():
    tokens = layout_to_actions(build_layout(("b", 50, 110, 150, 150), ("a", 50, 40, 150, 100), width=255, height=255))
    assert len(tokens) == 13 * 2 + 2
    assert " ".join(tokens[14:]) == "b copy 1 <null> margin 1 10 copy 1 <null> generate <null> 40 <eos>"
    labels, boxes = actions_to_cells(tokens)
    assert (labels, boxes.tolist()) == (["a", "b"], [[50, 40, 150, 100], [50, 110, 150, 150]])


@pytest.mark.parametrize(("index", "token"), [(2, "copy"), (3, "1"), (4, "<null>"), (14, "a")])
def test_actions_to_cells_refuses_ungrammatical_tokens(index, token):
    tokens = layout_to_actions(build_layout(("a", 50, 40, 150, 100)))
    tokens[index] = token
    with pytest.raises(ValueError, match=r"ungrammatical|tokens are not"):
        actions_to_cells(tokens)
