"""Cases for categorical draws and shuffles."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import sampling

import fastinv as fi

from .._types import Array
from .harness import Call, Case, Contest, follows_as
from .peers import generators, optional

MILLION = 10**6


def probabilities(count: int) -> Array:
    weights = np.random.default_rng(4).lognormal(size=count)
    return weights / float(weights.sum())


def scipy_tables(p: Array) -> dict[str, Callable[[], Any]]:
    kinds = {"alias": sampling.DiscreteAliasUrn, "guide": sampling.DiscreteGuideTable}
    rng = np.random.default_rng(1)
    warnings.filterwarnings("ignore", ".*round-off error")  # the law is checked before timing
    return {f"SciPy {name}": partial(kind, p, random_state=rng) for name, kind in kinds.items()}


def categorical(count: int) -> Contest:
    p = probabilities(count)
    X = fi.Categorical(p)
    theirs = {who: partial(make().rvs, MILLION) for who, make in scipy_tables(p).items()}
    return {"fastinv": partial(X.sample, MILLION, fi.default_rng(1)), **theirs}, X


def categorical_set_up(count: int) -> Contest:
    p, rng = probabilities(count), fi.default_rng(1)
    theirs = {
        who: partial(lambda make: make().rvs(100), make) for who, make in scipy_tables(p).items()
    }
    return {"fastinv": lambda: fi.Categorical(p).sample(100, rng), **theirs}, fi.Categorical(p)


def choice(count: int, size: int | None, replace: bool = True) -> Contest:
    p = probabilities(count)  # so few of so many are drawn without replacement that the law holds
    calls = {who: partial(rng.choice, count, size, replace, p) for who, rng in generators().items()}
    return calls, fi.Categorical(p)


def rows(count: int) -> Contest:
    weights, torch = np.tile(probabilities(count), (MILLION // count, 1)), optional("torch")
    calls = {
        "fastinv": partial(fi.default_rng(1).categorical, weights),
        "torch": torch and (lambda: torch.multinomial(torch.from_numpy(weights), 1).numpy()),
    }
    return calls, fi.Categorical(weights[0])


def permutation(count: int) -> Contest:
    calls = {who: partial(rng.permutation, count) for who, rng in generators().items()}
    return calls, fi.Categorical(np.ones(count))


def along_axis(method: str, shape: tuple[int, int], axis: int) -> Contest:
    """Reorder items that hold their first positions, so that any one place holds a uniform draw."""

    def reorder(rng: Any, x: Any) -> Any:
        result = getattr(rng, method)(x, axis=axis)
        return x if result is None else result

    rngs = generators()
    calls: dict[str, Call] = {
        who: partial(reorder, rngs[who], np.indices(shape)[axis]) for who in ("fastinv", "numpy")
    }
    return calls, follows_as(fi.Categorical(np.ones(shape[axis])), lambda x: x[0, 0])


def cases() -> Iterator[Case]:
    for count in (10, 1000, 100_000, 10**7):
        yield Case(f"categorical/sample K={count:g}", MILLION, partial(categorical, count))
        yield Case(f"categorical/set-up K={count:g}", 1, partial(categorical_set_up, count))
    for count in (1000, MILLION):
        yield Case(f"categorical/choice K={count:g}", MILLION, partial(choice, count, MILLION))
    yield Case("categorical/one choice K=10", 1, partial(choice, 10, None))
    yield Case(
        "categorical/1000 of 1e6, no replacement", 1000, partial(choice, MILLION, 1000, False)
    )
    yield Case("categorical/a draw a row K=100", MILLION // 100, partial(rows, 100))
    yield Case("categorical/permutation n=1e5", 100_000, partial(permutation, 100_000))
    for method, shape, axis in [
        ("shuffle", (10_000, 8), 0),
        ("shuffle", (10_000, 3), 1),
        ("permuted", (100, 1000), 1),
        ("permuted", (10_000, 4), 1),
    ]:
        name = f"categorical/{method} {shape[0]} by {shape[1]}, axis={axis}"
        yield Case(name, shape[0] * shape[1], partial(along_axis, method, shape, axis))
