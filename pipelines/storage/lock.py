"""A lease that admits one run at a time to an output directory, locally and on object stores.

A run writes its own lock file and then lists the others, so two runs can never both see themselves alone. The lock
of a dead process is removed by the next run. Writers verify their lock before each batch, which stops workers that
outlive their driver.
"""

import contextlib
import json
import os
import random
import socket
import threading
import time
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import psutil

from pipelines import storage
from schemas.errors import InputError

HEARTBEAT_INTERVAL_SECONDS = 5.0
HEARTBEAT_TIMEOUT_SECONDS = 30.0
MAX_BACKOFF_SECONDS = 0.5
MAX_ACQUIRE_ATTEMPTS = 8
_heartbeats: dict[str, tuple[threading.Thread, threading.Event]] = {}


class LockOwner(NamedTuple):
    host: str
    process_id: int
    process_start_time: float
    thread_id: int
    heartbeat: int = 0


def _describe_current_thread() -> LockOwner:
    return LockOwner(socket.gethostname(), os.getpid(), psutil.Process().create_time(), threading.get_ident())


def _read_owner(path: str) -> LockOwner | None:
    """Return None if the lock was released, or was left empty by a power failure."""
    try:
        return LockOwner(**json.loads(storage.read_bytes(path)))
    except InputError, ValueError:
        return None


def _write_owner(path: str, owner: LockOwner) -> None:
    storage.write_bytes(path, json.dumps(owner._asdict()).encode())


def _is_owner_running(path: str, owner: LockOwner) -> bool:
    """A process on this host is looked up. For any other, wait for a heartbeat, so that clocks need not agree."""
    current = _describe_current_thread()
    if owner._replace(heartbeat=0) == current:
        return False  # an earlier `claim` of this thread, whose pipeline failed or never ran
    if owner.host == current.host:
        try:
            process = psutil.Process(owner.process_id)
            if process.create_time() == owner.process_start_time:
                return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False
    deadline = time.monotonic() + HEARTBEAT_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        time.sleep(HEARTBEAT_INTERVAL_SECONDS / 5)
        latest = _read_owner(path)
        if latest != owner:
            return latest is not None
    return False


def _stop_heartbeat(path: str) -> None:
    if heartbeat := _heartbeats.pop(path, None):
        thread, stop_event = heartbeat
        stop_event.set()
        thread.join()


@dataclass(frozen=True)
class RunLock:
    """`root` is the output directory, and `directory` holds the lock files. Workers get a pickled copy."""

    root: str
    directory: str
    run_id: str

    @property
    def path(self) -> str:
        return storage.join_path(self.directory, f"{self.run_id}.json")

    @property
    def is_held(self) -> bool:
        return storage.is_file(self.path)

    def acquire(self) -> None:
        """Raise InputError if another run is writing to the output directory."""
        owner = _describe_current_thread()
        for _ in range(MAX_ACQUIRE_ATTEMPTS):
            self._remove_stale_locks()
            _write_owner(self.path, owner)
            if not self._list_other_locks():
                self._start_heartbeat(owner)
                return
            self.release()
            time.sleep(random.uniform(0, MAX_BACKOFF_SECONDS))
        raise InputError(f"{self.root} is in use by other runs; choose another output directory")

    def verify(self) -> None:
        if not self.is_held:
            raise InputError(f"this run has no lock on {self.root}: another run took over, or claim() was not called")

    def detach(self) -> None:
        """Stop the heartbeat and keep the lock file, for a job that runs after this process has exited."""
        _stop_heartbeat(self.path)

    def release(self) -> None:
        self.detach()
        storage.delete_files([self.path])

    def _list_other_locks(self) -> list[str]:
        return [path for path in storage.find_matching_files(self.directory, r"\w+\.json") if path != self.path]

    def _remove_stale_locks(self) -> None:
        for path in self._list_other_locks():
            owner = _read_owner(path)
            if owner and _is_owner_running(path, owner):
                raise InputError(
                    f"{self.root} is in use by another run (process {owner.process_id} on {owner.host}); "
                    "wait for it or choose another output directory"
                )
            _stop_heartbeat(path)
            storage.delete_files([path])

    def _start_heartbeat(self, owner: LockOwner) -> None:
        stop_event = threading.Event()

        def renew_lock() -> None:
            for heartbeat in count(1):
                if stop_event.wait(HEARTBEAT_INTERVAL_SECONDS):
                    return
                with contextlib.suppress(OSError):  # the next heartbeat retries
                    if not self.is_held:
                        return
                    _write_owner(self.path, owner._replace(heartbeat=heartbeat))

        self.detach()
        thread = threading.Thread(target=renew_lock, name="lock-heartbeat", daemon=True)
        _heartbeats[self.path] = thread, stop_event
        thread.start()
