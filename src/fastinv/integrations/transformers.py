"""Hugging Face transformers' `generate`, with a TokenSampler drawing the tokens.

transformers keeps its own loops, caches, streamers and stopping rules. A shallow copy of the model
gives those loops one more logits processor, which draws a token and bans all others, and one more
stopping criterion, which puts the true scores back.
"""

import copy
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from transformers import GenerationMixin, LogitsProcessorList, StoppingCriteriaList
from transformers.generation import candidate_generator

from .._generator import default_rng
from .._tokens import TokenSampler, sample_tokens, speculative_accept
from .._tokens.settings import of_row, row_count, seeds, take_entropy
from .._types import Seed

__all__ = ["generate"]

# These have one name and one meaning here and in a generation config.
_FILTERS = ("temperature", "top_k", "top_p", "min_p", "typical_p", "epsilon_cutoff", "eta_cutoff")
_REPLACED = (*_FILTERS, "top_h", "repetition_penalty")
# transformers' own draws cannot be kept out of other kinds.
_DRAFTERS = (
    candidate_generator.AssistedCandidateGenerator,
    candidate_generator.EarlyExitCandidateGenerator,
    candidate_generator.UniversalSpeculativeDecodingGenerator,
    candidate_generator.PromptLookupCandidateGenerator,
)
_LOOP = ("generate", "_sample")
_PLAIN = TokenSampler()


def generate(
    model: Any,
    inputs: Any = None,
    *,
    sampler: TokenSampler | None = None,
    seed: Seed = None,
    **kwargs: Any,
) -> Any:
    """Do what ``model.generate(inputs, **kwargs)`` does, with tokens that fastinv draws.

    Parameters
    ----------
    model : a transformers model that can generate
    sampler : TokenSampler, optional
        Turns sampling on, and replaces the generation config's temperature, filters and repetition
        penalty. By default those follow the config.
    seed : int, SeedSequence or generator, or one for each prompt or returned sequence
        By default each call gives a new text, from the sampler's seed or else from torch's.

    Raises
    ------
    ValueError
        For what it cannot honour, such as sampling with beams.

    Examples
    --------
    >>> generate(model, **inputs, sampler=fi.TokenSampler(top_p=0.9), seed=0)  # doctest: +SKIP
    """
    if not isinstance(model, GenerationMixin):
        raise TypeError(
            f"model must be a transformers model that can generate, but is a {type(model).__name__}"
            "; for a LoRA model, pass model.get_base_model()"
        )
    # Such a model may hand the work to an inner one, or decide by itself whether to sample.
    if any(getattr(type(model), name) is not getattr(GenerationMixin, name) for name in _LOOP):
        raise ValueError(
            f"fastinv cannot draw the tokens of a {type(model).__name__}, "
            "which has a generation loop of its own"
        )
    if not isinstance(sampler, TokenSampler | None):
        raise TypeError(f"sampler must be a TokenSampler, but is a {type(sampler).__name__}")
    if sampler is not None:
        kwargs = _for_sampler(kwargs)
    given = {
        name: value for name, value in kwargs.items() if hasattr(model.generation_config, name)
    }
    config, _ = model._prepare_generation_config(kwargs.get("generation_config"), **given)
    if not config.do_sample:  # nothing is drawn
        return type(model).generate(model, inputs, **kwargs)
    _refuse_other_loops(config, kwargs)
    run = _Run(sampler, seeds(seed))
    twin = _twin(model, run.join)
    twin._get_candidate_generator = lambda **arguments: run.start_drafting(model, arguments)
    return type(model).generate(twin, inputs, **kwargs)


