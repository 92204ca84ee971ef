from .candidates cimport Candidates
from .logits cimport View
from .recipe cimport Turn


cdef bint shape_raw(Candidates* c, View logits) noexcept nogil
cdef bint back_to_raw(Candidates* c, View logits) noexcept nogil
cdef bint shape(Candidates* c, const Turn* turn) noexcept nogil
cdef Py_ssize_t take_turn(Candidates* c, Turn* turn, bint weighs) noexcept nogil
cdef void learn(Candidates* c, Turn* turn, Py_ssize_t token) noexcept nogil
