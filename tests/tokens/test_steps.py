"""Every setting, in every order, against the plain model and against llama.cpp."""

import numpy as np
import pytest
from scipy import stats

import fastinv as fi
from fastinv.bench import llama_cpp

from .model import STEPS, entropy_of, language_like, law, log_softmax, to_bfloat16, token_at
from .test_law import CHOICES, ROWS, assert_matches_model, random_settings

pytestmark = pytest.mark.kernels

FILTERS = CHOICES | {
    "top_n_sigma": [0.7, 3.1],
    "min_keep": [2, 5, 300],
    "epsilon_cutoff": [3e-4, 0.02, 0.9],
    "eta_cutoff": [3e-4, 0.05],
    "xtc_probability": [0.3, 1],
    "xtc_threshold": [0.001, 0.02, 0.6],
    "dynatemp_range": [0.04, 0.5],
    "dynatemp_exponent": [0.5, 2],
}
REPEATS = {
    "repetition_penalty": [0.7, 1.3],
    "frequency_penalty": [-0.1, 0.4],
    "presence_penalty": [0.8],
    "penalty_window": [0, 3, 17, 10**6],
    "dry_multiplier": [0.8, 3],
    "dry_base": [1, 1.1],
    "dry_allowed_length": [1, 3],
    "no_repeat_ngram_size": [1, 2, 4],
}
ALL_STEPS = ["penalties", "dry", *STEPS["vllm"]]


def repetitive_text(rng, ids, length):
    text = rng.choice(ids, 3).tolist()
    while len(text) < length:
        start = rng.integers(len(text))
        text += text[start : start + rng.integers(12)] or [int(rng.choice(ids))]
    return text[:length]


def text_settings(rng, ids):
    words = [rng.choice(ids, rng.integers(1, 4)).tolist() for _ in range(6)]
    extras = {"bad_words": [words[:3]], "dry_breakers": [words[3:]], "min_tokens": [5, 30]}
    return random_settings(rng, REPEATS | extras) | {"stop_tokens": ids[:2].tolist()}


@pytest.mark.parametrize(
    "kind", ["language", "bfloat16", "float64", "flat", "three levels", "equal"]
)
def test_each_new_filter_alone(kind):
    rng = np.random.default_rng(0)
    for name in list(FILTERS)[len(CHOICES) :]:
        for value in FILTERS[name]:
            settings = {name: value} | ({"xtc_probability": 1} if name == "xtc_threshold" else {})
            assert_matches_model(rng, ROWS[kind](rng, 5001), settings)
    for name in ("top_p", "min_p", "typical_p"):
        assert_matches_model(rng, ROWS[kind](rng, 5001), {name: 0.3, "min_keep": 20})


@pytest.mark.parametrize("kind", ["language", "bfloat16", "float64", "flat", "mostly banned"])
def test_filters_in_any_order(kind):
    rng = np.random.default_rng(1)
    for trial, size in enumerate([1, 2, 9, 130, 3001] * 24):
        order = list(STEPS)[trial % 4] if trial % 3 else rng.permutation(ALL_STEPS).tolist()
        settings = random_settings(rng, random_settings(rng, {k: [v] for k, v in FILTERS.items()}))
        assert_matches_model(rng, ROWS[kind](rng, size), settings | {"order": order})


@pytest.mark.parametrize("seed", range(4))
def test_settings_that_read_the_text(seed):
    rng = np.random.default_rng(seed)
    for trial in range(60):
        logits = language_like(rng, 2000)
        ids = np.argsort(-logits)[: rng.choice([2, 4, 30])]
        text, split = repetitive_text(rng, ids, rng.choice([0, 1, 2, 9, 60])), rng.integers(30)
        settings = text_settings(rng, ids) | random_settings(
            rng, {"top_k": [5], "temperature": [0.7]}
        )
        if trial % 2:
            settings["order"] = rng.permutation(ALL_STEPS).tolist()
        assert_matches_model(rng, logits, settings, prompt=text[:split], history=text[split:])


def test_the_prompt_counts_for_the_repetition_penalty_alone():
    sampler = fi.TokenSampler(repetition_penalty=2, frequency_penalty=1, presence_penalty=0.5)
    p = sampler.probs([0, 4, 4, 4], prompt=[1, 1, 2], history=[2, 3, 3])
    np.testing.assert_allclose(np.log(p / p[0]), [0, 2, 0.5, -0.5], atol=1e-12)


