"""A plain model of the token sampler, in float64 and by sorting, and rows to try it on."""

import collections

import numpy as np

STEPS = {
    "transformers": ["temperature", "top_k", "top_p", "min_p", "typical_p"],
    "vllm": ["temperature", "min_p", "top_k", "top_p", "typical_p"],
    "llama.cpp": ["top_k", "typical_p", "top_p", "min_p", "temperature"],
}
OFF = {"temperature": 1, "top_k": 0, "top_p": 1, "min_p": 0, "typical_p": 1}
REACHED = 1 - 1e-12  # so that rounding does not decide an exact hit


def edited(logits, history=(), mask=None, logit_bias=None, **settings):
    x = np.array(logits, np.float64)
    if mask is not None:
        x[~mask] = -np.inf
    for token, bias in (logit_bias or {}).items():
        x[token] += bias
    penalty = settings.get("repetition_penalty", 1)
    for token, count in collections.Counter(history).items():
        x[token] = x[token] / penalty if x[token] > 0 else x[token] * penalty
        x[token] -= count * settings.get("frequency_penalty", 0)
        x[token] -= settings.get("presence_penalty", 0)
    return x


def log_softmax(x, temperature):
    with np.errstate(over="ignore"):
        shifted = (x - x.max()) / temperature
    return shifted - np.log(np.exp(shifted).sum())


def survivors(step, value, x, temperature):
    log_p = log_softmax(x, temperature)
    p = np.exp(log_p)
    if step == "min_p":
        return np.flatnonzero(p >= value * p.max() * REACHED)
    entropy = -np.dot(p[p > 0], log_p[p > 0])
    ranked = np.argsort(abs(-log_p - entropy) if step == "typical_p" else -x, kind="stable")
    if step == "top_k":
        return np.sort(ranked[:value])
    return np.sort(ranked[: np.searchsorted(np.cumsum(p[ranked]), value * REACHED) + 1])


def law(logits, order="transformers", **settings):
    x = edited(logits, **settings)
    probabilities = np.zeros(len(x))
    if settings.get("temperature") == 0:
        probabilities[np.argmax(x)] = 1
        return probabilities
    kept, temperature = np.flatnonzero(x > -np.inf), 1
    for step in STEPS[order]:
        value = settings.get(step, OFF[step])
        if step == "temperature":
            temperature = value
        elif value != OFF[step]:
            kept = kept[survivors(step, value, x[kept], temperature)]
    probabilities[kept] = np.exp(log_softmax(x[kept], temperature))
    return np.where(probabilities > 1e-300, probabilities, 0)


def token_at(probabilities, u):
    cumulative = np.cumsum(probabilities)
    return np.searchsorted(cumulative, u * cumulative[-1], side="right")


def to_bfloat16(x):
    """Truncate to bfloat16, but keep the float32 dtype."""
    return (np.asarray(x, np.float32).view(np.uint32) & 0xFFFF0000).view(np.float32)


def language_like(rng, size):
    """A few likely tokens, mostly at low ids, above a wide bulk."""
    trend = -1.2 * np.log1p(np.arange(size))
    return (rng.gumbel(0, 1.4, size) + trend + rng.uniform(-100, 30)).astype(np.float32)
