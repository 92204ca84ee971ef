"""Seeds, batches, inputs, errors and memory of the token sampler."""

import _thread
import collections
import copy
import itertools
import os
import pickle
import signal
import subprocess
import sys
import threading
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fastinv as fi

from .model import language_like, law

LOGITS = np.array([language_like(np.random.default_rng(row), 3001) for row in range(6)])
FLAT = np.zeros(4096, np.float32)


def text(sampler, logits=FLAT, length=12):
    return np.array([sampler(logits) for _ in range(length)])


def test_result_types():
    sampler = fi.TokenSampler(seed=0)
    assert type(sampler(LOGITS[0])) is int
    for rows in (0, 1, 6):
        tokens = sampler(LOGITS[:rows])
        assert (tokens.shape, tokens.dtype) == ((rows,), np.int64)
        assert sampler.probs(LOGITS[:rows]).shape == (rows, 3001)
        shapes = [field.shape for field in sampler.sample_with_logprobs(LOGITS[:rows], 3)]
        assert shapes == [(rows,), (rows,), (rows, 3), (rows, 3)]


@pytest.mark.parametrize("along", ["stream", "rows", "seeds"])
def test_draws_follow_the_law(along):
    logits, settings = LOGITS[0, :60], {"temperature": 2, "top_p": 0.9}
    count = 5000 if along == "seeds" else 100_000
    sampler = fi.TokenSampler(**settings, seed=range(count) if along == "seeds" else 1)
    if along == "stream":
        tokens = text(sampler, logits, count)
    else:
        tokens = sampler(np.broadcast_to(logits, (count, 60)))
    p, counts = law(logits, **settings), np.bincount(tokens, minlength=60)
    assert not counts[p == 0].any()
    assert stats.chisquare(counts[p > 0], count * p[p > 0]).pvalue > 1e-3
    assert abs(np.corrcoef(tokens[1:], tokens[:-1])[0, 1]) < 4 / np.sqrt(count)


def test_a_position_gives_one_token_and_leaves_the_stream_alone():
    sampler = fi.TokenSampler(seed=5)
    backwards = [sampler(FLAT, position=position) for position in range(11, -1, -1)]
    sampler(FLAT, u=0.5), sampler.probs(FLAT)
    assert text(sampler).tolist() == backwards[::-1]
    assert len(set(backwards)) > 10
    assert sampler(FLAT, position=np.int32(11)) == backwards[0]


def test_rows_and_positions_have_uniforms_of_their_own():
    tokens = text(fi.TokenSampler(seed=5), np.zeros((8, 2**18), np.float32), 8)
    assert len(np.unique(tokens)) == 64


def test_a_seeded_request_ignores_its_batch():
    alone = {seed: text(fi.TokenSampler(seed=seed)) for seed in (7, 8, 2**70)}
    for seeds in ([7, 8, 2**70], (8, 7, 7, 8), np.array([8])):
        together = text(fi.TokenSampler(seed=seeds), np.tile(FLAT, (len(seeds), 1)))
        np.testing.assert_array_equal(together.T, [alone[seed] for seed in seeds])
    tokens = fi.TokenSampler(seed=[8, 7])([FLAT, FLAT], position=[9, 2])
    assert tokens.tolist() == [alone[8][9], alone[7][2]]


def test_kinds_of_seed():
    def first(seed):
        return text(fi.TokenSampler(seed=seed)).tolist()

    assert first(None) != first(None)
    assert first(np.random.SeedSequence(3)) == first(np.uint8(3)) == first(3) != first(4)
    rng = fi.default_rng(0)
    assert first(fi.default_rng(0)) == first(rng) != first(rng)


@pytest.mark.parametrize("seed", [None, 3, [None], np.random.default_rng(0)])
@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_copy_continues_the_stream(seed, clone):
    sampler = fi.TokenSampler(2, 900, logit_bias={5: 3}, order="llama.cpp", seed=seed, threads=1)
    text(sampler)
    twin = clone(sampler)
    assert repr(twin) == repr(sampler)
    np.testing.assert_array_equal(text(twin), text(sampler))


