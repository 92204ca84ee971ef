"""What the calls that give log-probabilities return."""

from typing import NamedTuple

from .._types import Array, Result


class TokenLogprobs(NamedTuple):
    """A drawn token and the likeliest ones. For a batch, each field has a row axis in front."""

    token: Result
    logprob: Result
    top_tokens: Result
    top_logprobs: Array


class TokenScores(NamedTuple):
    """A token's log-probability and rank (1 is the best), and its row's entropy in nats."""

    logprob: Result
    rank: Result
    entropy: Result


TokenLogprobs.__module__ = TokenScores.__module__ = "fastinv"
