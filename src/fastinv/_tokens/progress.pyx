"""How far a request has come, and the call that moves many requests by a token each.

Whoever changes a request, or reads its native text, holds it first. A second thread that tries gets
an error, since the order of two such calls would decide the text.
"""

cimport cython
cimport numpy as cnp
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport int32_t

from .._kernels.tokens.recipe cimport Turn
from .._kernels.tokens.text cimport Ids, Text, append, free_text, reserve, start_text, truncate
from .._kernels.vector.intrinsics cimport RELEASE, atomic_store, compare_and_swap
from .call cimport DRAW, DRAW_WITH_LOGPROBS, Call
from .engine cimport Engine
from .inputs cimport as_ids, check_rows, ids_of, with_rows

import operator

from . import settings

cnp.import_array()

cdef str IN_USE = "the request is in use by another call: each text has one next token"


@cython.final
cdef class Progress:
    def __cinit__(self, Engine engine not None, prompt, seed):
        if engine.rows >= 0:
            raise ValueError(f"a request is one text, but {engine.by_row} is given by row")
        self.engine, self.output, self.earlier_mus = engine, [], []
        self.state.recipe = engine.recipes.at(0)
        self.state.mu = 2 * self.state.recipe.numbers.mirostat_tau
        ids = as_ids(() if prompt is None else prompt, "prompt")
        start_text(&self.state.text, ids_of(ids))
        if seed is None:
            engine.new_key(self.state.key)
        else:
            self.state.key = settings.key(settings.take_entropy(settings.one_seed(seed, "seed")))

    def __dealloc__(self):
        free_text(&self.state.text)

    cdef bint try_to_hold(self) noexcept:
        return compare_and_swap(&self.is_held, False, True)

    cdef int hold(self) except -1:
        if not self.try_to_hold():
            raise RuntimeError(IN_USE)
        return 0

    cdef void release(self) noexcept:
        atomic_store(&self.is_held, False, RELEASE)

    cdef int push(self, Py_ssize_t token, double mu) except -1:
        cdef int32_t narrow = token
        append(&self.state.text, Ids(&narrow, 1))
        self.output.append(token)
        if self.state.recipe.numbers.mirostat_tau:
            self.earlier_mus.append(self.state.mu)
            self.state.mu = mu
        return 0

    cdef int keep_first(self, Py_ssize_t count) except -1:
        truncate(&self.state.text, self.state.text.prompt_size + count)
        if count < len(self.earlier_mus):
            self.state.mu = self.earlier_mus[count]
        del self.output[count:], self.earlier_mus[count:]
        return 0

    @property
    def tokens(self):
        return self.output.copy()

    @property
    def key(self):
        return self.state.key

    def extend(self, ids):
        cdef list tokens = as_ids(ids, "ids").tolist()
        self.hold()
        try:
            reserve(&self.state.text, len(tokens))
            for token in tokens:
                self.push(token, self.state.mu)
        finally:
            self.release()

    def rewind(self, count):
        count = operator.index(count)
        self.hold()
        try:
            if not 0 <= count <= len(self.output):
                raise ValueError(
                    f"n must be in [0, {len(self.output)}], the output's length, but is {count}"
                )
            self.keep_first(len(self.output) - count)
        finally:
            self.release()

    def save(self):
        cdef Py_ssize_t i
        self.hold()
        try:
            return {
                "prompt": [self.state.text.ids[i] for i in range(self.state.text.prompt_size)],
                "tokens": self.tokens,
                "key": self.key,
                "mus": [*self.earlier_mus, self.state.mu],
            }
        finally:
            self.release()

    def restore(self, dict saved):
        """Finish a copy that has the saved prompt, and that no other thread has seen."""
        self.extend(saved["tokens"])
        self.state.key = saved["key"]
        *earlier_mus, self.state.mu = saved["mus"]
        self.earlier_mus = earlier_mus


def call_requests(list requests, logits, mask, str mask_name, allowed):
    cdef RequestCall call = RequestCall.__new__(RequestCall)
    cdef Progress request
    cdef Py_ssize_t row
    call.open(logits, mask, mask_name, allowed)
    check_rows("requests", len(requests), call.logits.count)
    call.requests, call.states = requests, <State**>PyMem_Calloc(len(requests), sizeof(State*))
    if not call.states:
        raise MemoryError
    for row, request in enumerate(requests):
        call.states[row] = &request.state
        if 0 < request.engine.threads and not 0 < call.threads < request.engine.threads:
            call.threads = request.engine.threads
    return call


@cython.final
cdef class RequestCall(Call):
    cdef list requests
    cdef State** states

    def __dealloc__(self):
        PyMem_Free(self.states)

    cdef int execute(self) except -1:
        cdef Progress request
        cdef Py_ssize_t held = 0, row
        try:
            for request in self.requests:
                if not request.try_to_hold():
                    raise self.refusal_of(request)
                held += 1
                reserve(&request.state.text, 1)
            Call.execute(self)
            if self.purpose == DRAW or self.purpose == DRAW_WITH_LOGPROBS:
                for row, request in enumerate(self.requests):
                    request.push(self.tokens[row], request.state.next_mu)
        finally:
            for row in range(held):
                (<Progress>self.requests[row]).release()
        return 0

    cdef refusal_of(self, Progress request):
        rows = [row for row, each in enumerate(self.requests) if each is request]
        if len(rows) == 1:
            return with_rows(RuntimeError(IN_USE), rows)
        return with_rows(ValueError(f"requests must differ, but rows {rows} are the same"), rows)

    cdef int bind(self, Py_ssize_t row, Turn* turn, Text* spare) except -1 nogil:
        cdef double[4] uniforms
        bind_state(self.states[row], turn, uniforms)
        return 0

    cdef void note(self, Py_ssize_t row, const Turn* turn) noexcept nogil:
        self.states[row].next_mu = turn.mu

    cdef str describe_large_id(self, Py_ssize_t row):
        cdef Progress request = self.requests[row]
        return request.engine.recipes.describe_large_id(0, self.logits.first.size)
