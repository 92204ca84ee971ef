"""One text in progress, and the call that serves many."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, overload

from .._driver.public import Public
from .._types import Array, Result, Seed, Values
from .call import Call
from .progress import Progress, call_requests
from .results import TokenLogprobs
from .verification import verify

if TYPE_CHECKING:
    from .sampler import TokenSampler


class TokenRequest(metaclass=Public):
    """One text: its settings, seed, prompt and output. `TokenSampler.request` makes one.

    Its tokens depend on its own logits alone, whatever batches it is served in. A copy or a pickle
    continues with the same tokens.

    Parameters
    ----------
    sampler : TokenSampler
        With one value of each setting.
    prompt : sequence of ids
        It counts for the repetition penalty, DRY and the bans.
    seed : int, SeedSequence or generator, optional
        Requests with no seed get different keys, drawn from the sampler's seed.

    Examples
    --------
    >>> request = fi.TokenSampler(temperature=0, presence_penalty=9).request(prompt=[2])
    >>> [request([1.0, 2.0, 3.0]) for _ in range(3)]
    [2, 1, 0]
    """

    __slots__ = ("__weakref__", "_progress", "_sampler")

    def __init__(self, sampler: "TokenSampler", prompt: Any = (), seed: Seed = None) -> None:
        self._sampler, self._progress = sampler, Progress(sampler._engine, prompt, seed)

    @property
    def sampler(self) -> "TokenSampler":
        """The sampler whose settings this follows."""
        return self._sampler

    @property
    def settings(self) -> dict[str, Any]:
        """The sampler's settings."""
        return self._sampler.settings

    @property
    def prompt(self) -> list[int]:
        """The ids of the prompt, as a new list."""
        prompt: list[int] = self._progress.save()["prompt"]
        return prompt

    @property
    def tokens(self) -> list[int]:
        """The output so far, as a new list."""
        return self._progress.tokens

    def _call(self, logits: Any, mask: Any, allowed: Any) -> Call:
        return call_requests([self._progress], logits, mask, "mask", allowed)

    def __call__(self, logits: Any, *, mask: Any = None, allowed: Any = None) -> Result:
        """Draw a token from logits of shape (V,), append it and return it.

        Parameters
        ----------
        logits : array of shape (V,)
        mask, allowed : optional
            As in a call of the sampler.

        Examples
        --------
        >>> fi.TokenSampler(0).request()([0.0, 9.0, 1.0], allowed=[0, 2])
        2
        """
        return self._call(logits, mask, allowed).draw()

    def sample_with_logprobs(
        self,
        logits: Any,
        top_n: int = 0,
        raw: bool = False,
        *,
        mask: Any = None,
        allowed: Any = None,
    ) -> TokenLogprobs:
        """Draw and append a token, and add log-probabilities as the sampler's method does.

        Parameters
        ----------
        logits : array of shape (V,)
        top_n : int
            How many of the likeliest tokens to list.
        raw : bool
            Use the untouched logits, in place of the law that `probs` returns.
        mask, allowed : optional
            As in a call of the sampler.

        Examples
        --------
        >>> request = fi.TokenSampler(0).request()
        >>> request.sample_with_logprobs([0.0, 2.0, 1.0], top_n=2, raw=True).top_tokens
        array([1, 2])
        """
        return TokenLogprobs(*self._call(logits, mask, allowed).draw_with_logprobs(top_n, raw))

    def probs(self, logits: Any, *, mask: Any = None, allowed: Any = None) -> Array:
        """Return the law of the next token. The request does not move.

        Parameters
        ----------
        logits : array of shape (V,)
        mask, allowed : optional
            As in a call of the sampler.

        Examples
        --------
        >>> fi.TokenSampler(bad_words=[[2, 0]]).request(prompt=[2]).probs([1.0, 1.0, 1.0]).tolist()
        [0.0, 0.5, 0.5]
        """
        return self._call(logits, mask, allowed).probs()

    def extend(self, ids: Any) -> None:
        """Append tokens that were not drawn, such as those that a grammar forces.

        Parameters
        ----------
        ids : sequence of ids

        Examples
        --------
        >>> request = fi.TokenSampler().request()
        >>> request.extend([5, 6])
        >>> request.tokens
        [5, 6]
        """
        self._progress.extend(ids)

    def rewind(self, n: int) -> None:
        """Drop the last `n` tokens of the output, as if they had never come.

        Parameters
        ----------
        n : int
            At most the length of the output.

        Examples
        --------
        >>> request = fi.TokenSampler().request()
        >>> request.extend([5, 6, 7])
        >>> request.rewind(2)
        >>> request.tokens
        [5]
        """
        self._progress.rewind(n)

    def verify(
        self,
        logits: Any,
        tokens: Any,
        draft_logits: Any = None,
        *,
        drafter: "TokenSampler | None" = None,
        masks: Any = None,
        draft_masks: Any = None,
    ) -> list[int]:
        """Check a draft of the next tokens, append those that follow from it, and return them.

        Parameters
        ----------
        logits : array of shape (K, V) or (K + 1, V)
            The target model's rows, from the one that predicts the first drafted token.
        tokens : K ids
            The draft. It is not in this request's output yet.
        draft_logits : array of shape (K, W) with W <= V, optional
            The rows that the draft was drawn from. They let more of it be accepted. Without them
            any draft will do, and the text is the one that plain calls give.
        drafter : TokenSampler, optional
            The settings that the draft was drawn under, if they are not this request's.
        masks, draft_masks : optional
            A mask for each row of `logits`, and those that the draft was drawn under.

        Returns
        -------
        list of int
            The accepted tokens, then a replacement for the first one rejected. If none is rejected
            and `logits` has the extra row, a draw from it comes last.

        Examples
        --------
        >>> target = [[0.0, 9.0, 1.0], [9.0, 0.0, 1.0]]
        >>> fi.TokenSampler(0).request().verify(target, [1, 2])
        [1, 0]
        """
        engine = (drafter or self._sampler)._engine
        return verify(self._progress, logits, tokens, masks, draft_logits, draft_masks, engine)

    def __repr__(self) -> str:
        return f"<TokenRequest with {len(self.tokens)} tokens of output, of {self._sampler!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        saved = self._progress.save()
        # Any seed will do, since the saved key replaces its own.
        return type(self), (self._sampler, saved.pop("prompt"), 0), saved

    def __setstate__(self, saved: dict[str, Any]) -> None:
        self._progress.restore(saved)


