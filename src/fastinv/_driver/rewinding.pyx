"""Make a draw of several steps use all its words or none."""

from cpython.exc cimport PyErr_CheckSignals

from .._kernels.bits.stream cimport seek, tell
from .._kernels.vector.intrinsics cimport uint128
from .source cimport Source


cdef class AllOrNothing:
    """A context that holds the bit generator's lock, and hands back its words on any exception.

    One of numpy's gets them back only with `any_bits`, since its state can be slow to copy.
    """

    cdef Source source
    cdef bint any_bits
    cdef uint128 position
    cdef object state

    def __cinit__(self, Source source, bint any_bits=False):
        self.source, self.any_bits = source, any_bits

    def __enter__(self):
        self.source.bit_generator.lock.acquire()
        try:
            if self.source.is_own:
                self.position = tell(self.source.stream)
            elif self.any_bits:
                self.state = self.source.bit_generator.state
        except BaseException:
            self.source.bit_generator.lock.release()
            raise

    def __exit__(self, kind, error, traceback):
        try:
            if kind is None:
                PyErr_CheckSignals()  # or else one that a long step has not heard comes too late
            else:
                self.rewind()
        except BaseException:
            self.rewind()
            raise
        finally:
            self.source.bit_generator.lock.release()

    cdef int rewind(self) except -1:
        if self.source.is_own:
            seek(self.source.stream, self.position)
        elif self.any_bits:
            self.source.bit_generator.state = self.state
        return 0
