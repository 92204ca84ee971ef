from .._kernels.engines.operands cimport Arguments
from .._kernels.vector.kernel cimport Kernel, all_scalar


cdef enum:
    LEAST_DRAWS_PER_SET = 1000  # no law builds a table for fewer


cdef Kernel plan_sets(Kernel kernel, Arguments* arguments, Py_ssize_t size)


cdef inline Kernel plan_draws(Kernel kernel, Arguments* arguments, Py_ssize_t size):
    # As `kernel.plan`, but it may read the attached arrays, and detach those that it stands for.
    if size < LEAST_DRAWS_PER_SET or all_scalar(&arguments.block):
        return kernel.plan(&arguments.block, size)
    return plan_sets(kernel, arguments, size)
