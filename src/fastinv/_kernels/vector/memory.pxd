# Memory for engines: checked, aligned, or reused across calls and threads without a lock.

from libc.stdlib cimport malloc

from .intrinsics cimport ACQUIRE, atomic_load, compare_and_swap, prefetch


cdef extern from * nogil:
    """
    #include <stdlib.h>
    enum { CACHE_LINE = 64 };
    #ifdef _WIN32
    #include <malloc.h>
    #define allocate_aligned(size) _aligned_malloc(size, CACHE_LINE)
    #define free_aligned _aligned_free
    #else
    static inline void *allocate_aligned(size_t size) {
        void *memory;
        return posix_memalign(&memory, CACHE_LINE, size) ? NULL : memory;
    }
    #define free_aligned free
    #endif
    """
    void* allocate_aligned(size_t size)  # on a cache line, or NULL
    void free_aligned(void* memory)  # `free` will not do on Windows

    # The `void` of a function whose buffers must leave the stack when it returns. Inlined, they
    # would stay while its caller runs a solver, and a thread may have only 128 KB.
    ctypedef void OutOfLine "__attribute__((noinline)) void"


cdef inline void* allocate(size_t size) except NULL nogil:
    # For `free`.
    cdef void* memory = malloc(size)
    if not memory:
        with gil:
            raise MemoryError
    return memory


# A free list is an array of `count` slots, each of them an address or 0.

cdef inline void* take_spare(size_t* slots, int count) noexcept nogil:
    """Return memory that was kept, or NULL."""
    cdef size_t address
    cdef int slot
    for slot in range(count):
        address = atomic_load(slots + slot, ACQUIRE)
        if address and compare_and_swap(slots + slot, address, 0):
            return <void*>address
    return NULL


cdef inline bint keep_spare(size_t* slots, int count, void* memory) noexcept nogil:
    """Return whether there was room. If not, the memory is still the caller's to free."""
    cdef int slot
    for slot in range(count):
        if not atomic_load(slots + slot, ACQUIRE):
            if compare_and_swap(slots + slot, 0, <size_t>memory):
                return True
    return False


cdef inline void fetch_output(const double* out) noexcept nogil:
    # Two blocks ahead. A loop that reads a large table would else stall on its stores as well.
    prefetch(<void*>(<size_t>out + 4096))
