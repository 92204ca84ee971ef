"""Cases for vector laws, other dtypes, broadcasting, changing weights and `pit`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import stats

import fastinv as fi

from .harness import Case, Contest, Law, follows_as
from .peers import generators, optional

MILLION = 10**6
INTEGER_DTYPES = ("bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64")
FLOAT32: dict[str, tuple[Any, tuple[float, ...]]] = {
    "random": (fi.Uniform, ()),
    "standard_exponential": (fi.Exponential, ()),
    "standard_gamma": (fi.Gamma, (2.5,)),
}
BROADCAST = {"normal": fi.Normal, "gamma": fi.Gamma, "beta": fi.Beta, "poisson": fi.Poisson}
# name -> the shapes of the first parameter, of any second one, and of the draws
LAYOUTS = {
    "3 sets along 100,000 rows": ((3,), (3,), (100_000, 3)),
    "3 sets along 300 rows": ((3,), (3,), (300, 3)),
    "a set for each of 3 long rows": ((3, 1), (3, 1), (3, 100_000)),
    "a column by a row": ((300, 1), (1000,), (300, 1000)),
}
CHANGES = 1000


def by_method(method: str, arguments: tuple[Any, ...], law: Law, mkl: bool = True) -> Contest:
    """mkl_random 1.5 raises or crashes on 2-D parameters, and on a Dirichlet of 700 shares."""
    found = {who: rng for who, rng in generators().items() if hasattr(rng, method)}
    if not mkl:
        found.pop("MKL", None)
    return {who: partial(getattr(rng, method), *arguments) for who, rng in found.items()}, law


def last_follows(law: fi.Distribution) -> Law:
    """The last component depends on all others in a sequential method."""
    return follows_as(law, lambda x: np.asarray(x)[..., -1])


def dirichlet(alpha: Any, rows: int | None) -> Contest:
    law = fi.Beta(alpha[-1], alpha[:-1].sum())
    return by_method("dirichlet", (alpha, rows), last_follows(law), mkl=len(alpha) < 700)


def multinomial(n: int, count: int, rows: int | None) -> Contest:
    p = np.linspace(1, 2, count) / (1.5 * count)
    return by_method("multinomial", (n, p, rows), last_follows(fi.Binomial(n, p[-1])))


def skewed_multinomial(count: int, rows: int | None) -> Contest:
    p = np.arange(1.0, count + 1) ** -2
    p /= p.sum()
    law = follows_as(fi.Binomial(3, p[0]), lambda x: np.asarray(x)[..., 0])
    return by_method("multinomial", (3, p, rows), law)


def multivariate_normal(count: int, rows: int | None) -> Contest:
    arguments = np.zeros(count), np.eye(count) + 3, rows
    return by_method("multivariate_normal", arguments, last_follows(fi.Normal(0, 2)))


def multivariate_hypergeometric(count: int, rows: int | None) -> Contest:
    law = last_follows(fi.Hypergeometric(100, 100 * (count - 1), 30 * count))
    return by_method("multivariate_hypergeometric", (np.full(count, 100), 30 * count, rows), law)


def integers(dtype: str, size: int) -> Contest:
    high = 2 if dtype == "bool" else 100
    calls = {
        who: partial(
            rng.randint if who == "MKL" else rng.integers, 0, high, size, np.dtype(dtype).type
        )
        for who, rng in generators().items()
    }
    return calls, fi.Categorical(np.ones(high))


def random_bytes(size: int) -> Contest:
    law = follows_as(fi.Categorical(np.ones(256)), partial(np.frombuffer, dtype=np.uint8))
    return by_method("bytes", (size,), law)


def float32(method: str) -> Contest:
    family, values = FLOAT32[method]
    calls, law = by_method(method, (*values, MILLION, np.float32), family(*values))
    peers = {**calls, "MKL": None}  # it has no float32
    if (torch := optional("torch")) and method != "standard_gamma":
        fill = {"random": "uniform_", "standard_exponential": "exponential_"}[method]
        peers["torch"] = lambda: getattr(torch.empty(MILLION), fill)().numpy()
    return peers, law


def broadcast(method: str, layout: str) -> Contest:
    *shapes, size = LAYOUTS[layout]
    rng = np.random.default_rng(2)
    parameters = [
        rng.uniform(0.5, 20, shape) for shape in shapes[: 1 if method == "poisson" else 2]
    ]
    law = BROADCAST[method](*(np.broadcast_to(array, size) for array in parameters))
    return by_method(method, (*parameters, size), law, mkl=len(shapes[0]) == 1)


def changing_weights(count: int) -> Contest:
    """Each step sets one weight and draws one item. The weight is the same, so that the law is."""
    weights = np.random.default_rng(4).lognormal(size=count)
    changes = [(int(i), float(weights[i])) for i in np.arange(CHANGES) * 7919 % count]
    dynamic, ours, numpys = fi.DynamicCategorical(weights), fi.default_rng(1), generators()["numpy"]

    def run(update: Callable[[int, float], Any], draw: Callable[[], Any]) -> list[Any]:
        drawn = []
        for item, weight in changes:
            update(item, weight)
            drawn.append(draw())
        return drawn

    def by_sums() -> Any:
        sums = weights.cumsum()
        return sums.searchsorted(numpys.random() * sums[-1])

    calls = {
        "fastinv": partial(run, dynamic.update, partial(dynamic.sample, None, ours)),
        "numpy": partial(run, weights.__setitem__, by_sums),
    }
    return calls, fi.Categorical(weights)


def pit(discrete: bool) -> Contest:
    parameter, rng = np.random.default_rng(2).uniform(0.5, 20, 100_000), np.random.default_rng(1)
    X = fi.Poisson(parameter) if discrete else fi.Gamma(parameter)
    theirs: Any = stats.poisson(parameter) if discrete else stats.gamma(parameter)
    x = X.sample(X.shape, 3)

    def in_scipy() -> Any:
        return theirs.cdf(x) - (rng.random(x.size) * theirs.pmf(x) if discrete else 0)

    return {"fastinv": partial(fi.pit, X, x, fi.default_rng(1)), "SciPy": in_scipy}, fi.Uniform()


def cases() -> Iterator[Case]:
    def vectors(name: str, count: int, rows: int | None, prepare: Any, *first: Any) -> Case:
        label = f"vectors/{name} K={count} rows={rows or 1}"
        return Case(label, count * (rows or 1), partial(prepare, *first, rows))

    for count, rows in [(4, None), (4, 1000), (4, 100_000), (700, 1000)]:
        alpha = np.linspace(0.5, 5, count) if count == 4 else np.ones(count)
        yield vectors("dirichlet", count, rows, dirichlet, alpha)
    for count, rows in [(5, None), (5, 100_000), (300, 1000)]:
        yield vectors("multinomial n=100", count, rows, multinomial, 100, count)
        for prepare in (multivariate_normal, multivariate_hypergeometric):
            yield vectors(prepare.__name__, count, rows, prepare, count)
    yield vectors("multinomial n=3, skewed,", 300, 1000, skewed_multinomial, 300)
    for dtype in INTEGER_DTYPES:
        yield Case(f"dtypes/integers {dtype}", MILLION, partial(integers, dtype, MILLION))
    for size in (16, MILLION):
        yield Case(f"dtypes/bytes({size:g})", size, partial(random_bytes, size))
    for method in FLOAT32:
        yield Case(f"dtypes/{method} float32", MILLION, partial(float32, method))
    for method in BROADCAST:
        for layout, (*_, (length, width)) in LAYOUTS.items():
            prepare_layout = partial(broadcast, method, layout)
            yield Case(f"broadcast/{method}, {layout}", length * width, prepare_layout)
    note = "Where weights change, numpy takes their `cumsum` and calls `searchsorted` at each step."
    for count in (10, 10_000):
        prepare_changes = partial(changing_weights, count)
        yield Case(f"categorical/change and draw K={count}", CHANGES, prepare_changes, note=note)
    yield Case("cdf/pit of gamma, arrays", 100_000, partial(pit, False))
    yield Case("cdf/pit of poisson, arrays", 100_000, partial(pit, True))
