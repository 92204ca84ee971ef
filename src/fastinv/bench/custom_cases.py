"""Cases for numeric and transformed distributions."""

import math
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


def against(X: fi.Distribution, draws: Callable[[int], Any], peer: str = "SciPy") -> Contest:
    ours = partial(X.sample, MILLION, fi.default_rng(1))
    return {"fastinv": ours, peer: partial(draws, MILLION)}, X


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


def from_pmf() -> Contest:
    pmf = stats.nbinom(4.5, 0.1).pmf
    theirs = sampling.DiscreteGuideTable(pmf(np.arange(500)), random_state=np.random.default_rng(1))
    return against(fi.from_pmf(pmf), theirs.rvs)


def from_ppf() -> Contest:
    def ppf(u: Array) -> Any:
        return special.logit(np.cbrt(u))

    rng = np.random.default_rng(1)
    return against(fi.from_ppf(ppf), lambda n: ppf(rng.random(n)), "numpy")


def from_grid() -> Contest:
    x = np.linspace(-6, 16, 2000)
    density: Any = SimpleNamespace(pdf=skewed_pdf)
    theirs = sampling.NumericalInversePolynomial(density, domain=(-6, 16), random_state=1)
    return against(fi.from_grid(x, skewed_pdf(x)), theirs.rvs)


def from_samples() -> Contest:
    rng = np.random.default_rng(1)
    data = rng.gamma(3, size=10_000)
    return against(fi.from_samples(data), partial(rng.choice, data), "numpy")


def from_scipy() -> Contest:
    theirs = stats.rice(2)
    draws = partial(theirs.rvs, random_state=np.random.default_rng(1))
    return against(fi.from_scipy(theirs), draws)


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
    return against(X, lambda n: (rng.logistic(size=n) + 1) ** 2, "numpy")


def flow() -> Contest:
    """No peer has flows, so the yardstick is our own normal."""
    X, rng = fi.Flow.fit(fi.Gumbel().sample(5000, 1), rng=1), fi.default_rng(1)
    calls = {
        "fastinv": partial(X.sample, MILLION, rng),
        "standard_normal": partial(rng.standard_normal, MILLION),
    }
    return calls, {"fastinv": X, "standard_normal": fi.Normal()}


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
    for make, peer in [
        (from_pmf, "SciPy is DiscreteGuideTable over the first 500 counts"),
        (from_ppf, "numpy applies the function to its uniforms"),
        (from_grid, AT_DEFAULTS),
        (from_samples, "numpy is `choice` of the data"),
        (from_scipy, "SciPy is `rice.rvs`"),
    ]:
        name = make.__name__
        yield Case(f"numeric/{name} draws", MILLION, make, note=f"For `{name}`, {peer}.")
    for prepare in (mixture, truncation, transform, flow):
        yield Case(f"transforms/{prepare.__name__}", MILLION, prepare)
