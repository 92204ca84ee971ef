"""Next-token sampling for language models."""

from .request import TokenRequest, sample_tokens
from .results import TokenLogprobs, TokenScores
from .sampler import TokenSampler
from .speculative import speculative_accept

__all__ = [
    "TokenLogprobs",
    "TokenRequest",
    "TokenSampler",
    "TokenScores",
    "sample_tokens",
    "speculative_accept",
]
