"""Requests, alone and in batches."""

import copy
import pickle
import pickletools
import threading
import tracemalloc

import numpy as np
import pytest

import fastinv as fi

from .model import language_like, law
from .test_steps import text_settings

LOGITS = np.array([language_like(np.random.default_rng(row), 3001) for row in range(8)])
FLAT = np.zeros(4096, np.float32)
MIX = [
    {},
    {"temperature": 0, "presence_penalty": 2},
    {"top_k": 40, "repetition_penalty": 1.3, "frequency_penalty": 0.2, "penalty_window": 5},
    {"top_p": 0.9, "dry_multiplier": 1, "dry_allowed_length": 1, "logit_bias": {7: 3}},
    {"min_p": 0.01, "xtc_probability": 0.5, "order": "llama.cpp"},
    {"mirostat_tau": 3},
    {"no_repeat_ngram_size": 2, "min_tokens": 4, "stop_tokens": [0]},
    {"top_n_sigma": 2, "dynatemp_range": 0.5},
]


def mixed_requests():
    return [fi.TokenSampler(**each).request([1, 2, 3], seed) for seed, each in enumerate(MIX)]


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(12))
def test_the_counts_follow_draws_extensions_and_rewinds(seed):
    rng, logits = np.random.default_rng(seed), LOGITS[seed % 8]
    ids = np.argsort(-logits)[:5]
    settings, prompt = text_settings(rng, ids), rng.choice(ids, seed).tolist()
    sampler = fi.TokenSampler(**settings, top_k=40 * (seed % 2), seed=9)
    request, output = sampler.request(prompt, seed=9), []
    for _ in range(60):
        text = {"prompt": prompt, "history": output}
        expected = law(logits, **settings, top_k=40 * (seed % 2), **text)
        np.testing.assert_allclose(request.probs(logits), expected, rtol=1e-11, atol=1e-299)
        output = [*output, sampler(logits, position=len(output), **text)]
        assert request(logits) == output[-1]
        if rng.random() < 0.3:
            request.extend(forced := rng.choice(ids, 4))
            output += forced.tolist()
        if rng.random() < 0.3:
            request.rewind(count := rng.integers(min(len(output), 9) + 1))
            del output[len(output) - count :]
        assert (request.prompt, request.tokens) == (prompt, output)


@pytest.mark.kernels
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize(("penalty", "top"), [(1.02, 20), (1.5, 20), (1.1, -100)])
def test_a_long_text_that_holds_all_the_likely_tokens(penalty, top, dtype):
    rng = np.random.default_rng(0)
    logits = rng.permutation(language_like(rng, 50_000))
    logits = (logits - logits.max() + top).astype(dtype)
    text = rng.choice(50_000, 32_000, p=law(logits, temperature=1.5)).tolist()
    for filters in ({"top_k": 40}, {"top_p": 0.9}, {"temperature": 0}):
        settings = filters | {"repetition_penalty": penalty, "frequency_penalty": penalty - 1}
        request = fi.TokenSampler(**settings).request(text[:9000])
        request.extend([*text[9000:], *range(50_000)])
        request(logits)
        request.rewind(50_001)
        expected = law(logits, prompt=text[:9000], history=text[9000:], **settings)
        np.testing.assert_allclose(request.probs(logits), expected, rtol=1e-11, atol=1e-299)


def test_mirostat_follows_its_rule_and_rewinds():
    sampler = fi.TokenSampler(0.9, mirostat_tau=2, mirostat_eta=0.4)
    request, mu, laws = sampler.request(seed=0), 4, []
    for row in np.tile(LOGITS, (5, 1)):
        laws.append(law(row, temperature=0.9, mu=mu))
        np.testing.assert_allclose(request.probs(row), laws[-1], rtol=1e-11)
        mu -= 0.4 * (-np.log2(laws[-1][request(row)]) - 2)
    request.extend([5, 6])
    request.rewind(34)
    np.testing.assert_allclose(request.probs(LOGITS[0]), laws[8], rtol=1e-11)
    with pytest.raises(ValueError, match=r"draw from sampler.request\(\)"):
        sampler(LOGITS)


def test_each_request_of_a_batch_gets_what_it_gets_alone():
    rng, together, alone = np.random.default_rng(0), mixed_requests(), mixed_requests()
    for step in range(30):
        rows = rng.permutation(8)[: rng.integers(9)]
        masks = [None if row % 2 else rng.random(3001) < 0.9 for row in rows]
        batch, top_n = [together[row] for row in rows], rows % 3
        if step % 2:
            tokens = fi.sample_tokens(batch, LOGITS[rows], masks=masks or None)
        else:
            drawn = fi.sample_tokens(
                batch, LOGITS[rows], masks=masks or None, top_n=top_n, raw=True
            )
            tokens = drawn.token
        for i, row in enumerate(rows):
            own = alone[row].sample_with_logprobs(LOGITS[row], top_n[i], True, mask=masks[i])
            assert tokens[i] == own.token
            assert step % 2 or drawn.top_tokens[i, : top_n[i]].tolist() == own.top_tokens.tolist()
    assert [each.tokens for each in together] == [each.tokens for each in alone]


def test_a_batch_on_threads():
    batch = np.tile(LOGITS, (100, 1))
    together = [request for _ in range(100) for request in mixed_requests()]
    found = [fi.sample_tokens(together, batch) for _ in range(3)]
    alone = mixed_requests()
    expected = [np.tile(fi.sample_tokens(alone, LOGITS), 100) for _ in range(3)]
    np.testing.assert_array_equal(found, expected)