def test_everything_may_be_given_by_row():
    settings = {
        "temperature": [0, 0.5, 1, 2, 3, 4],
        "top_k": np.array([0, -1, 5, 50, 500, 10**12]),
        "top_p": (1, 0.9, 0.8, 1, 0.7, 0.99),
        "min_p": [0, 0, 0.1, 0.01, 0, 0],
        "typical_p": [1, 1, 1, 0.9, 0.5, 1],
        "repetition_penalty": [9, 1, 1.1, 1.2, 1.3, 1],
        "frequency_penalty": [0, 0.1, 0, 0.2, 0, 0.3],
        "presence_penalty": [1, 0, 0, 0.5, 0, 0],
        "logit_bias": [None, {1: 2}, {}, {7: -np.inf, 3000: 20}, {0: 1}, None],
        "seed": [0, 1, 2, 3, 4, 5],
    }
    call = {
        "history": [[0, 1], [], np.arange(50, dtype=np.uint8), (3, 3, 3), None, range(9)],
        "mask": np.random.default_rng(0).random(LOGITS.shape) < 0.8,
    }
    batch = fi.TokenSampler(**settings)
    for row, logits in enumerate(LOGITS):
        alone = fi.TokenSampler(**{name: value[row] for name, value in settings.items()})
        for source in ({"u": np.linspace(0, 1, 6)}, {"position": [5, 0, 2**62 + 1, 1, 1, 3]}):
            own = {name: value[row] for name, value in (call | source).items()}
            together = batch.sample_with_logprobs(LOGITS, 4, **call, **source)
            for field, value in zip(
                together, alone.sample_with_logprobs(logits, 4, **own), strict=True
            ):
                np.testing.assert_array_equal(field[row], value)
        own = {name: value[row] for name, value in call.items()}
        np.testing.assert_array_equal(batch.probs(LOGITS, **call)[row], alone.probs(logits, **own))


def test_a_history_may_be_any_collection():
    sampler, ids = fi.TokenSampler(repetition_penalty=2), [[0, 5], [1, 2]]
    expected = [law(LOGITS[row], history=ids[row], repetition_penalty=2) for row in (0, 1)]
    kinds = (set, collections.deque, np.uint16, lambda row: pd.Series(row, index=[9, 8]))
    for history in (pd.DataFrame(ids), pd.Series(ids), *(map(kind, ids) for kind in kinds)):
        np.testing.assert_allclose(sampler.probs(LOGITS[:2], history=history), expected, rtol=1e-11)


def test_one_bias_serves_every_row_and_is_stored_once():
    bias = dict.fromkeys(range(1, 3001), -np.inf)
    tracemalloc.start()
    sampler = fi.TokenSampler(logit_bias=bias, seed=range(200))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000
    assert not sampler(np.zeros((200, 3001))).any()


def test_a_sampler_may_be_weakly_referenced():
    sampler = fi.TokenSampler()
    assert weakref.ref(sampler)() is sampler


def test_top_n_pads_what_the_filters_dropped():
    drawn = fi.TokenSampler(top_k=2).sample_with_logprobs(np.log([1, 2, 6]), 4, u=0.1)
    assert (drawn.token, drawn.top_tokens.tolist()) == (1, [2, 1, -1, -1])
    np.testing.assert_allclose(np.exp(drawn.top_logprobs), [0.75, 0.25, 0, 0], rtol=1e-12)
    assert drawn.logprob == drawn.top_logprobs[1]


