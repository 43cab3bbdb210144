from hypothesis import given

from schemas.reading_order import compute_reading_order
from tests.schemas.strategies import BOX_ARRAYS, QUICK


@QUICK
@given(BOX_ARRAYS)
def test_compute_reading_order_returns_a_permutation(boxes):
    assert sorted(compute_reading_order(boxes.tolist())) == list(range(len(boxes)))


def test_compute_reading_order_finishes_a_column_despite_a_shared_gap():
    boxes = [(0, 0, 9, 1), (0, 2, 4, 4), (5, 2, 9, 4), (0, 5, 4, 8), (5, 5, 9, 8)]
    assert compute_reading_order(boxes) == [0, 1, 3, 2, 4]
