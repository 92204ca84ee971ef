"""Cases for token sampling.

FASTINV_BENCH_LOGITS may name a .npy file with rows of a real model's float32 logits. The cases that
have no V in their name then use those.
"""

import itertools
import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import fastinv as fi

from . import llama_cpp
from .harness import Call, Case, Check, Contest, follows, matches
from .peers import optional

TOKEN_SETTINGS: dict[str, dict[str, Any]] = {
    "T 0.8": {"temperature": 0.8},
    "top-k 40": {"top_k": 40},
    "top-p 0.9": {"top_p": 0.9},
    "min-p 0.05": {"min_p": 0.05},
    "all four": {"temperature": 0.8, "top_k": 40, "top_p": 0.95, "min_p": 0.05},
}
WARPERS = {"temperature": "Temperature", "top_k": "TopK", "top_p": "TopP", "min_p": "MinP"}
PENALTIES: dict[str, Any] = {
    "repetition_penalty": 1.1,
    "frequency_penalty": 0.1,
    "presence_penalty": 0.1,
}
ROWS = 16
REPEATS = 4  # draws from a row before the next, which leaves it in the cache, as a model does
DRAWS = ROWS * REPEATS
DRY_TEXT = 4096
# Our settings, and llama.cpp's chain.
LLAMA_CPP: dict[str, tuple[dict[str, Any], list[tuple[Any, ...]]]] = {
    "DRY": ({"dry_multiplier": 0.8}, [("dry", None, DRY_TEXT, 0.8, 1.75, 2, -1, None, 0)]),
    "DRY, top-k 40": (
        {"dry_multiplier": 0.8, "top_k": 40},
        [("dry", None, DRY_TEXT, 0.8, 1.75, 2, -1, None, 0), ("top_k", 40)],
    ),
    "XTC": ({"xtc_probability": 0.5}, [("xtc", 0.5, 0.1, 1, 1)]),
    "top-n-sigma": ({"top_n_sigma": 1}, [("top_n_sigma", 1)]),
    "mirostat": ({"mirostat_tau": 5}, [("mirostat_v2", 1, 5, 0.1)]),
}


def power_law(vocabulary: int, slope: float = 1.4, seed: int = 5) -> Any:
    """A power law over the ranks, as in a language model's less certain rows."""
    ranks = np.random.default_rng(seed).permutation(vocabulary) + 1
    return (15 - slope * np.log(ranks)).astype(np.float32)


def model_rows() -> Any:
    if path := os.environ.get("FASTINV_BENCH_LOGITS"):
        rows = np.load(path)
        return rows[np.arange(ROWS) % len(rows)]
    slopes = np.linspace(1.3, 2.5, ROWS)
    return np.array([power_law(49_152, slope, seed) for seed, slope in enumerate(slopes)])


def text_from(rows: Any, length: int) -> Any:
    """Return ids that these rows favour, so that the penalties meet the likeliest tokens."""
    law = fi.TokenSampler(1.5).probs(rows).mean(0)
    return np.random.default_rng(0).choice(len(law), length, p=law)


def over(rows: Any, draw: Callable[..., Any]) -> Call:
    repeated = [row for row in rows for _ in range(REPEATS)]
    return lambda: [draw(row) for row in repeated]


def over_and_back(rows: Any, request: Any) -> Call:
    """As `over`, with a rewind that keeps the text at its length."""
    steps = over(rows, request)
    return lambda: (steps(), request.rewind(DRAWS))[0]


def draws_from(sampler: fi.TokenSampler, rows: Any) -> Check:
    """Check the draws from the first row."""
    check = follows(fi.Categorical(sampler.probs(rows[0])))
    return lambda call: check(lambda: call()[:REPEATS])


def gives_ids(call: Call) -> str | None:
    """For draws whose law moves with their state. The tests compare those with a model."""
    return None if np.min(np.hstack(call())) >= 0 else "it drew no token"


def tokens(settings: dict[str, Any], vocabulary: int) -> Contest:
    logits = power_law(vocabulary)
    sampler = fi.TokenSampler(**settings, seed=1)
    calls: dict[str, Call] = {"fastinv": partial(sampler, logits)}
    if (torch := optional("torch")) and (transformers := optional("transformers")):
        warpers = transformers.LogitsProcessorList(
            getattr(transformers, f"{WARPERS[name]}LogitsWarper")(value)
            for name, value in settings.items()
        )
        row = torch.from_numpy(logits)[None]
        calls["transformers"] = lambda: torch.multinomial(warpers(None, row).softmax(-1), 1).item()
    return calls, follows(fi.Categorical(sampler.probs(logits)), seconds=0.5)


def against_torch(settings: dict[str, Any]) -> Contest:
    """torch draws with temperature alone, since its own filters are far slower."""
    rows, sampler = model_rows(), fi.TokenSampler(**settings, seed=1)
    calls = {"fastinv": over(rows, sampler)}
    if torch := optional("torch"):
        uniform = np.random.default_rng(0).random

        def draw(row: Any) -> Any:
            sums = (row / 0.8).softmax(-1).cumsum(-1)
            return min(int(torch.searchsorted(sums, uniform())), len(row) - 1)

        calls["torch"] = over(torch.from_numpy(rows), draw)
    plain = fi.TokenSampler(0.8)
    return calls, {"fastinv": draws_from(sampler, rows), "torch": draws_from(plain, rows)}


def long_request() -> Contest:
    rows, plain = model_rows(), fi.TokenSampler(top_k=40, seed=1)
    text, sampler = text_from(rows, 32_000), fi.TokenSampler(top_k=40, **PENALTIES, seed=1)
    request = sampler.request()
    request.extend(text)
    return {"fastinv": over_and_back(rows, request), "no history": over(rows, plain)}, gives_ids


