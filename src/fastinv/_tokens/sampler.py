"""The public next-token sampler."""

import copy
import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .._driver.conversion import to_ndarray
from .._driver.public import Public
from .._kernels.float_mode import in_default_mode
from .._types import Array, Result, Seed, Values
from . import settings
from .engine import Engine
from .inputs import as_ids
from .request import TokenRequest
from .results import TokenLogprobs, TokenScores  # pickles of 0.1.0 find the first here

_Bias = Mapping[int, float] | None
_Setting = Values | Sequence[float | None] | None


class TokenSampler(metaclass=Public):
    """Draws the next token of a language model from its logits.

    Each setting is off by default or when None, may be one value or one for each row of a batch,
    and can be read back as an attribute. Ties go to the lowest ids.

    Parameters
    ----------
    temperature : float
        Divides the logits. 0 picks the largest.
    top_k, top_p, min_p, typical_p, top_n_sigma, epsilon_cutoff, eta_cutoff
        Filters, as in transformers and llama.cpp.
    min_keep : int
        The fewest tokens that top-p, min-p, typical and XTC leave.
    repetition_penalty : float
        For each id in the prompt or the output.
    frequency_penalty, presence_penalty : float
        For each id in the output.
    dry_multiplier, dry_base, dry_allowed_length, dry_breakers
        Penalise a token that would extend a repeat. The base is 1.75 and the length 2 by default.
        A breaker is an id or a sequence of ids.
    penalty_window : int
        Only the last n tokens count for the penalties and DRY.
    logit_bias : dict from id to float
    bad_words : sequences of ids
    no_repeat_ngram_size : int
    min_tokens, stop_tokens
        Ban the stop ids until the output has this many tokens.
    xtc_probability, xtc_threshold : float
        With that chance, drop the tokens above the threshold (0.1) but the least likely of them.
    dynatemp_range, dynatemp_exponent : float
        Move the temperature within this range, by the row's entropy to this power (1).
    mirostat_tau, mirostat_eta : float
        Mirostat 2, for requests. The rate is 0.1 by default.
    order : {"transformers", "vllm", "sglang", "llama.cpp"} or a list of steps
    seed : int, SeedSequence or generator, or one for each row
        Under one seed the rows of a batch draw independently. A row with a seed of its own draws
        what it would draw alone.
    threads : int
        The most that a batch may use.

    Examples
    --------
    >>> sampler = fi.TokenSampler(temperature=0.8, top_k=2, seed=0)
    >>> sampler([0.0, 9.0, 1.0])
    1
    """

    __slots__ = ("__weakref__", "_engine", "_settings", "_threads")

    @in_default_mode
    def __init__(
        self,
        temperature: _Setting = None,
        top_k: _Setting = None,
        top_p: _Setting = None,
        min_p: _Setting = None,
        typical_p: _Setting = None,
        repetition_penalty: _Setting = None,
        frequency_penalty: _Setting = None,
        presence_penalty: _Setting = None,
        logit_bias: _Bias | Sequence[_Bias] = None,
        order: str | Sequence[Any] | None = "transformers",
        seed: Seed = None,
        *,
        penalty_window: _Setting = None,
        min_tokens: _Setting = None,
        stop_tokens: Any = None,
        dry_multiplier: _Setting = None,
        dry_base: _Setting = None,
        dry_allowed_length: _Setting = None,
        dry_breakers: Any = None,
        bad_words: Any = None,
        no_repeat_ngram_size: _Setting = None,
        top_n_sigma: _Setting = None,
        xtc_probability: _Setting = None,
        xtc_threshold: _Setting = None,
        min_keep: _Setting = None,
        epsilon_cutoff: _Setting = None,
        eta_cutoff: _Setting = None,
        dynatemp_range: _Setting = None,
        dynatemp_exponent: _Setting = None,
        mirostat_tau: _Setting = None,
        mirostat_eta: _Setting = None,
        threads: int | None = None,
    ) -> None:
        self._settings, self._threads = settings.checked(locals()), threads
        self._engine = Engine(self._settings, seed, threads)

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting by name, as a new dict. It leaves out `seed` and `threads`."""
        return {name: getattr(self, name) for name in self._settings}

    @property
    def seed(self) -> Any:
        """The seed. An integer stands for None or a generator."""
        return copy.copy(self._engine.seed)

    @property
    def threads(self) -> int | None:
        """The most threads that a batch may use."""
        return self._threads

    def __getattr__(self, name: str) -> Any:
        if name not in settings.DEFAULTS:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        value = self._settings[name]
        return copy.deepcopy(value) if isinstance(value, list | dict) else value

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *settings.DEFAULTS]

    def request(self, prompt: Any = (), seed: Seed = None) -> TokenRequest:
        """Start a text with these settings, which then keeps its own counts and position.

        Parameters
        ----------
        prompt : sequence of ids
            It counts for the repetition penalty, DRY and the bans.
        seed : int, SeedSequence or generator, optional
            Requests with no seed get different keys, drawn from the sampler's seed.

        Examples
        --------
        >>> request = fi.TokenSampler(top_k=1).request(prompt=[4, 2])
        >>> request([0.0, 9.0, 1.0]), request.tokens
        (1, [1])
        """
        return TokenRequest(self, prompt, seed)

    def __call__(
        self,
        logits: Any,
        *,
        prompt: Any = None,
        history: Any = None,
        mask: Any = None,
        allowed: Any = None,
        position: Values | None = None,
        u: Values | None = None,
    ) -> Result:
        """Return an int for logits of shape (V,), or an int64 array for shape (B, V).

        Parameters
        ----------
        prompt, history : ids, or a sequence of them for each row
            The text so far. The frequency and presence penalties and `min_tokens` count only
            `history`.
        mask : boolean array or packed int32 bitmask, or one for each row
            True or 1 allows a token. None allows all.
        allowed : ids, or a sequence of them for each row
        position, u : number, or one for each row
            The token is the first kept id whose cumulative probability exceeds a uniform. That is
            `u`, or a function of the row's seed and `position`, or else the next of the stream.

        Examples
        --------
        >>> fi.TokenSampler(top_k=1)([[0.0, 9.0, 1.0], [5.0, 0.0, 1.0]], allowed=[0, 2])
        array([2, 0])
        """
        return self._engine.call(logits, prompt, history, mask, allowed, position, u).draw()

    def probs(
        self,
        logits: Any,
        *,
        prompt: Any = None,
        history: Any = None,
        mask: Any = None,
        allowed: Any = None,
    ) -> Array:
        """Return the law that a call draws from, as float64 in the shape of the logits.

        Parameters
        ----------
        logits : array of shape (V,) or (B, V)
        prompt, history, mask, allowed : optional
            As in a call of the sampler.

        Examples
        --------
        >>> fi.TokenSampler(top_k=2).probs([3.0, 0.0, 3.0]).tolist()
        [0.5, 0.0, 0.5]
        """
        return self._engine.call(logits, prompt, history, mask, allowed, None, None).probs()

    def sample_with_logprobs(
        self,
        logits: Any,
        top_n: Values = 0,
        raw: bool = False,
        *,
        prompt: Any = None,
        history: Any = None,
        mask: Any = None,
        allowed: Any = None,
        position: Values | None = None,
        u: Values | None = None,
    ) -> TokenLogprobs:
        """Draw as a call does, and add the log-probabilities of that token and of the likeliest.

        Parameters
        ----------
        logits : array of shape (V,) or (B, V)
        top_n : int, or one for each row
            How many of the likeliest tokens to list, in falling order. Places that are left over
            hold the id -1 and the log-probability -inf.
        raw : bool
            Use the untouched logits, in place of the law that `probs` returns.
        prompt, history, mask, allowed, position, u : optional
            As in a call of the sampler.

        Examples
        --------
        >>> drawn = fi.TokenSampler(top_k=1).sample_with_logprobs([0.0, 2.0, 1.0], top_n=2)
        >>> drawn.token, drawn.top_tokens
        (1, array([ 1, -1]))
        """
        call = self._engine.call(logits, prompt, history, mask, allowed, position, u)
        return TokenLogprobs(*call.draw_with_logprobs(top_n, raw))

    def score(
        self,
        logits: Any,
        tokens: Any,
        *,
        raw: bool = False,
        prompt: Any = None,
        history: Any = None,
        mask: Any = None,
        allowed: Any = None,
    ) -> TokenScores:
        """Return the log-probability and rank of each row's token, and the row's entropy.

        Parameters
        ----------
        logits : array of shape (V,), (B, V) or (B, T, V)
            The last is T steps of a batch of B texts: each token joins the history of the later
            ones. `mask` may then have a row for each step of each text.
        tokens : id, or one for each row
            One that is filtered out has -inf, and ranks just after all that are kept.
        raw : bool
            Use the untouched logits, in place of the law that `probs` returns.
        prompt, history, mask, allowed : optional
            As in a call of the sampler.

        Examples
        --------
        >>> fi.TokenSampler().score([0.0, 2.0, 1.0], 2).rank
        2
        """
        if getattr(logits, "ndim", 0) < 3:
            call = self._engine.call(logits, prompt, history, mask, allowed, None, None)
            return TokenScores(*call.score(tokens, raw))
        shape, ids = tuple(logits.shape[:-1]), to_ndarray(tokens)
        if len(shape) > 2 or ids.shape != shape:
            raise ValueError(
                "logits of shape (B, T, V) need tokens of shape (B, T), "
                f"but the shapes are {tuple(logits.shape)} and {ids.shape}"
            )
        scores = TokenScores(np.empty(shape), np.empty(shape, np.int64), np.empty(shape))
        for place, parts in self._score_texts(logits, ids, raw, prompt, history, mask, allowed):
            for field, part in zip(scores, parts, strict=True):
                field[place] = part
        return scores

    def _score_texts(
        self, logits: Any, ids: Any, raw: bool, prompt: Any, history: Any, mask: Any, allowed: Any
    ) -> Iterator[tuple[Any, TokenScores]]:
        """Score logits of shape (B, T, V) in parts, and yield each with its place."""
        engine, (rows, steps) = self._engine, ids.shape
        if raw or (engine.rows < 0 and not engine.reads_text and mask is None and allowed is None):
            # All rows are treated alike, so a call takes a whole text, which threads can share.
            sampler = TokenSampler(threads=self._threads) if raw else self
            yield from ((row, sampler.score(logits[row], ids[row])) for row in range(rows))
            return
        earlier = [None] * rows if history is None else history
        if len(earlier) != rows:
            raise ValueError(f"history must have {rows} rows, but has {len(earlier)}")
        texts = [
            np.concatenate([as_ids(() if old is None else old, "history"), as_ids(new, "tokens")])
            for old, new in zip(earlier, ids, strict=True)
        ]
        for step in range(steps):
            so_far = [text[: len(text) - steps + step] for text in texts]
            found = self.score(
                logits[:, step],
                ids[:, step],
                prompt=prompt,
                history=so_far if engine.reads_text else None,
                mask=mask[:, step] if getattr(mask, "ndim", 0) == 3 else mask,
                allowed=allowed,
            )
            yield np.s_[:, step], found

    def _arguments(self) -> dict[str, Any]:
        """Return the arguments that make this sampler again."""
        changed = {
            name: value
            for name, value in self._settings.items()
            if value != settings.DEFAULTS[name]
        }
        return changed | {"seed": self._engine.seed, "threads": self._threads}

    def __repr__(self) -> str:
        shown = (
            f"{name}={value!r}" for name, value in self._arguments().items() if value is not None
        )
        return f"{type(self).__name__}({', '.join(shown)})"

    def __reduce__(self) -> tuple[Any, ...]:
        position, requests = self._engine.counters
        attributes = getattr(self, "__dict__", {})
        state = {"position": position, "requests": requests, "attributes": attributes}
        return functools.partial(type(self), **self._arguments()), (), state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._engine.counters = state["position"], state.get("requests", 0)
        for name, value in state["attributes"].items():
            setattr(self, name, value)
