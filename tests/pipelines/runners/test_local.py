"""Local worker processes: the same pages as one process, and one line when something dies."""

import os
import signal
import sys
from pathlib import Path

import psutil
import pytest

from pipelines import generate as generate_command
from pipelines.folders import Stored
from pipelines.runners.local import choose_worker_count
from pipelines.stages.generate import GenerateDataset, GenerateSettings
from schemas.errors import InputError
from tests.builders import read_pages_by_id, run_command, start_command, wait_until

TWO_WORKERS = "--direct_num_workers=2"


def start_until_first_shard(directory, *flags, **options):
    process = start_command("generate", *flags, "--output", directory, TWO_WORKERS, **options)
    wait_until(lambda: any(directory.glob("shards/*.json")) or process.poll() is not None)
    return process


@pytest.mark.parametrize(
    ("requested_count", "task_count", "seconds", "expected"),
    [(None, 100, 1, 1), (None, 100, 60, 8), (0, 100, 1, 8), (3, 100, 1, 3), (3, 2, 60, 2)],
)
def test_choose_worker_count(requested_count, task_count, seconds, expected, monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 8)
    assert choose_worker_count(requested_count, task_count, seconds) == expected


def test_two_workers_sample_the_same_pages_silently_in_an_unusual_environment(tmp_path):
    """The interpreter's path has a space, and the GCP libraries fail to import, which makes Beam warn."""
    (tmp_path / "my env").symlink_to(sys.prefix)
    python = tmp_path / "my env" / Path(sys.executable).relative_to(sys.prefix)
    (tmp_path / "apitools.py").write_text("raise ImportError")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    flags = ["--model", "invoice", "--count", "8", "--dpi", "40", "--output"]
    parallel_flags = ["--shard-size=2", "--runner=DirectRunner", TWO_WORKERS]
    status, _, stderr = run_command(
        "generate", *flags, tmp_path / "my data", *parallel_flags, python=python, env=environment
    )
    assert (status, stderr) == (0, "")
    generate_command.main([*flags, str(tmp_path / "serial")])
    assert read_pages_by_id(tmp_path / "my data") == read_pages_by_id(tmp_path / "serial")


def test_killed_worker_ends_the_run_with_the_cause(tmp_path, generate_flags):
    process = start_until_first_shard(tmp_path, *generate_flags, "--count", 4000)
    driver = psutil.Process(process.pid)
    addresses = [socket.laddr.ip for socket in driver.net_connections() if socket.status == psutil.CONN_LISTEN]
    driver.children()[-1].kill()
    [line] = process.communicate(timeout=60)[1].splitlines()
    assert process.returncode == 1 and "a worker died" in line
    assert addresses and all(address.endswith("127.0.0.1") for address in addresses)
    with pytest.raises(InputError, match="unfinished"):
        Stored(tmp_path, "dataset")


def test_sigint_prints_one_line(tmp_path, generate_flags):
    process = start_until_first_shard(tmp_path, *generate_flags, "--count", 4000, start_new_session=True)
    os.killpg(process.pid, signal.SIGINT)
    [line] = process.communicate(timeout=60)[1].splitlines()
    assert process.returncode == 130 and "interrupted" in line


def test_killed_driver_leaves_no_workers_and_does_not_block_the_rerun(tmp_path, generate_flags, expected_pages):
    import datasets

    output = tmp_path / "dataset"
    flags = [*map(str, generate_flags), f"--count={len(expected_pages)}"]
    process = start_until_first_shard(output, *flags)
    process.kill()
    process.communicate(timeout=60)  # returns when the workers, which share its pipes, have exited too
    with pytest.raises(FileNotFoundError):
        datasets.load_dataset(str(output), cache_dir=str(tmp_path / "cache"))
    generate_command.main([*flags, "--output", str(output)])
    assert read_pages_by_id(output) == expected_pages


def test_failure_in_a_worker_is_one_line(tmp_path, corpus, generate_flags):
    output = tmp_path / "é"
    transform = GenerateDataset(GenerateSettings(layouts=str(corpus)), output)
    transform.claim()
    transform.output.release_lock()
    (output / "pdf").write_text("a file in place of the directory")
    status, _, stderr = run_command("generate", *generate_flags, "--output", output, TWO_WORKERS)
    assert status == 1 and len(stderr.splitlines()) == 1
    assert stderr.startswith(f"error: could not write {output}/pdf/")
