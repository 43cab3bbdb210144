import pytest

from render.content.locale_files import list_locale_names, read_shipped_locale
from render.content.locale_validation import find_locale_problems, flatten_table
from render.text.fonts import find_unsupported_characters


@pytest.mark.parametrize("name", list_locale_names())
def test_find_locale_problems_accepts_shipped_locale(name):
    assert find_locale_problems(read_shipped_locale(name)) == []


@pytest.mark.parametrize("name", list_locale_names())
def test_shipped_locale_has_only_drawable_characters(name):
    text = " ".join(map(str, flatten_table(read_shipped_locale(name)).values()))
    assert find_unsupported_characters(" ".join(text.split())) == ""


@pytest.mark.parametrize("table", ["formats", "terms", "tables", "prose", "business"])
def test_find_locale_problems_reports_missing_table(table):
    data = {key: value for key, value in read_shipped_locale("de_DE").items() if key != table}
    assert f" {table}." in find_locale_problems(data)[0]
