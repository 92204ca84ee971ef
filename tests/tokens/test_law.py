"""The kept set, the law and the token, against a plain model."""

import numpy as np
import pytest

import fastinv as fi

from .model import STEPS, language_like, law, to_bfloat16, token_at

pytestmark = pytest.mark.kernels

ROWS = {
    "language": language_like,
    "bfloat16": lambda rng, n: to_bfloat16(language_like(rng, n)),
    "float16": lambda rng, n: language_like(rng, n).astype(np.float16),
    "float64": lambda rng, n: rng.normal(0, 3, n),
    "flat": lambda rng, n: rng.normal(0, 0.5, n).astype(np.float32),
    "flat bfloat16": lambda rng, n: to_bfloat16(rng.normal(20, 0.5, n)),
    "equal": lambda rng, n: np.full(n, -3.5, np.float32),
    "three levels": lambda rng, n: rng.choice(np.float32([0, -1.1, -2.7]), n),
    "rising": lambda rng, n: np.linspace(-9, 4, n, dtype=np.float32),
    "falling": lambda rng, n: np.linspace(4, -30, n),
    "periodic": lambda rng, n: np.float32(np.arange(n) % 64 * -0.1),
    "one spike a block": lambda rng, n: np.where(np.arange(n) % 128, -7, rng.random(n)),
    "one heavy block": lambda rng, n: rng.random(n) - 6.0 * (np.arange(n) // 128 != n // 256),
    "geometric gaps": lambda rng, n: rng.permutation(-np.geomspace(1e-3, 1e300, n)),
    "mostly banned": lambda rng, n: np.where(np.arange(n) % 301 == 0, rng.random(n), -np.inf),
    "least float32": lambda rng, n: np.float32(np.where(np.arange(n) % 3, -3.4e38, rng.random(n))),
    "far from zero": lambda rng, n: rng.normal(1e9, 2, n),
}
CHOICES = {
    "temperature": [0.05, 0.8, 1.5, 20.0],
    "top_k": [1, 2, 40, 150, 1000, 7000],
    "top_p": [0.0, 0.3, 0.9, 0.99, 0.9999],
    "min_p": [1e-6, 0.05, 0.4, 1.0],
    "typical_p": [0.0, 0.2, 0.9],
}


def random_settings(rng, choices=CHOICES):
    return {
        name: values[rng.integers(len(values))]
        for name, values in choices.items()
        if rng.random() < 0.5
    }


def assert_matches_model(rng, logits, settings, **call):
    expected = law(logits, **settings, **call)
    sampler = fi.TokenSampler(**settings)
    found = sampler.probs(logits, **call)
    np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-299, err_msg=str(settings))
    for u in rng.random(4):
        assert sampler(logits, u=u, **call) == token_at(expected, u), (settings, u)
    drawn = sampler.sample_with_logprobs(logits, 5, u=u, **call)
    assert drawn.token == token_at(expected, u)
    assert np.exp(drawn.logprob) == pytest.approx(expected[drawn.token], rel=1e-11)
    best = np.argsort(-expected, kind="stable")[:5]
    best = best[expected[best] > 0]
    np.testing.assert_array_equal(drawn.top_tokens[: len(best)], best, err_msg=str(settings))
    np.testing.assert_allclose(np.exp(drawn.top_logprobs[: len(best)]), expected[best], rtol=1e-11)


@pytest.mark.parametrize("order", STEPS)
@pytest.mark.parametrize("kind", ROWS)
def test_filters_match_the_model(kind, order):
    rng = np.random.default_rng([list(ROWS).index(kind), list(STEPS).index(order)])
    for size in [1, 2, 7, 31, 33, 127, 128, 129, 1000, 2049] * 2 + [9001] * 10:
        assert_matches_model(rng, ROWS[kind](rng, size), random_settings(rng) | {"order": order})


@pytest.mark.parametrize("kind", ROWS)
def test_each_filter_alone_on_a_whole_vocabulary(kind):
    rng = np.random.default_rng(list(ROWS).index(kind))
    logits = ROWS[kind](rng, 50257)
    for settings in [
        {"temperature": 0},
        {"temperature": 0.8},
        {"top_k": 40},
        {"top_k": 3000},
        {"top_p": 0.3},
        {"top_p": 0.9},
        {"top_p": 0.99, "temperature": 1.5},
        {"top_p": 0.99, "temperature": 1.5, "order": "llama.cpp"},
        {"min_p": 0.05},
        {"typical_p": 0.9},
    ]:
        assert_matches_model(rng, logits, settings)


