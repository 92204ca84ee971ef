# Return what gives a table the quantiles at its cells' nodes, for a law with a density whose
# quantile is a search. It holds no reference to the law.
from ..engines.law cimport Law
from ..vector.kernel cimport Kernel


cdef Kernel cell_nodes(Law law)
