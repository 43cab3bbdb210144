"""Runs a command as a process: logging, failure hooks, one-line errors and the exit status."""

import logging
import os
import sys
from collections.abc import Callable
from typing import NoReturn

from pipelines.runners.supervision import describe_error, install_failure_hooks
from pipelines.runners.worker import configure_memory_management
from schemas.errors import InputError

JOB_NOT_RUN_MESSAGE = "The job was built. {} is incomplete until the job has run and written its manifest.json."


def run_command(main: Callable[[], None]) -> NoReturn:
    """Call `main` and exit. Set PAGEFOUNDRY_DEBUG to see tracebacks and Beam's own log."""
    is_debugging = bool(os.environ.get("PAGEFOUNDRY_DEBUG"))
    logging.basicConfig(level=logging.INFO if is_debugging else logging.CRITICAL)
    logging.captureWarnings(True)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    configure_memory_management()
    if not is_debugging:
        install_failure_hooks()
    exit_status = 0
    try:
        main()
    except Exception as error:
        if is_debugging:
            raise
        hint = "" if isinstance(error, InputError | OSError) else " (set PAGEFOUNDRY_DEBUG=1 for the traceback)"
        print(f"error: {describe_error(error)}{hint}", file=sys.stderr)
        exit_status = 1
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(exit_status)  # all files are written, and unloading torch and Beam takes most of a second
