"""Cases for numeric, transformed and categorical distributions."""

import math
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import special, stats
from scipy.stats import sampling

import fastinv as fi

from .._types import Array
from .harness import Case, Contest, matches
from .peers import generators, optional

MILLION = 10**6
# The finest that SciPy's inversion reaches here, and about what ours gives. Its default is 1e-10.
RESOLUTION = 1e-14
AT_RESOLUTION = f"SciPy is NumericalInversePolynomial with u_resolution={RESOLUTION}"
AT_DEFAULTS = "SciPy is NumericalInversePolynomial at its defaults, with a u-error of 1e-10"


def skewed_cdf(x: Array) -> Any:
    return special.expit(x) ** 3


def skewed_pdf(x: Array) -> Any:
    return 3 * special.expit(x) ** 3 * special.expit(-x)


def pinv() -> Any:
    density: Any = SimpleNamespace(pdf=skewed_pdf)
    return sampling.NumericalInversePolynomial(density, u_resolution=RESOLUTION, random_state=1)


CONSTRUCTORS: dict[str, Callable[[], fi.Distribution]] = {
    "from_cdf": partial(fi.from_cdf, skewed_cdf),
    "from_pdf": partial(fi.from_pdf, skewed_pdf),
}


def against(X: fi.Distribution, scipy_draws: Callable[[int], Any]) -> Contest:
    ours = partial(X.sample, MILLION, fi.default_rng(1))
    return {"fastinv": ours, "SciPy": partial(scipy_draws, MILLION)}, X


def numeric_draws(constructor: str) -> Contest:
    return against(CONSTRUCTORS[constructor](), pinv().rvs)


def numeric_ppf(constructor: str) -> Contest:
    u = np.random.default_rng(1).uniform(0.001, 0.999, MILLION)
    calls = {
        "fastinv": partial(CONSTRUCTORS[constructor]().ppf, u),
        "SciPy": partial(pinv().ppf, u),
    }
    return calls, matches(special.logit(np.cbrt(u)))


def numeric_set_up(constructor: str) -> Contest:
    calls = {
        "fastinv": lambda: CONSTRUCTORS[constructor]().ppf(0.2),
        "SciPy": lambda: pinv().ppf(0.2),
    }
    return calls, matches(special.logit(np.cbrt(0.2)))


OBSERVATIONS = np.linspace(-1, 1, 200)
# Each is a normal density with a mean of 0, beside its standard deviation.
CALLBACKS: dict[str, tuple[Callable[[Any], Any], float]] = {
    "math": (lambda x: math.exp(-x * x / 2), 1.0),
    "numpy": (lambda x: np.exp(-x * x / 2), 1.0),
    "likelihood": (lambda x: math.exp(-np.sum((OBSERVATIONS - x) ** 2) / 2), 200**-0.5),
}


def set_up_without_search(kind: str) -> Contest:
    pdf, std = CALLBACKS[kind]
    density: Any = SimpleNamespace(pdf=pdf)
    calls = {
        "fastinv": lambda: fi.from_pdf(pdf, points=[0], search=False).ppf(0.2),
        "SciPy": lambda: sampling.NumericalInversePolynomial(density, center=0).ppf(0.2),
    }
    return calls, matches(std * special.ndtri(0.2))


def kde() -> Contest:
    data = np.random.default_rng(1).gamma(3, size=10_000)
    ours, theirs = fi.default_rng(1), np.random.default_rng(1)
    calls = {
        "fastinv": lambda: fi.from_kde(data).sample(MILLION, ours),
        "SciPy": lambda: stats.gaussian_kde(data).resample(MILLION, theirs)[0],
    }
    return calls, fi.from_kde(data)


def histogram(bins: int) -> Contest:
    counts, edges = np.histogram(np.random.default_rng(1).gamma(3, size=MILLION), bins)
    theirs = stats.rv_histogram((counts, edges), density=False, seed=np.random.default_rng(1))
    return against(fi.from_histogram(counts, edges), lambda n: theirs.rvs(size=n))


def mixture() -> Contest:
    weights, parts = [0.3, 0.7], [(-2.0, 0.5), (1.0, 1.5)]
    theirs = stats.Mixture([stats.Normal(mu=m, sigma=s) for m, s in parts], weights=weights)
    return against(fi.Mixture([fi.Normal(*part) for part in parts], weights), theirs.sample)


def truncation() -> Contest:
    theirs = stats.truncate(stats.make_distribution(stats.gamma)(a=2.5), 1, 6)
    return against(fi.Gamma(2.5).truncate(1, 6), theirs.sample)


def transform() -> Contest:
    rng = np.random.default_rng(1)
    X = (fi.Logistic() + 1) ** 2
    ours = partial(X.sample, MILLION, fi.default_rng(1))
    return {"fastinv": ours, "numpy": lambda: (rng.logistic(size=MILLION) + 1) ** 2}, X


def flow() -> Contest:
    """No peer has flows, so the yardstick is our own normal."""
    X, rng = fi.Flow.fit(fi.Gumbel().sample(5000, 1), rng=1), fi.default_rng(1)
    calls = {
        "fastinv": partial(X.sample, MILLION, rng),
        "standard_normal": partial(rng.standard_normal, MILLION),
    }
    return calls, {"fastinv": X, "standard_normal": fi.Normal()}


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


def cases() -> Iterator[Case]:
    for name in CONSTRUCTORS:
        for task, count, prepare_task in (
            ("draws", MILLION, numeric_draws),
            ("ppf", MILLION, numeric_ppf),
            ("set-up", 1, numeric_set_up),
        ):
            contest = partial(prepare_task, name)
            yield Case(f"numeric/{name} {task}", count, contest, note=AT_RESOLUTION)
    for kind in CALLBACKS:
        contest = partial(set_up_without_search, kind)
        yield Case(f"numeric/search=False set-up, {kind}", 1, contest, note=AT_DEFAULTS)
    yield Case("numeric/from_kde of 1e4, set-up and draws", MILLION, kde)
    for bins in (50, 100_000):
        yield Case(f"numeric/from_histogram {bins} bins", MILLION, partial(histogram, bins))
    for prepare in (mixture, truncation, transform, flow):
        yield Case(f"transforms/{prepare.__name__}", MILLION, prepare)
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
