"""The accept-or-resample step of speculative decoding, on probabilities.

Leviathan, Kalman and Matias, "Fast inference from transformers via speculative decoding", 2023.
"""

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t

from .._driver.conversion cimport as_array, to_ndarray
from .._driver.source cimport Source
from .._kernels.tokens.logits cimport FLOAT64, Format, Row, first_outside, open_row, read_logit
from .._kernels.tokens.residual cimport Excess, draw_excess, total_probability
from .inputs cimport Rows, as_rows, row_of, rows_of
from .workspace cimport Workspace, borrow, give_back

import numpy as np

from .._driver.errors import refusal, require
from .._driver.seeds import source_for
from .._kernels.float_mode import in_default_mode

cnp.import_array()

cdef double LARGEST_TOTAL = 1e100  # of a row, and 1 over the least, so that ratios are finite
cdef tuple GENERATORS = (np.random.Generator, np.random.BitGenerator, np.random.RandomState)


@cython.final
cdef class Laws:
    """One model's probabilities, by sequence, step and token."""

    cdef str name
    cdef int axes  # as given
    cdef list parts  # one 3-D array, or a 2-D array or None for each sequence
    cdef list formats
    cdef bint is_ragged
    cdef Workspace* workspace
    cdef Py_ssize_t sequences, steps, tokens  # the most steps of any sequence
    cdef cnp.ndarray totals

    def __cinit__(self, probabilities, str name):
        self.name, self.parts, self.formats = name, [], []
        self.is_ragged = is_list_of(probabilities, 2)
        if self.is_ragged:
            for i, part in enumerate(probabilities):
                self.add_part(None if is_nothing(part) else part, f"{name}[{i}]")
            shapes = [part.shape for part in self.parts if part is not None]
            if len({shape[1:] for shape in shapes}) > 1:
                raise ValueError(f"each of {name} must have shape (K, V), with one V")
            self.axes, self.sequences = 3, len(self.parts)
            self.steps, self.tokens = max(shapes)
        else:
            self.add_part(probabilities, name)
            self.axes = self.parts[0].ndim
            if self.axes > 3:
                raise ValueError(f"{name} must have at most 3 axes, but has {self.axes}")
            self.parts[0] = self.parts[0][(None,) * (3 - self.axes)]
            self.sequences, self.steps, self.tokens = self.parts[0].shape
        self.totals = np.empty(self.sequences * self.steps)
        self.workspace = borrow(self.tokens)

    def __dealloc__(self):
        if self.workspace:
            give_back(self.workspace)

    cdef int add_part(self, part, str name) except -1:
        cdef Format format = FLOAT64
        self.parts.append(None if self.is_ragged and part is None else as_rows(part, name, &format))
        self.formats.append(format)
        return 0

    cdef Laws unless_absent(self, Py_ssize_t sequence):
        return None if self.is_ragged and self.parts[sequence] is None else self

    cdef Py_ssize_t steps_of(self, Py_ssize_t sequence) except -1:
        if not self.is_ragged:
            return self.steps
        return 0 if self.parts[sequence] is None else len(self.parts[sequence])

    cdef const Row* open(self, Py_ssize_t sequence, Py_ssize_t step) except NULL:
        cdef cnp.ndarray part = self.parts[sequence if self.is_ragged else 0]
        cdef Rows rows = rows_of(part, self.formats[sequence if self.is_ragged else 0])
        if not self.is_ragged:
            rows.first.data += sequence * rows.stride
            rows.stride = part.strides[1]
        open_row(&self.workspace.candidates.row, row_of(&rows, step))
        return &self.workspace.candidates.row

    cdef double* total(self, Py_ssize_t sequence, Py_ssize_t step) noexcept:
        return <double*>self.totals.data + sequence * self.steps + step

    cdef str label(self, sequence, step, token):
        index = (sequence, step, token)[3 - self.axes:]
        return f"{self.name}[{', '.join(map(str, index))}]"

    cdef const Row* add_up(self, Py_ssize_t sequence, Py_ssize_t step) except NULL:
        """Open a row, check it, and note its total."""
        cdef const Row* row = self.open(sequence, step)
        cdef double total
        PyErr_CheckSignals()
        with nogil:
            total = total_probability(row)
        if 1 / LARGEST_TOTAL < total < LARGEST_TOTAL:
            self.total(sequence, step)[0] = total
            return row
        cdef Py_ssize_t token = first_outside(row, 0)
        if token < 0:
            raise ValueError(
                f"each row of {self.name} must have a sum between 1e-100 and 1e100, "
                f"but {self.label(sequence, step, ':')} sums to {total}"
            )
        index = (sequence, step, token)[3 - self.axes:]
        raise ValueError(refusal(self.name, "finite and >= 0", index, read_logit(row, token)))


