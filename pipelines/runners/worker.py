"""A local worker process: Beam's own, but it exits when its driver does."""

import ctypes
import gc
import io
import os
import platform
import sys
import threading
import time

from pipelines.runners.beam_internals import run_sdk_worker

GC_ALLOCATION_THRESHOLD = 100_000
DRIVER_POLL_SECONDS = 0.1
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # parameters of glibc's `mallopt`
_RETAINED_HEAP_BYTES = 32 << 20  # the highest M_MMAP_THRESHOLD that glibc accepts


def configure_memory_management() -> None:
    """Make garbage collection rare, and keep freed memory. Call this only in pagefoundry's own processes.

    Pages allocate many small tuples and no cycles. By default glibc returns each freed image to the kernel, and the
    next one then costs a page fault for every 4 kB.
    """
    gc.set_threshold(GC_ALLOCATION_THRESHOLD)
    if platform.libc_ver()[0] == "glibc":
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # Arrow's own allocator would retain more
        for parameter in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(parameter, _RETAINED_HEAP_BYTES)


def _exit_with_driver(driver_process_id: int) -> None:
    while os.getppid() == driver_process_id:
        time.sleep(DRIVER_POLL_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_driver, args=(int(sys.argv[1]),), daemon=True).start()
    configure_memory_management()
    if not os.environ.get("PAGEFOUNDRY_DEBUG"):
        # Beam warns of absent cloud libraries on import, and prints each failure that it also sends to the driver.
        sys.stderr = io.StringIO()
    run_sdk_worker()
    os._exit(0)
