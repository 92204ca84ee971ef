from .logits cimport Row
from .recipe cimport Recipe
from .text cimport Text


cdef void apply_bans(Row* row, const Recipe* recipe, Text* text) noexcept nogil
cdef void apply_dry(Row* row, const Recipe* recipe, Text* text, double* lengths) noexcept nogil
