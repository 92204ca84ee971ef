"""The default bit generator against a plain model of its two published algorithms."""

import copy
import itertools
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import fastinv as fi

pytestmark = pytest.mark.kernels

MASK = 2**64 - 1
LANES, SEGMENT = 16, 16384
ROTATIONS = [(14, 16), (52, 57), (23, 40), (5, 37), (25, 33), (46, 12), (58, 22), (32, 32)]


def rotate(x, by):
    return (x << by | x >> 64 - by) & MASK


def threefry(key, counter):
    schedule = [*key, 0x1BD11BDAA9FC1A22 ^ key[0] ^ key[1] ^ key[2] ^ key[3]]
    a, b, c, d = ((x + k) & MASK for x, k in zip(counter, key, strict=True))
    for done in range(1, 21):
        first, second = ROTATIONS[(done - 1) % 8]
        a, c = (a + b) & MASK, (c + d) & MASK
        b, d = rotate(d, second) ^ c, rotate(b, first) ^ a
        if done % 4 == 0:
            s = done // 4
            a, b, c, d = ((x + schedule[(s + i) % 5]) & MASK for i, x in enumerate((a, b, c, d)))
            d = (d + s) & MASK
    return [a, b, c, d]


def xoshiro(a, b, c, d):
    while True:
        yield (rotate((a + d) & MASK, 23) + a) & MASK
        a, b, c, d = a ^ d ^ b, b ^ c ^ a, c ^ a ^ (b << 17 & MASK), rotate(d ^ b, 45)


def model(seed, position, count):
    key = np.random.SeedSequence(seed).generate_state(4, np.uint64).tolist()

    def words():
        for segment in itertools.count(position // SEGMENT):
            segment %= 2**128 // SEGMENT
            counters = ([lane, segment & MASK, segment >> 64, 0] for lane in range(LANES))
            lanes = [xoshiro(*threefry(key, counter)) for counter in counters]
            yield from (next(lanes[i % LANES]) for i in range(SEGMENT))

    skip = position % SEGMENT
    return np.array(list(itertools.islice(words(), skip, skip + count)), dtype=np.uint64)


def uniforms(words):
    return ((words >> np.uint64(12)) + 0.5) / 2**52


def test_the_model_gives_the_published_answers():
    # From Random123's kat_vectors, and from the reference xoshiro256++ at state 1, 2, 3, 4.
    zeros = [0x09218EBDE6C85537, 0x55941F5266D86105, 0x4BD25E16282434DC, 0xEE29EC846BD2E40B]
    assert threefry([0] * 4, [0] * 4) == zeros
    assert threefry([MASK] * 4, [MASK] * 4)[:2] == [0x29C24097942BBA1B, 0x0371BBFB0F6F4E11]
    words = list(itertools.islice(xoshiro(1, 2, 3, 4), 10))
    assert words[:3] == [41943041, 58720359, 3588806011781223]
    assert words[9] == 10450023813501588000


@pytest.mark.parametrize(
    "position", [0, 5, SEGMENT - 3, 2**40 + 1001, 2**64 - 100, 2**100 + 7, 2**128 - 20]
)
def test_words_match_the_model(position):
    expected = model(7, position, SEGMENT + 700)
    raw = fi.Xoshiro256x16(7).advance(position).random_raw(expected.size)
    np.testing.assert_array_equal(raw, expected)
    drawn = fi.Generator(fi.Xoshiro256x16(7).advance(position)).random(expected.size)
    np.testing.assert_array_equal(drawn, uniforms(expected))


def test_any_mix_of_calls_reads_one_stream():
    expected = uniforms(model(3, 0, 60_000))
    rng, script = fi.default_rng(3), np.random.default_rng(0)
    numpys = np.random.Generator(rng.bit_generator)
    at = 0
    while at < 55_000:
        size = int(script.choice([1, 2, 7, 16, 63, 64, 65, 255, 256, 257, 1000, 4099]))
        how = script.integers(5)
        if how == 0:
            back = min(size, at) * int(script.integers(2))
            rng.bit_generator.advance(-back or size)
            at += -back or size
            continue
        draw = [rng.random, numpys.random, lambda n: rng.uniform(size=n)]
        got = draw[how - 1](size) if how < 4 else [rng.random() for _ in range(size)]
        np.testing.assert_array_equal(got, expected[at : at + size])
        at += size
        assert rng.bit_generator.state["state"]["position"] == at


def test_state_survives_json_pickle_and_copy():
    bits = fi.Xoshiro256x16(1).advance(2**70)
    bits.random_raw(21)
    restored = fi.Xoshiro256x16(2)
    restored.random_raw(3)
    restored.state = json.loads(json.dumps(bits.state))
    for twin in (restored, pickle.loads(pickle.dumps(bits)), copy.deepcopy(bits)):
        assert type(twin) is fi.Xoshiro256x16
        np.testing.assert_array_equal(twin.random_raw(100), model(1, 2**70 + 21, 100))


def test_a_pickle_from_the_first_release_continues_its_stream():
    rng = pickle.loads((Path(__file__).parent / "data/generator-0.1.pickle").read_bytes())
    assert type(rng) is fi.Generator
    assert rng.threads == 3
    np.testing.assert_array_equal(rng.random(50), uniforms(model(2027, 1234, 50)))
    assert rng.spawn(1)[0].random() == fi.default_rng(2027).spawn(3)[2].random()


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"bit_generator": "PCG64"}, ValueError, "PCG64"),
        ({"version": 2}, ValueError, "version must be 1, but is 2"),
        ({"state": {"key": [1, 2, 3], "position": 0}}, ValueError, "four words"),
        ({"state": {"key": [1, 2, 3, 2**64], "position": 0}}, ValueError, "four words"),
        ({"state": {"key": [1, 2, 3, 4], "position": -1}}, ValueError, "position"),
        ({"state": {"key": [1, 2, 3, 4], "position": 0.5}}, TypeError, "integer"),
    ],
)
def test_a_bad_state_is_refused_and_changes_nothing(change, error, message):
    bits = fi.Xoshiro256x16(1)
    before = bits.state
    with pytest.raises(error, match=message):
        bits.state = before | change
    assert bits.state == before


