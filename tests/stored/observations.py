"""What a stored object gives, as plain values that a later release must give again."""

import numpy as np

import fastinv as fi

U = np.array([1e-9, 0.013, 0.21, 0.47, 0.83, 0.9991])
LOGITS = np.sin(np.arange(200.0) ** 2).reshape(2, 100) * 4


def observe(stored):
    """Return {name: array}. This advances a generator or a sampler."""
    seen = _observe(stored)
    return {name: np.asarray(value) for name, value in seen.items()}


def _observe(stored):
    if isinstance(stored, fi.Distribution):
        return _law(stored)
    if isinstance(stored, fi.Generator):
        return {"words": stored.bit_generator.random_raw(5), "normal": stored.normal(size=5)}
    if isinstance(stored, fi.Xoshiro256x16):
        return {"words": stored.random_raw(5)}
    if isinstance(stored, fi.DynamicCategorical):
        return {"weights": stored.weights, "sample": stored.sample(20, 3)}
    if isinstance(stored, fi.TokenSampler):
        tokens = [stored(LOGITS, history=[[1, 2, 2], [5]]) for _ in range(9)]
        return {"tokens": tokens, "probs": stored.probs(LOGITS)}
    if isinstance(stored, fi.flows.Layer):
        return {"forward": stored.forward(np.linspace(-3, 3, 7))}
    if isinstance(stored, tuple):
        return {name: getattr(stored, name) for name in ("token", "logprob", "top_tokens")}
    return {name: getattr(stored, name) for name in ("statistic", "pvalue", "counts", "values")}


def _law(X):
    seen = {"sample": X.sample((20, *X.shape), 3)}
    if seen["sample"].dtype.kind not in "if":  # labels
        return seen
    u, x = U.reshape(-1, *[1] * len(X.shape)), seen["sample"]
    seen |= {"ppf": X.ppf(u), "isf": X.isf(u), "support": X.support(), "mean": X.mean()}
    # Off the atoms, on which a last digit would decide.
    x = x + 1e-3 * (1 + abs(x))
    return seen | {"cdf": X.cdf(x), "sf": X.sf(x)}