cdef bint is_nothing(value) except -1:
    return value is None or (isinstance(value, (list, tuple)) and not value)


cdef bint is_list_of(value, int axes) except -1:
    """Judge by the first item that is not None or empty."""
    for item in value if isinstance(value, (list, tuple)) else ():
        if not is_nothing(item):
            return to_ndarray(item).ndim == axes
    return False


cdef cnp.ndarray padded_tokens(tokens):
    """Return int64 ids in the shape that they are given in. Lists of drafts are padded with -1."""
    if is_list_of(tokens, 1):
        drafts = [padded_tokens(draft) for draft in tokens]
        padded = np.full((len(drafts), max([draft.size for draft in drafts])), -1, np.int64)
        for row, draft in zip(padded, drafts):
            row[:draft.size] = draft
        return padded
    cdef cnp.ndarray given = as_array(tokens, "tokens")
    if cnp.PyArray_SIZE(given) and not cnp.PyArray_ISINTEGER(given):
        raise TypeError(f"tokens must hold integers, but has dtype {given.dtype}")
    return given.astype(np.int64, order="C")


cdef cnp.ndarray draft_lengths(cnp.ndarray drafted, Py_ssize_t tokens):
    """Check the ids, and count those of each sequence."""
    ids = np.atleast_2d(drafted)
    is_padding = np.logical_and.accumulate(ids[:, ::-1] == -1, 1)[:, ::-1] & (drafted.ndim == 2)
    is_valid = is_padding | (ids >= 0) & (ids < tokens)
    require(is_valid.reshape((<object>drafted).shape), drafted, "tokens", f"ids in [0, {tokens})")
    return np.sum(~is_padding, 1, np.int64)


cdef int check_shapes(Laws target, Laws draft, cnp.ndarray drafted) except -1:
    cdef Laws laws
    cdef Py_ssize_t sequences = len(drafted) if drafted.ndim == 2 else 1
    cdef Py_ssize_t steps = drafted.shape[drafted.ndim - 1] if drafted.ndim else 1
    for laws in [target] if draft is None else [target, draft]:
        if not (
            laws.axes == drafted.ndim + 1
            and laws.sequences == sequences
            and laws.tokens <= target.tokens
            and (laws.is_ragged or 0 <= laws.steps - steps <= (laws is target))
        ):
            found = (laws.sequences, laws.steps, laws.tokens)[3 - laws.axes:]
            raise ValueError(
                "for tokens of shape (..., K), target_probs must have shape (..., K, V) or "
                "(..., K + 1, V), and draft_probs (..., K, W) with W <= V, "
                f"but tokens has {(<object>drafted).shape} and {laws.name} has {found}"
            )
    return 0


cdef int check_sequence(
    Laws target, Laws draft, Py_ssize_t sequence, const int64_t* ids, Py_ssize_t count
) except -1:
    cdef Laws laws
    cdef const Row* row
    cdef Py_ssize_t step
    for laws in (target, draft):
        if laws is not None and laws.steps_of(sequence) < count:
            raise ValueError(
                f"{laws.name}[{sequence}] must have a row for each of {count} tokens, "
                f"but has {laws.steps_of(sequence)}"
            )
    for step in range(min(count + 1, target.steps_of(sequence))):
        target.add_up(sequence, step)
    for step in range(0 if draft is None else count):
        row = draft.add_up(sequence, step)
        if ids[step] >= draft.tokens or read_logit(row, ids[step]) == 0:
            raise ValueError(
                "tokens must be drawn from draft_probs, "
                f"but {draft.label(sequence, step, ids[step])} is 0"
            )
    return 0


