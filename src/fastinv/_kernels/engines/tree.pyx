"""Masses that change: a tree of sums, with O(log K) updates and draws.

A sum is always added up anew from its children, never adjusted, so the tree depends on the current
masses alone and cannot drift.
"""

cimport cython
cimport numpy as cnp
from libc.stdint cimport uint64_t
from libc.string cimport memset

from ..vector.intrinsics cimport prefetch
from ..vector.kernel cimport BLOCK, Block, Kernel
from ..vector.simd cimport (
    WIDTH, from_bits, less, load, load_bits, load_columns, minimum, splat, splat_bits, store,
    store_bits, to_bits, vd, vmask, vu, where,
)
from .formula cimport lower_probability

cnp.import_array()

cdef enum:
    CACHED = 32768  # entries of a level that stay near the CPU; a longer one is prefetched


cdef SumTree new_tree(Py_ssize_t count):
    """Return a tree for the caller to write `count` masses in, and then to `add_up_all`."""
    cdef SumTree tree = SumTree.__new__(SumTree)
    tree.parameters, tree.integer, tree.cost, tree.count = (), True, 10, count
    cdef cnp.npy_intp length = count + count // (FAN - 1) + FAN * (MOST_LEVELS + 2)
    tree.memory = cnp.PyArray_EMPTY(1, &length, cnp.NPY_FLOAT64, False)
    tree.levels[0] = <double*>((<size_t>cnp.PyArray_DATA(tree.memory) + 63) & ~<size_t>63)
    while count > 1 or tree.top == 0:
        memset(tree.levels[tree.top] + count, 0, FAN * sizeof(double))
        count = nodes_for(count)
        tree.top += 1
        tree.levels[tree.top] = tree.levels[tree.top - 1] + FAN * count
    return tree


cdef inline Py_ssize_t nodes_for(Py_ssize_t entries) noexcept nogil:
    return (entries + FAN - 1) // FAN


cdef inline double node_sum(const double* c) noexcept nogil:
    return ((c[0] + c[4]) + (c[2] + c[6])) + ((c[1] + c[5]) + (c[3] + c[7]))


cdef inline vu step_down(
    const double* level, const uint64_t* nodes, double scale, vd* target
) noexcept nogil:
    # Return the first child whose cumulative mass reaches the target, and leave the rest of the
    # target for the level below. It stays above 0, so a child without mass is never chosen.
    cdef vd[FAN] sums
    cdef uint64_t[8] addresses
    cdef vu child = load_bits(nodes) * <uint64_t>FAN
    cdef vd before = splat(0)
    cdef vmask passed
    cdef int k
    store_bits(addresses, <uint64_t><size_t>level + (child << 3))
    load_columns(addresses, 0, sums)
    load_columns(addresses, 4, sums + 4)
    sums[0] = sums[0] * scale
    for k in range(1, FAN):
        sums[k] = sums[k] * scale + sums[k - 1]
    cdef vd goal = minimum(target[0], sums[FAN - 1])  # the parent was rounded in another order
    for k in range(FAN - 1):
        passed = less(sums[k], goal)
        child = to_bits(where(passed, from_bits(child + 1), from_bits(child)))
        before = where(passed, sums[k], before)
    target[0] = goal - before
    return child


cdef inline void descend(
    SumTree tree, const double* tails, uint64_t* nodes, Py_ssize_t n
) noexcept nogil:
    # A level at a time for the whole block, so that the lanes' cache misses overlap.
    cdef double[BLOCK] targets
    cdef double scale = 2.0 ** 600 if total_of(tree) < 2.0 ** -500 else 1.0
    cdef vd target
    cdef Py_ssize_t i
    cdef int level
    for i from 0 <= i < n by WIDTH:
        store(targets + i, lower_probability(load(tails + i)) * (total_of(tree) * scale))
        store_bits(nodes + i, splat_bits(0))
    for level in reversed(range(tree.top)):
        if tree.count >> 3 * level > CACHED:
            for i in range(n):
                prefetch(tree.levels[level] + FAN * nodes[i])
        for i from 0 <= i < n by WIDTH:
            target = load(targets + i)
            store_bits(nodes + i, step_down(tree.levels[level], nodes + i, scale, &target))
            store(targets + i, target)


@cython.final
cdef class SumTree(Kernel):
    """Its total must be above 0 for a draw, and it must not change during one."""

    cdef void add_up_all(self) noexcept nogil:
        cdef Py_ssize_t nodes = self.count, node
        cdef int level
        for level in range(self.top):
            nodes = nodes_for(nodes)
            for node in range(nodes):
                self.levels[level + 1][node] = node_sum(self.levels[level] + FAN * node)

    cdef void add_up_above(self, const Py_ssize_t* items, Py_ssize_t n) noexcept nogil:
        """Bring the sums up to date after the masses of these items have changed."""
        cdef Py_ssize_t node, i
        cdef int level
        if n * self.top > self.count // FAN + FAN:
            self.add_up_all()
            return
        for level in range(self.top):
            for i in range(n):
                node = items[i] >> 3 * (level + 1)
                self.levels[level + 1][node] = node_sum(self.levels[level] + FAN * node)

    cdef Py_ssize_t find(self, double u) noexcept nogil:
        """Return the item at one u in (0, 1)."""
        cdef double[8] tails
        cdef uint64_t[8] items
        store(tails, splat(u))
        descend(self, tails, items, 1)
        return items[0]

    cdef int map(self, const Block* block) except -1 nogil:
        descend(self, block.x, <uint64_t*>block.out, block.n)
        return 0
