"""Turn a call's parameters into a kernel's arguments, or into an error that names the culprit."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_Check
from cpython.long cimport PyLong_CheckExact
from cpython.object cimport PyObject
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE
from libc.math cimport nextafter
from libc.stdint cimport int64_t

from .._kernels.engines.blocks cimport surely_inside
from .._kernels.engines.operands cimport (
    Arguments, Buffers, Operand, Shape, as_tuple, attach, attach_all, count, read, read_all,
    widen_shape,
)
from .._kernels.vector.intrinsics cimport as_double, as_int64
from .._kernels.vector.kernel cimport (
    BLOCK, MAX_PARAMETERS, Block, Domain, Kernel, Parameter, Place, admits, real_parameter,
)
from .conversion cimport as_readable, frozen

import numpy as np

from .errors import refusal, subscript

cdef object INT64 = np.int64, FLOAT32 = np.float32


cdef list bind(
    Kernel kernel, PyObject** values, Checking checking, Arguments* arguments, Shape* shape
):
    """Fill `arguments`, and set `shape` to that of the parameters together.

    Return None if all are plain numbers, or else each one's array, with None for a plain number.
    Arrays are left to `check_arrays`.
    """
    cdef list arrays = None
    cdef int which
    # Borrowed, since counting references would take most of the time.
    cdef PyObject* parameters = <PyObject*>kernel.parameters
    cdef PyObject* parameter
    cdef PyObject* value
    cdef double x
    for which in range(MAX_PARAMETERS):
        arguments.block.scalar[which], arguments.block.array[which] = 0, NULL
    arguments.block.place = Place(NULL, 0, NULL)
    shape.ndim = 0
    if kernel.extent is not None:
        arrays = [None] * MAX_PARAMETERS
        widen_shape(shape, kernel.extent)
    for which in range(PyTuple_GET_SIZE(<object>parameters)):
        parameter, value = PyTuple_GET_ITEM(<object>parameters, which), values[which]
        if PyFloat_Check(<object>value) and not (<Parameter>parameter).integer:
            x = PyFloat_AS_DOUBLE(<object>value)
        elif PyLong_CheckExact(<object>value) or type(<object>value) is INT64:
            if (<Parameter>parameter).integer:
                x = as_double(<int64_t><object>value)
            else:
                x = <object>value
        elif type(<object>value) is FLOAT32 and not (<Parameter>parameter).integer:
            x = <object>value
        else:
            arrays = arrays or [None] * MAX_PARAMETERS
            arrays[which] = as_readable(<object>value, (<Parameter>parameter).integer)
            widen_shape(shape, arrays[which])
            continue
        arguments.block.scalar[which] = x
        if checking != UNCHECKED and not allowed(<Parameter>parameter, x, checking):
            refuse_value(<Parameter>parameter, x, checking, ())
    if arrays is not None:
        attach_all(arguments, kernel, arrays, shape)
    elif checking != UNCHECKED and kernel.has_joint_rule:
        arguments.block.n = 1
        if kernel.first_conflict(&arguments.block, checking == STRICT) >= 0:
            refuse_conflict(kernel, &arguments.block, 0, checking == STRICT, ())
    return arrays


cdef inline bint allowed(Parameter parameter, double x, Checking checking) noexcept:
    if parameter.integer:
        x = <double>as_int64(x)
    if checking == STRICT:
        return admits(<Domain><PyObject*>parameter.strict, x)
    return admits(<Domain><PyObject*>parameter.lenient, x)


cdef shown(Parameter parameter, double x):
    if parameter.integer:
        return as_int64(x)
    return x


cdef tuple index_of(Py_ssize_t flat, const Shape* shape):
    return np.unravel_index(flat, as_tuple(shape))


cdef int refuse_value(Parameter parameter, double x, Checking checking, tuple index) except -1:
    cdef Domain domain = parameter.strict if checking == STRICT else parameter.lenient
    raise ValueError(refusal(parameter.name, domain.description, index, shown(parameter, x)))


cdef Domain with_lower_end(Domain domain):
    """Return a domain in which `surely_inside` also passes zeros, which rates often are."""
    if domain.low != 0 or not domain.takes_negative_zero:
        return domain
    cdef Domain wider = Domain.__new__(Domain)
    wider.low, wider.high = nextafter(0, -1), domain.high
    return wider


cdef bint all_counts_inside(Domain domain, const double* bits, Py_ssize_t n) noexcept nogil:
    """A quick test for integers, which passes only if none has a bit above the domain's."""
    cdef int64_t either = 0
    cdef Py_ssize_t i
    for i in range(n):
        either |= as_int64(bits[i])
    return domain.low <= 0 <= either <= domain.high


