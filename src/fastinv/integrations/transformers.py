"""Let a TokenSampler choose the tokens of Hugging Face transformers' `generate`."""

import math
from typing import Any

import numpy as np
import torch
from transformers import LogitsProcessor

from .._tokens import TokenSampler

__all__ = ["SamplingProcessor"]


class SamplingProcessor(LogitsProcessor):  # type: ignore[misc]
    """Draws a token and bans all others, for ``generate(do_sample=False, logits_processor=[...])``.

    The draw is keyed by the number of tokens so far, so the extra calls of assisted decoding
    change nothing, and one seed always gives one text for a prompt. Those tokens are also the
    history that the sampler penalises.

    For a padded batch, pass the prompts' `attention_mask`. The padding then counts in neither,
    and a row with a seed of its own gives the text that it gives alone.
    """

    # Its rows are not those of `input_ids` when requests come and go.
    supports_continuous_batching = False

    def __init__(self, sampler: TokenSampler, attention_mask: Any = None) -> None:
        if not isinstance(sampler, TokenSampler):
            raise TypeError(f"sampler must be a TokenSampler, but is a {type(sampler).__name__}")
        self.sampler = sampler
        self._attended = None
        if attention_mask is not None:
            self._attended = torch.atleast_2d(torch.as_tensor(attention_mask)).cpu().numpy() != 0

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        history = self._without_padding(input_ids.cpu().numpy())
        position = input_ids.shape[1] if self._attended is None else [len(ids) for ids in history]
        # A multimodal prompt has placeholder ids, which have no logit to penalise.
        history = [ids[(ids >= 0) & (ids < scores.shape[1])] for ids in history]
        tokens = self.sampler(scores, history=history, position=position)
        chosen = torch.from_numpy(tokens).to(scores.device).unsqueeze(1)
        return torch.full_like(scores, -math.inf).scatter_(1, chosen, 0.0)

    def _without_padding(self, input_ids: Any) -> Any:
        if self._attended is None:
            return input_ids
        prompts, width = self._attended.shape
        if len(input_ids) != prompts or input_ids.shape[1] < width:
            raise ValueError(
                f"attention_mask has shape {self._attended.shape}, "
                f"which does not fit input_ids of shape {input_ids.shape}"
            )
        return [
            np.concatenate([ids[:width][attended], ids[width:]])
            for ids, attended in zip(input_ids, self._attended, strict=True)
        ]
