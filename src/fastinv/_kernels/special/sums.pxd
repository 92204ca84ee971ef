# Sums of many masses, accurate to a few ulp however many there are.

from libc.math cimport NAN

from ..vector.simd cimport WIDTH, any_of, lane, less, load, minimum, splat, vd


cdef enum:
    RUN = 64  # terms that are added plainly, before their sum joins a Total


cdef struct Total:
    double high, low


cdef inline void add(Total* total, double term) noexcept nogil:
    # Knuth's two-sum. Afterwards high is the rounded high + (low + term).
    term += total.low
    cdef double high = total.high + term, taken = high - total.high
    total.low = (total.high - (high - taken)) + (term - taken)
    total.high = high


cdef inline double lane_sum(vd v) noexcept nogil:
    cdef double[8] lanes
    cdef int i, width = WIDTH
    for i in range(WIDTH):
        lanes[i] = lane(v, i)
    while width > 1:
        width >>= 1
        for i in range(width):
            lanes[i] += lanes[i + width]
    return lanes[0]


cdef inline double add_up(const double* masses, Py_ssize_t n) noexcept nogil:
    # The sum of the masses. It is not finite if a mass is negative, NaN or infinite.
    cdef Total total = Total(0, 0)
    cdef vd run, least = splat(0)
    cdef double rest = 0
    cdef Py_ssize_t whole = n - n % WIDTH, start, i
    for start from 0 <= start < whole by RUN * WIDTH:
        run = splat(0)
        for i from start <= i < min(start + RUN * WIDTH, whole) by WIDTH:
            run = run + load(masses + i)
            least = minimum(least, load(masses + i))
        add(&total, lane_sum(run))
    for i in range(whole, n):
        rest += masses[i] if masses[i] >= 0 else NAN
    return NAN if any_of(less(least, splat(0))) else total.high + (total.low + rest)
