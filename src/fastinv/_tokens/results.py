"""What the calls that give log-probabilities return."""

from typing import NamedTuple

from .._driver.public import Public
from .._types import Array, Result


class _Logprobs(NamedTuple):
    token: Result
    logprob: Result
    top_tokens: Result
    top_logprobs: Array


class TokenLogprobs(_Logprobs, metaclass=Public):
    """A drawn token and the likeliest ones. For a batch, each field has a row axis in front.

    Attributes
    ----------
    token : int
    logprob : float
    top_tokens, top_logprobs : ndarray
        The likeliest first. Places that are left over hold -1 and -inf.

    Examples
    --------
    >>> fi.TokenSampler(seed=0).sample_with_logprobs([0.0, 2.0, 1.0], top_n=2).top_tokens
    array([1, 2])
    """

    __slots__ = ()


class _Scores(NamedTuple):
    logprob: Result
    rank: Result
    entropy: Result


class TokenScores(_Scores, metaclass=Public):
    """A token's log-probability and rank (1 is the best), and its row's entropy in nats.

    Attributes
    ----------
    logprob : float or ndarray
        -inf for a token that the filters drop.
    rank : int or ndarray
    entropy : float or ndarray

    Examples
    --------
    >>> logprob, rank, entropy = fi.TokenSampler().score([0.0, 2.0, 1.0], 1)
    >>> rank
    1
    """

    __slots__ = ()