def test_threads_do_not_change_a_batch():
    batch = np.tile(LOGITS, (200, 1))
    history = np.random.default_rng(0).integers(30, size=(1200, 9))
    one, many = (
        fi.TokenSampler(top_p=0.9, repetition_penalty=2, seed=0, threads=n)(batch, history=history)
        for n in (1, 4)
    )
    np.testing.assert_array_equal(one, many)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_continues_the_stream_on_threads():
    sampler, batch = fi.TokenSampler(seed=0, threads=2), np.tile(LOGITS, (200, 1))
    sampler(batch)
    expected = sampler(batch, position=1)
    if (child := os.fork()) == 0:
        try:
            os._exit(int((sampler(batch) != expected).any()))
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def test_python_threads_share_one_stream():
    sampler, logits = fi.TokenSampler(top_p=0.9, seed=0), np.tile(LOGITS[0], 4)
    with ThreadPoolExecutor(4) as pool:
        shared = np.concatenate(list(pool.map(lambda _: text(sampler, logits, 200), range(4))))
    assert sorted(shared) == sorted(text(fi.TokenSampler(top_p=0.9, seed=0), logits, 800))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, ">f4", np.longdouble, int])
def test_any_layout_gives_the_same_law_and_is_not_changed(dtype):
    clean = LOGITS.astype(dtype)
    unaligned = np.zeros(clean.nbytes + 1, np.uint8)[1:].view(dtype).reshape(clean.shape)
    unaligned[:] = clean
    sampler = fi.TokenSampler(top_p=0.95, repetition_penalty=1.5, logit_bias={2: 1})
    call = {"history": [[0, 1, 3000]] * 6, "mask": np.arange(3001) != 4}
    expected = sampler.probs(clean.astype(float).tolist(), **call)
    backwards, spread = clean[::-1, ::-1].copy()[::-1, ::-1], np.repeat(clean, 3, 1)[:, ::3]
    for logits in (clean, np.asfortranarray(clean), backwards, spread, unaligned):
        logits.flags.writeable = False
        np.testing.assert_array_equal(sampler.probs(logits, **call), expected)
        np.testing.assert_array_equal(logits, LOGITS.astype(dtype))


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn"])
def test_the_types_of_ml_dtypes(name):
    dtype = getattr(pytest.importorskip("ml_dtypes"), name)
    logits, temperature = LOGITS.astype(dtype), np.full(6, 0.75, dtype)
    expected = [law(row, temperature=0.75, top_p=0.9) for row in logits.astype(float)]
    for layout in (logits, np.asfortranarray(logits)):
        found = fi.TokenSampler(temperature, top_p=0.9).probs(layout)
        np.testing.assert_allclose(found, expected, rtol=1e-11)


