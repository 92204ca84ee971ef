"""The accept-or-resample step of speculative decoding."""

import numpy as np
import pytest
from scipy import stats

import fastinv as fi

from .model import law, token_at

pytestmark = pytest.mark.kernels


def test_the_emitted_tokens_follow_the_target():
    rng, count = np.random.default_rng(0), 100_000
    target = np.array([[5, 3, 2, 0, 1], [1, 1, 4, 3, 2], [0, 6, 1, 1, 3]]) / 11
    draft = np.array([[1, 4, 0, 3, 2], [3, 1, 3, 2, 1]]) / 10
    tokens = np.transpose([rng.choice(5, count, p=q) for q in draft])
    emitted = fi.speculative_accept(
        np.broadcast_to(target, (count, 3, 5)), np.broadcast_to(draft, (count, 2, 5)), tokens, rng=1
    )
    reach = 1.0
    for step, p in enumerate(target):
        column = emitted[emitted[:, step] >= 0, step]
        assert len(column) / count == pytest.approx(reach, abs=0.006)
        counts = np.bincount(column, minlength=5)
        assert not counts[p == 0].any()
        assert stats.chisquare(counts[p > 0], len(column) * p[p > 0]).pvalue > 1e-3
        reach *= np.minimum(p, draft[step % 2]).sum()


def model(target, draft, tokens, uniforms):
    target, draft = (
        x / x.sum(1, keepdims=True) for x in (target.astype(float), draft.astype(float))
    )
    for step, token in enumerate(tokens):
        if uniforms[step] >= target[step, token] / draft[step, token]:
            excess = np.maximum(target[step] - draft[step], 0)
            return [*tokens[:step], token_at(excess, uniforms[-1])]
    return [*tokens, *(token_at(p, uniforms[-1]) for p in target[len(tokens) :])]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("steps", [0, 1, 4])
@pytest.mark.parametrize("extra", [0, 1])
def test_matches_a_plain_model(dtype, steps, extra):
    rng = np.random.default_rng(steps)
    target = rng.random((30, steps + extra, 1001)).astype(dtype)
    draft = np.asfortranarray(3 * target[:, :steps] + 2 * rng.random((30, steps, 1001), np.float32))
    tokens = rng.integers(1001, size=(30, steps))
    uniforms, source = fi.default_rng(7).random((30, steps + 1)), fi.default_rng(7)
    batch = fi.speculative_accept(target, draft, tokens, 7)
    for i in range(30):
        expected = model(target[i], draft[i], tokens[i], uniforms[i])
        assert fi.speculative_accept(target[i], draft[i], tokens[i], source).tolist() == expected
        assert batch[i].tolist() == expected + [-1] * (steps + extra - len(expected))


def test_one_token():
    assert {fi.speculative_accept([0.3, 0.7], [0.3, 0.7], 0, seed) for seed in range(50)} == {0}
    assert {fi.speculative_accept([0, 1, 1], [1, 0, 1], 0, seed) for seed in range(50)} == {1}


def test_a_rejection_with_no_excess_draws_from_the_target():
    assert fi.speculative_accept([0, 1, 0], [1e-30, 1, 0], 0, rng=0) == 1


@pytest.mark.parametrize(
    ("target", "draft", "tokens", "message"),
    [
        ([[1, 1], [2, -1]], [[1, 1]], [0], r"target_probs\[1, 1\] is -1"),
        ([1, 1], [1, np.nan], 0, r"draft_probs\[1\] is nan"),
        ([np.inf, 1], [1, 1], 0, r"target_probs\[0\] is inf"),
        ([[[1, 1]], [[0, 0]]], np.ones((2, 1, 2)), [[0], [0]], r"\[1, 0, :\] sums to 0"),
        ([[1, 1]], [[1, 1]], [2], r"ids in \[0, 2\)"),
        ([[1, 1]], [[1, 0]], [1], r"draft_probs\[0, 1\] is 0"),
        ([[1, 1]], [[1, 1, 1]], [0], "must have shape"),
        ([[1, 1]] * 3, [[1, 1]], [0], "must have shape"),
        ([[1, 1]], [[1, 1]], [0, 0], "must have shape"),
    ],
)
def test_bad_input_is_named_and_leaves_the_generator(target, draft, tokens, message):
    rng = fi.default_rng(0)
    with pytest.raises(ValueError, match=message):
        fi.speculative_accept(target, draft, tokens, rng)
    assert rng.random() == fi.default_rng(0).random()


def assert_follows(tokens, p):
    counts = np.bincount(tokens, minlength=len(p))
    assert not counts[p == 0].any()
    assert stats.chisquare(counts[p > 0], len(tokens) * p[p > 0]).pvalue > 1e-3


@pytest.mark.parametrize("draft", [None, np.array([0.2, 0.5, 0.3])])
def test_a_draft_with_no_law_or_a_smaller_vocabulary(draft):
    p, count = np.array([0.1, 0.3, 0.2, 0, 0.4]), 20_000
    tokens = np.random.default_rng(0).choice(3, (count, 1), p=[0.2, 0.5, 0.3])
    laws = None if draft is None else np.broadcast_to(draft, (count, 1, 3))
    emitted = fi.speculative_accept(np.broadcast_to(p, (count, 1, 5)), laws, tokens, 1)
    assert_follows(emitted[:, 0], p)
    assert np.mean(emitted == tokens) == pytest.approx(0.23 if draft is None else 0.6, abs=0.015)


