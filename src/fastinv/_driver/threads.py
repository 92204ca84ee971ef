"""How many threads a call may use, and what becomes of them in a fork."""

import operator
import os
import sys
from collections.abc import Callable

_MOST_THREADS = 2**20  # more than any machine has, and it fits a C int


def checked_threads(threads: int | None) -> int:
    """Validate a `threads=` argument. 0 stands for None."""
    if threads is None:
        return 0
    if isinstance(threads, bool) or not hasattr(threads, "__index__"):
        raise TypeError(f"threads must be an integer or None, but is {threads!r}")
    if threads < 1:
        raise ValueError(f"threads must be >= 1, but is {threads}")
    return min(operator.index(threads), _MOST_THREADS)


def usable_cpus() -> int:
    """Return what `os.process_cpu_count` does from Python 3.13 on."""
    if sys.version_info >= (3, 13):
        return os.process_cpu_count() or 1
    if (stated := os.environ.get("PYTHON_CPU_COUNT", "")).isdecimal() and int(stated):
        return int(stated)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count(requested: int) -> int:
    """Return the threads for a large call, given the result of `checked_threads`."""
    return min(usable_cpus(), requested or _limit_from_environment())


def _limit_from_environment() -> int:
    if ours := os.environ.get("FASTINV_NUM_THREADS", "").strip():
        if not ours.isdecimal() or int(ours) < 1:
            raise ValueError(f"FASTINV_NUM_THREADS must be a whole number >= 1, but is {ours!r}")
        return int(ours)
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return (outermost.isdecimal() and int(outermost)) or usable_cpus()


def after_fork(renew: Callable[[], None]) -> None:
    """Have each child process call `renew` as it is forked. Windows has no fork."""
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=renew)