@pytest.mark.parametrize("settings", [{}, {"top_k": 40}, {"top_p": 0.99}, {"typical_p": 0.9}])
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_steady_loop_allocates_nothing_large(settings, dtype):
    logits = np.random.default_rng(0).normal(size=400_000).astype(dtype)
    call = {"history": [1, 2, 3], "mask": np.arange(200_000) % 5 > 0}
    fi.TokenSampler()(logits)
    tracemalloc.start()
    for row in (logits, logits[::2]):
        sampler = fi.TokenSampler(**settings, repetition_penalty=1.2, logit_bias={9: 1}, seed=0)
        sampler(row, **call), sampler.sample_with_logprobs(row, 5, **call)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15_000


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"temperature": -1}, ValueError, "temperature is -1"),
        ({"temperature": [1, np.inf]}, ValueError, r"temperature\[1\] is inf"),
        ({"temperature": "hot"}, TypeError, "temperature must be real"),
        ({"temperature": [[1]]}, ValueError, "temperature must be one value"),
        ({"top_k": 2.5}, ValueError, "top_k is 2.5"),
        ({"top_k": -2}, ValueError, "top_k is -2"),
        ({"top_p": np.nan}, ValueError, "top_p is nan"),
        ({"min_p": 1.5}, ValueError, "min_p is 1.5"),
        ({"typical_p": -0.1}, ValueError, "typical_p is -0.1"),
        ({"repetition_penalty": 0}, ValueError, "repetition_penalty is 0"),
        ({"presence_penalty": np.inf}, ValueError, "presence_penalty is inf"),
        ({"logit_bias": {-1: 0}}, ValueError, "id -1"),
        ({"logit_bias": [{}, {3: np.nan}]}, ValueError, r"logit_bias\[1\]\[3\] is nan"),
        ({"logit_bias": {"3": 1}}, TypeError, "logit_bias must map"),
        ({"logit_bias": np.zeros(5)}, TypeError, "logit_bias must map"),
        ({"order": "hf"}, ValueError, "order must be one of"),
        ({"seed": [1, -1]}, ValueError, r"seed\[1\] is -1"),
        ({"seed": 1.5}, TypeError, "seed must be an integer"),
        ({"seed": [1, 2], "top_k": [1, 2, 3]}, ValueError, "one length"),
        ({"threads": 0}, ValueError, "threads must be"),
        ({"order": ["top_k", "top_k"]}, ValueError, r"order\[1\] is 'top_k'"),
        ({"order": ["top_k", "nucleus"]}, ValueError, r"order\[1\] is 'nucleus'"),
        ({"order": ["top_k"], "min_p": 0.1}, ValueError, r"lacks \['min_p'\]"),
        ({"min_tokens": 3}, ValueError, "min_tokens needs stop_tokens"),
        ({"stop_tokens": [1, -2]}, ValueError, r"stop_tokens\[1\] is -2"),
        ({"bad_words": [[1], []]}, ValueError, r"bad_words\[1\] is empty"),
        ({"bad_words": "darn"}, TypeError, "bad_words must be a list of sequences"),
        ({"dry_breakers": ["\n"]}, ValueError, r"dry_breakers\[0\] must be one sequence"),
        ({"dry_base": 0.5}, ValueError, "dry_base is 0.5"),
        ({"xtc_threshold": [0.1, 2]}, ValueError, r"xtc_threshold\[1\] is 2"),
    ],
)
def test_bad_settings(settings, error, message):
    with pytest.raises(error, match=message):
        fi.TokenSampler(**settings)


