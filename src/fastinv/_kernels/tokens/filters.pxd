from .candidates cimport Candidates
from .recipe cimport Numbers, Step


cdef void temperature(Candidates* c, const Numbers* numbers) noexcept nogil
cdef void top_n_sigma(Candidates* c, const Numbers* numbers) noexcept nogil
cdef void top_k(Candidates* c, const Numbers* numbers) noexcept nogil
cdef void top_p(Candidates* c, const Numbers* numbers, const Step* later) noexcept nogil
cdef void min_p(Candidates* c, const Numbers* numbers) noexcept nogil
cdef void typical_p(Candidates* c, const Numbers* numbers) noexcept nogil
cdef void epsilon_cutoff(Candidates* c, const Numbers* numbers) noexcept nogil
cdef void eta_cutoff(Candidates* c, const Numbers* numbers) noexcept nogil
cdef bint xtc(Candidates* c, const Numbers* numbers) noexcept nogil
cdef void mirostat(Candidates* c, double mu) noexcept nogil
