from libc.stdint cimport int64_t

from .logits cimport Row
from .shortlist cimport Shortlist


cdef enum Order:
    TRANSFORMERS
    VLLM
    LLAMA_CPP

cdef struct Filters:
    Order order
    Py_ssize_t top_k  # off unless 0 < top_k < the size of the row
    double temperature, top_p, min_p, typical_p

# The law of the next token. A kept token weighs 2**((logit - top) * scale).
cdef struct Law:
    Row row
    double top, scale
    bint keeps_all  # if so `masses` describes the law, and if not `kept` does
    double* masses  # the weight of each block
    double total  # of the masses
    Shortlist kept
    double* keys  # room for a number for each token


cdef void apply_filters(Law* law, double top, Filters filters) noexcept nogil
cdef Py_ssize_t draw(const Law* law, double u, double* logprob) noexcept nogil
cdef void write_probabilities(const Law* law, double* out) noexcept nogil
cdef void write_likeliest(Law* law, Py_ssize_t n, int64_t* ids, double* logprobs) noexcept nogil