def test_a_refused_sampler_leaves_the_generator_that_seeds_it():
    rng = fi.default_rng(0)
    for settings in ({"order": "hf"}, {"threads": 0}, {"top_k": [1, 2]}, {"seed": [rng, -1]}):
        with pytest.raises(ValueError, match="must"):
            fi.TokenSampler(**({"seed": [rng]} | settings))
    assert rng.random() == fi.default_rng(0).random()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ({"logits": [[0, 0], [-np.inf] * 2, [np.nan] * 2]}, ValueError, "left in row 1"),
        ({"logits": [0, 1e308], "history": [1]}, ValueError, "token 1 in row 0 overflow"),
        ({"logits": [0]}, ValueError, r"logit_bias must hold ids in \[0, 1\), but has 1"),
        ({"logits": []}, ValueError, "logits must have 1 to"),
        ({"logits": 1.0}, ValueError, "logits must have 1 to"),
        ({"logits": np.broadcast_to(0.0, 2**40)}, ValueError, "logits must have 1 to"),
        ({"logits": np.zeros((1, 1, 4))}, ValueError, "1-D or 2-D"),
        ({"logits": [1j, 2]}, TypeError, "logits must be real"),
        ({"mask": [[True] * 4, [False] * 4]}, ValueError, "left in row 1"),
        ({"mask": np.ones((3, 4), bool)}, ValueError, "mask is given for 3 rows"),
        ({"mask": np.ones(5, bool)}, ValueError, "at most 4 tokens"),
        ({"mask": np.ones(4, np.int32)}, ValueError, "packs 32 tokens"),
        ({"logits": FLAT, "mask": np.ones(4000, np.int32)}, ValueError, "packs 32 tokens"),
        ({"mask": [None, np.ones(5, bool)]}, ValueError, r"mask\[1\] must cover at most 4"),
        ({"mask": [None, True]}, ValueError, r"mask\[1\] must be 1-D or None"),
        ({"logits": FLAT, "mask": np.int32([1200, 3400, 3600])}, ValueError, "ids as allowed="),
        ({"logits": FLAT, "mask": np.arange(9, 99, dtype=np.int32)}, ValueError, "hold token ids"),
        ({"logits": FLAT, "mask": np.arange(999, dtype=np.int32)}, ValueError, "has 999 words"),
        ({"allowed": [[0], []]}, ValueError, "left in row 1"),
        ({"allowed": [1, 4]}, ValueError, r"allowed\[1\] is 4"),
        ({"prompt": [[0], [4]]}, ValueError, r"prompt\[1\]\[0\] is 4"),
        ({"top_n": [1, 2, 3]}, ValueError, "top_n is given for 3 rows"),
        ({"mask": [None] * 3}, ValueError, "mask is given for 3 rows"),
        ({"mask": np.ones(4)}, TypeError, "boolean or packed"),
        ({"history": [[0], [1, 4]]}, ValueError, r"history\[1\]\[1\] is 4"),
        ({"history": np.array([[-1], [0]])}, ValueError, r"history\[0\]\[0\] is -1"),
        ({"history": [[2**70], []]}, ValueError, r"history\[0\]\[0\] is 1180591620717411303424"),
        ({"history": [[0.5], []]}, TypeError, "must hold integers"),
        ({"history": [0, 1]}, ValueError, r"history\[0\] must be one sequence"),
        ({"history": [[0]]}, ValueError, "history must have 2 rows"),
        ({"history": itertools.repeat([0])}, ValueError, "2 rows, as logits has, but has more"),
        ({"history": 3}, TypeError, "history must have a sequence for each row"),
        ({"u": 1.5}, ValueError, "u is 1.5"),
        ({"u": [0, np.nan]}, ValueError, r"u\[1\] is nan"),
        ({"u": [0.5]}, ValueError, "u is given for 1 rows"),
        ({"position": -1}, ValueError, "position is -1"),
        ({"position": [0, 0.5]}, ValueError, r"position\[1\] is 0.5"),
        ({"position": 0, "u": 0.5}, ValueError, "not both"),
        ({"top_n": -1}, ValueError, "top_n is -1"),
    ],
)
def test_a_bad_call_is_named_and_leaves_the_stream(call, error, message):
    sampler = fi.TokenSampler(repetition_penalty=0.5, logit_bias={1: 1}, seed=0)
    twin = copy.copy(sampler)
    with pytest.raises(error, match=message):
        sampler.sample_with_logprobs(**({"logits": np.zeros((2, 4))} | call))
    np.testing.assert_array_equal(text(sampler), text(twin))


def interrupt(call):
    """Press Ctrl-C early in a call that takes minutes."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.2, _thread.interrupt_main).start()
            call()
    finally:
        signal.signal(signal.SIGINT, handler)


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_batch_and_leaves_the_stream(threads):
    sampler = fi.TokenSampler(seed=0, threads=threads)
    interrupt(lambda: sampler(np.broadcast_to(np.zeros(2**20), (10**6, 2**20))))
    np.testing.assert_array_equal(text(sampler), text(fi.TokenSampler(seed=0)))


def test_ctrl_c_stops_speculative_accept():
    laws, rng = np.broadcast_to(np.ones(2**20), (10**5, 1, 2**20)), fi.default_rng(0)
    interrupt(lambda: fi.speculative_accept(laws, laws, np.zeros((10**5, 1), int), rng))
    assert rng.random() == fi.default_rng(0).random()


def test_settings_by_row_fix_the_size_of_the_batch():
    with pytest.raises(ValueError, match="seed is given for 2 rows, but logits has 6"):
        fi.TokenSampler(seed=[1, 2])(LOGITS)


def test_sampling_does_not_import_torch():
    code = "import sys, fastinv; fastinv.TokenSampler()([0, 1]); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
