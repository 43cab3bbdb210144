import numpy as np
import pytest

from schemas.table_totals import extend_tables_over_totals

TABLE = [100, 300, 700, 600]


@pytest.mark.parametrize(
    ("totals", "expected"),
    [
        ([[500, 605, 700, 660]], [100, 300, 700, 660]),
        ([[500, 665, 710, 700], [500, 605, 700, 660]], [100, 300, 710, 700]),
        ([[500, 800, 700, 860]], TABLE),
        ([[500, 250, 700, 295]], TABLE),
        ([[690, 605, 790, 660]], TABLE),
    ],
    ids=["adjoining", "chained", "far below", "above", "beside"],
)
def test_extend_tables_over_totals_takes_in_only_adjoining_totals(totals, expected):
    roles = ["table"] + ["totals"] * len(totals)
    extended = extend_tables_over_totals(np.array([TABLE, *totals], float), roles, page_height=1000)
    assert extended.boxes.tolist() == [expected, *totals]
