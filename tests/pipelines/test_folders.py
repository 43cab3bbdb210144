import shutil

import pytest

from pipelines.folders import Stored
from schemas.errors import InputError
from tests.builders import ROOT, read_rows


@pytest.mark.parametrize("kind", ["corpus", "dataset"])
def test_stored_reads_format_version_1(kind):
    stored = Stored(ROOT / "tests" / "released" / "1" / kind, kind)
    assert stored.manifest.format_version == 1
    assert len(stored.layouts()) == sum(stored.row_counts.values()) == stored.manifest.counts["pages"]


def test_stored_row_counts_come_from_the_manifest(corpus):
    stored = Stored(corpus, "corpus")
    assert stored.manifest.format_version == 2
    assert sum(stored.manifest.row_counts.values()) == sum(stored.row_counts.values()) == len(read_rows(corpus))


def test_stored_refuses_a_missing_data_file_although_another_was_added(corpus, tmp_path):
    copy = shutil.copytree(corpus, tmp_path / "corpus")
    next(copy.glob("data/*")).rename(copy / "data" / "real-2024.parquet")
    with pytest.raises(InputError, match="should have 1 data files and has 0"):
        Stored(copy, "corpus")


def test_stored_refuses_a_later_format_version(tmp_path):
    (tmp_path / "manifest.json").write_text('{"format_version": 3}')
    with pytest.raises(InputError, match="format version 3"):
        Stored(tmp_path, "corpus")
