import shutil

import pytest

from pipelines import storage
from pipelines.storage.output_directory import OutputDirectory
from schemas.errors import InputError
from schemas.manifest import Manifest
from tests.builders import read_file_tree

PLAN = Manifest("dataset", {"seed": 1})


def begin_run(path, resume=False, **options):
    output = OutputDirectory(str(path))
    with output.hold_lock(PLAN.kind):
        output.begin(PLAN, output.check_files(resume, **options), resume)
    return output


def write_run(path, files, **options):
    """Write each file as a task of its own."""
    output = begin_run(path, **options)
    for name, data in files.items():
        output.write_file(name, data)
    output.finish(PLAN)


def read_content(path):
    names = [name for name, _ in storage.list_files(str(path))]
    names = [name for name in names if name != "manifest.json" and not name.startswith(".pagefoundry/")]
    return {name: storage.read_bytes(f"{path}/{name}") for name in names}


def test_begin_deletes_only_recorded_files(location):
    write_run(location.path, {"data/old": b"old", "data/empty": b""})
    storage.write_bytes(f"{location.path}/data/mine", b"mine")
    write_run(location.path, {"data/new": b"new"})
    assert read_content(location.path) == {"data/mine": b"mine", "data/new": b"new"}


@pytest.mark.parametrize("edited", [b"OLD", b"o", b"old and more"])
def test_check_files_refuses_an_edited_file(location, edited):
    write_run(location.path, {"edited": b"old", "other": b"old"})
    storage.write_bytes(f"{location.path}/edited", edited)
    with pytest.raises(InputError, match="edited was edited"):
        begin_run(location.path)
    assert read_content(location.path) == {"edited": edited, "other": b"old"}
    assert OutputDirectory(location.path).is_complete


def test_write_refuses_a_foreign_file_that_check_files_missed(tmp_path):
    write_run(tmp_path, {"old": b"old"})
    (tmp_path / "new").write_bytes(b"mine")
    with pytest.raises(InputError, match="new was edited or added"):
        write_run(tmp_path, {"new": b"new"})
    assert (tmp_path / "new").read_bytes() == b"mine"


def test_write_completes_a_truncated_file_but_not_a_shortened_one(tmp_path):
    write_run(tmp_path, {"shard": b"abcdef"})
    (tmp_path / "shard").write_bytes(b"abc")
    write_run(tmp_path, {"shard": b"abcdef"}, resume=True)
    assert (tmp_path / "shard").read_bytes() == b"abcdef"
    (tmp_path / "shard").write_bytes(b"def")
    with pytest.raises(InputError, match="shard was edited"):
        write_run(tmp_path, {"shard": b"abcdef"}, resume=True)


@pytest.mark.parametrize("completed_writes", range(5))
def test_journal_covers_a_run_that_stops_after_any_write(tmp_path, monkeypatch, completed_writes):
    output = begin_run(tmp_path)
    write_stream = storage.write_stream
    attempts = iter(range(completed_writes))

    def write_until_killed(path, stream):
        if next(attempts, None) is None:
            raise KeyboardInterrupt
        write_stream(path, stream)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(storage, "write_stream", write_until_killed)
        patch.setattr(storage.filesystem, "write_stream", write_until_killed)
        for name in ("a", "b", "c"):
            output.write_file(name, b"old")
    (tmp_path / ".pagefoundry-partial-0123").write_bytes(b"ol")
    write_run(tmp_path, {"new": b"new"})
    assert read_content(tmp_path) == {"new": b"new"}


def test_write_streams_chunks_and_splits_large_batches(tmp_path, monkeypatch):
    monkeypatch.setattr("pipelines.storage.output_writer.MAX_BUFFERED_BYTES", 4)
    monkeypatch.setattr("pipelines.storage.journal.MAX_SEGMENT_BYTES", 150)
    output = begin_run(tmp_path)
    with output.open_writer() as writer:
        for index in range(7):
            assert writer.write(str(index), iter([b"ab", b"cde"])) == 5
            assert (tmp_path / str(index)).read_bytes() == b"abcde"
    output.finish(PLAN)
    assert 1 < len(list(tmp_path.glob(".pagefoundry/journal/*"))) < 7
    assert sorted(output.list_inventory().unchanged) == list("0123456")


def test_begin_keeps_a_file_whose_journal_entry_is_cut_short(tmp_path):
    write_run(tmp_path, {"a": b"old", "b": b"old"})
    [segment] = tmp_path.glob(".pagefoundry/journal/*")
    segment.write_bytes(segment.read_bytes()[:-5])
    write_run(tmp_path, {"c": b"new"})
    assert read_content(tmp_path) == {"b": b"old", "c": b"new"}


def test_journal_stays_valid_in_a_copy_on_an_object_store(tmp_path, remote_location):
    write_run(tmp_path, {"old": b"old"})
    for name, data in read_file_tree(tmp_path).items():
        storage.write_bytes(f"{remote_location.path}/{name}", data)
    write_run(remote_location.path, {"new": b"new"})
    assert read_content(remote_location.path) == {"new": b"new"}


def test_check_files_refuses_a_directory_without_its_journal(tmp_path):
    write_run(tmp_path, {"old": b"old"})
    shutil.rmtree(tmp_path / ".pagefoundry")
    before = read_file_tree(tmp_path)
    with pytest.raises(InputError, match="no record of which files"):
        begin_run(tmp_path)
    assert read_file_tree(tmp_path) == before


@pytest.mark.parametrize("input_name", ["output", "output/data", "link", "elsewhere", "elsewhere/shard"])
def test_check_files_refuses_to_replace_an_input(tmp_path, input_name):
    write_run(tmp_path / "output", {"data/shard": b"old"})
    (tmp_path / "link").symlink_to(tmp_path / "output")
    (tmp_path / "output" / "data").rename(tmp_path / "elsewhere")
    (tmp_path / "output" / "data").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(InputError, match="input"):
        begin_run(tmp_path / "output", input_paths=[str(tmp_path / input_name)])
    assert (tmp_path / "elsewhere" / "shard").read_bytes() == b"old"


def test_check_files_accepts_an_input_whose_name_only_starts_alike(tmp_path):
    write_run(tmp_path / "pages", {"new": b"new"}, input_paths=[str(tmp_path / "pages-2024")])
    assert read_content(tmp_path / "pages") == {"new": b"new"}


def test_begin_sends_as_many_requests_for_4_files_as_for_40(remote_location, http_requests, monkeypatch):
    monkeypatch.setattr("pipelines.storage.lock.HEARTBEAT_INTERVAL_SECONDS", 3600)
    request_counts = []
    for file_count in (4, 40):
        path = f"{remote_location.path}/{file_count}"
        write_run(path, {f"data/{index}": b"%d" % index for index in range(file_count)})
        http_requests.clear()
        output = begin_run(path)
        request_counts.append(len(http_requests))
        output.finish(PLAN)
        assert read_content(path) == {}
    assert 0 < request_counts[0] == request_counts[1] < 30
