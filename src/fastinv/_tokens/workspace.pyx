"""Scratch memory for one row at a time. All samplers share it, so steady loops allocate none."""

from cpython.mem cimport PyMem_RawFree, PyMem_RawMalloc
from libc.stdint cimport uint64_t, uint8_t
from libc.string cimport memset

from .._kernels.tokens.candidates cimport Candidates
from .._kernels.tokens.logits cimport SPAN_WORDS
from .._kernels.tokens.text cimport SPAN, Text, free_text, widen_index
from .._kernels.vector.memory cimport keep_spare, take_spare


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


cdef size_t lay_out(Candidates* c, size_t cursor, Py_ssize_t blocks) noexcept nogil:
    """Place the arrays from address `cursor` on, and return where they end."""
    c.row.peaks = carve(&cursor, blocks)
    c.row.states = <uint8_t*>carve(&cursor, blocks // 8 + 1)
    c.row.allowed = <uint64_t*>carve(&cursor, blocks * SPAN_WORDS)
    c.row.edited[0] = <uint64_t*>carve(&cursor, blocks * SPAN_WORDS)
    c.row.edited[1] = <uint64_t*>carve(&cursor, blocks * SPAN_WORDS)
    c.masses = carve(&cursor, blocks)
    # Most calls touch only the first few pages of these.
    c.row.edits = carve(&cursor, blocks * SPAN)
    c.row.packed = <char*>carve(&cursor, blocks * SPAN)
    c.keys = carve(&cursor, blocks * SPAN)
    c.rewritten = carve(&cursor, blocks * SPAN)
    c.mixed = carve(&cursor, blocks * SPAN)
    c.kept.ids = carve(&cursor, blocks * SPAN)
    c.kept.logits = carve(&cursor, blocks * SPAN)
    c.kept.weights = carve(&cursor, blocks * SPAN)
    c.kept.spare_keys = carve(&cursor, blocks * SPAN)
    c.kept.spare_weights = carve(&cursor, blocks * SPAN)
    return cursor


cdef void discard(Workspace* workspace) noexcept nogil:
    free_text(&workspace.text)
    PyMem_RawFree(workspace)


cdef Workspace* borrow(Py_ssize_t tokens) except NULL nogil:
    cdef Py_ssize_t blocks = (tokens + SPAN - 1) // SPAN
    cdef Workspace* workspace = <Workspace*>take_spare(idle, SLOTS)
    cdef Candidates measure
    if workspace:
        if workspace.blocks >= blocks:
            return workspace
        discard(workspace)
    workspace = <Workspace*>PyMem_RawMalloc(sizeof(Workspace) + LINE + lay_out(&measure, 0, blocks))
    if not workspace:
        with gil:
            raise MemoryError(f"no room to work on rows of {tokens} tokens")
    workspace.blocks = blocks
    lay_out(&workspace.candidates, <size_t>(workspace + 1), blocks)
    memset(&workspace.text, 0, sizeof(Text))
    try:
        widen_index(&workspace.text, blocks * SPAN)
    finally:
        if not workspace.text.vocabulary:
            discard(workspace)
    return workspace


cdef void give_back(Workspace* workspace) noexcept nogil:
    if workspace.blocks > MOST_BLOCKS_KEPT or not keep_spare(idle, SLOTS, workspace):
        discard(workspace)
