"""A plain model of the token sampler, in float64 and by sorting, and rows to try it on."""

import collections

import numpy as np

LATE = ["epsilon_cutoff", "eta_cutoff", "xtc"]
STEPS = {
    "transformers": ["temperature", "top_n_sigma", "top_k", "top_p", "min_p", "typical_p", *LATE],
    "vllm": ["temperature", "top_n_sigma", "min_p", "top_k", "top_p", "typical_p", *LATE],
    "llama.cpp": ["top_n_sigma", "top_k", "typical_p", "top_p", "min_p", *LATE, "temperature"],
    "sglang": ["temperature", "top_n_sigma", "top_k and top_p", "min_p", "typical_p", *LATE],
}
OFF = {"top_p": 1, "typical_p": 1, "temperature": 1, "repetition_penalty": 1, "min_keep": 1}
OFF |= {"dry_base": 1.75, "dry_allowed_length": 2, "xtc_threshold": 0.1, "dynatemp_exponent": 1}
REACHED = 1 - 1e-12  # so that rounding does not decide an exact hit


def ends_with(text, ids):
    return len(ids) <= len(text) and text[len(text) - len(ids) :] == list(ids)


def banned(prompt, history, s):
    text, n = prompt + history, s["no_repeat_ngram_size"]
    if len(history) < s["min_tokens"]:
        yield from s["stop_tokens"]
    yield from (word[-1] for word in s["bad_words"] or () if ends_with(text, word[:-1]))
    for start in range(len(text) - n + 1 if n else 0):
        if ends_with(text, text[start : start + n - 1]):
            yield text[start + n - 1]


def penalise(x, recent, output, s):
    for token in set(recent):
        penalty = s["repetition_penalty"]
        x[token] = x[token] / penalty if x[token] > 0 else x[token] * penalty
    for token, count in collections.Counter(output).items():
        x[token] -= count * s["frequency_penalty"]
        x[token] -= s["presence_penalty"]


def dry(x, recent, text, s):
    breakers, longest = s["dry_breakers"] or [], collections.Counter()
    for place in range(1, len(recent)):
        n = 0
        while n < place and recent[place - 1 - n] == recent[-1 - n]:
            if any(ends_with(text[: len(text) - n], breaker) for breaker in breakers):
                break
            n += 1
        longest[recent[place]] = max(longest[recent[place]], n)
    for token, n in longest.items():
        if n >= s["dry_allowed_length"] and [token] not in breakers:
            x[token] -= s["dry_multiplier"] * s["dry_base"] ** (n - s["dry_allowed_length"])


def log_softmax(x, temperature=1):
    with np.errstate(over="ignore"):
        shifted = (x - x.max()) / temperature
    return shifted - np.log(np.exp(shifted).sum())


def entropy_of(p):
    return -np.dot(p[p > 0], np.log(p[p > 0]))


def survivors(step, x, temperature, s):
    """Return the places in x that a filter keeps."""
    if step == "top_k and top_p":
        return np.intersect1d(*(survivors(name, x, temperature, s) for name in ("top_k", "top_p")))
    value = s["xtc_threshold" if step == "xtc" else step]
    if step != "xtc" and value == OFF.get(step, 0):
        return np.arange(len(x))
    log_p = log_softmax(x, temperature)
    p, least = np.exp(log_p), s["min_keep"]
    entropy = -np.dot(p[p > 0], log_p[p > 0])
    ranked = np.argsort(abs(-log_p - entropy) if step == "typical_p" else -x, kind="stable")
    if step == "xtc":
        likely = np.flatnonzero(p >= value * REACHED)
        if len(likely) < 2 or len(x) - len(likely) + 1 < least:
            return np.arange(len(x))
        return np.delete(np.arange(len(x)), np.delete(likely, np.argmin(x[likely])))
    if step == "top_k":
        count = value
    elif step in ("top_p", "typical_p"):
        count = max(np.searchsorted(np.cumsum(p[ranked]), value * REACHED) + 1, least)
    elif step == "min_p":
        count = max(np.sum(p >= value * p.max() * REACHED), least)
    elif step == "top_n_sigma":
        unit = 2.0 ** np.frexp(abs(x).max())[1]  # so that no square overflows
        count = np.sum(x >= x.max() - value * np.std((x - x.max()) / unit) * unit / REACHED)
    elif step == "mu":
        count = max(np.sum(p >= 2**-value * REACHED), 1)
    else:
        bar = min(value, np.sqrt(value) * np.exp(-entropy)) if step == "eta_cutoff" else value
        count = np.sum((p >= bar * REACHED) | (x == x.max()))
    return np.sort(ranked[:count])


def dynamic_temperature(x, s):
    low = max(s["temperature"] - s["dynatemp_range"], 0)
    high = s["temperature"] + s["dynatemp_range"]
    if low == high or len(x) == 1:
        return high
    evenness = entropy_of(np.exp(log_softmax(x))) / np.log(len(x))
    return low + (high - low) * evenness ** s["dynatemp_exponent"]


def run_steps(x, steps, prompt, history, s):
    text, temperature = prompt + history, 1
    recent = text[max(len(text) - s.get("penalty_window", len(text)), 0) :]
    output = history[max(len(history) - len(recent), 0) :]
    for step in steps:
        kept = np.flatnonzero(x > -np.inf)
        if step == "penalties" and any(name.endswith("_penalty") for name in s.maps[0]):
            x, temperature = x / temperature, 1
            penalise(x, recent, output, s)
        elif step == "dry" and s["dry_multiplier"]:
            x, temperature = x / temperature, 1
            dry(x, recent, text, s)
        elif step == "temperature":
            temperature = dynamic_temperature(x[kept], s)
            if temperature == 0:
                x, temperature = np.where(np.arange(len(x)) == np.argmax(x), x, -np.inf), 1
        elif step not in ("penalties", "dry"):
            x = x.copy()
            x[np.delete(kept, survivors(step, x[kept], temperature, s))] = -np.inf
    return np.exp(log_softmax(x, temperature))


class Settings(collections.ChainMap):
    def __missing__(self, name):
        return OFF.get(name, 0)


def law(logits, order="transformers", prompt=(), history=(), mask=None, **settings):
    """`mu` is mirostat's state."""
    s, prompt, history = Settings(settings), list(prompt), list(history)
    x = np.array(logits, np.float64)
    if mask is not None:
        x[~mask] = -np.inf
    for token, bias in (s["logit_bias"] or {}).items():
        x[token] += bias
    x[list(banned(prompt, history, s))] = -np.inf
    steps = [*STEPS[order], "mu"] if isinstance(order, str) else order
    if s["temperature"] == s["dynatemp_range"] == 0:
        steps = ["temperature"]
    steps = [step for step in ("penalties", "dry") if step not in steps] + steps
    plain, chance = [step for step in steps if step != "xtc"], s["xtc_probability"]
    probabilities = (1 - chance) * run_steps(x.copy(), plain, prompt, history, s)
    if chance:
        probabilities += chance * run_steps(x.copy(), steps, prompt, history, s)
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
