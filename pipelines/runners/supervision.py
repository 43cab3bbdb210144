"""Ends a command at once, with one line, when a worker dies or fails or the user interrupts.

By default, Beam's local runner first waits for the other workers to finish all their tasks, or hangs.
This module changes process-wide hooks and skips clean-up, so commands use it and library code does not.
"""

import contextlib
import logging
import os
import re
import signal
import threading
from types import FrameType
from typing import NoReturn

from pipelines.runners.beam_internals import WORKER_FAILURE_TEXT, WORKER_LOGGER_NAME, WORKER_THREAD_NAME

MAX_MESSAGE_LENGTH = 600
_SIGNAL_STATUS_OFFSET = 128
_CLEAR_LINE = "\r\033[K"
_abort_lock = threading.RLock()
_interrupt_hint = "run the same command again to resume"


def set_interrupt_hint(hint: str) -> None:
    """Set the advice that follows "interrupted" or "a worker died"."""
    global _interrupt_hint
    _interrupt_hint = hint


def describe_error(error: BaseException | str) -> str:
    """Return the root cause in one line, without the traceback and step name that Beam adds."""
    message = str(error)
    if "Traceback (most recent call last)" in message:
        causes = re.findall(r"^[\w.]+(?:Error|Exception): (.*)", message, re.MULTILINE)
        message = causes[-1] if causes else message
    message = re.sub(r"\s*\[while running .*", "", message, flags=re.DOTALL)
    return " ".join(message.split())[:MAX_MESSAGE_LENGTH] or type(error).__name__


def abort_process(message: str, exit_status: int = 1) -> NoReturn:
    """Print `message`, kill this process's children and exit without clean-up."""
    import psutil

    with _abort_lock:
        prefix = _CLEAR_LINE if os.isatty(2) else ""
        os.write(2, f"{prefix}error: {message}\n".encode())
        for child in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                child.kill()
        os._exit(exit_status)


def _handle_thread_failure(failure: threading.ExceptHookArgs) -> None:
    if failure.thread and failure.thread.name == WORKER_THREAD_NAME:
        abort_process(f"a worker died ({failure.exc_value}); {_interrupt_hint}")


def _filter_worker_log(record: logging.LogRecord) -> bool:
    """Abort on a worker's failure, and drop every other record."""
    text = str(record.args[0]) if isinstance(record.args, tuple) and record.args else record.getMessage()
    if WORKER_FAILURE_TEXT in text:
        # The record is a protobuf dump, which escapes newlines and UTF-8 bytes.
        unescaped = text.encode().decode("unicode_escape").encode("latin-1", "replace")
        abort_process(describe_error(unescaped.decode(errors="replace")))
    return False


def _handle_signal(signal_number: int, _: FrameType | None) -> None:
    cause = "interrupted" if signal_number == signal.SIGINT else "terminated"
    abort_process(f"{cause}; {_interrupt_hint}", _SIGNAL_STATUS_OFFSET + signal_number)


def install_failure_hooks() -> None:
    threading.excepthook = _handle_thread_failure
    logger = logging.getLogger(WORKER_LOGGER_NAME)
    logger.setLevel(logging.ERROR)
    logger.addFilter(_filter_worker_log)
    signal.signal(signal.SIGINT, _handle_signal)
    signal.signal(signal.SIGTERM, _handle_signal)
