"""The default bit generator, as a numpy BitGenerator."""

cimport cython
from libc.stdint cimport uint32_t, uint64_t
from numpy.random cimport BitGenerator

from ._kernels.bits.stream cimport Stream, next_word, seek, tell, word_to_uniform
from ._kernels.free_threading cimport FREE_THREADED
from ._kernels.vector.intrinsics cimport uint128

import operator
import threading

import numpy as np
from numpy.random.bit_generator import ISeedSequence

STATE_VERSION = 1


@cython.final
cdef class StreamLock:
    """A re-entrant lock that counts its holders and waiters.

    While the count is 0, code that keeps the GIL may use the stream without taking the lock.
    Where there is no GIL, the count is always 1.
    """

    def __init__(self):
        inner = threading.RLock()
        self.acquire_inner, self.release_inner = inner.acquire, inner.release
        self.claims = FREE_THREADED

    cdef int take(self) except -1:
        count_claims(self, 1)
        try:
            self.acquire_inner()
        except BaseException:
            count_claims(self, -1)
            raise
        return 0

    cdef int drop(self) except -1:
        self.release_inner()
        count_claims(self, -1)
        return 0

    def acquire(self, blocking=True, timeout=-1):
        cdef bint acquired = False
        count_claims(self, 1)
        try:
            acquired = self.acquire_inner(blocking, timeout)
        finally:
            count_claims(self, acquired - 1)
        return acquired

    def release(self):
        self.drop()

    def __enter__(self):
        self.take()
        return True

    def __exit__(self, kind, error, traceback):
        self.drop()


cdef inline void count_claims(StreamLock lock, int change) noexcept:
    if not FREE_THREADED:
        lock.claims += change


cdef uint64_t next_uint64(void* stream) noexcept nogil:
    return next_word(<Stream*>stream)


cdef uint32_t next_uint32(void* stream) noexcept nogil:
    return next_word(<Stream*>stream) >> 32


cdef double next_double(void* stream) noexcept nogil:
    return word_to_uniform(next_word(<Stream*>stream))


cdef uint128 to_position(words):
    cdef uint64_t low = words & 0xFFFFFFFFFFFFFFFF, high = words >> 64 & 0xFFFFFFFFFFFFFFFF
    return <uint128>high << 64 | low


cdef int restart(Stream* stream, list key, uint128 position) except -1:
    stream.key = key
    stream.seeded = False
    seek(stream, position)
    return 0


cdef list key_from(seed):
    """Return `seed.generate_state(4, np.uint64)`, which numpy keeps fixed, but is slow to call."""
    if type(seed) is not np.random.SeedSequence:
        return seed.generate_state(4, np.uint64).tolist()
    cdef list pool = seed.pool.tolist()
    cdef uint64_t[4] key = [0, 0, 0, 0]
    cdef uint32_t factor = 0x8B51F9DDU, half
    cdef int i
    for i in range(8):
        half = <uint32_t>pool[i % len(pool)] ^ factor
        factor *= 0x58F38DEDU
        half *= factor
        key[i // 2] |= <uint64_t>(half ^ half >> 16) << 32 * (i % 2)
    return key


cdef class Xoshiro256x16(BitGenerator):
    """Xoshiro256x16(seed=None)
--

Sixteen interleaved xoshiro256++ lanes, seeded anew by Threefry every 16,384 words.

    The stream is 2**128 words long, and every draw from numpy's interface uses one word.

    Parameters
    ----------
    seed : None, int, array of ints or SeedSequence
        None takes entropy from the operating system.

    Examples
    --------
    >>> fi.Generator(fi.Xoshiro256x16(7)).random() == fi.default_rng(7).random()
    True
    """

    def __init__(self, seed=None):
        # A second call reseeds. Generators hold the lock and the pointers, so those must survive.
        if type(seed) is int or not isinstance(seed, ISeedSequence):  # the ABC's test is slow
            seed = np.random.SeedSequence(seed)
        key, lock = key_from(seed), self.lock or StreamLock()
        with lock:
            BitGenerator.__init__(self, seed)
            self.lock = lock
            self._bitgen.state = &self.stream
            self._bitgen.next_uint64 = self._bitgen.next_raw = next_uint64
            self._bitgen.next_uint32 = next_uint32
            self._bitgen.next_double = next_double
            restart(&self.stream, key, 0)

    @property
    def state(self):
        """The four key words and the number of words drawn, as plain Python values."""
        with self.lock:
            low, high = <uint64_t>tell(&self.stream), <uint64_t>(tell(&self.stream) >> 64)
            state = {"key": list(self.stream.key), "position": int(high) << 64 | int(low)}
        return {"bit_generator": "Xoshiro256x16", "version": STATE_VERSION, "state": state}

    @state.setter
    def state(self, value):
        if not isinstance(value, dict):
            raise TypeError(f"state must be a dict, but is a {type(value).__name__}")
        if value.get("bit_generator") != "Xoshiro256x16":
            raise ValueError(f"state must be for Xoshiro256x16, not {value.get('bit_generator')!r}")
        if value.get("version") != STATE_VERSION:
            raise ValueError(f"state version must be 1, but is {value.get('version')!r}")
        key = [operator.index(word) for word in value["state"]["key"]]
        position = operator.index(value["state"]["position"])
        if len(key) != 4 or min(key) < 0 or max(key) >> 64:
            raise ValueError(f"state key must be four words in [0, 2**64), but is {key}")
        if position >> 128:
            raise ValueError(f"state position must be in [0, 2**128), but is {position}")
        with self.lock:
            restart(&self.stream, key, to_position(position))

    def advance(self, delta):
        """Skip `delta` words, or go back if it is negative, in constant time. Return self.

        Parameters
        ----------
        delta : int

        Examples
        --------
        >>> tenth = fi.default_rng(7).random(10)[9]
        >>> print(fi.Generator(fi.Xoshiro256x16(7).advance(9)).random() == tenth)
        True
        """
        cdef uint128 words = to_position(operator.index(delta))
        with self.lock:
            seek(&self.stream, tell(&self.stream) + words)
        return self

    def jumped(self, jumps=1):
        """Return a copy that is `jumps` times 2**64 words ahead.

        Parameters
        ----------
        jumps : int

        Examples
        --------
        >>> fi.Xoshiro256x16(7).jumped(3).state["state"]["position"] == 3 * 2**64
        True
        """
        twin = type(self)(self._seed_seq)  # a new sequence would take longer than all the rest
        twin.state = self.state
        twin.advance(operator.index(jumps) << 64)
        # Seeded by its state, so that what it spawns is reproducible and its own.
        state = twin.state["state"]
        (<BitGenerator>twin)._seed_seq = np.random.SeedSequence([*state["key"], state["position"]])
        return twin

    def __reduce__(self):
        return type(self), (0,), (self.state, self._seed_seq)
