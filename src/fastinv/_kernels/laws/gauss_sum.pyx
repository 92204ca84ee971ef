"""A sum of many normal bells of one width, in a time that does not grow with their number.

Close centres share a box. With t and d the distances of x and of a centre from the box's middle,
in bandwidths, a bell is exp(-t**2 / 2) exp(-d**2 / 2) exp(t d). The last factor's Taylor series
makes each box one polynomial in t, times one exponential.
"""

from libc.math cimport exp

from ..special.elementary cimport vexp
from ..special.sums cimport lane_sum
from ..vector.kernel cimport PADDING
from ..vector.simd cimport WIDTH, load, maximum, minimum, mul_add, splat, vd

import numpy as np

cdef enum:
    TERMS = 32  # leave 2e-14 of a bell at REACH, where |t d| is under 5

cdef double BOX = 0.25  # its greatest width, in bandwidths
cdef double REACH = 39  # a bell underflows beyond it
cdef double FAINT = 45  # a box is skipped if its log is this far below the nearest one's


cdef class GaussSum:
    """The function sum(weights * exp(-((x - centres) / bandwidth)**2 / 2)).

    The centres are sorted, and the weights are positive.
    """

    cdef double[::1] middles, shortfalls  # the latter: the log of the total over a box's weight
    cdef double[:, ::1] coefficients
    cdef double bandwidth
    cdef Py_ssize_t boxes

    def __init__(self, const double[::1] centres, const double[::1] weights, double bandwidth):
        cdef Py_ssize_t count = centres.shape[0], box, i, k
        cdef Py_ssize_t[::1] starts = np.zeros(count + 1, np.intp)
        cdef double distance, term
        self.bandwidth, self.boxes = bandwidth, 1
        for i in range(count):
            if centres[i] - centres[starts[self.boxes - 1]] > BOX * bandwidth:
                starts[self.boxes] = i
                self.boxes += 1
        starts[self.boxes] = count
        self.middles = np.zeros(self.boxes + PADDING)
        self.coefficients = np.zeros((TERMS, self.boxes + PADDING))
        cdef double[TERMS] inverses
        for k in range(TERMS):
            inverses[k] = 1.0 / (k + 1)
        for box in range(self.boxes):
            self.middles[box] = centres[starts[box]] / 2 + centres[starts[box + 1] - 1] / 2
            for i in range(starts[box], starts[box + 1]):
                distance = (centres[i] - self.middles[box]) / bandwidth
                term = weights[i] * exp(-distance * distance / 2)
                for k in range(TERMS):
                    self.coefficients[k, box] += term
                    term *= distance * inverses[k]
        self.shortfalls = np.log(np.sum(weights)) - np.log(self.coefficients[0, :self.boxes])

    def __call__(self, const double[::1] x):
        middles = np.asarray(self.middles[:self.boxes])
        near = np.minimum(middles.searchsorted(x), self.boxes - 1)
        before = np.maximum(near - 1, 0)
        near = np.where(x - middles[before] < middles[near] - x, before, near)
        squares = ((x - middles[near]) / self.bandwidth) ** 2
        reach = np.sqrt(squares + 2 * (FAINT + np.asarray(self.shortfalls)[near])) + BOX
        reach = np.minimum(reach, REACH) * self.bandwidth
        cdef const Py_ssize_t[::1] first = middles.searchsorted(x - reach)
        cdef const Py_ssize_t[::1] stop = middles.searchsorted(x + reach, "right")
        cdef double[::1] sums = np.empty(x.shape[0])
        cdef Py_ssize_t i
        for i in range(x.shape[0]):
            sums[i] = self.at(x[i], first[i], stop[i])
        return sums.base

    cdef double at(self, double x, Py_ssize_t first, Py_ssize_t stop) noexcept:
        cdef const double* coefficients = &self.coefficients[0, 0]
        cdef Py_ssize_t row = self.coefficients.shape[1], box, k
        cdef vd total = splat(0), t, square, even, odd
        for box from first <= box < stop by WIDTH:
            t = (splat(x) - load(&self.middles[box])) / splat(self.bandwidth)
            t = maximum(splat(-REACH), minimum(t, splat(REACH)))  # the last lanes may be far off
            square, even, odd = t * t, splat(0), splat(0)
            for k in range(TERMS - 2, -1, -2):
                even = mul_add(even, square, load(coefficients + k * row + box))
                odd = mul_add(odd, square, load(coefficients + (k + 1) * row + box))
            total = mul_add(mul_add(odd, t, even), vexp(-0.5 * square), total)
        return lane_sum(total)
