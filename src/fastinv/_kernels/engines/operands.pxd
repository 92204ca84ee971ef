cimport numpy as cnp

from ..vector.kernel cimport BLOCK, MAX_PARAMETERS, Block, Kernel, Place


cdef enum:
    MAX_DIMS = 64

cdef struct Shape:
    int ndim
    cnp.npy_intp dims[MAX_DIMS]

# An array, broadcast to the shape of a call and read in C order.
cdef struct Operand:
    const char* data
    int type_number, item_size
    bint integer, aligned, swapped
    Shape shape
    cnp.npy_intp strides[MAX_DIMS]

# The parameters of a call. An operand is in use where block.array is not NULL.
cdef struct Arguments:
    Block block
    Operand operands[MAX_PARAMETERS]
    Shape shape  # of the call, if block.place.shape is not NULL

ctypedef double Buffers[MAX_PARAMETERS][BLOCK]


cdef int widen_shape(Shape* shape, cnp.ndarray array) except -1
cdef tuple as_tuple(const Shape* shape)
cdef Py_ssize_t count(const Shape* shape) noexcept
cdef void attach(
    Operand* operand, cnp.ndarray array, bint integer, const Shape* shape
) noexcept nogil
cdef void attach_all(Arguments* arguments, Kernel kernel, list arrays, const Shape* shape) noexcept
cdef const double* read(
    const Operand* operand, Py_ssize_t start, Py_ssize_t n, double* buffer
) noexcept nogil
cdef const double* read_at(
    const Operand* operand, const Place* place, Py_ssize_t n, double* buffer
) noexcept nogil
cdef void read_all(
    const Arguments* arguments, Py_ssize_t start, Block* block, Buffers buffers
) noexcept nogil
