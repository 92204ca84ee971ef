cdef enum:
    GROUP = 4  # vectors that a loop may take at once, to hide their latency

# Tokens in id order. Past `size`, a group of NaN logits and zero weights pads the columns.
cdef struct Shortlist:
    Py_ssize_t size
    double total  # of the weights
    bint has_gaps  # a dropped token leaves a NaN logit and a zero weight until `close_gaps`
    double* ids  # as float64, so that all the columns move alike
    double* logits
    double* weights
    # Room for `find_cut`:
    double* spare_keys
    double* spare_weights

# A prefix in order of falling key: all above `key`, then ties by id until they weigh `for_ties`.
cdef struct Cut:
    double key, for_ties


cdef void set_size(Shortlist* tokens, Py_ssize_t size) noexcept nogil
cdef void weigh_equally(Shortlist* tokens) noexcept nogil
cdef void close_gaps(Shortlist* tokens) noexcept nogil
cdef Cut find_cut(const Shortlist* tokens, const double* keys, double mass) noexcept nogil
cdef Py_ssize_t size_of_cut(const Shortlist* tokens, const double* keys, Cut cut) noexcept nogil
cdef void keep(Shortlist* tokens, const double* keys, Cut cut) noexcept nogil
cdef double add_up(const double* weights, Py_ssize_t n) noexcept nogil
cdef Py_ssize_t search(const double* weights, Py_ssize_t n, double* mass) noexcept nogil
