from ..vector.kernel cimport Kernel


# Return a source of w = log(G / a) for `size` gamma variables G. Its blocks hold a as parameter 0
# and infinity as parameter 1. Unless a `varies`, it is `shape` in all of them.
cdef Kernel plan_log_gamma(bint varies, double shape, Py_ssize_t size)