@pytest.mark.parametrize("kind", ["language", "bfloat16", "float16", "float64", "flat", "equal"])
def test_mask_bias_and_penalties_match_the_model(kind):
    rng = np.random.default_rng(list(ROWS).index(kind))
    penalties = {
        "temperature": [0, 0.7],
        "repetition_penalty": [0.6, 1.3],
        "frequency_penalty": [-0.2, 0.5],
        "presence_penalty": [-1.0, 2.0],
    }
    for size in [5, 130, 1000, 9001] * 10:
        logits = ROWS[kind](rng, size)
        best = np.argsort(-logits)[:20]
        history = [*rng.integers(size, size=size // 3).tolist(), *rng.choice(best, 20).tolist()]
        mask = np.repeat(rng.random(size // 100 + 1) < 0.7, 100)[:size]
        mask &= rng.random(size) < rng.choice([0.05, 0.9, 1])
        bias = {int(token): rng.choice([-np.inf, -2.5, 9.25]) for token in rng.choice(history, 4)}
        mask[-1], bias[size - 1] = True, 0.5
        settings = random_settings(rng, CHOICES | penalties) | {"logit_bias": bias}
        mask = mask if rng.random() < 0.7 else None
        assert_matches_model(rng, logits, settings, history=history, mask=mask)


def kept(logits, **settings):
    return np.flatnonzero(fi.TokenSampler(**settings).probs(logits)).tolist()


def test_the_orders_differ():
    logits = np.log([0.4, 0.3, 0.1, 0.07, 0.07, 0.06])
    settings = {"temperature": 2, "top_p": 0.69, "min_p": 0.45}
    assert [kept(logits, order=order, **settings) for order in STEPS] == [
        [0, 1, 2],
        [0, 1],
        [0, 1],
        [0, 1, 2],
    ]
    settings = {"temperature": 2, "min_p": 0.45}
    assert [len(kept(logits, order=order, **settings)) for order in STEPS] == [3, 3, 2, 3]


def test_top_p_keeps_the_crossing_token():
    assert kept(np.log([0.5, 0.35, 0.1, 0.05]), top_p=0.9) == [0, 1, 2]


def test_an_exact_hit_reaches_the_threshold():
    assert kept(np.zeros(4), top_p=0.5) == [0, 1]
    for percent in range(1, 100):
        assert kept(np.zeros(100), top_p=percent / 100) == list(range(percent))
    assert kept(np.log([0.5, 0.3, 0.2]), top_p=0.8) == [0, 1]
    assert kept(np.log([0.6, 0.3, 0.1]), min_p=0.5) == [0, 1]


@pytest.mark.parametrize("size", [300, 50_000])
@pytest.mark.parametrize("side", [-1, 1])
def test_a_boundary_is_resolved_to_the_stated_tolerance(size, side):
    logits = np.random.default_rng(0).normal(0, 1, size).astype(np.float32)
    p, count = law(logits), size // 2
    nudge = 1 + side * 1e-10
    falling = np.sort(p)[::-1]
    assert len(kept(logits, top_p=falling[:count].sum() * nudge)) == count + (side > 0)
    assert len(kept(logits, min_p=falling[count] / falling[0] * nudge)) == count + (side < 0)
    assert fi.TokenSampler()(logits, u=p[:count].sum() * nudge) == count - (side < 0)


@pytest.mark.parametrize("settings", [{"top_k": 1}, {"temperature": 0}, {"top_p": 0}])
def test_ties_go_to_the_lowest_id(settings):
    assert {fi.TokenSampler(**settings)([1, 5, 5], u=u) for u in (0, 0.4, 0.9, 1)} == {1}


@pytest.mark.parametrize("settings", [{}, {"top_k": 500}, {"top_p": 0.999}, {"top_k": -1}])
def test_the_ends_and_the_steps_of_u(settings):
    logits = np.full(1000, -np.inf, np.float32)
    logits[[200, 201, 600, 700]] = 3
    sampler = fi.TokenSampler(**settings)
    uniforms = [0.0, 0.25 - 2**-54, 0.25, 0.5, 0.75, 1 - 2**-53, 1.0]
    assert [sampler(logits, u=u) for u in uniforms] == [200, 200, 201, 600, 700, 700, 700]


def test_a_long_light_tail_keeps_its_mass():
    logits = np.full(262_145, -20.5, np.float32)
    logits[0] = 0
    tail = 262_144 * np.exp(-20.5)
    sampler = fi.TokenSampler()
    assert sampler.probs(logits)[1:].sum() == pytest.approx(tail / (1 + tail), rel=1e-12)
    assert sampler(logits, u=1 - 3.3e-4) == 0
    assert sampler(logits, u=(1 + tail * 100_000.5 / 262_144) / (1 + tail)) == 100_001


@pytest.mark.parametrize("temperature", [1e-4, 1e-300, 5e-324])
@pytest.mark.parametrize("settings", [{}, {"top_p": 0.9}, {"min_p": 0.1}, {"typical_p": 0.5}])
def test_a_tiny_temperature_picks_the_largest(temperature, settings):
    sampler = fi.TokenSampler(temperature, **settings)
    assert sampler.probs(np.float16([-100.5, -99.9, -100])).tolist() == [0, 1, 0]


def test_a_huge_temperature_still_ranks_by_logit():
    assert kept([1, 4, 2, 3, -np.inf], temperature=1e308, top_p=0.5) == [1, 3]
    assert kept([1, 4, 2, 3, -np.inf], temperature=1e308, min_p=1e-9) == [0, 1, 2, 3]


def test_logits_at_the_ends_of_the_range():
    assert kept([1.7e308, -1.7e308, 1.7e308, -np.inf], top_k=3, typical_p=0.9) == [0, 2]
    assert kept(np.float32([3e38, 3e38, -np.inf, 3e38] * 64), top_k=3) == [0, 1, 3]


def test_the_repetition_penalty_lowers_a_negative_logit_once():
    p = fi.TokenSampler(repetition_penalty=1.5).probs([-10, 0, 6], history=[0, 0, 0, 2, 2])
    np.testing.assert_allclose(np.log(p / p[1]), [-15, 0, 4], rtol=1e-12)


def test_every_float16_is_read_exactly():
    values = np.arange(2**16, dtype=np.uint16).view(np.float16)
    logits = values[np.isfinite(values)]
    for part, temperature in [(logits, 1e4), (logits[abs(logits) < 1e-4], 1e-5)]:
        sampler = fi.TokenSampler(temperature)
        np.testing.assert_array_equal(sampler.probs(part), sampler.probs(part.astype(float)))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("bad", [np.nan, -np.nan, np.inf])
def test_nan_and_infinity_are_found_in_every_lane(dtype, bad):
    sampler = fi.TokenSampler(top_k=2)
    for token in range(300):
        logits = np.zeros((2, 300), dtype)
        logits[1, token - 1], logits[1, token] = -np.inf, bad
        with pytest.raises(ValueError, match=f"token {token} in row 1 is {bad}"):
            sampler(logits, mask=np.arange(300) % 2 == 0)


def pack(mask):
    padding = [(0, 0)] * (mask.ndim - 1) + [(0, -mask.shape[-1] % 32)]
    return np.packbits(np.pad(mask, padding), axis=-1, bitorder="little").view(np.int32)


@pytest.mark.parametrize("width", [1, 31, 32, 33, 128, 500, 1001])
def test_masks_of_every_form_and_width(width):
    mask = np.random.default_rng(width).random((3, width)) < 0.5
    mask[:, -1] = True
    expected = np.pad(mask, [(0, 0), (0, 1001 - width)])
    forms = [mask, np.asfortranarray(mask), mask.tolist(), (mask * np.uint8(128)).view(bool)]
    packed = pack(expected[:, : max(width, 501)])  # a packed mask covers half of the tokens or more
    forms += [packed, packed.view(np.uint32), np.asfortranarray(packed), packed.astype(">i4")]
    for form in forms:
        found = fi.TokenSampler().probs(np.zeros((3, 1001), np.float32), mask=form)
        np.testing.assert_array_equal(found > 0, expected)


@pytest.mark.parametrize("size", [1, 2, 31, 32, 33, 1001])
def test_each_row_may_have_its_own_kind_of_mask(size):
    odd, first = np.arange(size) % 2 == 0, np.arange(size) == 0
    masks = [None, odd, pack(odd), [True], np.repeat(pack(odd), 2)[::2], pack(first)]
    found = fi.TokenSampler().probs(np.zeros((6, size)), mask=masks)
    np.testing.assert_array_equal(found > 0, [np.ones(size), odd, odd, first, odd, first])


def test_a_bitmask_may_allow_ids_past_the_logits():
    assert fi.TokenSampler()(np.zeros(40), mask=np.full(9, -1, np.int32), u=1) == 39