@overload
def sample_tokens(
    requests: Iterable[TokenRequest], logits: Any, *, masks: Any = None, allowed: Any = None
) -> Result: ...
@overload
def sample_tokens(
    requests: Iterable[TokenRequest],
    logits: Any,
    *,
    masks: Any = None,
    allowed: Any = None,
    top_n: Values,
    raw: bool = False,
) -> TokenLogprobs: ...
def sample_tokens(
    requests: Iterable[TokenRequest],
    logits: Any,
    *,
    masks: Any = None,
    allowed: Any = None,
    top_n: Values | None = None,
    raw: bool = False,
) -> Any:
    """Draw the next token of each request, in one native call, and append it.

    Parameters
    ----------
    requests : B requests
        Of any mix of samplers. Each gets the token that it would get alone.
    logits : array of shape (B, V)
    masks, allowed : optional
        A mask, or the allowed ids, for all rows or for each. None leaves a row free.
    top_n : int or B ints, optional
        Also give log-probabilities, with those of this many of the likeliest tokens.
    raw : bool
        Give those of the untouched logits.

    Returns
    -------
    int64 array of shape (B,), or TokenLogprobs if `top_n` or `raw` is given

    Raises
    ------
    ValueError
        If rows are bad. Its attribute `rows` lists them, and no request has moved.

    Examples
    --------
    >>> greedy, banning = fi.TokenSampler(0), fi.TokenSampler(bad_words=[[1]])
    >>> fi.sample_tokens([greedy.request(), banning.request()], [[0.0, 5.0], [0.0, 5.0]])
    array([1, 0])
    """
    try:
        progress = [request._progress for request in requests]
    except AttributeError:
        raise TypeError("requests must be made by TokenSampler.request") from None
    call = call_requests(progress, logits, masks, "masks", allowed)
    if top_n is None and not raw:
        return call.draw()
    return TokenLogprobs(*call.draw_with_logprobs(0 if top_n is None else top_n, raw))