@pytest.mark.parametrize("has_laws", [True, False])
def test_drafts_of_different_lengths_with_a_generator_each(has_laws):
    rng, lengths = np.random.default_rng(0), [3, 0, 1, 2] * 5
    target, draft = rng.random((20, 4, 3)) + 1, rng.random((20, 3, 2)) + 1
    tokens = [rng.integers(2, size=k).tolist() for k in lengths]
    targets = [target[i, : k + 1] for i, k in enumerate(lengths)]
    drafts = [draft[i, :k] if has_laws else None for i, k in enumerate(lengths)]
    alone = [
        fi.speculative_accept(*each).tolist()
        for each in zip(targets, drafts, tokens, range(20), strict=True)
    ]
    padded = np.array([ids + [-1] * (3 - len(ids)) for ids in tokens])
    for laws, proposals, ids in [(targets, drafts, tokens), (target, draft, padded)]:
        generators = [fi.default_rng(i) for i in range(20)]
        batch = fi.speculative_accept(laws, proposals if has_laws else None, ids, generators)
        assert batch.tolist() == [ids + [-1] * (4 - len(ids)) for ids in alone]


def test_a_batch_that_does_not_fit_is_refused():
    laws = np.ones((2, 2, 3))
    with pytest.raises(ValueError, match=r"tokens\[1, 0\] is -1"):
        fi.speculative_accept(laws, None, [[0, 1], [-1, 0]])
    with pytest.raises(ValueError, match=r"target_probs\[1\] must have a row for each of 2"):
        fi.speculative_accept([laws[0], laws[1, :1]], None, [[0], [1, 1]])
    with pytest.raises(ValueError, match="rng is given for 1 sequences"):
        fi.speculative_accept(laws, None, [[0], [1]], [fi.default_rng(0)])


@pytest.mark.parametrize(
    ("settings", "draft_settings"),
    [
        ({"presence_penalty": 1}, None),
        ({"top_k": 4, "frequency_penalty": 1}, None),
        ({"top_k": 4, "xtc_probability": 0.5}, {"temperature": 2}),
        ({"repetition_penalty": 3}, {"top_k": 3, "presence_penalty": 1, "penalty_window": 0}),
    ],
)
def test_a_request_verifies_from_logits(settings, draft_settings):
    rng = np.random.default_rng(0)
    logits = rng.normal(1, 0.7, (3, 6))
    draft_logits = logits[:2, :5] + rng.normal(0, 0.7, (2, 5))
    sampler = fi.TokenSampler(**settings)
    drafter = draft_settings and fi.TokenSampler(**draft_settings)
    pairs, accepted = [], 0
    for seed in range(4000):
        # One seed serves both, as when a request drafts for itself and rewinds.
        request, proposer = sampler.request([1], seed), (drafter or sampler).request([1], seed)
        drafted = [proposer(row) for row in draft_logits]
        emitted = request.verify(logits, drafted, draft_logits, drafter=drafter)
        assert request.tokens == emitted
        assert emitted[:-1] == drafted[: len(emitted) - 1]
        accepted += len(emitted) > 1
        pairs.append(6 * emitted[0] + (emitted[1] if len(emitted) > 1 else request(logits[1])))
    p = law(logits[0], prompt=[1], **settings)
    joint = [p[t] * law(logits[1], prompt=[1], history=[t], **settings) for t in range(6)]
    assert_follows(pairs, np.ravel(joint))
    q = law(draft_logits[0], prompt=[1], **(draft_settings or settings))
    assert accepted / 4000 == pytest.approx(np.minimum(p[:5], q).sum(), abs=0.03)


@pytest.mark.parametrize("settings", [{"dry_multiplier": 1, "top_k": 3}, {"mirostat_tau": 1.5}])
def test_drafts_with_no_logits_leave_the_text_as_it_is(settings):
    rng, sampler = np.random.default_rng(0), fi.TokenSampler(**settings)
    logits, masks = rng.normal(0, 2, (64, 5)), rng.random((64, 5)) < [2, 2, 0.5, 0.5, 0.5]
    plain, hasty = sampler.request(seed=3), sampler.request(seed=3)
    text = [plain(row, mask=mask) for row, mask in zip(logits, masks, strict=True)]
    while (n := len(hasty.tokens)) < 60:
        draft = np.where(rng.random(3) < 0.7, text[n : n + 3], 4)
        hasty.verify(logits[n : n + 4], draft, masks=masks[n : n + 4])
    assert hasty.tokens == text[:n]


def test_a_failed_verification_leaves_the_request():
    request, sure = fi.TokenSampler().request(), [0, -np.inf]
    for arguments, message in [
        (([sure, [np.nan, 0]], [0]), "token 0 in row 1 of logits is nan"),
        (([sure, sure], [0, 1], [sure, sure]), "row 1 cannot give 1"),
        (([sure, sure], [0, 1], [sure, [0, np.inf]]), "row 1 of draft_logits is inf"),
        (([sure] * 3, [0]), "as many rows or one more"),
        (([sure], [0], [[0, 0, 0]]), "at most 2 tokens"),
    ]:
        with pytest.raises(ValueError, match=message):
            request.verify(*arguments)
        assert request.tokens == []


def test_sequences_with_and_without_draft_laws_share_a_batch():
    target = [[[0, 1]], [[1, 0], [0, 1]], [[0, 1], [1, 0]]]
    emitted = fi.speculative_accept(target, [[], None, [[1, 1]]], [[], [0], [0]], 0)
    assert emitted.tolist() == [[1, -1], [0, 1], [1, -1]]
    assert fi.speculative_accept([[[0, 1]]] * 2, [None, []], [[], []]).tolist() == [[1], [1]]