def test_dry_is_linear_in_a_text_of_one_token():
    p = fi.TokenSampler(dry_multiplier=1, dry_base=1).probs([0, 0], history=np.zeros(10**6, int))
    assert p[0] / p[1] == pytest.approx(np.exp(-1))
    assert fi.TokenSampler(dry_multiplier=1).probs([0], history=[0] * 5000) == 1


def test_top_n_sigma_on_logits_whose_squares_overflow():
    assert (
        np.flatnonzero(fi.TokenSampler(1e300, top_n_sigma=1).probs([1e200, 9e199, -1e200])).size
        == 2
    )


def test_seeded_draws_follow_the_mixture_of_xtc():
    logits, settings = np.log([0.4, 0.3, 0.2, 0.06, 0.04]), {"xtc_probability": 0.3}
    batch, p = np.broadcast_to(logits, (50_000, 5)), law(logits, **settings)
    tokens = fi.TokenSampler(**settings, seed=0)(batch)
    assert stats.chisquare(np.bincount(tokens), 50_000 * p).pvalue > 1e-3
    drawn = fi.TokenSampler(**settings, seed=0).sample_with_logprobs(batch[:99])
    np.testing.assert_array_equal(drawn.token, tokens[:99])
    np.testing.assert_allclose(np.exp(drawn.logprob), p[drawn.token], rtol=1e-12)


@pytest.mark.parametrize("narrow", [np.float32, np.float16, to_bfloat16])
@pytest.mark.parametrize("kind", ["language", "flat", "periodic", "one spike a block"])
def test_float32_sums_never_decide_a_close_call(kind, narrow):
    rng = np.random.default_rng(0)
    logits, sampler = narrow(ROWS[kind](rng, 20_000)), fi.TokenSampler(0.7)
    p = law(logits, temperature=0.7)
    gaps = np.geomspace(2e-10, 1e-5, 12)
    u = np.add.outer(np.cumsum(p)[rng.choice(len(p), 20, p=p)], [*gaps, *-gaps]).ravel()
    u = u[(u > 0) & (u < 1 - 1e-9)]
    found = sampler(np.broadcast_to(logits, (len(u), len(p))), u=u)
    np.testing.assert_array_equal(found, token_at(p, u))
    sums = np.cumsum(np.sort(p)[::-1])
    for share in np.add.outer(sums[[0, 7, 150]], [*gaps, *-gaps]).ravel():
        if share < 1:
            kept = np.count_nonzero(fi.TokenSampler(0.7, top_p=share).probs(logits))
            assert kept == np.searchsorted(sums, share) + 1


def test_allowed_ids():
    sampler, logits = fi.TokenSampler(), np.zeros((3, 6000))

    def kept(**call):
        return [np.flatnonzero(row).tolist() for row in sampler.probs(logits, **call)]

    for ids in ([1200, 5600], np.int32([5600, 1200, 1200]), {1200, 5600}):
        assert kept(allowed=ids) == [[1200, 5600]] * 3
    assert kept(allowed=np.array([[1], [2], [3]])) == [[1], [2], [3]]
    assert kept(allowed=[[1, 2], None, (3, 9)], mask=np.arange(4) != 2) == [[1], [0, 1, 3], [3]]


