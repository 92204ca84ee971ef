"""Cases for composed laws: made anew, with arrays of parameters, and in large draws."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
from scipy import special, stats

import fastinv as fi

from .harness import Call, Case, Contest, matches

PARAMETERS = 100_000
MILLION = 10**6

# Each makes a law from a number in [2, 9), as a step of a Gibbs sampler does.
ANEW: dict[str, tuple[Callable[[float], Any], int | None]] = {
    "c / Gamma(a)": (lambda a: 1.7 / fi.Gamma(a), None),
    "m + s * StudentT(df)": (lambda a: 0.3 + 1.7 * fi.StudentT(a), None),
    "truncated gamma": (lambda a: fi.Gamma(a).truncate(2), None),
    "truncated beta": (lambda a: fi.Beta(a, 11 - a).truncate(0.2, 0.9), None),
    "two normals, 30 draws": (lambda a: fi.Mixture([fi.Normal(), fi.Normal(a, 2)], [a, 4]), 30),
}


def anew(make: Callable[[float], Any], size: int | None) -> Contest:
    """The yardstick is one `invgamma.rvs` with no frozen law, the quickest such step in SciPy."""
    values = cycle(np.random.default_rng(1).uniform(2, 9, 1009).tolist())
    ours, theirs = fi.default_rng(1), np.random.default_rng(1)
    calls = {
        "fastinv": lambda: make(next(values)).sample(size, ours),
        "scipy": lambda: stats.invgamma.rvs(next(values), scale=1.7, random_state=theirs),
    }

    def follows_its_law(call: Call) -> str | None:
        """Each call has the next value, so a second cycle says which law that was."""
        start = next(values)
        while next(values) != start:
            pass
        twin = fi.default_rng(0)
        twin.bit_generator.state = ours.bit_generator.state
        drawn, order = call(), [next(values) for _ in range(1009)]
        return matches(make(order[-1]).ppf(twin.random(size)))(lambda: drawn)

    return calls, {"fastinv": follows_its_law, "scipy": lambda call: None if call() > 0 else "< 0"}


def with_arrays(name: str) -> Contest:
    """Making the law is timed too, as it is in the one-liner."""
    rng, n = np.random.default_rng(2), PARAMETERS
    a, m = rng.uniform(0.5, 20, n), rng.normal(size=n)

    def zero_truncated() -> Any:  # the time of the first event, and then those after it
        return 1 + rng.poisson(a + np.log1p(rng.random(n) * np.expm1(-a)))

    pairs: dict[str, tuple[Call, Call]] = {
        "zero-inflated Poisson": (
            lambda: fi.Mixture([0, fi.Poisson(a)], [0.3, 0.7]),
            lambda: rng.poisson(a) * (rng.random(n) < 0.7),
        ),
        "zero-inflated gamma": (
            lambda: fi.Mixture([0, fi.Gamma(a)], [0.3, 0.7]),
            lambda: rng.standard_gamma(a) * (rng.random(n) < 0.7),
        ),
        "log(Gamma(a))": (lambda: np.log(fi.Gamma(a)), lambda: np.log(rng.standard_gamma(a))),
        "zero-truncated Poisson": (lambda: fi.Poisson(a).truncate(1), zero_truncated),
        "two normals": (
            lambda: fi.Mixture([fi.Normal(m), fi.Normal(a / 5, 2)], [0.3, 0.7]),
            lambda: np.where(rng.random(n) < 0.3, rng.normal(m), rng.normal(a / 5, 2)),
        ),
    }
    make, one_liner = pairs[name]
    ours = fi.default_rng(2)
    return {"fastinv": lambda: make().sample(rng=ours), "numpy": one_liner}, make()


WITH_ARRAYS = (
    "zero-inflated Poisson",
    "zero-inflated gamma",
    "log(Gamma(a))",
    "zero-truncated Poisson",
    "two normals",
)

ONE_FLOAT: dict[str, tuple[Callable[[float], Any], Callable[[float], Any]]] = {
    "normal ppf": (fi.Normal().ppf, special.ndtri),
    "normal cdf": (fi.Normal().cdf, special.ndtr),
    "gamma ppf": (fi.Gamma(2.5).ppf, partial(special.gammaincinv, 2.5)),
    "gamma cdf": (fi.Gamma(2.5).cdf, partial(special.gammainc, 2.5)),
}


def one_float(ours: Callable[[float], Any], theirs: Callable[[float], Any]) -> Contest:
    return {"fastinv": partial(ours, 0.83), "scipy": partial(theirs, 0.83)}, matches(theirs(0.83))


def log_density(name: str) -> Contest:
    x = fi.Gamma(2.5).sample(MILLION, 3)
    pairs: dict[str, tuple[Any, Call]] = {
        "normal": (fi.Normal(1, 2), lambda: -0.5 * ((x - 1) / 2) ** 2 - np.log(8 * np.pi) / 2),
        "gamma": (
            fi.Gamma(2.5, 2),
            lambda: 1.5 * np.log(x) - x / 2 - np.log(2**2.5 * 1.3293403882),
        ),
    }
    X, formula = pairs[name]
    return {"fastinv": partial(X.logpdf, x), "numpy": formula}, matches(formula())


def many_components(count: int) -> Contest:
    """The yardstick is making the components alone."""
    rng = np.random.default_rng(4)
    pairs = list(
        zip(rng.normal(0, 30, count).tolist(), rng.uniform(0.2, 2, count).tolist(), strict=True)
    )

    def components() -> list[Any]:
        return [fi.Normal(*pair) for pair in pairs]

    ours = fi.default_rng(4)
    calls = {
        "fastinv": lambda: fi.Mixture(components()).sample(100, ours),
        "components": components,
    }

    def counted(call: Call) -> str | None:
        return None if len(call()) == count else "wrong count"

    return calls, {"fastinv": fi.Mixture(components()), "components": counted}


def cases() -> Iterator[Case]:
    note = "In every `anew` row, SciPy makes one draw of `invgamma.rvs`, its quickest such step."
    for name, (make, size) in ANEW.items():
        yield Case(f"composed/anew {name}", 1, partial(anew, make, size), note=note)
    for name in WITH_ARRAYS:
        yield Case(f"composed/arrays {name}", PARAMETERS, partial(with_arrays, name))
    for name, functions in ONE_FLOAT.items():
        yield Case(f"composed/one float {name}", 1, partial(one_float, *functions))
    for name in ("normal", "gamma"):
        yield Case(f"composed/logpdf {name}", MILLION, partial(log_density, name))
    yield Case("composed/300 normals, first 100 draws", 1, partial(many_components, 300))
