"""Cases that no cache can serve: new parameters at every call, and first calls in a new process.

Each cold round imports this module, so it leaves out scipy.stats.
"""

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import fastinv as fi

from .harness import Call, Case, Check, Contest, follows
from .peers import generators

MILLION = 10**6
SETS = 8192  # of parameters, which is far more than any cache holds
DRAWS_A_SWEEP = 240_000  # unless that would take more than MOST_CALLS; they are kept in memory
MOST_CALLS = 64

# A positive range is covered evenly in the logarithm, and one of integers gives integers.
Range = tuple[float, float]
LOCATION, SCALE, SHAPE, DF = (-100.0, 100.0), (0.01, 100.0), (0.1, 150.0), (0.5, 300.0)
CHANCE, NONCENTRALITY = (0.001, 0.999), (0.1, 5000.0)
# Generator method -> its class, and the range of each parameter
RANGES: dict[str, tuple[Any, list[Range]]] = {
    "uniform": (fi.Uniform, [(-100.0, 0.0), SCALE]),
    "normal": (fi.Normal, [LOCATION, SCALE]),
    "exponential": (fi.Exponential, [SCALE]),
    "lognormal": (fi.LogNormal, [(-5.0, 5.0), (0.05, 3.0)]),
    "logistic": (fi.Logistic, [LOCATION, SCALE]),
    "laplace": (fi.Laplace, [LOCATION, SCALE]),
    "gumbel": (fi.Gumbel, [LOCATION, SCALE]),
    "rayleigh": (fi.Rayleigh, [SCALE]),
    "weibull": (fi.Weibull, [SHAPE]),
    "pareto": (fi.Pareto, [SHAPE]),
    "power": (fi.Power, [SHAPE]),
    "triangular": (fi.Triangular, [(-100.0, -1.0), (-1.0, 1.0), (1.0, 100.0)]),
    "gamma": (fi.Gamma, [SHAPE, SCALE]),
    "chisquare": (fi.ChiSquare, [DF]),
    "beta": (fi.Beta, [SHAPE, (0.3, 150.0)]),  # below that, draws round to 1 and fail the check
    "standard_t": (fi.StudentT, [DF]),
    "f": (fi.F, [DF, DF]),
    "wald": (fi.Wald, [SCALE, SCALE]),
    "vonmises": (fi.VonMises, [(-3.0, 3.0), (0.01, 1000.0)]),
    "noncentral_chisquare": (fi.NoncentralChiSquare, [DF, NONCENTRALITY]),
    "noncentral_f": (fi.NoncentralF, [DF, DF, NONCENTRALITY]),
    "poisson": (fi.Poisson, [(0.01, 1e6)]),
    "binomial": (fi.Binomial, [(1, MILLION), CHANCE]),
    "geometric": (fi.Geometric, [CHANCE]),
    "negative_binomial": (fi.NegativeBinomial, [SHAPE, CHANCE]),
    "hypergeometric": (fi.Hypergeometric, [(500, MILLION), (500, MILLION), (1, 1000)]),
    "zipf": (fi.Zipf, [(1.3, 8.0)]),
    "logseries": (fi.LogSeries, [CHANCE]),
}
COLD = ("normal", "gamma", "beta", "standard_t", "wald", "vonmises", "poisson", "binomial")


def spread(
    method: str, shape: tuple[int, ...], seed: Any = 2, only: Range | None = None
) -> list[Any]:
    """Return an array of each parameter, drawn from its own range, or else from `only`."""
    rng, arrays = np.random.default_rng(seed), []
    for own in RANGES[method][1]:
        low, high = only or own
        u = rng.random(shape)
        values = low * (high / low) ** u if low > 0 else low + (high - low) * u
        arrays.append(values.astype(type(low)))
    return arrays


class Sweep:
    """Each call of this makes the next batch of calls to `draw`, each with other parameters."""

    def __init__(self, draw: Callable[..., Any], parameters: list[Any], size: int | None) -> None:
        self.draw, self.size = draw, size
        columns = (array.tolist() if array.ndim == 2 else array for array in parameters)
        batches = zip(*columns, strict=True)
        self.batches = itertools.cycle(
            [[(*values, size) for values in zip(*batch, strict=True)] for batch in batches]
        )

    def __call__(self) -> list[Any]:
        self.latest = next(self.batches)
        return list(itertools.starmap(self.draw, self.latest))


def each_follows(method: str, who: str) -> Check:
    """Check a Sweep's draws, each against the law at its own parameters."""
    rng = np.random.default_rng(3)

    def transformed(sweep: Any) -> Any:
        x = np.array(sweep()).T
        x = x[:100] if sweep.size else x  # a few draws of many laws
        parameters = [np.array(column).T for column in zip(*sweep.latest, strict=True)][:-1]
        if who == "MKL" and method == "geometric":  # it counts failures
            x = x + 1
        elif who == "MKL" and method == "gumbel":  # its law is that of minima
            x = 2 * parameters[0] - x
        return fi.pit(RANGES[method][0](*parameters), x, rng)

    return lambda sweep: follows(fi.Uniform())(partial(transformed, sweep))


def sweeps(
    method: str, shape: tuple[int, ...], size: int | None, only: Range | None = None
) -> Contest:
    """`shape` is (batches, calls in each), and then that of a call's arrays, if it has any."""
    parameters = spread(method, shape, only=only)
    calls: dict[str, Call] = {
        who: Sweep(getattr(rng, method), parameters, size) for who, rng in generators().items()
    }
    return calls, {who: each_follows(method, who) for who in calls}


def cases() -> Iterator[Case]:
    for method, size in itertools.product(RANGES, (None, 30, 1000, 30_000)):
        calls = min(MOST_CALLS, DRAWS_A_SWEEP // (size or 1))
        prepare = partial(sweeps, method, (SETS // calls, calls), size)
        yield Case(f"new/{method} n={size or 1}", calls * (size or 1), prepare)
    for method in ("f", "noncentral_chisquare", "noncentral_f"):  # whose cells are then narrow
        prepare = partial(sweeps, method, (SETS // MOST_CALLS, MOST_CALLS), 30, (0.2, 0.6))
        yield Case(f"new/{method} n=30, parameters of 0.2 to 0.6", MOST_CALLS * 30, prepare)
    for method in COLD:
        for name, draws, shape, size in [
            ("100 calls, 150 parameter sets each", 15_000, (1, 100, 150), None),
            ("100 calls of one draw", 100, (1, 100), None),
            ("one call of a million", MILLION, (1, 1), MILLION),
        ]:
            prepare = partial(sweeps, method, shape, size)
            yield Case(f"cold/{method}, {name}", draws, prepare, cold=True)
