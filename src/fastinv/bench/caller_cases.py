"""Cases for the legacy interface and for compiled loops."""

import functools
import importlib
import importlib.util
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import special

import fastinv as fi

from .harness import Case, Contest
from .peers import optional

MILLION = 10**6
STEPS = 200_000  # of a loop; enough to hide the call's 10 µs

# name -> the call's arguments, the number of draws, and their law
LEGACY: dict[str, tuple[tuple[Any, ...], int, Callable[[], fi.Distribution]]] = {
    "randn()": ((), 1, fi.Normal),
    "randn(1e6)": ((MILLION,), MILLION, fi.Normal),
    "rand()": ((), 1, fi.Uniform),
    "rand(1e6)": ((MILLION,), MILLION, fi.Uniform),
    "randint(10)": ((10,), 1, partial(fi.Categorical, [1] * 10)),
    "normal(0, 1, 9)": ((0, 1, 9), 9, fi.Normal),
}
IN_A_LOOP: dict[str, Callable[[], fi.Distribution]] = {
    "Gamma(2.5)": partial(fi.Gamma, 2.5),
    "Beta(2, 5.5)": partial(fi.Beta, 2, 5.5),
    "Poisson(7.5)": partial(fi.Poisson, 7.5),
    "Categorical K=1000": partial(fi.Categorical, np.arange(1000)),
    "from_cdf": lambda: fi.from_cdf(lambda x: special.expit(x) ** 3),
}


def legacy(name: str) -> Contest:
    arguments, _, law = LEGACY[name]
    calls = {}
    for who, module in [("fastinv", fi.random), ("numpy legacy", np.random)]:
        calls[who] = partial(getattr(module.RandomState(1), name.partition("(")[0]), *arguments)
    return calls, law()


@functools.cache
def loops() -> tuple[Any, Any]:
    importlib.import_module("fastinv.integrations.numba")

    def ours(X: Any, rng: Any, out: Any) -> Any:
        for i in range(len(out)):
            out[i] = X.sample(rng=rng)
        return out

    def numbas(rng: Any, out: Any) -> Any:
        for i in range(len(out)):
            out[i] = rng.gamma(2.5, 1.0)
        return out

    return optional("numba").njit(ours), optional("numba").njit(numbas)


def in_a_loop(name: str, generator: Callable[[int], Any]) -> Contest:
    X, (ours, numbas), out = IN_A_LOOP[name](), loops(), np.empty(STEPS)
    calls = {
        "fastinv": partial(ours, X, generator(1), out),
        "numba": partial(numbas, np.random.default_rng(1), out),
    }
    for call in calls.values():
        call()  # compiles
    return calls, {"fastinv": X, "numba": fi.Gamma(2.5)}


def cases() -> Iterator[Case]:
    for name, (_, draws, _) in LEGACY.items():
        yield Case(f"legacy/{name}", draws, partial(legacy, name))
    if importlib.util.find_spec("numba"):
        loop = partial(Case, draws=STEPS, note="numba draws `rng.gamma(2.5, 1.0)` in every row.")
        for name in IN_A_LOOP:
            yield loop(f"compiled/{name}", prepare=partial(in_a_loop, name, fi.default_rng))
        over_pcg64 = partial(in_a_loop, "Gamma(2.5)", np.random.default_rng)
        yield loop("compiled/Gamma(2.5) over PCG64", prepare=over_pcg64)
