"""Scratch memory for one row at a time. All samplers share it, so steady loops allocate none."""

from cpython.mem cimport PyMem_RawFree, PyMem_RawMalloc
from libc.stdint cimport uint64_t

from .._kernels.tokens.logits cimport SPAN, SPAN_WORDS
from .._kernels.tokens.token_law cimport Law
from .._kernels.vector.intrinsics cimport ACQUIRE, atomic_load, compare_and_swap


cdef enum:
    SLOTS = 256
    MOST_BLOCKS_KEPT = 32768  # a workspace for more than 2**22 tokens is freed after use
    LINE = 64  # bytes in a cache line, and in the widest vector
    STAGGER = 448  # bytes between arrays: a GROUP of padding, and an offset among cache sets

cdef size_t[SLOTS] idle  # addresses of workspaces, or 0


cdef inline double* carve(size_t* cursor, Py_ssize_t words) noexcept nogil:
    cdef size_t start = (cursor[0] + LINE - 1) // LINE * LINE
    cursor[0] = start + 8 * words + STAGGER
    return <double*>start


cdef size_t lay_out(Law* law, size_t cursor, Py_ssize_t blocks) noexcept nogil:
    """Place the arrays from address `cursor` on, and return where they end."""
    law.row.peaks = carve(&cursor, blocks)
    law.row.allowed = <uint64_t*>carve(&cursor, blocks * SPAN_WORDS)
    law.row.edited = <uint64_t*>carve(&cursor, blocks * SPAN_WORDS)
    law.masses = carve(&cursor, blocks)
    # Most calls touch only the first few pages of these.
    law.row.edits = carve(&cursor, blocks * SPAN)
    law.row.packed = <char*>carve(&cursor, blocks * SPAN)
    law.keys = carve(&cursor, blocks * SPAN)
    law.kept.ids = carve(&cursor, blocks * SPAN)
    law.kept.logits = carve(&cursor, blocks * SPAN)
    law.kept.weights = carve(&cursor, blocks * SPAN)
    law.kept.spare_keys = carve(&cursor, blocks * SPAN)
    law.kept.spare_weights = carve(&cursor, blocks * SPAN)
    return cursor


cdef Workspace* borrow(Py_ssize_t tokens) except NULL nogil:
    cdef Py_ssize_t blocks = (tokens + SPAN - 1) // SPAN, slot
    cdef Workspace* workspace
    cdef Law measure
    for slot in range(SLOTS):
        workspace = <Workspace*>atomic_load(idle + slot, ACQUIRE)
        if workspace and compare_and_swap(idle + slot, <size_t>workspace, 0):
            if workspace.blocks >= blocks:
                return workspace
            PyMem_RawFree(workspace)
            break
    workspace = <Workspace*>PyMem_RawMalloc(sizeof(Workspace) + LINE + lay_out(&measure, 0, blocks))
    if not workspace:
        with gil:
            raise MemoryError(f"no room to work on rows of {tokens} tokens")
    workspace.blocks = blocks
    lay_out(&workspace.law, <size_t>(workspace + 1), blocks)
    return workspace


cdef void give_back(Workspace* workspace) noexcept nogil:
    cdef Py_ssize_t slot
    for slot in range(SLOTS if workspace.blocks <= MOST_BLOCKS_KEPT else 0):
        if compare_and_swap(idle + slot, 0, <size_t>workspace):
            return
    PyMem_RawFree(workspace)
