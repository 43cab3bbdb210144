import pytest

from render.content.locale import load_locale
from render.content.wording import load_wording


@pytest.mark.parametrize(("locale_name", "expected"), [("en_US", "Revenue by region"), ("de_DE", "nach Region")])
def test_format_breakdown_title_capitalises_category_as_language_does(locale_name, expected):
    title = load_wording(load_locale(locale_name)).format_breakdown_title("labels.revenue", "regions")
    assert title.endswith(expected)


def test_get_primary_label_keeps_capitals_of_abbreviations():
    wording = load_wording(load_locale("en_US"))
    assert wording.get_primary_label("versus", measure="Age", other="BMI") == "Age versus BMI"
