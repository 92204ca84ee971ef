"""Cases for the named families, through every way in."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import special, stats

import fastinv as fi

from .harness import Call, Case, Contest, matches
from .peers import generators, optional

MILLION = 10**6

# Generator method -> its class, and the parameters to time it at
FAMILIES: dict[str, tuple[Any, list[tuple[float, ...]]]] = {
    "uniform": (fi.Uniform, [(-1.0, 3.0)]),
    "normal": (fi.Normal, [(1.0, 2.0)]),
    "exponential": (fi.Exponential, [(2.0,)]),
    "lognormal": (fi.LogNormal, [(0.3, 0.7)]),
    "logistic": (fi.Logistic, [(1.0, 2.0)]),
    "laplace": (fi.Laplace, [(1.0, 2.0)]),
    "gumbel": (fi.Gumbel, [(1.0, 2.0)]),
    "standard_cauchy": (fi.Cauchy, [()]),
    "rayleigh": (fi.Rayleigh, [(2.0,)]),
    "weibull": (fi.Weibull, [(1.7,)]),
    "pareto": (fi.Pareto, [(3.5,)]),
    "power": (fi.Power, [(2.5,)]),
    "triangular": (fi.Triangular, [(-1.0, 0.5, 3.0)]),
    "gamma": (fi.Gamma, [(2.5, 2.0), (0.07, 1.0), (850.0, 1.0)]),
    "chisquare": (fi.ChiSquare, [(3.0,)]),
    "beta": (fi.Beta, [(2.0, 5.5), (0.3, 0.4), (140.0, 2600.0)]),
    "standard_t": (fi.StudentT, [(4.5,)]),
    "f": (fi.F, [(5.0, 12.0)]),
    "wald": (fi.Wald, [(1.5, 3.0)]),
    "vonmises": (fi.VonMises, [(0.5, 2.0)]),
    "noncentral_chisquare": (fi.NoncentralChiSquare, [(3.0, 2.5)]),
    "noncentral_f": (fi.NoncentralF, [(5.0, 12.0, 2.5)]),
    "truncated_normal": (fi.TruncatedNormal, [(-1.0, 2.5, 0.0, 1.0)]),
    "poisson": (fi.Poisson, [(7.5,), (320.0,), (4e7,)]),
    "binomial": (fi.Binomial, [(40, 0.3), (700_000, 0.12)]),
    "geometric": (fi.Geometric, [(0.2,)]),
    "negative_binomial": (fi.NegativeBinomial, [(4.5, 0.4)]),
    "hypergeometric": (fi.Hypergeometric, [(30_000, 50_000, 60)]),
    "zipf": (fi.Zipf, [(2.2,)]),
    "logseries": (fi.LogSeries, [(0.7,)]),
}
IN_SCIPY: dict[str, Callable[..., Any]] = {
    "gamma": lambda shape, scale: stats.gamma(shape, scale=scale),
    "beta": stats.beta,
    "standard_t": stats.t,
    "wald": lambda mean, scale: stats.invgauss(mean / scale, scale=scale),
    "noncentral_chisquare": stats.ncx2,
    "truncated_normal": lambda *values: stats.truncnorm(*standardised(*values)),
    "poisson": stats.poisson,
    "binomial": stats.binom,
}
IN_STDLIB: dict[str, Callable[..., float]] = {
    "normal": random.gauss,
    "gamma": random.gammavariate,
    "beta": random.betavariate,
}


def label(method: str, values: tuple[float, ...]) -> str:
    return f"{method}({', '.join(f'{value:g}' for value in values)})"


def methods(method: str) -> dict[str, Callable[..., Any]]:
    """Return each contender's function of (*parameters, size)."""
    found = {who: getattr(rng, method) for who, rng in generators().items() if hasattr(rng, method)}
    if method == "truncated_normal":
        rvs = partial(stats.truncnorm.rvs, random_state=np.random.default_rng(1))
        found["SciPy"] = lambda *values: rvs(*standardised(*values[:4]), *values[4:])
    return found


def standardised(low: Any, high: Any, loc: Any, scale: Any) -> tuple[Any, ...]:
    return (low - loc) / scale, (high - loc) / scale, loc, scale


def laws(method: str, values: Sequence[Any]) -> dict[str, Any]:
    """Return the law of each contender. MKL defines two of them its own way."""
    X = FAMILIES[method][0](*values)
    in_mkl: dict[str, Callable[[], Any]] = {
        "geometric": lambda: X - 1,
        "gumbel": lambda: 2 * values[0] - X,
    }
    return defaultdict(lambda: X, MKL=in_mkl[method]() if method in in_mkl else X)


def varied(values: tuple[float, ...], size: int) -> list[Any]:
    """Return arrays of parameters, each within 30% of its value and valid."""
    rng = np.random.default_rng(2)
    return [(value * rng.uniform(0.7, 1.3, size)).astype(type(value)) for value in values]


def fixed(method: str, values: tuple[float, ...], size: int | None) -> Contest:
    calls: dict[str, Call] = {w: partial(f, *values, size) for w, f in methods(method).items()}
    if size is None and method in IN_STDLIB:
        calls["random"] = partial(IN_STDLIB[method], *values)
    return calls, laws(method, values)


