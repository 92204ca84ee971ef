"""Make a draw of several steps use all its words or none."""

from cpython.exc cimport PyErr_CheckSignals

from .._kernels.bits.stream cimport seek, tell
from .._kernels.vector.intrinsics cimport uint128
from .source cimport Source

from contextlib import nullcontext


cdef class AllOrNothing:
    """A context that holds the bit generator's lock, and hands back its words on any exception.

    One of numpy's has a lock that older numpy cannot take twice, and a state that can be slow to
    copy. So it is left alone, unless `any_bits`. Then draw from the source that the context gives.
    """

    cdef Source source
    cdef bint any_bits
    cdef uint128 position
    cdef object state

    def __cinit__(self, Source source, bint any_bits=False):
        self.source, self.any_bits = source, any_bits

    def __enter__(self):
        cdef Source inner = self.source
        if self.source.is_own:
            self.source.lock.take()
            self.position = tell(self.source.stream)
        elif self.any_bits:
            inner = Source(self.source.bit_generator)
            inner.bits_lock = nullcontext()
            self.source.bit_generator.lock.acquire()
            try:
                self.state = self.source.bit_generator.state
            except BaseException:
                self.source.bit_generator.lock.release()
                raise
        return inner

    def __exit__(self, kind, error, traceback):
        if not (self.source.is_own or self.any_bits):
            return
        try:
            if kind is None:
                PyErr_CheckSignals()  # or else one that a long step has not heard comes too late
            else:
                self.rewind()
        except BaseException:
            self.rewind()
            raise
        finally:
            if self.source.is_own:
                self.source.lock.drop()
            else:
                self.source.bit_generator.lock.release()

    cdef int rewind(self) except -1:
        if self.source.is_own:
            seek(self.source.stream, self.position)
        else:
            self.source.bit_generator.state = self.state
        return 0