def test_requests_with_no_seed_differ_and_follow_the_samplers():
    def texts(sampler):
        return [
            tuple(each(FLAT) for _ in range(4)) for each in (sampler.request(), sampler.request())
        ]

    sampler = fi.TokenSampler(seed=1)
    first, twin = texts(sampler), copy.copy(sampler)
    second = texts(sampler)
    assert len({*first, *second, *texts(fi.TokenSampler()), *texts(fi.TokenSampler())}) == 8
    assert (texts(fi.TokenSampler(seed=1)), texts(twin)) == (first, second)


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_copy_continues_and_rewinds(clone):
    requests = [fi.TokenSampler(**each).request([1, 2]) for each in MIX]
    for _ in range(5):
        fi.sample_tokens(requests, LOGITS)
    twins = [clone(each) for each in requests]
    for batch in (requests, twins):
        for each in batch:
            each.rewind(2)
        for _ in range(9):
            fi.sample_tokens(batch, LOGITS[::-1])
    assert [each.tokens for each in twins] == [each.tokens for each in requests]
    assert [each.settings for each in twins] == [each.settings for each in requests]


def test_pickles_name_only_public_things():
    sampler = fi.TokenSampler(bad_words=[[1, 2]], order=["top_k"])
    things = [sampler.request(), sampler.sample_with_logprobs(FLAT), sampler.score(FLAT, 1)]
    words = {str(argument) for _, argument, _ in pickletools.genops(pickle.dumps(things))}
    assert {word for word in words if "fastinv" in word} == {
        "fastinv:TokenLogprobs",
        "fastinv:TokenScores",
        "fastinv:TokenRequest",
        "fastinv:TokenSampler",
    }


def test_bad_rows_are_listed_and_no_request_moves():
    requests, logits = mixed_requests(), LOGITS.copy()
    requests[0] = fi.TokenSampler(logit_bias={5000: 1}).request()
    requests[2].extend([4000])
    logits[4, 9], logits[7] = np.nan, -np.inf
    before = pickle.dumps(requests)
    with pytest.raises(ValueError, match=r"logit_bias must hold ids in \[0, 3001\)") as caught:
        fi.sample_tokens(requests, logits)
    assert pickle.loads(pickle.dumps(caught.value)).rows == [0, 2, 4, 7]
    for batch, call, rows, message in [
        (requests[1:4], {}, [1], "the output must hold ids in .* but has 4000 for row 1"),
        (requests[3:6], {"masks": [[1.0], None, [2.0]]}, [0, 2], r"masks\[0\] must be boolean"),
        (requests[3:6], {"allowed": [None, [-1], [1]]}, [1], r"allowed\[1\]\[0\] is -1"),
        ([requests[5], requests[6], requests[5]], {}, [0, 2], "requests must differ"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message) as caught:
            fi.sample_tokens(batch, LOGITS[:3], **call)
        assert caught.value.rows == rows
    assert pickle.dumps(requests) == before
    requests[2].rewind(1)
    assert requests[2](LOGITS[2]) == mixed_requests()[2](LOGITS[2])


def test_bad_uses():
    request = fi.TokenSampler().request([1, 2])
    for use, error, message in [
        (lambda: request.rewind(1), ValueError, r"n must be in \[0, 0\]"),
        (lambda: request.extend([1, -1]), ValueError, r"ids\[1\] is -1"),
        (lambda: request(LOGITS), ValueError, "given for 1 rows, but logits has 8"),
        (lambda: fi.TokenSampler([1, 2]).request(), ValueError, "temperature is given by row"),
        (lambda: fi.TokenSampler().request(seed=[1]), TypeError, "seed must be an integer"),
        (lambda: fi.sample_tokens([fi.TokenSampler()], FLAT), TypeError, "TokenSampler.request"),
    ]:
        with pytest.raises(error, match=message):
            use()
    assert request.tokens == []


def test_threads_on_small_stacks_never_tear_a_request():
    sampler = fi.TokenSampler(top_p=0.9, frequency_penalty=0.1, dry_multiplier=1, typical_p=0.9)
    shared, alone = sampler.request(seed=0), sampler.request(seed=0)

    def draw():
        for _ in range(100):
            try:
                shared.verify(FLAT[None], [])
            except RuntimeError:  # the other thread has it
                continue

    size = threading.stack_size(128 * 1024)
    threads = [threading.Thread(target=draw) for _ in range(3)]
    for thread in threads:
        thread.start()
    threading.stack_size(size)
    for thread in threads:
        thread.join()
    assert shared.tokens
    assert shared.tokens == [alone(FLAT) for _ in shared.tokens]


def test_memory_follows_the_text_and_not_the_vocabulary():
    rng = np.random.default_rng(0)
    logits, prompt = rng.normal(size=250_000).astype(np.float32), rng.integers(250_000, size=100)
    sampler = fi.TokenSampler(top_k=40, repetition_penalty=1.2, dry_multiplier=1, seed=0)
    sampler(logits)
    tracemalloc.start()
    request = sampler.request(prompt)
    for _ in range(20):
        request.sample_with_logprobs(logits, 5, raw=True, allowed=prompt)
        sampler.score(logits, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60_000
