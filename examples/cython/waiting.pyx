# cython: freethreading_compatible=True
"""The mean wait in a queue with one server, for any laws of the gaps and the service times."""

from fastinv.compiled cimport CompiledLaw, bitgen_t, bits_of


def mean_wait(gap_law, service_law, rng, Py_ssize_t customers):
    cdef CompiledLaw gap = CompiledLaw(gap_law), service = CompiledLaw(service_law)
    cdef bitgen_t* bits = bits_of(rng)
    cdef double wait = 0, total = 0
    cdef Py_ssize_t _
    with rng.bit_generator.lock, nogil:
        for _ in range(customers):
            wait += service.sample(bits)
            wait = max(0, wait - gap.sample(bits))
            total += wait
    return total / customers
