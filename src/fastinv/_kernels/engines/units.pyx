"""The uniforms themselves, as `random` returns them."""

from ..vector.kernel cimport UNIFORMS, Block, Kernel
from ..vector.simd cimport minimum, splat, vd
from .formula cimport apply


cdef inline vd unchanged(vd u, const vd* p) noexcept nogil:
    return u


cdef inline vd below_one_as_float32(vd u, const vd* p) noexcept nogil:
    return minimum(u, splat(1.0 - 2.0 ** -24))


cdef class Unit(Kernel):
    def __cinit__(self):
        self.input = UNIFORMS

    cdef int map(self, const Block* block) except -1 nogil:
        return apply(unchanged, block)


cdef class UnitForFloat32(Unit):
    cdef int map(self, const Block* block) except -1 nogil:
        return apply(below_one_as_float32, block)


UNIT = Unit(cost=0.2)
UNIT_FOR_FLOAT32 = UnitForFloat32(cost=0.2)