def _for_sampler(kwargs: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments with sampling turned on, unless they contradict a sampler."""
    clashes = [name for name in _REPLACED if kwargs.get(name) is not None]
    clashes += ["do_sample=False"] * (kwargs.get("do_sample") is False)
    if clashes:
        hint = "; a pipeline adds a temperature unless it is made with temperature=None"
        raise ValueError(
            f"give a sampler or {', '.join(clashes)}, not both" + hint * ("temperature" in clashes)
        )
    if kwargs.get("generation_config") is None:
        return kwargs | {"do_sample": True}
    config = copy.copy(kwargs["generation_config"])
    config.do_sample = True
    return kwargs | {"generation_config": config}


def _refuse_other_loops(config: Any, kwargs: dict[str, Any]) -> None:
    refused = {
        "num_beams": config.num_beams > 1,
        "constraints": config.constraints is not None or config.force_words_ids is not None,
        "dola_layers": config.dola_layers is not None,
        "assistant_ensemble_weight": config.assistant_ensemble_weight is not None,
        "cache_implementation='paged'": config.cache_implementation == "paged",
        "custom_generate": kwargs.get("custom_generate") is not None,
    }
    for name, is_given in refused.items():
        if is_given:
            raise ValueError(f"fastinv cannot draw the tokens under {name}")


def _twin(model: Any, join: Callable[..., "_Draw"]) -> Any:
    """Return a model with the same weights, in whose loops the result of `join` draws."""
    twin = copy.copy(model)
    draws: list[_Draw] = []

    def processors(generation_config: Any, **arguments: Any) -> Any:
        draws[:] = [join(model, generation_config, arguments)]
        return LogitsProcessorList(draws)

    def criteria(**arguments: Any) -> Any:
        return StoppingCriteriaList(
            [_Restore(draws[0]), *model._get_stopping_criteria(**arguments)]
        )

    vars(twin).pop("generate", None)  # a pipeline's model may have this module's
    twin._get_logits_processor, twin._get_stopping_criteria = processors, criteria
    twin.heal_tokens, twin.get_compiled_call = model.heal_tokens, model.get_compiled_call
    return twin


def _split_processors(model: Any, config: Any, arguments: dict[str, Any]) -> tuple[Any, Any]:
    """Return transformers' processors that act before its filters, and those that act after."""
    config = copy.copy(config)
    config.do_sample = config.do_sample and config.top_h is not None
    built = model._get_logits_processor(generation_config=config, **arguments)
    cut = len(built) - (config.watermarking_config is not None) - bool(config.renormalize_logits)
    return LogitsProcessorList(built[:cut]), LogitsProcessorList(built[cut:])


def _row_seeds(seed: Any, rows: int, copies: int) -> list[Any]:
    """Return a seed for each row, where each prompt fills `copies` rows."""
    seed = take_entropy(seed)
    if not isinstance(seed, list):
        seed, copies = [seed], rows
    elif len(seed) == rows:
        copies = 1
    elif len(seed) * copies != rows:
        raise ValueError(f"seed is given for {len(seed)} rows, but there are {rows // copies}")
    return [_child(each, i) if i else each for each in seed for i in range(copies)]


def _child(seed: Any, number: int) -> np.random.SeedSequence:
    parent = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)
    return np.random.SeedSequence(parent.entropy, spawn_key=(*parent.spawn_key, number))


class _Texts:
    """A request for each row, which follows the ids that transformers passes."""

    def __init__(self, requests: list[Any], start: int) -> None:
        self.requests, self.start = requests, start
        # For draws that come after a watermark or a draft, which requests know nothing of.
        self.generators = [default_rng(request._progress.key) for request in requests]

    def follow(self, input_ids: Any) -> None:
        for request, ids in zip(self.requests, input_ids[:, self.start :].tolist(), strict=True):
            held = request.tokens
            shared = min(len(held), len(ids))
            if held[:shared] != ids[:shared]:
                shared = next(i for i in range(shared) if held[i] != ids[i])
            request.rewind(len(held) - shared)
            request.extend(ids[shared:])


