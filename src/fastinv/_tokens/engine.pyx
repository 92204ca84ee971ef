"""A sampler's compiled settings, keys and stream, and its calls, which are given their texts."""

cimport cython
cimport numpy as cnp
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport int64_t, uint64_t

from .._kernels.bits.stream cimport threefry
from .._kernels.tokens.recipe cimport Turn
from .._kernels.tokens.text cimport Text, append, start_text
from .._kernels.vector.intrinsics cimport (
    ACQUIRE, RELEASE, atomic_load, atomic_store, compare_and_swap, fetch_and_add,
)
from .call cimport DRAW, DRAW_WITH_LOGPROBS, TOKEN, XTC_CHANCE, Call, find_uniforms
from .inputs cimport IdLists, as_id_lists, check_rows
from .recipes cimport Recipes

from .._driver.threads import checked_threads
from . import settings

cnp.import_array()


@cython.final
cdef class Engine:
    def __cinit__(self, dict arguments, seed, threads):
        seed = settings.seeds(seed)
        self.recipes, self.threads = Recipes(arguments), checked_threads(threads)
        self.by_row, self.rows = "", -1
        if self.recipes.count >= 0 or type(seed) is list:
            self.by_row, self.rows = settings.row_count(arguments | {"seed": seed})
        self.keys = <uint64_t*>PyMem_Calloc(len(seed) if type(seed) is list else 1, 32)
        if not self.keys:
            raise MemoryError
        # Last, so that a refused argument does not advance a generator.
        self.seed = settings.take_entropy(seed)

    def __dealloc__(self):
        PyMem_Free(self.keys)

    @property
    def reads_text(self):
        return any([self.recipes.at(row).reads_text for row in range(abs(self.recipes.count))])

    @property
    def counters(self):
        """How many positions of the stream, and how many keys for requests, are taken."""
        return atomic_load(&self.next_position, ACQUIRE), atomic_load(&self.next_request, ACQUIRE)

    @counters.setter
    def counters(self, counters):
        self.next_position, self.next_request = counters

    cdef int prepare_keys(self) except -1:
        # Late, since a sampler that serves only seeded requests needs none. Threads that race
        # here write the same words.
        cdef Py_ssize_t i = 0
        if not atomic_load(&self.has_keys, ACQUIRE):
            for seed in self.seed if type(self.seed) is list else [self.seed]:
                for word in settings.key(seed):
                    self.keys[i] = word
                    i += 1
            atomic_store(&self.has_keys, True, RELEASE)
        return 0

    cdef int new_key(self, uint64_t* key) except -1:
        """Write the key of the next request that has no seed."""
        self.prepare_keys()
        # The last word keeps these apart from the words that become uniforms.
        cdef uint64_t[4] counter = [fetch_and_add(&self.next_request, 1), 0, 0, 2]
        threefry(self.keys, counter, key)
        return 0

    def take_key(self):
        cdef uint64_t[4] key
        self.new_key(key)
        return key

    def call(self, logits, prompt, history, mask, allowed, position, u, /):
        cdef SamplerCall call = SamplerCall.__new__(SamplerCall)
        call.open(logits, mask, "mask", allowed)
        cdef Py_ssize_t rows = call.logits.count if call.is_batch else -1
        if self.rows >= 0:
            check_rows(self.by_row, self.rows, call.logits.count)
        call.engine, call.recipes, call.threads = self, self.recipes, self.threads
        call.has_row_seeds = type(self.seed) is list
        call.prompts = as_id_lists(prompt, "prompt", rows, call.logits.first.size, True)
        call.histories = as_id_lists(history, "history", rows, call.logits.first.size, False)
        call.choose_uniforms(position, u)
        return call


@cython.final
cdef class SamplerCall(Call):
    cdef Engine engine
    cdef Recipes recipes
    cdef IdLists prompts, histories
    cdef bint has_row_seeds, follows_stream
    # A row's uniform comes from the first of these that is set:
    cdef const double* uniforms
    cdef double u  # unless negative
    cdef const int64_t* positions
    cdef uint64_t position

    cdef int choose_uniforms(self, position, u) except -1:
        self.u = -1
        if position is not None and u is not None:
            raise ValueError("give position or u, not both")
        if isinstance(u, float) and 0 <= <double>u <= 1:
            self.u = u
        elif u is not None:
            self.uniforms = <const double*>self.each_row("u", u, cnp.NPY_FLOAT64)
        elif type(position) is int and 0 <= position < 2**63:
            self.position = position
        elif position is not None:
            self.positions = <const int64_t*>self.each_row("position", position, cnp.NPY_INT64)
        else:
            self.follows_stream = True
        return 0

    cdef int execute(self) except -1:
        if self.recipes.has_mirostat and not (self.is_raw and self.scored):
            raise ValueError("mirostat_tau needs the state of a text: draw from sampler.request()")
        if self.purpose != DRAW and self.purpose != DRAW_WITH_LOGPROBS:
            self.u = 0
            return Call.execute(self)
        self.engine.prepare_keys()
        if not self.follows_stream:
            return Call.execute(self)
        self.position = fetch_and_add(&self.engine.next_position, 1)
        try:
            return Call.execute(self)
        except BaseException:
            # This fails if another thread has drawn since.
            compare_and_swap(&self.engine.next_position, self.position + 1, self.position)
            raise

    cdef int bind(self, Py_ssize_t row, Turn* turn, Text* spare) except -1 nogil:
        cdef double[4] uniforms
        turn.recipe, turn.text, turn.mu = self.recipes.at(row), spare, 0
        if turn.recipe.reads_text:
            start_text(spare, self.prompts.at(row))
            append(spare, self.histories.at(row))
        if self.uniforms or self.u >= 0:
            turn.u, turn.xtc_u = self.uniforms[row] if self.uniforms else self.u, -1
            return 0
        find_uniforms(
            self.engine.keys + (4 * row if self.has_row_seeds else 0),
            <uint64_t>self.positions[row] if self.positions else self.position,
            0 if self.has_row_seeds else row,
            uniforms,
        )
        turn.u, turn.xtc_u = uniforms[<int>TOKEN], uniforms[<int>XTC_CHANCE]
        return 0

    cdef str describe_large_id(self, Py_ssize_t row):
        return self.recipes.describe_large_id(row, self.logits.first.size)
