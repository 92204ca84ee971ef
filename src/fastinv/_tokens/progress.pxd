from libc.stdint cimport uint64_t

from .._kernels.tokens.recipe cimport Recipe, Turn
from .._kernels.tokens.text cimport Text
from .call cimport TOKEN, XTC_CHANCE, find_uniforms
from .engine cimport Engine


# The part of a request that threads use without the GIL.
cdef struct State:
    const Recipe* recipe
    Text text
    uint64_t key[4]
    double mu, next_mu


cdef inline void bind_state(State* state, Turn* turn, double* uniforms) noexcept nogil:
    find_uniforms(state.key, state.text.size - state.text.prompt_size, 0, uniforms)
    turn.recipe, turn.text, turn.mu = state.recipe, &state.text, state.mu
    turn.u, turn.xtc_u = uniforms[<int>TOKEN], uniforms[<int>XTC_CHANCE]


cdef class Progress:
    cdef State state
    cdef Engine engine
    cdef list output  # the same ids as the text's, for readers that do not hold the request
    cdef list earlier_mus  # under mirostat, the one before each token of the output
    cdef size_t is_held

    cdef bint try_to_hold(self) noexcept
    cdef int hold(self) except -1
    cdef void release(self) noexcept
    cdef int push(self, Py_ssize_t token, double mu) except -1
    cdef int keep_first(self, Py_ssize_t count) except -1
