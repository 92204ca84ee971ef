"""The accept-or-resample step of speculative decoding.

Leviathan, Kalman and Matias, "Fast inference from transformers via speculative decoding", 2023.
"""

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t

from .._driver.conversion cimport to_ndarray
from .._driver.source cimport Source
from .._kernels.tokens.logits cimport Format, Row, first_outside, open_row, read_logit
from .._kernels.tokens.residual cimport draw_excess, total_probability
from .inputs cimport Rows, as_reals, row_of, rows_of
from .workspace cimport Workspace, borrow, give_back

import numpy as np

from .._driver.seeds import source_for

cnp.import_array()


@cython.final
cdef class Laws:
    """One model's probabilities, by sequence, step and token."""

    cdef str name
    cdef tuple shape  # as given
    cdef cnp.ndarray array
    cdef Format format
    cdef Workspace* workspace
    cdef Py_ssize_t sequences, steps, tokens
    cdef cnp.ndarray totals

    def __cinit__(self, probabilities, str name):
        array = as_reals(probabilities, name, &self.format)
        if array.ndim > 3:
            raise ValueError(f"{name} must have at most 3 axes, but has {array.ndim}")
        self.name, self.shape = name, (<object>array).shape
        self.array = array[(None,) * (3 - array.ndim)]
        self.sequences, self.steps, self.tokens = (<object>self.array).shape
        self.totals = np.empty(self.sequences * self.steps)
        self.workspace = borrow(self.tokens)

    def __dealloc__(self):
        if self.workspace:
            give_back(self.workspace)

    cdef const Row* open(self, Py_ssize_t sequence, Py_ssize_t step) noexcept:
        cdef Rows rows = rows_of(self.array, self.format)
        rows.first.data += step * self.array.strides[1]
        open_row(&self.workspace.law.row, row_of(&rows, sequence))
        return &self.workspace.law.row

    cdef double* total(self, Py_ssize_t sequence, Py_ssize_t step) noexcept:
        return <double*>self.totals.data + sequence * self.steps + step

    cdef str label(self, sequence, step, token):
        index = (sequence, step, token)[3 - len(self.shape):]
        return f"{self.name}[{', '.join(map(str, index))}]"

    cdef double add_up(self, Py_ssize_t sequence, Py_ssize_t step) except -1:
        """Check a row, and note its total."""
        cdef const Row* row = self.open(sequence, step)
        cdef double total
        PyErr_CheckSignals()
        with nogil:
            total = total_probability(row)
        if 1e-100 < total < 1e100:  # so that ratios of totals are finite
            self.total(sequence, step)[0] = total
            return total
        cdef Py_ssize_t token = first_outside(row, 0)
        if token < 0:
            raise ValueError(
                f"each row of {self.name} must have a sum between 1e-100 and 1e100, "
                f"but {self.label(sequence, step, ':')} sums to {total}"
            )
        raise ValueError(
            f"{self.name} must be finite and >= 0, "
            f"but {self.label(sequence, step, token)} is {read_logit(row, token)}"
        )


cdef cnp.ndarray checked_tokens(Laws target, Laws draft, tokens):
    cdef cnp.ndarray given = to_ndarray(tokens)
    cdef tuple shape = (<object>given).shape
    if not (
        draft.shape == (*shape, target.tokens)
        and len(target.shape) == len(draft.shape)
        and target.sequences == draft.sequences
        and 0 <= target.steps - draft.steps <= 1
    ):
        raise ValueError(
            "for tokens of shape (..., K), draft_probs must have shape (..., K, V) and "
            "target_probs (..., K, V) or (..., K + 1, V), "
            f"but the three are {shape}, {draft.shape} and {target.shape}"
        )
    if cnp.PyArray_SIZE(given) and not cnp.PyArray_ISINTEGER(given):
        raise TypeError(f"tokens must hold integers, but has dtype {given.dtype}")
    return given.astype(np.int64, order="C")


cdef int check_sequence(Laws target, Laws draft, Py_ssize_t sequence, const int64_t* ids) except -1:
    cdef Py_ssize_t step
    for step in range(target.steps):
        target.add_up(sequence, step)
    for step in range(draft.steps):
        draft.add_up(sequence, step)
        if not 0 <= ids[step] < draft.tokens:
            raise ValueError(
                f"tokens must hold ids in [0, {draft.tokens}), "
                f"but the one for {draft.label(sequence, step, ':')} is {ids[step]}"
            )
        if read_logit(&draft.workspace.law.row, ids[step]) == 0:
            raise ValueError(
                "tokens must be drawn from draft_probs, "
                f"but {draft.label(sequence, step, ids[step])} is 0"
            )
    return 0


cdef Py_ssize_t verify(
    Laws target, Laws draft, Py_ssize_t sequence, const int64_t* ids, Source source, int64_t* out
) except -1:
    """Write the tokens that a sequence emits, and return their number."""
    cdef const Row* p
    cdef const Row* q = NULL
    cdef double factor = 0, u
    cdef Py_ssize_t accepted = 0, step
    # A sequence always takes K + 1 uniforms, so that its outcome does not shift the others'.
    for step in range(draft.steps):
        u = source.uniform()
        if accepted == step:
            p, q = target.open(sequence, step), draft.open(sequence, step)
            factor = target.total(sequence, step)[0] / draft.total(sequence, step)[0]
            if u * factor * read_logit(q, ids[step]) < read_logit(p, ids[step]):
                out[step], factor = ids[step], 0
                accepted += 1
    u = source.uniform()
    if accepted == target.steps:
        return accepted
    p = target.open(sequence, accepted)
    with nogil:
        out[accepted] = draw_excess(p, q, factor, u, target.workspace.law.masses)
    return accepted + 1


def speculative_accept(target_probs, draft_probs, tokens, rng=None):
    """Accept a draft model's tokens or replace one, so that the result follows the target model.

    `tokens` holds K ids, and `draft_probs` the (K, V) laws that they were drawn from.
    `target_probs` is (K, V) or (K + 1, V). Each row is divided by its sum.

    Return the tokens to emit: those accepted, then a replacement for the first one rejected.
    If none is rejected and `target_probs` has the extra row, a draw from it comes last.
    With a batch axis in front, return a row for each sequence, padded with -1.
    For one token and two laws of shape (V,), return an int.
    """
    cdef Laws target = Laws(target_probs, "target_probs"), draft = Laws(draft_probs, "draft_probs")
    cdef cnp.ndarray drafted = checked_tokens(target, draft, tokens)
    cdef cnp.ndarray emitted = np.full((target.sequences, target.steps), -1, np.int64)
    cdef const int64_t* ids = <const int64_t*>drafted.data
    cdef int64_t* out = <int64_t*>emitted.data
    cdef Source source = source_for(rng)
    cdef Py_ssize_t count = 0, i
    for i in range(target.sequences):
        check_sequence(target, draft, i, ids + i * draft.steps)
    for i in range(target.sequences):
        PyErr_CheckSignals()
        count = verify(target, draft, i, ids + i * draft.steps, source, out + i * target.steps)
    if drafted.ndim == 0:
        return out[0]
    return emitted[0, :count] if drafted.ndim == 1 else emitted
