"""Threads and defaults: what a call costs in the process around it."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from .._families.location_scale import Normal
from .._generator import default_rng
from .harness import Case, Contest

SMALL_CALLS = 20_000  # for each thread: enough to hide its start
PAUSE = 0.1  # seconds, in which the other CPU goes to sleep
TOUCHED_SIZES = 8  # so the free pages of both CPUs have been used before
TOUCHED_NOTE = (
    "Before the pause, two threads fill eight times as much memory. Without that, the host of a "
    "virtual machine may take milliseconds to supply each huge page that the second thread gets."
)


def without_rng() -> Contest:
    law = Normal()
    return {"fastinv": law.sample, "numpy": np.random.normal}, law


def python_threads(size: int | None) -> Contest:
    """Two Generators make small calls, side by side or in turn. The GIL allows no gain."""

    def work(rng: np.random.Generator) -> Any:
        for _ in range(SMALL_CALLS - 1):
            rng.normal(0.0, 1.0, size)
        return rng.normal(0.0, 1.0, size)

    def on_threads(count: int) -> Callable[[], Any]:
        pool, rng = ThreadPoolExecutor(count), default_rng(0)
        return lambda: np.ravel(list(pool.map(work, rng.spawn(2))))

    return {"two threads": on_threads(2), "one thread": on_threads(1)}, Normal()


def after_a_pause(size: int, memory: str) -> Contest:
    out = np.empty(size) if memory == "out=" else None
    calls = {
        name: partial(default_rng(0, threads=threads).normal, size=size, out=out)
        for name, threads in [("two threads", 2), ("one thread", 1)]
    }
    if memory == "used pages":
        default_rng(0, threads=2).normal(size=TOUCHED_SIZES * size)
    for call in [*calls.values()] * 2:  # so that only the pause is cold, not the tables or the pool
        call()
    time.sleep(PAUSE)
    return calls, Normal()


def cases() -> Iterator[Case]:
    yield Case("process/sample() with no rng", 1, without_rng)
    for size in (None, 100):
        draws = 2 * SMALL_CALLS * (size or 1)
        yield Case(
            f"process/two Python threads, n={size or 1}", draws, partial(python_threads, size)
        )
    for size, memory in [(10**6, "new"), (10**7, "new"), (10**7, "used pages"), (10**7, "out=")]:
        name = f"process/two threads after a pause, n={size}, {memory}".removesuffix(", new")
        note = TOUCHED_NOTE if memory == "used pages" else ""
        yield Case(name, size, partial(after_a_pause, size, memory), cold=True, note=note)