def test_jumped_copies_and_leaves_the_original():
    bits = fi.Xoshiro256x16(4).advance(9)
    np.testing.assert_array_equal(bits.jumped(3).random_raw(40), model(4, 9 + 3 * 2**64, 40))
    np.testing.assert_array_equal(bits.random_raw(40), model(4, 9, 40))
    children = [twin.spawn(1)[0].random_raw() for twin in (bits.jumped(), bits.jumped(), bits)]
    assert children[0] == children[1] != children[2]


def test_spawn_follows_the_seed_sequence():
    seeds = np.random.SeedSequence(8).spawn(3)
    for child, seed in zip(fi.Xoshiro256x16(8).spawn(3), seeds, strict=True):
        assert child.state["state"]["key"] == seed.generate_state(4, np.uint64).tolist()


def test_numpy_interfaces_use_one_word_a_draw():
    bits, words = fi.Xoshiro256x16(6), model(6, 0, 3)
    interface = bits.ctypes
    assert interface.next_uint64(interface.state) == words[0]
    assert interface.next_uint32(interface.state) == int(words[1]) >> 32
    assert interface.next_double(interface.state) == uniforms(words)[2]


@pytest.mark.parametrize("pool_size", [4, 5, 8, 11])
def test_the_key_is_what_the_seed_sequence_generates(pool_size):
    for seed in np.random.SeedSequence(2**100 + 7, pool_size=pool_size).spawn(20):
        key = fi.Xoshiro256x16(seed).state["state"]["key"]
        assert key == seed.generate_state(4, np.uint64).tolist()
