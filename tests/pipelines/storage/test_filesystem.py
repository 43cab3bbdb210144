import errno
import io
import subprocess
import sys

import pytest

from pipelines import storage
from schemas.errors import InputError
from tests.builders import ROOT


class FailingStream(io.BytesIO):
    def read(self, size=-1):
        raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("data", [b"", b"content"])
def test_write_bytes_round_trips(location, data):
    path = f"{location.path}/nested/é [1] *.txt.gz"
    storage.write_bytes(path, data)
    assert storage.read_bytes(path) == data
    assert list(storage.list_files(location.path)) == [("nested/é [1] *.txt.gz", len(data))]


def test_write_stream_failure_keeps_the_committed_file(location):
    path = f"{location.path}/shard"
    storage.write_bytes(path, b"committed by another attempt")
    with pytest.raises(OSError, match=r"could not write .*shard: .*No space left"):
        storage.write_stream(path, FailingStream(b"new"))
    assert storage.read_bytes(path) == b"committed by another attempt"
    assert [name for name, _ in storage.list_files(location.path)] == ["shard"]


def test_read_bytes_names_a_missing_file(location):
    assert storage.get_status(f"{location.path}/missing") is None
    with pytest.raises(InputError, match="missing does not exist"):
        storage.read_bytes(f"{location.path}/missing")


def test_get_status_version_changes_at_equal_size(remote_location):
    path = f"{remote_location.path}/file"
    storage.write_bytes(path, b"one")
    old_version = storage.get_status(path).version
    storage.write_bytes(path, b"two")
    [listed] = storage.list_statuses(remote_location.path)
    assert old_version != storage.get_status(path).version == listed.version


def test_delete_files_takes_names_literally_and_ignores_missing_ones(location):
    for name in ("*", "kept"):
        storage.write_bytes(f"{location.path}/{name}", b"x")
    storage.delete_files([f"{location.path}/*", f"{location.path}/missing"])
    assert list(storage.list_files(location.path)) == [("kept", 1)]


def test_expand_glob_spans_directories_only_with_two_stars(location):
    for name in ("a.pdf", "a.txt", "nested/b.pdf"):
        storage.write_bytes(f"{location.path}/{name}", b"x")
    for pattern, names in {
        "*.pdf": ["a.pdf"],
        "**.pdf": ["a.pdf", "nested/b.pdf"],
        "*/?.pdf": ["nested/b.pdf"],
    }.items():
        matches = storage.expand_glob(f"{location.path}/{pattern}")
        assert sorted(matches) == [(f"{location.path}/{name}", 1) for name in names]


def test_list_files_follows_links_and_stops_at_cycles(tmp_path):
    storage.write_bytes(f"{tmp_path}/elsewhere/file", b"x")
    root = tmp_path / "root"
    root.mkdir()
    (root / "linked").symlink_to(tmp_path / "elsewhere")
    (root / "cycle").symlink_to(root)
    assert list(storage.list_files(str(root))) == [("linked/file", 1)]


def test_resolve_path_refuses_other_schemes():
    with pytest.raises(InputError, match="gs:// and s3://"):
        storage.resolve_path("ftp://host/file")


def test_local_reads_and_writes_do_not_import_beam(corpus, tmp_path):
    program = """
import sys
from pipelines import folders, models, storage
storage.configure_object_stores([])
storage.write_bytes(sys.argv[2], models.read_model("invoice").weights)
folders.Stored(sys.argv[1], "corpus").layouts()
assert not {"apache_beam", "torch"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program, corpus, tmp_path / "copy"], cwd=ROOT, check=True)