def mixed_requests() -> Contest:
    batch = np.tile(model_rows(), (2, 1))
    kinds = itertools.cycle(TOKEN_SETTINGS.values())
    rows = [next(kinds) for _ in batch]
    by_row = {name: [row.get(name) for row in rows] for name in WARPERS}
    fixed = fi.TokenSampler(**by_row, seed=1, threads=1)
    prompt, numbers = text_from(batch, 200).tolist(), itertools.count()

    def join(place: int) -> Any:
        return fi.TokenSampler(**rows[place], threads=1).request(prompt, seed=next(numbers))

    requests = [join(place) for place in range(len(batch))]

    def step() -> Any:
        place = next(numbers) // 2 % len(batch)
        requests[place] = join(place)
        return fi.sample_tokens(requests, batch)

    return {"fastinv": step, "fixed settings": partial(fixed, batch)}, gives_ids


def raw_logprobs() -> Contest:
    rows, sampler = model_rows(), fi.TokenSampler(0.8, seed=1)
    calls = {"fastinv": over(rows, lambda row: sampler.sample_with_logprobs(row, 5, True)[3][0])}
    if torch := optional("torch"):
        calls["torch"] = over(
            torch.from_numpy(rows), lambda x: x.log_softmax(-1).topk(5)[0][0].item()
        )
    return calls, close_to(np.log(fi.TokenSampler().probs(rows).max(1)))


def scores() -> Contest:
    rows, sampler = model_rows(), fi.TokenSampler()
    token = int(text_from(rows, 1)[0])
    calls = {"fastinv": over(rows, lambda row: sampler.score(row, token).entropy)}
    if torch := optional("torch"):

        def score(row: Any) -> Any:
            logprobs = row.log_softmax(-1)
            return logprobs[token].item(), -torch.dot(logprobs.exp(), logprobs).item()

        calls["torch"] = over(torch.from_numpy(rows), lambda row: score(row)[1])
    laws = sampler.probs(rows)
    return calls, close_to(-(laws * np.log(laws)).sum(1))


def close_to(expected: Any) -> Check:
    """Allow for torch's float32 sums."""
    wanted = np.repeat(expected, REPEATS)
    return lambda call: matches(True)(lambda: np.isclose(call(), wanted, rtol=0, atol=1e-3))


def against_llama_cpp(settings: dict[str, Any], steps: list[tuple[Any, ...]]) -> Contest:
    rows = model_rows()
    text = text_from(rows, DRY_TEXT)
    request = fi.TokenSampler(**settings, order="llama.cpp", seed=1).request(text)
    calls = {"fastinv": over_and_back(rows, request)}
    if llama_cpp.library():
        last = [] if "mirostat_tau" in settings else [("dist", 1)]
        chain = llama_cpp.Chain(*steps, *last, history=text)
        live = llama_cpp.candidates_of(rows[0])

        def draw(candidates: Any) -> Any:
            live.view(np.uint8)[:] = candidates  # a copy is quicker than llama.cpp's own fill
            kept, place = chain.apply(live)
            return kept["id"][place]

        calls["llama.cpp"] = over(
            [llama_cpp.candidates_of(row).view(np.uint8) for row in rows], draw
        )
    return calls, gives_ids


def verification() -> Contest:
    """The draft is close to the target, so most calls go through all nine rows."""
    rows, sampler = model_rows(), fi.TokenSampler(top_k=40, seed=1, threads=1)
    drafts = rows + np.random.default_rng(0).normal(0, 0.1, rows.shape).astype(np.float32)
    drafted, request = sampler(drafts).tolist(), sampler.request()
    spans = range(ROWS - 4)

    def verify(i: int) -> Any:
        return request.verify(rows[i : i + 5], drafted[i : i + 4], drafts[i : i + 4])

    plain = over(spans, lambda i: sampler(rows[i : i + 5]))
    return {"fastinv": over(spans, verify), "five draws": plain}, gives_ids


def cases() -> Iterator[Case]:
    for name, settings in TOKEN_SETTINGS.items():
        for vocabulary in (49_152, 250_002):
            yield Case(f"tokens/{name} V={vocabulary}", 1, partial(tokens, settings, vocabulary))
    note = "torch: `softmax`, `cumsum` and `searchsorted`, with temperature alone"
    for name in ("T 0.8", "top-p 0.9"):
        prepare = partial(against_torch, TOKEN_SETTINGS[name])
        yield Case(f"tokens/rows, {name}", DRAWS, prepare, note=note)
    note = "The peer is fastinv itself, with less to do."
    yield Case("tokens/top-k 40, penalties on 32,000 tokens", DRAWS, long_request, note=note)
    yield Case("tokens/32 mixed requests, one replaced", 2 * ROWS, mixed_requests, note=note)
    yield Case("tokens/verify 4 drafts, top-k 40", (ROWS - 4) * REPEATS, verification, note=note)
    note = "torch: `log_softmax`, then `topk` or the entropy"
    yield Case("tokens/draw with raw top-5 logprobs", DRAWS, raw_logprobs, note=note)
    yield Case("tokens/score", DRAWS, scores, note=note)
    note = "llama.cpp: its samplers through ctypes, on a copy of the filled candidate array"
    for name, (settings, steps) in LLAMA_CPP.items():
        prepare = partial(against_llama_cpp, settings, steps)
        yield Case(f"tokens/{name}", DRAWS, prepare, note=note)
