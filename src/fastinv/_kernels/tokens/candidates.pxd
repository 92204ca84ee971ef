from .logits cimport Row, View
from .shortlist cimport Shortlist


# The tokens that may still be drawn. Each weighs 2**((logit - top) * scale).
cdef struct Candidates:
    Row row
    double top, temperature, scale
    bint is_listed  # in `kept`; if not, they are the row's tokens that reach `floor`
    double floor
    Shortlist kept
    bint is_weighed  # in `kept` if they are listed, and if not in `masses`
    double* masses  # the weight of each block
    double total, error  # the sum of the masses, and a bound on the relative error of each
    # Room for a number for each token:
    double* keys
    double* rewritten
    double* mixed


cdef inline double slack() noexcept nogil:
    # A mass or a ratio this close to its threshold counts as reaching it, so that rounding does
    # not decide cases such as top_p = 0.07 with 100 equal logits.
    return 1e-13


cdef bint open_candidates(Candidates* c, View logits) noexcept nogil
cdef void restart(Candidates* c) noexcept nogil
cdef bint is_whole(const Candidates* c) noexcept nogil
cdef void update_top(Candidates* c) noexcept nogil
cdef void set_temperature(Candidates* c, double temperature) noexcept nogil
cdef void weigh_logits(
    const Candidates* c, const double* logits, Py_ssize_t n, double* out
) noexcept nogil
cdef double weigh_exactly(Candidates* c) noexcept nogil
cdef double weigh_roughly(Candidates* c) noexcept nogil
cdef double doubt(const Candidates* c, double mass) noexcept nogil
cdef double entropy(Candidates* c) noexcept nogil
cdef double deviation(Candidates* c) noexcept nogil
cdef Py_ssize_t count_above(Candidates* c, double logit, Py_ssize_t ties_before) noexcept nogil
cdef double floor_for_ratio(const Candidates* c, double ratio) noexcept nogil
cdef double floor_for_count(Candidates* c, Py_ssize_t count) noexcept nogil
cdef double floor_for_mass(Candidates* c, double share) noexcept nogil
cdef void list_tokens(Candidates* c, double floor, Py_ssize_t count) noexcept nogil
cdef void list_all(Candidates* c) noexcept nogil
cdef void keep_count(Candidates* c, const double* keys, Py_ssize_t count) noexcept nogil
cdef void keep_best(Candidates* c, Py_ssize_t count) noexcept nogil