@pytest.mark.parametrize("kind", ["language", "bfloat16", "three levels", "mostly banned"])
def test_raw_logprobs_and_scores(kind):
    rng = np.random.default_rng(0)
    logits = np.array([ROWS[kind](rng, 3001) for _ in range(4)])
    call, top_n = {"history": [[0, 1, 2]] * 4}, [3, 0, 7, 1]
    for settings in ({}, {"temperature": 0.5, "top_k": 9, "presence_penalty": 1}, {"min_p": 0.01}):
        sampler = fi.TokenSampler(**settings, seed=1)
        drawn = sampler.sample_with_logprobs(logits, top_n, raw=True, position=4, **call)
        np.testing.assert_array_equal(drawn.token, sampler(logits, position=4, **call))
        for row, x in enumerate(logits.astype(float)):
            raw, best = log_softmax(x), np.argsort(-x, kind="stable")[: top_n[row]]
            assert drawn.logprob[row] == pytest.approx(raw[drawn.token[row]], abs=1e-12)
            assert drawn.top_tokens[row].tolist() == [*best] + [-1] * (7 - len(best))
            np.testing.assert_allclose(drawn.top_logprobs[row, : len(best)], raw[best], atol=1e-12)
            for is_raw, p in [(True, np.exp(raw)), (False, law(x, history=[0, 1, 2], **settings))]:
                ranks = np.minimum(np.argsort(np.argsort(-p, kind="stable")), np.count_nonzero(p))
                for token in (drawn.token[row], 1505, 3000):
                    found = sampler.score(logits[row], token, raw=is_raw, history=[0, 1, 2])
                    assert np.exp(found.logprob) == pytest.approx(p[token], rel=1e-11, abs=0)
                    assert found[1:] == (ranks[token] + 1, pytest.approx(entropy_of(p), abs=1e-11))


def test_scores_of_a_batch_of_sequences():
    rng, sampler = np.random.default_rng(0), fi.TokenSampler(0.7)
    logits, tokens = rng.normal(size=(2, 4, 50))[:, :-1], rng.integers(50, size=(2, 3))
    flat = sampler.score(logits.reshape(6, 50), tokens.ravel())
    for field, expected in zip(sampler.score(logits, tokens), flat, strict=True):
        np.testing.assert_array_equal(field, expected.reshape(2, 3))
    with pytest.raises(ValueError, match=r"tokens\[1\] is -100"):
        sampler.score(logits[0], [3, -100, 1])


@pytest.mark.parametrize(
    "settings",
    [
        {"temperature": [0.5, 1, 2]},
        {"repetition_penalty": 1.5, "frequency_penalty": [1, 0, 0.3], "dry_multiplier": 1},
        {"bad_words": [[1, 1]]},
        {},
    ],
)
def test_scores_of_whole_texts_are_those_of_their_draws(settings):
    rng, sampler = np.random.default_rng(0), fi.TokenSampler(**settings, seed=0)
    logits, masks = rng.normal(size=(3, 3, 6)), rng.random((3, 3, 6)) < 0.8  # B = T on purpose
    prompts, earlier = [[0], [1, 2], []], [[3, 3], [], [1]]
    histories, logprobs = earlier, []
    for step in range(3):
        drawn = sampler.sample_with_logprobs(
            logits[:, step], prompt=prompts, history=histories, mask=masks[:, step]
        )
        histories = [[*old, new] for old, new in zip(histories, drawn.token, strict=True)]
        logprobs.append(drawn.logprob)
    tokens = np.array([history[-3:] for history in histories])
    found = sampler.score(logits, tokens, prompt=prompts, history=earlier, mask=masks)
    np.testing.assert_allclose(found.logprob, np.transpose(logprobs), rtol=1e-12)
    raw = [log_softmax(row)[i] for row, i in zip(logits.reshape(9, 6), tokens.flat, strict=True)]
    np.testing.assert_allclose(sampler.score(logits, tokens, raw=True).logprob.flat, raw)
    with pytest.raises(ValueError, match=r"tokens of shape \(B, T\)"):
        sampler.score(logits, tokens[:, 1:])


@pytest.mark.parametrize("settings", [{"temperature": 0}, {"top_k": 1}, {"epsilon_cutoff": 0.9}])
def test_the_best_token_stays_best_when_its_penalty_rounds(settings):
    rng, sampler = np.random.default_rng(0), fi.TokenSampler(frequency_penalty=0.3, **settings)
    logits, best = rng.normal(size=(200, 300)).astype(np.float32), rng.integers(300, size=200)
    logits[np.arange(200), best] = rng.uniform(20, 25, 200)
    history = [[token] * (1 + row % 29) for row, token in enumerate(best)]
    np.testing.assert_array_equal(sampler(logits, history=history), best)
    scores = fi.TokenSampler(frequency_penalty=0.3).score(logits, best, history=history)
    np.testing.assert_array_equal(scores.rank, 1)