cdef Py_ssize_t verify(
    Laws target, Laws draft, Py_ssize_t sequence, const int64_t* ids, Py_ssize_t count,
    Source source, int64_t* out,
) except -1:
    """Write the tokens that a sequence emits, and return their number."""
    cdef Excess excess = Excess(NULL, NULL, 0, -1)
    cdef double u, proposed
    cdef Py_ssize_t accepted = 0, step
    # A sequence always takes K + 1 uniforms, so that its outcome does not shift the others'.
    for step in range(count):
        u = source.uniform()
        if accepted < step:
            continue
        proposed = target.total(sequence, step)[0]  # q(token) on the target's scale
        excess = Excess(target.open(sequence, step), NULL, proposed, ids[step])
        if draft is not None:
            excess.draft = draft.open(sequence, step)
            excess.factor /= draft.total(sequence, step)[0]
            proposed = excess.factor * read_logit(excess.draft, ids[step])
        if u * proposed < read_logit(excess.target, ids[step]):
            out[step] = ids[step]
            accepted += 1
    u = source.uniform()
    if accepted == count:
        if count == target.steps_of(sequence):
            return count
        excess = Excess(target.open(sequence, count), NULL, 0, -1)
    with nogil:
        out[accepted] = draw_excess(excess, u, target.workspace.candidates.masses)
    return accepted + 1


cdef list sources_for(rng, Py_ssize_t sequences):
    if not (isinstance(rng, (list, tuple)) and any([isinstance(each, GENERATORS) for each in rng])):
        return [source_for(rng)] * sequences
    if len(rng) != sequences:
        raise ValueError(f"rng is given for {len(rng)} sequences, but tokens has {sequences}")
    return [source_for(each) for each in rng]


@in_default_mode
def speculative_accept(target_probs, draft_probs, tokens, rng=None):
    """Accept a draft's tokens or replace one, so that the result follows the target model.

    Parameters
    ----------
    target_probs : array of shape (K, V) or (K + 1, V)
        The target's law at each position. Each row is divided by its sum.
    draft_probs : array of shape (K, W) with W <= V, or None
        The laws that the tokens were drawn from. None, for all sequences or for one, suits a
        draft that has none, such as an n-gram's.
    tokens : K ids
        For a batch, all three have an axis in front or are lists. Drafts may then differ in length,
        and -1 pads those in an array.
    rng : seed or generator, or a list with a generator for each sequence

    Returns
    -------
    int64 array
        The accepted tokens, then a replacement for the first one rejected. If none is rejected and
        `target_probs` has a further row, a draw from it comes last. A batch is padded with -1.
        One token with laws of shape (V,) gives an int.

    Examples
    --------
    >>> fi.speculative_accept([[1, 0], [0, 1]], None, [0], rng=0)
    array([0, 1])
    """
    cdef Laws target = Laws(target_probs, "target_probs")
    cdef Laws draft = None, own = None
    parts = draft_probs if isinstance(draft_probs, (list, tuple)) else [draft_probs]
    if not all([is_nothing(part) for part in parts]):
        draft = Laws(draft_probs, "draft_probs")
    cdef cnp.ndarray drafted = padded_tokens(tokens)
    check_shapes(target, draft, drafted)
    cdef cnp.ndarray lengths = draft_lengths(drafted, target.tokens)
    cdef cnp.ndarray emitted = np.full((target.sequences, target.steps), -1, np.int64)
    cdef const int64_t* ids = <const int64_t*>drafted.data
    cdef const int64_t* counts = <const int64_t*>lengths.data
    cdef int64_t* out = <int64_t*>emitted.data
    cdef Py_ssize_t width = drafted.shape[1] if drafted.ndim == 2 else 0, count = 0, i
    cdef list sources = sources_for(rng, target.sequences)
    for i in range(target.sequences):
        own = None if draft is None else draft.unless_absent(i)
        check_sequence(target, own, i, ids + i * width, counts[i])
    for i in range(target.sequences):
        PyErr_CheckSignals()
        own = None if draft is None else draft.unless_absent(i)
        count = verify(
            target, own, i, ids + i * width, counts[i], sources[i], out + i * target.steps
        )
    if drafted.ndim == 0:
        return out[0]
    return emitted[0, :count] if drafted.ndim == 1 else emitted