class _Run:
    """What the loops of one call share: the model's, and its assistant's."""

    def __init__(self, sampler: TokenSampler | None, seed: Any) -> None:
        self.sampler, self.seed = sampler, seed
        self.follows_config = sampler is None
        self.draw: _Draw

    def join(self, model: Any, config: Any, arguments: dict[str, Any]) -> "_Draw":
        """Return the processor of the model's own loop."""
        if self.follows_config:
            # transformers has top-h between its other filters, so they then stay its work.
            names = _FILTERS if config.top_h is None else ()
            self.sampler = TokenSampler(**{name: getattr(config, name) for name in names})
            if self.seed is None:
                self.seed = int(torch.randint(2**62, ()))
        else:
            config.repetition_penalty = config.top_h = None
        name = "decoder_attention_mask" if model.config.is_encoder_decoder else "attention_mask"
        mask, copies = arguments["model_kwargs"].get(name), config.num_return_sequences

        def start(input_ids: Any, size: int) -> _Texts:
            return self.start_texts(
                input_ids, arguments["input_ids_seq_length"], mask, size, copies
            )

        self.draw = _Draw(*_split_processors(model, config, arguments), start, config)
        self.draw.keeps_scale = self.follows_config
        # One-hot rows need only an argmax. Assisted decoding turns this on again.
        config.do_sample = False
        return self.draw

    def start_texts(self, input_ids: Any, start: int, mask: Any, size: int, copies: int) -> _Texts:
        assert self.sampler is not None
        prompts = input_ids[:, :start].cpu().numpy()
        # A multimodal prompt has placeholder ids, which have no logit to penalise.
        counts = (prompts >= 0) & (prompts < size)
        if mask is not None and mask.ndim == 2 and mask.shape[1] >= start:
            counts &= mask[:, mask.shape[1] - start :].cpu().numpy() != 0
        rows, seed = len(prompts), self.seed
        if seed is None and isinstance(self.sampler.seed, list):
            seed = self.sampler.seed
        row_seeds = [None] * rows if seed is None else _row_seeds(seed, rows, copies)
        samplers = self.row_samplers(self.sampler, rows, copies, seed is None)
        parts = zip(samplers, prompts, counts, row_seeds, strict=True)
        return _Texts([each.request(ids[kept], key) for each, ids, kept, key in parts], start)

    @staticmethod
    def row_samplers(sampler: TokenSampler, rows: int, copies: int, unseeded: bool) -> list[Any]:
        if sampler._engine.rows < 0:
            return [sampler] * rows
        name, count = row_count(sampler.settings | {"seed": sampler.seed})
        if count not in (rows, rows // copies):
            raise ValueError(f"{name} is given for {count} rows, but there are {rows}")
        rng = default_rng(sampler._engine.take_key()) if unseeded else None
        return [
            TokenSampler(**of_row(sampler.settings, row * count // rows), seed=rng)
            for row in range(rows)
        ]

    def start_drafting(self, model: Any, arguments: dict[str, Any]) -> Any:
        """Return transformers' source of drafts, with fastinv drawing and noting them."""
        target = self.draw
        target.config.do_sample = True
        drafter = model._get_candidate_generator(**arguments | {"logits_processor": target.before})
        if type(drafter) not in _DRAFTERS:
            raise ValueError(f"fastinv cannot draw the tokens of a {type(drafter).__name__}")
        texts = target.open(arguments["input_ids"], model.config.get_text_config().vocab_size)
        shares_ids = type(drafter) is not candidate_generator.UniversalSpeculativeDecodingGenerator

        def start(input_ids: Any, size: int) -> _Texts:
            given = texts.requests[0].settings
            if shares_ids:
                request = copy.copy(texts.requests[0])
                drafts = _Texts([request], texts.start)
            else:  # of the settings, only the filters mean the same in another vocabulary
                filters = TokenSampler(**{name: given[name] for name in _FILTERS})
                drafts = _Texts([filters.request()], input_ids.shape[1])
            drafts.generators = texts.generators
            return drafts

        def join(assistant: Any, config: Any, arguments: dict[str, Any]) -> _Draw:
            draw = _Draw(*_split_processors(assistant, config, arguments), start, config)
            draw.is_drafting, config.do_sample = True, False
            return draw

        def get_candidates(input_ids: Any, **options: Any) -> Any:
            ids, scores = propose(input_ids, **options)
            target.drafts = {}
            if scores is not None:
                tokens = ids[0, input_ids.shape[1] :].tolist()
                drafts = zip(tokens, scores[0].double().softmax(-1), strict=False)
                target.drafts = dict(enumerate(drafts, input_ids.shape[1]))
            return ids, scores

        if hasattr(drafter, "assistant_model"):
            drafter.assistant_model = _twin(drafter.assistant_model, join)
        propose, drafter.get_candidates = drafter.get_candidates, get_candidates
        return drafter


class _Draw:
    """The one logits processor of a loop. Its result is 0 at the drawn token and -inf elsewhere."""

    def __init__(
        self, before: Any, after: Any, start: Callable[[Any, int], _Texts], config: Any
    ) -> None:
        self.before, self.after, self.start, self.config = before, after, start, config
        self.texts: _Texts | None = None
        self.is_drafting = self.keeps_scale = False
        self.drafts: dict[int, tuple[int, Any]] = {}  # by length: a token and its law
        self.scores: dict[int, Any] = {}  # by length: those that `_Restore` has yet to put back
        self.keeps_scores = config.output_scores and config.return_dict_in_generate

    def open(self, input_ids: Any, size: int) -> _Texts:
        self.texts = self.texts or self.start(input_ids, size)
        return self.texts

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        texts, length = self.open(input_ids, scores.shape[1]), input_ids.shape[1]
        texts.follow(input_ids)
        logits = scores = self.before(input_ids, scores)
        is_indirect = self.config.watermarking_config or self.is_drafting or length in self.drafts
        if is_indirect or self.keeps_scores:
            scores = self.after(input_ids, self.filtered(texts, logits))
        if self.keeps_scores:
            self.scores[length] = scores
        if is_indirect:
            tokens = self.draw_from(texts, scores, length)
        else:
            tokens = sample_tokens(texts.requests, logits)
        chosen = torch.as_tensor(tokens, device=scores.device).unsqueeze(1)
        return torch.full_like(scores, -math.inf).scatter_(1, chosen, 0.0)

    def filtered(self, texts: _Texts, logits: Any) -> Any:
        """Return the logits of the sampler's law."""
        laws = np.stack([each.probs(row) for each, row in zip(texts.requests, logits, strict=True)])
        probabilities = torch.from_numpy(laws)
        if self.keeps_scale:  # the very scores of transformers, which does not normalise them
            scaled = logits / (texts.requests[0].sampler.temperature or 1)
            return scaled.masked_fill((probabilities == 0).to(logits.device), -math.inf)
        return probabilities.log().to(logits.dtype).to(logits.device)

    def draw_from(self, texts: _Texts, scores: Any, length: int) -> Any:
        if any(request.sampler.mirostat_tau for request in texts.requests):
            raise ValueError("mirostat cannot act with a watermark or an assistant model")
        token, law = self.drafts.get(length, (-1, None))
        if law is not None and token < len(law) and law[token] > 0:
            return [speculative_accept(_PLAIN.probs(scores[0]), law, token, texts.generators[0])]
        return _PLAIN(scores, u=[rng.random() for rng in texts.generators])


class _Restore:
    """A stopping criterion that never stops. It writes the true scores over the one-hot rows."""

    def __init__(self, draw: _Draw) -> None:
        self.draw = draw

    def __call__(self, input_ids: Any, scores: Any, **kwargs: Any) -> Any:
        for length, true in self.draw.scores.items():
            if length < input_ids.shape[1]:  # the others were for rejected drafts
                scores[length - input_ids.shape[1]].copy_(true)
        self.draw.scores.clear()
        return torch.zeros(len(input_ids), dtype=torch.bool, device=input_ids.device)
