"""A line on stderr now and then, while a long set-up or fit runs."""

import math
import sys
import time
from contextvars import ContextVar

QUIET_SECONDS = 2.0

_running: ContextVar["Progress | None"] = ContextVar("progress", default=None)


class Progress:
    """Inside `with`, `report` prints: at once if `shown`, never if not, or (None) once it is late.

    Work that starts inside other work reports under the outer one's name.
    """

    def __init__(self, name: str, shown: bool | None = None) -> None:
        wait = QUIET_SECONDS if shown is None else 0.0 if shown else math.inf
        self.name, self.due = name, time.monotonic() + wait

    def __enter__(self) -> None:
        self._token = _running.set(_running.get() or self)

    def __exit__(self, *error: object) -> None:
        _running.reset(self._token)


def report(template: str, *values: object) -> None:
    """Print `template.format(*values)` if a line is due."""
    progress = _running.get()
    if progress and time.monotonic() >= progress.due:
        print(f"{progress.name}: {template.format(*values)}", file=sys.stderr, flush=True)
        progress.due = time.monotonic() + QUIET_SECONDS
