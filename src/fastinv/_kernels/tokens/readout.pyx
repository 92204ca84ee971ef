"""Read the finished candidates: a token, probabilities, ranks."""

from libc.math cimport INFINITY, M_LN2, exp, isnan, log
from libc.stdint cimport int64_t
from libc.stdlib cimport qsort
from libc.string cimport memset

from ..vector.simd cimport WIDTH, load, maximum, splat, store
from .candidates cimport (
    Candidates, count_above, doubt, keep_best, weigh_exactly, weigh_logits, weigh_roughly,
)
from .logits cimport read_block, read_token
from .shortlist cimport add_up, search
from .text cimport SPAN


cdef Py_ssize_t draw(Candidates* c, double u) noexcept nogil:
    """Return the first token whose cumulative weight exceeds u times the total."""
    cdef double[SPAN] weights
    cdef double total = weigh_roughly(c), mass = u * total if u < 1 else INFINITY
    if c.is_listed:
        return <Py_ssize_t>c.kept.ids[search(c.kept.weights, c.kept.size, &mass)]
    cdef Py_ssize_t block = search(c.masses, c.row.blocks, &mass)
    cdef double before = u * total - mass  # the mass of the earlier blocks
    read_block(&c.row, block, weights)
    weigh_logits(c, weights, SPAN, weights)
    cdef Py_ssize_t i = search(weights, SPAN, &mass)
    # Errors in the masses before the block move the token one way, and the others the other way.
    cdef double margin = doubt(c, (1 - u) * before + u * (total - before))
    if c.error and not margin < mass < weights[i] - margin:
        weigh_exactly(c)
        return draw(c, u)
    return block * SPAN + i


cdef double logit_of(const Candidates* c, Py_ssize_t token) noexcept nogil:
    """Return -inf for a token that is not among candidates that are whole or listed."""
    cdef Py_ssize_t low = 0, high = c.kept.size, middle
    if token >= c.row.size:
        return -INFINITY
    if not c.is_listed:
        return read_token(&c.row, token)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if c.kept.ids[middle] <= token else (low, middle)
    if c.kept.ids[low] != token or isnan(c.kept.logits[low]):
        return -INFINITY
    return c.kept.logits[low]


cdef inline double log_weight(const Candidates* c, double logit) noexcept nogil:
    return (logit - c.top) * c.scale * M_LN2


cdef double log_probability(Candidates* c, Py_ssize_t token) noexcept nogil:
    cdef double log_total = log(weigh_exactly(c))
    return log_weight(c, logit_of(c, token)) - log_total


cdef Py_ssize_t rank(Candidates* c, Py_ssize_t token) noexcept nogil:
    """Return the token's place from the top. All that are not candidates share the last place."""
    weigh_exactly(c)
    cdef double logit = logit_of(c, token)
    return 1 + count_above(c, logit, token if logit > -INFINITY else 0)


cdef void add_probabilities(Candidates* c, double factor, double* out) noexcept nogil:
    """Add each token's probability times the factor."""
    cdef double[SPAN] values
    cdef double total = weigh_exactly(c) / factor
    cdef Py_ssize_t block, i
    if c.is_listed:
        for i in range(c.kept.size):
            out[<Py_ssize_t>c.kept.ids[i]] += c.kept.weights[i] / total
        return
    for block in range(c.row.blocks):
        read_block(&c.row, block, values)
        weigh_logits(c, values, SPAN, values)
        for i in range(min(c.row.size - block * SPAN, <Py_ssize_t>SPAN)):
            out[block * SPAN + i] += values[i] / total


cdef int likelier_first(const void* first, const void* second) noexcept nogil:
    # Each points to the address of a listed logit, and those addresses rise with the id.
    cdef const double* a = (<const double**>first)[0]
    cdef const double* b = (<const double**>second)[0]
    return -1 if a[0] > b[0] or (a[0] == b[0] and a < b) else a != b


cdef void write_likeliest(
    Candidates* c, Py_ssize_t n, int64_t* ids, double* logprobs
) noexcept nogil:
    """Write up to n of the likeliest tokens, in order. This drops the other candidates."""
    cdef const double** ranked = <const double**>c.keys
    cdef Py_ssize_t i
    cdef double log_total = log(weigh_exactly(c))
    keep_best(c, n)
    for i in range(c.kept.size):
        ranked[i] = c.kept.logits + i
    qsort(ranked, c.kept.size, sizeof(double*), likelier_first)
    for i in range(c.kept.size):
        ids[i] = <int64_t>c.kept.ids[ranked[i] - c.kept.logits]
        logprobs[i] = log_weight(c, ranked[i][0]) - log_total


cdef Py_ssize_t draw_replacement(Candidates* target, Candidates* draft, double u) noexcept nogil:
    """Draw in proportion to max(p - q, 0), for the target's law p and the draft's law q."""
    cdef double* excess = target.keys
    cdef double total = weigh_exactly(target), draft_total = weigh_exactly(draft), logit
    cdef bint is_sparse = target.is_listed and draft.is_listed
    cdef Py_ssize_t size = target.kept.size if is_sparse else target.row.size, i
    if is_sparse:
        for i in range(size):
            logit = logit_of(draft, <Py_ssize_t>target.kept.ids[i])
            excess[i] = target.kept.weights[i] / total - exp(log_weight(draft, logit)) / draft_total
    else:
        memset(excess, 0, 8 * size)
        add_probabilities(target, 1, excess)
        add_probabilities(draft, -1, excess)
    for i from 0 <= i < size by WIDTH:
        store(excess + i, maximum(load(excess + i), splat(0)))
    cdef double mass = add_up(excess, size)
    if mass == 0:  # the two laws differ only by rounding
        return draw(target, u)
    mass *= u
    i = search(excess, size, &mass)
    return <Py_ssize_t>target.kept.ids[i] if is_sparse else i