cdef int check_array(Parameter parameter, array, Checking checking) except -1:
    cdef Domain domain = parameter.strict if checking == STRICT else parameter.lenient
    cdef Domain quick = domain if parameter.integer else with_lower_end(domain)
    cdef double[BLOCK] buffer
    cdef const double* values
    cdef Operand operand
    cdef Shape shape
    cdef Py_ssize_t start, n, i
    shape.ndim = 0
    widen_shape(&shape, array)
    attach(&operand, array, parameter.integer, &shape)
    cdef Py_ssize_t size = 0 if domain.takes_all else count(&shape)
    for start from 0 <= start < size by BLOCK:
        PyErr_CheckSignals()
        n = min(size - start, <Py_ssize_t>BLOCK)
        values = read(&operand, start, n, buffer)
        if not (all_counts_inside if parameter.integer else surely_inside)(quick, values, n):
            for i in range(n):
                if not allowed(parameter, values[i], checking):
                    refuse_value(parameter, values[i], checking, index_of(start + i, &shape))
    return 0


cdef int refuse_conflict(
    Kernel kernel, const Block* block, Py_ssize_t i, bint strict, tuple index
) except -1:
    values = ", ".join([
        f"{parameter.name} = {shown(parameter, real_parameter(block, which, i))}"
        for which, parameter in enumerate(kernel.parameters)
    ])
    error, rule = kernel.conflict(block, i, strict)
    raise error(f"{rule}, but {values}" + (f" at index {subscript(index)}" if index else ""))


cdef int check_together(
    Kernel kernel, const Arguments* arguments, const Shape* shape, bint strict
) except -1:
    cdef Buffers buffers
    cdef Block block = arguments.block
    cdef Py_ssize_t size = count(shape) if kernel.has_joint_rule else 0, start, i
    for start from 0 <= start < size by BLOCK:
        PyErr_CheckSignals()
        block.n = min(size - start, <Py_ssize_t>BLOCK)
        read_all(arguments, start, &block, buffers)
        i = kernel.first_conflict(&block, strict)
        if i >= 0:
            refuse_conflict(kernel, &block, i, strict, index_of(start + i, shape))
    return 0


cdef int check_arrays(
    Kernel kernel, list arrays, Checking checking, const Arguments* arguments, const Shape* shape
) except -1:
    """Finish the checks, given what `bind` returned and filled."""
    cdef int which
    if arrays is None or checking == UNCHECKED:
        return 0
    for which in range(len(kernel.parameters)):
        if arrays[which] is not None:
            check_array(<Parameter>kernel.parameters[which], arrays[which], checking)
    return check_together(kernel, arguments, shape, checking == STRICT)


def checked(Kernel kernel, tuple given):
    """Return the values to keep, one for each parameter, if they lie in the strict domains."""
    cdef Arguments arguments
    cdef Shape shape
    cdef Parameter parameter
    items(kernel, given)
    cdef tuple values = tuple([
        frozen(given[which], parameter.name, parameter.integer)
        for which, parameter in enumerate(kernel.parameters)
    ])
    arrays = bind(kernel, items(kernel, values), STRICT, &arguments, &shape)
    check_arrays(kernel, arrays, STRICT, &arguments, &shape)
    return values
