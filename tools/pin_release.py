"""Pickle one of every public object with the installed release, beside what each gives.

Run it once for each release: ``python tools/pin_release.py``. tests/stored/ then holds every
later release to the file that it writes. That file is never rewritten.
"""

import math
import pickle
import runpy
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import special, stats

import fastinv as fi

STORED = Path(__file__).parents[1] / "tests/stored"
observe = runpy.run_path(str(STORED / "observations.py"))["observe"]

FAMILIES = {
    "Uniform": (-1, 3), "Normal": (1, 2), "Exponential": (2,), "LogNormal": (0.3, 0.7),
    "Logistic": (1, 2), "Laplace": (1, 2), "Gumbel": (1, 2), "Cauchy": (1, 2), "Rayleigh": (2,),
    "Weibull": (1.7,), "Pareto": (3.5,), "Power": (2.5,), "Triangular": (-1, 0.5, 3),
    "Gamma": ([2.5, 0.3], 2), "ChiSquare": (3,), "Beta": (2, 5.5), "StudentT": (4.5,),
    "F": (5, 12), "Wald": (1.5, 3), "VonMises": (1, 2), "NoncentralChiSquare": (3, 2.5),
    "NoncentralF": (5, 12, 2.5), "TruncatedNormal": (-1, 4, 1, 2), "Poisson": (7.5,),
    "Binomial": (40, 0.3), "Geometric": (0.2,), "NegativeBinomial": (4.5, 0.4),
    "Hypergeometric": (30, 50, 20), "Zipf": (4.5,), "LogSeries": (0.7,),
}  # fmt: skip


def numeric_laws() -> dict[str, Any]:
    data = fi.Gumbel().sample(300, 1)
    logistic = stats.logistic()
    return {
        "from_cdf": fi.from_cdf(special.expit),
        "from_cdf with help": fi.from_cdf(logistic.cdf, sf=logistic.sf, pdf=logistic.pdf),
        "from_pdf": fi.from_pdf(np.sin, (0, 3), points=[1]),
        "from_pdf of a logarithm": fi.from_pdf(np.negative, (0, np.inf), log=True),
        "from_pmf": fi.from_pmf(np.sqrt, (1, 40)),
        "from_pmf, wide": fi.from_pmf(partial(stats.geom.pmf, p=1e-7), (1, np.inf)),
        "from_ppf": fi.from_ppf(special.logit),
        "from_scipy": fi.from_scipy(stats.johnsonsu(1, 2)),
        "from_scipy of a family": fi.from_scipy(stats.gamma(2.5, 1, 2)),
        "from_scipy, discrete": fi.from_scipy(stats.betabinom(9, 2, 3)),
        "from_histogram": fi.from_histogram([1, 0, 4], [0, 1, 2, 5]),
        "from_histogram of area 1": fi.from_histogram([0.25, 0.0625], [0, 2, 10]),
        "from_grid": fi.from_grid([0, 1, 1, 3], [0, 2, 1, 1]),
        "from_samples": fi.from_samples(data),
        "from_samples of integers": fi.from_samples([3, 1, 4, 1, 5, 9, 2]),
        "Flow": fi.Flow.fit(data, 0),
    }


def composed_laws() -> dict[str, Any]:
    Z, G, P = fi.Normal(), fi.Gamma(2.5), fi.Poisson(3)
    return {
        "affine": 1 - 2 * G / 3,
        "affine with arrays": fi.Exponential([1, 2]) * [[1], [-3]] + 1,
        "integer arithmetic": 2 * P - 1,
        "exp": np.exp(Z),
        "log": np.log(fi.Gamma(0.001)),
        "reciprocal": 2 / G,
        "power": G**0.3,
        "base": 0.5**Z,
        "fold": abs(Z - 1),
        "square of counts": (P - 3) ** 2,
        "clip": Z.clip(-1, 2),
        "maximum": np.maximum(G, 1),
        "round": Z.round(1),
        "floor": np.floor(G),
        "floor division": G // 2,
        "remainder": fi.Uniform(0, 3) % 2,
        "ufunc": np.sinh(Z),
        "ufunc with a constant": np.arctan2(2.0, G),
        "map": Z.map(math.sinh, inverse=math.asinh, derivative=math.cosh),
        "map of a finite law": fi.Binomial(9, 0.4).map(math.cos),
        "truncation": G.truncate(1, 6),
        "truncation with arrays": fi.Poisson([0.5, 7]).truncate(1),
        "truncation far out": fi.Exponential().truncate(5000),
        "truncation of counts far out": P.truncate(400),
        "mixture": fi.Mixture([fi.Normal(-2, 0.5), fi.Normal(1, 1.5)], [3, 7]),
        "mixture with arrays": fi.Mixture([0, fi.Poisson([0.5, 7])], [[0.3, 0.1], 0.7]),
        "mixture of kinds": (fi.Mixture([0, fi.Gamma(2, 500)], [9, 1]) - 200).clip(0, 3000),
    }


def other_objects() -> dict[str, Any]:
    rng, other = fi.default_rng(5, threads=2), fi.Generator(np.random.PCG64(5))
    rng.random(20_001), other.random(3)
    logits = np.linspace(-2, 2, 100)
    sampler = fi.TokenSampler(0.8, 40, 0.9, 0.01, 0.95, 1.1, 0.2, 0.1, {3: 2.0}, "llama.cpp", 7)
    logprobs = sampler.sample_with_logprobs(logits, 3)
    return {
        "Generator": rng,
        "Generator over PCG64": other,
        "Xoshiro256x16": fi.Xoshiro256x16(5).jumped(),
        "Categorical": fi.Categorical([1, 2, 0, 4]),
        "Categorical of numbers": fi.Categorical(logits=[0, 1, -1], values=[2.5, -1, 7]),
        "Categorical of labels": fi.Categorical([1, 2], values=["a", "bé"]),
        "DynamicCategorical": fi.DynamicCategorical([1, 2, 0, 4]),
        "TokenSampler": sampler,
        "TokenSampler by row": fi.TokenSampler([0.7, 0], top_p=[0.9, 1], seed=[1, 2]),
        "TokenLogprobs": logprobs,
        "Calibration": fi.calibration(fi.Poisson(3), [1, 4, 2, 2, 7], 0),
        "Affine": fi.flows.Affine(1, 2),
        "HeavyTails": fi.flows.HeavyTails(0.1, 0.2),
        "Spline": fi.flows.Spline([-1, 0, 1], [-2, 0, 1], [1, 2, 1]),
    }


if __name__ == "__main__":
    objects = {name: getattr(fi, name)(*values) for name, values in FAMILIES.items()}
    objects |= numeric_laws() | composed_laws() | other_objects()
    # Each is pickled before it is observed, which advances a generator.
    pins = {name: (pickle.dumps(each), observe(each)) for name, each in objects.items()}
    with open(STORED / f"release-{fi.__version__}.pickle", "xb") as file:
        pickle.dump(pins, file)
