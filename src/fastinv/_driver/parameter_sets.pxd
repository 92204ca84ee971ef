from .._kernels.engines.operands cimport Arguments
from .._kernels.vector.kernel cimport Kernel, all_scalar


cdef enum:
    LEAST_SIZE = 64  # of a call that gains from a look at its arrays


cdef Kernel plan_sets(Kernel kernel, Arguments* arguments, Py_ssize_t size)


cdef inline Kernel plan_draws(Kernel kernel, Arguments* arguments, Py_ssize_t size):
    # As `kernel.plan`, but it may read the attached arrays, and detach those that it stands for.
    if size < LEAST_SIZE or all_scalar(&arguments.block):
        return kernel.plan(&arguments.block, size)
    return plan_sets(kernel, arguments, size)
