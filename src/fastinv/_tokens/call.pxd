cimport numpy as cnp
from libc.stdint cimport int32_t, int64_t, uint64_t

from .._driver.parallel cimport Task, Worker
from .._kernels.bits.stream cimport threefry, word_to_uniform
from .._kernels.tokens.candidates cimport Candidates
from .._kernels.tokens.recipe cimport Turn
from .._kernels.tokens.text cimport Text
from .inputs cimport IdLists, Masks, Rows


cdef enum Purpose:
    DRAW
    DRAW_WITH_LOGPROBS
    PROBABILITIES
    SCORE

# The uniforms of a position are for:
cdef enum:
    TOKEN
    XTC_CHANCE
    ACCEPTANCE
    REPLACEMENT


cdef inline void find_uniforms(
    const uint64_t* key, uint64_t position, uint64_t row, double* uniforms
) noexcept nogil:
    # The last word keeps these apart from the states of a Generator with the same seed.
    cdef uint64_t[4] counter = [position, row, 0, 1], words
    cdef int i
    threefry(key, counter, words)
    for i in range(4):
        uniforms[i] = word_to_uniform(words[i])


cdef class Call(Task):
    cdef list owners
    cdef Rows logits
    cdef Masks masks
    cdef IdLists allowed
    cdef bint is_batch, is_raw, has_bad_row
    cdef int threads
    cdef Purpose purpose

    cdef cnp.ndarray token_array
    cdef int64_t only_token
    cdef int64_t* tokens  # -1 for a bad row
    # Only those of the call's purpose are set:
    cdef double* probabilities
    cdef double* logprobs
    cdef const int64_t* top_n
    cdef Py_ssize_t top_width
    cdef int64_t* top_tokens
    cdef double* top_logprobs
    cdef const int32_t* scored
    cdef int64_t* ranks
    cdef double* entropies

    cdef int open(self, logits, mask, str mask_name, allowed) except -1
    cdef cnp.ndarray output(self, Py_ssize_t width, int type_number)
    cdef const void* each_row(self, str name, value, int type_number) except NULL
    cdef int execute(self) except -1
    cdef int bind(self, Py_ssize_t row, Turn* turn, Text* spare) except -1 nogil
    cdef void note(self, Py_ssize_t row, const Turn* turn) noexcept nogil
    cdef str describe_large_id(self, Py_ssize_t row)
    cdef int work(self, Worker* worker) except -1 nogil
    cdef int64_t serve(self, Candidates* c, Turn* turn, Py_ssize_t row) noexcept nogil
    cdef int open_row(self, Py_ssize_t row, Turn* turn, Text* spare) except -1 nogil
    cdef str describe_row(self, Py_ssize_t row)


cdef int index_text(const Turn* turn, Py_ssize_t tokens) except -1 nogil
cdef str describe_fault(Candidates* c, const Turn* turn, str where)
