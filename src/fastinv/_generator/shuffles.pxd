cimport numpy as cnp

from .._driver.source cimport Source


cdef int fill_with_distinct(Source source, Py_ssize_t population, cnp.ndarray result) except -1
