"""Run a generator function in a reusable child process, within limits on memory and time.

The parent polls the child's resident memory and kills it at the limit. An rlimit would make allocations fail instead,
which native decoders may report as an empty page, and macOS does not enforce one. The child computes a batch only
on request, so it never runs unobserved.
"""

import atexit
import contextlib
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

import psutil

from pipelines.readers.limits import MB, check_limit
from schemas.errors import InputError

_POLL_SECONDS = 0.02
_BATCH_SECONDS = 0.05
_MAX_BATCH_ITEMS = 1024
_IDLE_TIMEOUT_SECONDS = 900  # wall time without a batch; ends a child that blocks without using CPU time
_MAX_RETAINED_MB = 128  # a child that keeps more memory after a call is replaced
_SPOOL_BYTES = 16 * MB


@dataclass(frozen=True)
class Budget:
    """The resources of one call, beyond what the child uses before it. Times are CPU seconds."""

    memory_mb: int
    seconds: float
    seconds_per_item: float = 0.0


@dataclass(frozen=True)
class Call:
    """`function(*arguments)`, which returns picklable items.

    Importing `module` and calling `setup` come first, and are outside the budget.
    """

    function: Callable[..., Iterable[Any]]
    arguments: tuple[Any, ...]
    module: str
    budget: Budget
    setup: Callable[[], object] | None = None


@dataclass(frozen=True)
class _Usage:
    memory_mb: float
    seconds: float


@dataclass(frozen=True)
class _Batch:
    pickled_items: bytes
    item_count: int
    is_last: bool


def stream_items(call: Call) -> Iterator[Any]:
    """Yield the call's items as they are computed. Raise InputError if it raises one, exceeds a limit or crashes."""
    for pickled_items in _run_call(call):
        yield from pickle.loads(pickled_items)


def collect_items(call: Call) -> Iterator[Any]:
    """Like `stream_items`, but yield nothing until the call has succeeded. Large results are spooled to disk."""
    with tempfile.SpooledTemporaryFile(_SPOOL_BYTES) as spool:
        for pickled_items in _run_call(call):
            spool.write(pickled_items)
        size = spool.tell()
        spool.seek(0)
        while spool.tell() < size:
            yield from pickle.load(spool)


def _measure_usage(process: psutil.Process) -> _Usage:
    times = process.cpu_times()
    return _Usage(process.memory_info().rss / MB, times.user + times.system)


class _Child:
    """The parent's handle on one child process."""

    def __init__(self) -> None:
        self._connection, child_connection = multiprocessing.Pipe()
        with child_connection:
            descriptor = child_connection.fileno()
            self._process = psutil.Popen(
                [sys.executable, "-P", "-c", f"import {__name__} as m; m.serve_calls({descriptor}, {os.getpid()})"],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[descriptor],
                start_new_session=True,
            )
        self.is_reusable = False

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        """End the child and its own subprocesses."""
        if self.is_alive():
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        self._connection.close()

    def run(self, call: Call) -> Iterator[bytes]:
        self.is_reusable = False
        baseline = self._start_call(call)
        max_seconds = call.budget.seconds
        while True:
            reply = self._receive_reply(baseline, call.budget.memory_mb, max_seconds)
            if isinstance(reply, Exception) or reply.is_last:
                break
            yield reply.pickled_items
            max_seconds += reply.item_count * call.budget.seconds_per_item
            self._connection.send(None)
        self.is_reusable = self._process.memory_info().rss / MB < baseline.memory_mb + _MAX_RETAINED_MB
        if isinstance(reply, Exception):
            raise reply
        yield reply.pickled_items

    def _start_call(self, call: Call) -> _Usage:
        try:
            self._connection.send(call)
            reply = self._connection.recv()
        except (EOFError, ConnectionError) as error:
            raise RuntimeError(f"the reader process exited with status {self._process.wait()} at start-up") from error
        if isinstance(reply, Exception):
            raise reply
        return reply

    def _receive_reply(self, baseline: _Usage, max_memory_mb: int, max_seconds: float) -> _Batch | Exception:
        start_time = time.monotonic()
        try:
            is_ready = False
            while not is_ready:
                is_ready = self._connection.poll(_POLL_SECONDS)
                usage = _measure_usage(self._process)
                check_limit(usage.memory_mb - baseline.memory_mb, max_memory_mb, "MB of memory to read")
                check_limit(usage.seconds - baseline.seconds, round(max_seconds), "CPU seconds to read")
                check_limit(time.monotonic() - start_time, _IDLE_TIMEOUT_SECONDS, "seconds without progress")
            return self._connection.recv()
        except (EOFError, ConnectionError, psutil.NoSuchProcess) as error:
            raise InputError(f"broken: the reader process exited with status {self._process.wait()}") from error


# Threads share the list, whose `append` and `pop` are atomic. A forked process starts children of its own.
_idle_children: list[_Child] = []
os.register_at_fork(after_in_child=_idle_children.clear)


def _acquire_child() -> _Child:
    with contextlib.suppress(IndexError):
        while not (child := _idle_children.pop()).is_alive():
            child.kill()
        return child
    return _Child()


def _run_call(call: Call) -> Iterator[bytes]:
    child = _acquire_child()
    try:
        yield from child.run(call)
    finally:
        if child.is_reusable:
            _idle_children.append(child)
        else:
            child.kill()


@atexit.register
def stop_idle_children() -> None:
    """End the cached child processes. The next call starts one with the current environment variables."""
    with contextlib.suppress(IndexError):
        while True:
            _idle_children.pop().kill()


def serve_calls(descriptor: int, parent_pid: int) -> None:
    """Answer calls on the connection `descriptor` until the parent closes it. This is the child's entry point."""
    threading.Thread(target=_exit_with_parent, args=(parent_pid,), daemon=True).start()
    connection = Connection(descriptor)
    process = psutil.Process()
    while True:
        try:
            call = connection.recv()
            import_module(call.module)
            if call.setup:
                call.setup()
            connection.send(_measure_usage(process))
            _send_batches(iter(call.function(*call.arguments)), connection)
        except EOFError:
            return
        except InputError as error:
            connection.send(error)
        except Exception:
            connection.send(RuntimeError(f"the reader process failed:\n{traceback.format_exc()}"))


def _send_batches(items: Iterator[Any], connection: Connection) -> None:
    batch = []
    deadline = time.monotonic() + _BATCH_SECONDS
    for item in items:
        batch.append(item)
        if len(batch) == _MAX_BATCH_ITEMS or time.monotonic() > deadline:
            connection.send(_Batch(pickle.dumps(batch), len(batch), is_last=False))
            connection.recv()
            batch = []
            deadline = time.monotonic() + _BATCH_SECONDS
    connection.send(_Batch(pickle.dumps(batch), len(batch), is_last=True))


def _exit_with_parent(parent_pid: int) -> None:
    while os.getppid() == parent_pid:
        time.sleep(1)
    os.killpg(os.getpid(), signal.SIGKILL)  # the child leads its own process group
