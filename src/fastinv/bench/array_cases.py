"""Cases for the arrays of parameters that models produce, and for making a generator."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import fastinv as fi

from .harness import Call, Case, Contest, follows
from .peers import generators

SIZE = 100_000


def between(low: float, high: float) -> Any:
    """Return parameters that cover a range evenly in the logarithm, in no order."""
    return np.exp(np.random.default_rng([2, int(high)]).uniform(np.log(low), np.log(high), SIZE))


def mostly_zero() -> Any:
    return np.where(np.random.default_rng(3).random(SIZE) < 0.05, between(0.1, 5), 0)


# A row's name -> the method, its class, and what makes its parameters
ROWS: dict[str, tuple[str, Any, Callable[[], tuple[Any, ...]]]] = {
    "gamma, shapes from 0.05 to 150": ("gamma", fi.Gamma, lambda: (between(0.05, 150),)),
    "poisson, tiny rates": ("poisson", fi.Poisson, lambda: (between(1e-6, 0.01),)),
    "poisson, mostly zero rates": ("poisson", fi.Poisson, lambda: (mostly_zero(),)),
    "vonmises, each its mu": ("vonmises", fi.VonMises, lambda: (between(0.1, 3), 2.0)),
    "vonmises, each its kappa": ("vonmises", fi.VonMises, lambda: (0.0, between(0.01, 1000))),
    **{
        f"noncentral_chisquare, df {name}": (
            "noncentral_chisquare",
            fi.NoncentralChiSquare,
            partial(lambda df: (df(), between(0.01, 100)), df),
        )
        for name, df in [
            ("0.17", lambda: 0.17),
            ("3", lambda: 3.0),
            ("from 0.1 to 50", partial(between, 0.1, 50)),
        ]
    },
}


def with_arrays(method: str, family: Any, make: Callable[[], tuple[Any, ...]]) -> Contest:
    values, rngs = make(), generators()
    calls = {who: partial(getattr(rngs[who], method), *values) for who in ("fastinv", "numpy")}
    return calls, family(*values)


def coin_flips() -> Contest:
    p, rngs = between(0.01, 1), generators()
    calls: dict[str, Call] = {
        "fastinv": partial(rngs["fastinv"].binomial, 1, p),
        "numpy": lambda: rngs["numpy"].random(SIZE) < p,
    }
    return calls, fi.Binomial(1, p)


def new_generator() -> Contest:
    calls: dict[str, Call] = {
        "fastinv": partial(fi.default_rng, 7),
        "numpy": partial(np.random.default_rng, 7),
    }
    return calls, lambda make: follows(fi.Uniform())(lambda: make().random(20_000))


def cases() -> Iterator[Case]:
    for name, row in ROWS.items():
        yield Case(f"arrays/{name}", SIZE, partial(with_arrays, *row))
    note = "For `binomial(1, p)`, numpy is timed as `random(n) < p`, which beats its `binomial`."
    yield Case("arrays/binomial(1, p)", SIZE, coin_flips, note=note)
    yield Case("ways/default_rng(seed)", 1, new_generator)
