"""Compare two servers of a queue under common random numbers.

With one seed, both designs see the same arrivals and the same quantile of each service time, so
most of the noise cancels in their difference. Rejection samplers fall out of step instead.
"""

import numpy as np

import fastinv as fi

CUSTOMERS, RUNS = 5_000, 200


def mean_wait(rng, shape):
    gaps = rng.exponential(1.0, CUSTOMERS)
    services = rng.gamma(shape, 0.8 / shape, CUSTOMERS)
    backlog = np.cumsum(np.append(0, services - gaps))
    return np.mean(backlog - np.minimum.accumulate(backlog))  # Lindley's recursion


def savings(make_rng):
    return [mean_wait(make_rng(run), 2.0) - mean_wait(make_rng(run), 2.2) for run in range(RUNS)]


numpys, ours = savings(np.random.default_rng), savings(fi.default_rng)
print("Waiting time saved by a steadier server (in theory 0.073):")
print(f"numpy, same seed:   {np.mean(numpys):.3f}, one run within ± {np.std(numpys):.3f}")
print(f"fastinv, same seed: {np.mean(ours):.3f}, one run within ± {np.std(ours):.3f}")
print(f"Variance divided by {np.var(numpys) / np.var(ours):.0f}")
