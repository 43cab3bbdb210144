import shutil

import pytest

from pipelines.storage.output_file import check_output_file
from schemas.errors import InputError


@pytest.mark.parametrize("name", ["test.json", "corpus/manifest.json", "corpus/preview.png"])
def test_check_output_file_refuses_to_replace_an_input(corpus, tmp_path, name):
    shutil.copytree(corpus, tmp_path / "corpus")
    (tmp_path / "test.json").write_text("{}")
    with pytest.raises(InputError, match="would replace the input"):
        check_output_file(str(tmp_path / name), True, [str(tmp_path / "corpus"), str(tmp_path / "test.json")])


def test_check_output_file_replaces_an_earlier_report_only_with_overwrite(tmp_path):
    path = tmp_path / "report.html"
    path.write_text("old")
    assert check_output_file(str(path), True, [str(tmp_path)]) == str(path)
    with pytest.raises(InputError, match="--overwrite"):
        check_output_file(str(path), False)
