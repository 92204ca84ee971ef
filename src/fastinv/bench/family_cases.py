"""Cases for the families that have no Generator method, and for laws of vectors, beside SciPy."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import special, stats

import fastinv as fi

from .._families.base import FAMILIES, Twin
from .._families.scipy_twins import family_of
from .harness import Call, Case, Contest, follows

MILLION, SETS = 10**6, 10**5


def draws(ours: Any, theirs: Any, size: int | None) -> Contest:
    return {
        "fastinv": partial(ours.rvs, size, fi.default_rng(1)),
        "SciPy": partial(theirs.rvs, size, np.random.default_rng(1)),
    }, ours


def varied(values: Sequence[Any]) -> list[Any]:
    rng = np.random.default_rng(2)
    return [(value * rng.uniform(0.7, 1.3, SETS)).astype(type(value)) for value in values]


def with_twin(twin: Twin, arrays: bool) -> Contest:
    family, shapes = getattr(stats, twin.name), twin.example or ()
    # A family with no shape varies its scale.
    arguments = (varied(shapes) or [0, *varied([1.0])]) if arrays else shapes
    theirs = family(*arguments)
    return draws(family_of(theirs), theirs, None if arrays else MILLION)


def pert(arrays: bool) -> Contest:
    low, mode, high = varied([1.0, 2.0, 5.0]) if arrays else (1.0, 2.0, 5.0)
    share = (mode - low) / (high - low)
    theirs = stats.beta(1 + 4 * share, 5 - 4 * share, low, high - low)
    return draws(fi.PERT(low, mode, high), theirs, None if arrays else MILLION)


def one_value(twin: str, shapes: tuple[float, ...], random_state: Any) -> Contest:
    theirs = getattr(stats, twin)(*shapes)
    ours: Any = family_of(theirs)
    return {
        "fastinv": partial(ours.rvs, None, random_state),
        "SciPy": partial(theirs.rvs, None, random_state),
    }, ours


def last_column(law: fi.Distribution) -> Any:
    return lambda call: follows(law)(lambda: call()[..., -1])


def t_copula() -> Contest:
    peers: list[Any] = [stats.gamma(1.5 + j) for j in range(5)]
    peers += [stats.beta(2 + j, 5.5) for j in range(5)]
    marginals: list[Any] = [family_of(peer) for peer in peers]
    correlation, df = 0.5 + 0.5 * np.eye(10), 4
    latent = stats.multivariate_t(shape=correlation, df=df, seed=np.random.default_rng(1))

    def in_scipy() -> Any:
        u = special.stdtr(df, latent.rvs(SETS))
        return np.column_stack([peer.ppf(column) for peer, column in zip(peers, u.T, strict=True)])

    ours = partial(fi.Joint(marginals, correlation, df=df).sample, SETS, fi.default_rng(1))
    return {"fastinv": ours, "SciPy": in_scipy}, last_column(marginals[-1])


def dirichlet_rows() -> Contest:
    rng = np.random.default_rng(1)
    alpha = rng.uniform(0.5, 5, (10**4, 20))

    def in_numpy() -> Any:
        x = rng.standard_gamma(alpha)
        return np.divide(x, x.sum(axis=1, keepdims=True), out=x)

    ours = partial(fi.Dirichlet(alpha).sample, None, fi.default_rng(1))
    calls: dict[str, Call] = {"fastinv": ours, "numpy": in_numpy}
    return calls, last_column(fi.Beta(alpha[:, -1], alpha[:, :-1].sum(axis=1)))


def cases() -> Iterator[Case]:
    for arrays, size, group in [(False, MILLION, "rvs million"), (True, SETS, "rvs arrays")]:
        for name, family in FAMILIES.items():
            if family._twin and family._twin.example is not None:
                yield Case(f"{group}/{name}", size, partial(with_twin, family._twin, arrays))
        yield Case(f"{group}/PERT", size, partial(pert, arrays))
    for twin, shapes in [("norm", ()), ("invgamma", (4.5,)), ("poisson", (7.5,))]:
        for given, state in [("", None), (" RandomState", np.random.RandomState(1))]:
            yield Case(f"rvs one/{twin}{given}", 1, partial(one_value, twin, shapes, state))
    yield Case("vectors/Joint of 10 under a t copula", 10 * SETS, t_copula)
    yield Case("vectors/Dirichlet, 10,000 rows of 20", 2 * SETS, dirichlet_rows)
