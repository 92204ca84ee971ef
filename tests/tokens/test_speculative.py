"""The accept-or-resample step of speculative decoding."""

import numpy as np
import pytest
from scipy import stats

import fastinv as fi

from .model import token_at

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
        ([[1, 1, 1]], [[1, 1]], [0], "must have shape"),
        ([[1, 1]] * 3, [[1, 1]], [0], "must have shape"),
        ([[1, 1]], [[1, 1]], [0, 0], "must have shape"),
    ],
)
def test_bad_input_is_named_and_leaves_the_generator(target, draft, tokens, message):
    rng = fi.default_rng(0)
    with pytest.raises(ValueError, match=message):
        fi.speculative_accept(target, draft, tokens, rng)
    assert rng.random() == fi.default_rng(0).random()