def with_arrays(method: str, values: tuple[float, ...], size: int, step: int = 1) -> Contest:
    arrays = [array[::step] for array in varied(values, size * step)]
    return {w: partial(f, *arrays) for w, f in methods(method).items()}, laws(method, arrays)


def through_class(method: str, values: tuple[float, ...], size: int | None) -> Contest:
    calls, law = fixed(method, values, size)
    ours = partial(FAMILIES[method][0](*values).sample, size, fi.default_rng(1))
    return {**calls, "fastinv": ours}, law


def over_pcg64(method: str, values: tuple[float, ...]) -> Contest:
    calls, law = fixed(method, values, MILLION)
    ours = partial(getattr(fi.Generator(np.random.PCG64(1)), method), *values, MILLION)
    return {"fastinv": ours, "numpy": calls["numpy"]}, law


def function(method: str, name: str, size: int, vary: bool) -> Contest:
    family, (values, *_) = FAMILIES[method]
    parameters = varied(values, size) if vary else values
    ours, theirs = family(*parameters), IN_SCIPY[method](*parameters)
    x = np.random.default_rng(3).random(size) if name == "ppf" else ours.sample(size, 3)
    calls = {"fastinv": partial(getattr(ours, name), x), "SciPy": partial(getattr(theirs, name), x)}
    return calls, matches(calls["SciPy"]())


def normal_function(name: str, size: int) -> Contest:
    x, peer = (
        np.random.default_rng(3).random(size),
        {"ppf": special.ndtri, "cdf": special.ndtr}[name],
    )
    calls = {"fastinv": partial(getattr(fi.Normal(), name), x), "SciPy": partial(peer, x)}
    return calls, matches(peer(x))


def uniforms(size: int | None) -> Contest:
    calls: dict[str, Call] = {
        who: partial(rng.random_sample if who == "MKL" else rng.random, size)
        for who, rng in generators().items()
    }
    return calls | ({} if size else {"random": random.random}), fi.Uniform()


def integers(high: int, size: int | None) -> Contest:
    calls: dict[str, Call] = {
        who: partial(rng.randint if who == "MKL" else rng.integers, 0, high, size, np.int64)
        for who, rng in generators().items()
    }
    law = fi.Categorical(np.ones(high)) if high < MILLION else fi.Uniform(0, high)
    return calls | ({} if size else {"random": partial(random.randrange, high)}), law


def standard_normal(dtype: Any, reuse: bool) -> Contest:
    out, torch = np.empty(MILLION, dtype) if reuse else None, optional("torch")
    calls: dict[str, Call | None] = {
        who: partial(rng.standard_normal, MILLION, dtype, out)
        for who, rng in generators().items()
        if who != "MKL"
    }
    if torch:
        tensor = torch.from_numpy(np.empty(MILLION, dtype))
        fresh = partial(torch.randn, MILLION, dtype=tensor.dtype)
        calls["torch"] = lambda: (tensor.normal_() if reuse else fresh()).numpy()
    return calls, fi.Normal()


def two_threads(method: str, values: tuple[float, ...]) -> Contest:
    calls = {
        who: partial(getattr(fi.default_rng(1, threads=threads), method), *values, 10 * MILLION)
        for who, threads in [("fastinv", 2), ("one thread", 1)]
    }
    return calls, laws(method, values)


def cases() -> Iterator[Case]:
    def case(name: str, size: int | None, prepare: Callable[..., Contest], *args: Any) -> Case:
        return Case(name, size or 1, partial(prepare, *args))

    for size in (None, 100, MILLION):
        group = {None: "scalar", 100: "100", MILLION: "million"}[size]
        yield case(f"{group}/random()", size, uniforms, size)
        for high in (10, 10**9):
            yield case(f"{group}/integers({high:g})", size, integers, high, size)
        for method, (_, sets) in FAMILIES.items():
            for values in sets if size == MILLION else sets[:1]:
                yield case(f"{group}/{label(method, values)}", size, fixed, method, values, size)
    for method, (_, (values, *_)) in FAMILIES.items():
        name = label(method, values)
        if values:
            yield case(f"arrays/{name}", 10**5, with_arrays, method, values, 10**5)
        if method in ("normal", "gamma", "poisson"):
            for size in (10**4, 10**8):
                yield case(f"ways/{name} n={size:.0e}", size, fixed, method, values, size)
            for size in (None, MILLION):
                yield case(
                    f"ways/{name} class n={size or 1}", size, through_class, method, values, size
                )
            yield case(f"ways/{name} over PCG64", MILLION, over_pcg64, method, values)
            yield case(f"ways/{name} strided", 10**5, with_arrays, method, values, 10**5, 2)
            yield case(f"threads/{name}", 10 * MILLION, two_threads, method, values)
        if method in IN_SCIPY:
            slow = method in ("wald", "noncentral_chisquare")
            size = 10**4 if slow else MILLION
            yield case(f"ppf/{name} n={size:.0e}", size, function, method, "ppf", size, False)
            yield case(f"ppf/{name} arrays", 10**4, function, method, "ppf", 10**4, True)
            yield case(f"cdf/{name}", 10**5, function, method, "cdf", 10**5, False)
    for name in ("ppf", "cdf"):
        yield case(f"{name}/normal", MILLION, normal_function, name, MILLION)
    yield case("ways/standard_normal float32", MILLION, standard_normal, np.float32, False)
    yield case("ways/standard_normal out=", MILLION, standard_normal, np.float64, True)
