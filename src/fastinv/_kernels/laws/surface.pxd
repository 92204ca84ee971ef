cimport cython

from ..engines.curve cimport Expand, Solve
from ..vector.kernel cimport Kernel


cdef enum:
    FINE_BANDS = 96
    COARSE_BANDS = 12
    BAND_SLOTS = 256

cdef extern from "simd.h":
    # From here on, calls with an array of shapes soon pay for fine cells.
    # With narrow vectors a coarse one takes longer to read.
    const int BULK_SIZE "(WIDTH == 8 ? 4096 : 512)"
    const double LEAST_SHAPE "0.00404"  # that the bands cover


@cython.final
cdef class Surface(Kernel):
    cdef Solve solve
    cdef Expand expand
    cdef Kernel in_bulk  # the same within the error bound, and quicker once its cells are fitted
    # The addresses of the cells, 0 until first use. One more band stands for all smaller shapes.
    cdef size_t fine[(FINE_BANDS + 1) * BAND_SLOTS]
    cdef size_t coarse[(COARSE_BANDS + 1) * BAND_SLOTS]


# Parameter 0 is the shape a. Every block must hold the same scalar as parameter 1.
cdef Surface new_surface(Solve solve, Expand expand)
