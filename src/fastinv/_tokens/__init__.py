"""Next-token sampling for language models."""

from .sampler import TokenSampler
from .speculative import speculative_accept

__all__ = ["TokenSampler", "speculative_accept"]
