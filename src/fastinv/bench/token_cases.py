"""Cases for token sampling."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import fastinv as fi

from .harness import Call, Case, Contest, follows
from .peers import optional

TOKEN_SETTINGS: dict[str, dict[str, Any]] = {
    "T 0.8": {"temperature": 0.8},
    "top-k 40": {"top_k": 40},
    "top-p 0.9": {"top_p": 0.9},
    "min-p 0.05": {"min_p": 0.05},
    "all four": {"temperature": 0.8, "top_k": 40, "top_p": 0.95, "min_p": 0.05},
}
WARPERS = {"temperature": "Temperature", "top_k": "TopK", "top_p": "TopP", "min_p": "MinP"}


def tokens(settings: dict[str, Any], vocabulary: int) -> Contest:
    # A power law over the ranks, as in a language model's less certain rows.
    ranks = np.random.default_rng(5).permutation(vocabulary) + 1
    logits = (15 - 1.4 * np.log(ranks)).astype(np.float32)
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


def cases() -> Iterator[Case]:
    for name, settings in TOKEN_SETTINGS.items():
        for vocabulary in (49_152, 250_002):
            yield Case(f"tokens/{name} V={vocabulary}", 1, partial(tokens, settings, vocabulary))
