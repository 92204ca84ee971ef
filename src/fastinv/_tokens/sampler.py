"""The public next-token sampler."""

import functools
import operator
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from .._types import Array, Result, Seed, Values
from . import settings
from .engine import Engine

_Bias = Mapping[int, float] | None


class TokenLogprobs(NamedTuple):
    """A drawn token and the likeliest ones. For a batch, each field has a row axis in front."""

    token: Result
    logprob: Result
    top_tokens: Result
    top_logprobs: Array


class TokenSampler:
    """Draws the next token of a language model from its logits.

    The mask, `logit_bias` and the penalties act first. Then, renormalising between steps:

    - ``order="transformers"``: temperature, top-k, top-p, min-p, typical
    - ``order="vllm"``: temperature, min-p, top-k, top-p, typical
    - ``order="llama.cpp"``: top-k, typical, top-p, min-p, temperature

    Temperature 0 is greedy, a `top_k` of 0 or -1 is off, and ties go to the lowest ids.
    Each number, `logit_bias` and `seed` may be one value, or a sequence with one for each row.
    Under one seed the rows of a batch draw independently. A row with a seed of its own draws
    what it would draw alone. `threads` is the most that a batch may use.
    """

    __module__ = "fastinv"
    __slots__ = ("__weakref__", "_arguments", "_engine")

    def __init__(
        self,
        temperature: Values = 1.0,
        top_k: Values = 0,
        top_p: Values = 1.0,
        min_p: Values = 0.0,
        typical_p: Values = 1.0,
        repetition_penalty: Values = 1.0,
        frequency_penalty: Values = 0.0,
        presence_penalty: Values = 0.0,
        logit_bias: _Bias | Sequence[_Bias] = None,
        order: Literal["transformers", "vllm", "llama.cpp"] = "transformers",
        seed: Seed = None,
        *,
        threads: int | None = None,
    ) -> None:
        numbers = {
            "temperature": temperature,
            "top_k": top_k,
            "top_p": top_p,
            "min_p": min_p,
            "typical_p": typical_p,
            "repetition_penalty": repetition_penalty,
            "frequency_penalty": frequency_penalty,
            "presence_penalty": presence_penalty,
        }
        self._arguments = {name: settings.numbers(name, value) for name, value in numbers.items()}
        self._arguments |= {"logit_bias": settings.biases(logit_bias), "order": order}
        self._arguments |= {"seed": settings.seeds(seed), "threads": threads}
        self._engine = Engine(self._arguments)
        # Last, so that a refused argument does not advance a generator.
        self._arguments["seed"] = settings.take_entropy(self._arguments["seed"])
        self._engine.set_keys(self._arguments["seed"])

    def __call__(
        self,
        logits: Any,
        *,
        history: Any = None,
        mask: Any = None,
        position: Values | None = None,
        u: Values | None = None,
    ) -> Result:
        """Return an int for logits of shape (V,), or an int64 array for shape (B, V).

        `history` holds the ids to penalise: one sequence, or one for each row of a batch.
        `mask` is boolean or a packed int32 bitmask, and allows a token by True or 1. A batch
        takes one mask for all rows or one for each, where None allows every token.
        The token is the first kept id whose cumulative probability exceeds a uniform. That is `u`,
        or a function of the row's seed and `position`, or else the next of the sampler's stream.
        """
        return self._engine.sample(logits, history, mask, position, u)

    def probs(self, logits: Any, *, history: Any = None, mask: Any = None) -> Array:
        """Return the law that a call draws from, as float64 in the shape of the logits."""
        probabilities: Array = self._engine.probs(logits, history, mask)
        return probabilities

    def sample_with_logprobs(
        self,
        logits: Any,
        top_n: int = 0,
        *,
        history: Any = None,
        mask: Any = None,
        position: Values | None = None,
        u: Values | None = None,
    ) -> TokenLogprobs:
        """Draw as a call does, and add log-probabilities under the law that `probs` returns.

        The `top_n` likeliest tokens come in falling order. If fewer are kept, the rest of the
        places hold the id -1 and the log-probability -inf.
        """
        if not hasattr(top_n, "__index__"):
            raise TypeError(f"top_n must be an integer, but is {top_n!r}")
        if not 0 <= top_n <= 2**24:
            raise ValueError(f"top_n must be in [0, 2**24], but is {top_n}")
        n = operator.index(top_n)
        return TokenLogprobs(
            *self._engine.sample_with_logprobs(logits, history, mask, position, u, n)
        )

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={value!r}" for name, value in self._arguments.items())
        return f"{type(self).__name__}({shown})"

    def __reduce__(self) -> tuple[Any, ...]:
        state = {"position": self._engine.position, "attributes": getattr(self, "__dict__", {})}
        return functools.partial(type(self), **self._arguments), (), state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._engine.position = state["position"]
        for name, value in state["attributes"].items():
            setattr(self, name, value)
