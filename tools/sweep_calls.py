"""Time random calls of the Generator beside numpy's, and list the worst.

    python tools/sweep_calls.py SEED COUNT [METHOD ...]

Each call has a random method and size. Its parameters come from the ranges of the benchmark's
`new/` rows, and are the same at every call, new at every call, or arrays.
"""

import sys
import timeit
from collections.abc import Iterator

import numpy as np

import fastinv as fi
from fastinv.bench.first_call_cases import RANGES, Sweep, spread

LARGEST_SIZE = 100_000
DRAWS_A_ROUND = 3000  # at least, unless that would take more than MOST_CALLS
MOST_CALLS = 100
ROUNDS = 7
LISTED = 60


def ratio(method: str, parameters: list[np.ndarray], size: int | None) -> float:
    """Return numpy's time over ours. A parameter's axes are the rounds, the calls and any more."""
    sweeps = [
        Sweep(getattr(rng, method), parameters, size)
        for rng in (np.random.default_rng(0), fi.default_rng(0, threads=1))
    ]
    times = [[timeit.timeit(sweep, number=1) for sweep in sweeps] for _ in range(ROUNDS)]
    numpys, ours = np.median(times, axis=0)
    return float(numpys / ours)


def random_calls(seed: int, count: int, methods: list[str]) -> Iterator[tuple[float, str]]:
    rng = np.random.default_rng(seed)
    for _ in range(count):
        method, kind = rng.choice(methods), rng.choice(["the same", "new", "arrays"])
        size = int(LARGEST_SIZE ** rng.random())
        shape = ROUNDS, min(MOST_CALLS, -(-DRAWS_A_ROUND // size))
        parameters = spread(method, (*shape, size) if kind == "arrays" else shape, rng)
        if kind == "the same":
            parameters = [np.full(shape, array[0, 0]) for array in parameters]
            kind = ", ".join(f"{array[0, 0]:.3g}" for array in parameters)
        yield ratio(method, parameters, size if size > 1 else None), f"{method}({kind}) n={size}"


if __name__ == "__main__":
    seed, count, *methods = sys.argv[1:]
    results = sorted(random_calls(int(seed), int(count), methods or list(RANGES)))
    for found, name in results[:LISTED]:
        print(f"{found:5.2f}  {name}")
    ratios = np.array([found for found, _ in results])
    print(f"{np.sum(ratios < 1)} of {count} are below numpy; the median is {np.median(ratios):.1f}")
