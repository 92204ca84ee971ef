from ..vector.kernel cimport Kernel


# `key` is MAX_PARAMETERS doubles, which are compared by their bits.
cdef Kernel cached(Kernel law, int engine, const double* key)
cdef void remember(Kernel law, int engine, const double* key, Kernel built) noexcept
