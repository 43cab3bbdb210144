"""What the benchmarks share: the directory of real data, and the cost of a whole command."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float


def get_data_directory() -> Path:
    if "PAGEFOUNDRY_DATA" not in os.environ:
        sys.exit("Set PAGEFOUNDRY_DATA to the directory of real data; docs/results.md lists what it holds.")
    return Path(os.environ["PAGEFOUNDRY_DATA"])


def measure_process(*command: object) -> Cost:
    """Return the CPU seconds of the whole process tree, and the peak memory of its largest process."""
    start_time = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"exit status {process.returncode}: {' '.join(map(str, command))}")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - start_time, usage.ru_maxrss / 1024)


def measure_command(name: str, *flags: object) -> Cost:
    """Run `pagefoundry NAME`."""
    return measure_process(sys.executable, "-m", f"pipelines.{name}", *flags)
