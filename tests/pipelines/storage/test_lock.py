import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pipelines import storage
from pipelines.storage import lock as lock_module
from pipelines.storage.lock import RunLock
from schemas.errors import InputError
from tests.builders import ROOT


def create_lock(path, run_id):
    return RunLock(str(path), f"{path}/locks", run_id)


def acquire_in_thread(lock):
    with ThreadPoolExecutor(1) as executor:
        executor.submit(lock.acquire).result()


def test_acquire_refuses_a_second_run_until_the_first_releases(location):
    first = create_lock(location.path, "first")
    second = create_lock(location.path, "second")
    first.acquire()
    with pytest.raises(InputError, match="in use by another run"):
        acquire_in_thread(second)
    assert first.is_held and not second.is_held
    first.release()
    acquire_in_thread(second)
    second.verify()
    second.release()


def test_acquire_admits_exactly_one_of_several_simultaneous_runs(location):
    locks = [create_lock(location.path, f"run{index}") for index in range(3)]
    barrier = threading.Barrier(len(locks))

    def acquire_simultaneously(lock):
        barrier.wait()
        try:
            lock.acquire()
        finally:
            barrier.wait()

    with ThreadPoolExecutor(len(locks)) as executor:
        futures = [executor.submit(acquire_simultaneously, lock) for lock in locks]
    errors = [future.exception() for future in futures]
    assert sorted(type(error).__name__ for error in errors) == ["InputError", "InputError", "NoneType"]
    assert [lock.is_held for lock in locks] == [error is None for error in errors]
    locks[errors.index(None)].release()


def test_acquire_takes_over_from_a_killed_process_and_fences_its_workers(tmp_path):
    program = """
import sys
from pipelines.storage.lock import RunLock
RunLock(sys.argv[1], sys.argv[1] + "/locks", "killed").acquire()
print(flush=True)
input()
"""
    rerun = create_lock(tmp_path, "rerun")
    command = [sys.executable, "-c", program, tmp_path]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        with pytest.raises(InputError, match=f"process {process.pid}"):
            rerun.acquire()
        process.kill()
    rerun.acquire()
    with pytest.raises(InputError, match="another run took over"):
        create_lock(tmp_path, "killed").verify()
    rerun.release()


def test_acquire_judges_another_host_by_its_heartbeat(location, monkeypatch):
    monkeypatch.setattr(lock_module, "HEARTBEAT_INTERVAL_SECONDS", 0.05)
    first = create_lock(location.path, "first")
    second = create_lock(location.path, "second")
    with monkeypatch.context() as patch:
        patch.setattr("socket.gethostname", lambda: "other-host")
        first.acquire()
    with pytest.raises(InputError, match="on other-host"):
        second.acquire()
    first.detach()
    assert json.loads(storage.read_bytes(first.path))["heartbeat"] > 0
    monkeypatch.setattr(lock_module, "HEARTBEAT_TIMEOUT_SECONDS", 0.1)
    second.acquire()
    assert second.is_held and not first.is_held
    second.release()
