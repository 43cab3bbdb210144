import pytest

from render.content.text_fitting import sample_fitting_text, truncate_text


@pytest.mark.parametrize(
    ("text", "max_length", "expected"),
    [
        ("net cash flow", 8, "net cash"),
        ("合并资产负债表", 9, "合并资产"),
        ("2020年度报告", 8, "2020年度"),
        ("合并", 1, "合"),
    ],
)
def test_truncate_text_counts_wide_characters_twice(text, max_length, expected):
    assert truncate_text(text, max_length) == expected


def test_sample_fitting_text_rejects_wide_text_over_max_length():
    assert sample_fitting_text(8, set(), lambda: "合并资产负债表", lambda: "存货") == "存货"