def test_new_settings_by_row_and_read_back():
    settings = {
        "stop_tokens": [[0], None, [1, 2]],
        "min_tokens": [9, None, 9],
        "bad_words": [None, [[3], [0, 4]], [[5]]],
        "dry_breakers": [None] * 3,
        "top_k": [None, 4, 5],
        "order": ["vllm", ["top_k", "temperature"], None],
        "logit_bias": {6: 1.5},
    }
    sampler, logits = fi.TokenSampler(**settings, top_p=None), np.linspace(1, 0, 8)
    found = sampler.probs([logits] * 3, prompt=[0])
    assert [np.flatnonzero(p).tolist() for p in found] == [
        [*range(1, 8)],
        [0, 1, 2, 6],
        [0, 3, 4, 6, 7],
    ]
    assert (sampler.top_k, sampler.top_p, sampler.dry_base) == ([0, 4, 5], 1, 1.75)
    sampler.top_k.clear(), sampler.logit_bias.clear()
    twin = fi.TokenSampler(**sampler.settings)
    np.testing.assert_array_equal(twin.probs([logits] * 3, prompt=[0]), found)
    with pytest.raises(AttributeError):
        sampler.top_k = 3


needs_llama_cpp = pytest.mark.skipif(not llama_cpp.library(), reason="libllama is not installed")


@needs_llama_cpp
@pytest.mark.parametrize(
    ("settings", "steps"),
    [
        ({"top_n_sigma": 2}, [("top_n_sigma", 2)]),
        ({"xtc_probability": 1, "xtc_threshold": 0.03}, [("xtc", 1, 0.03, 1, 0)]),
        ({"xtc_probability": 1, "top_k": 5, "min_keep": 4}, [("top_k", 5), ("xtc", 1, 0.1, 4, 0)]),
        ({"top_p": 0.4, "min_keep": 6}, [("top_p", 0.4, 6)]),
        ({"min_p": 0.4, "min_keep": 6}, [("min_p", 0.4, 6)]),
        ({"typical_p": 0.2, "min_keep": 6}, [("typical", 0.2, 6)]),
        (
            {"temperature": 0.9, "top_k": 40, "dynatemp_range": 0.5, "dynatemp_exponent": 2},
            [("top_k", 40), ("temp_ext", 0.9, 0.5, 2)],
        ),
        (
            {"repetition_penalty": 1.2, "frequency_penalty": 0.1, "penalty_window": 9},
            [("penalties", 9, 1.2, 0.1, 0)],
        ),
        ({"dry_multiplier": 0.8}, [("dry", None, 999, 0.8, 1.75, 2, -1, None, 0)]),
        (
            {"dry_multiplier": 2, "dry_allowed_length": 1, "penalty_window": 20},
            [("dry", None, 999, 2, 1.75, 1, 20, None, 0)],
        ),
        (
            {"temperature": 2, "top_k": 9, "presence_penalty": 1}
            | {"order": ["temperature", "top_k", "penalties"]},
            [("temp_ext", 2, 0, 1), ("top_k", 9), ("penalties", 99, 1, 0, 1)],
        ),
    ],
)
def test_the_law_is_that_of_llama_cpp(settings, steps):
    rng, sampler = np.random.default_rng(0), fi.TokenSampler(**{"order": "llama.cpp"} | settings)
    for _ in range(20):
        logits = rng.normal(0, 2.5, 1000).astype(np.float32)
        history = repetitive_text(rng, np.argsort(-logits)[:4], 60)
        expected = llama_cpp.Chain(*steps, history=history).probs(logits)
        np.testing.assert_allclose(sampler.probs(logits, history=history), expected, 1e-4, 1e-30)


@needs_llama_cpp
def test_mirostat_moves_as_that_of_llama_cpp():
    rng, chain = np.random.default_rng(0), llama_cpp.Chain(("mirostat_v2", 0, 3, 0.3))
    sampler = fi.TokenSampler(mirostat_tau=3, mirostat_eta=0.3)
    request = sampler.request(seed=0)
    for _ in range(30):
        logits = rng.normal(0, 2.5, 300).astype(np.float32)
        kept, place = chain.apply(llama_cpp.candidates_of(logits))
        assert set(np.flatnonzero(request.probs(logits))) == set(kept["id"])
        # Shuffle until the request draws the same logit as llama.cpp did.
        while True:
            shuffled = rng.permutation(logits)
            if shuffled[request(shuffled)] == kept["logit"][place]:
                break
            request.rewind(1)
