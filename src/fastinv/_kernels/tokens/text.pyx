"""The tokens of one text, and an index that follows them token by token, forward and back."""

from cpython.mem cimport PyMem_RawFree, PyMem_RawRealloc
from libc.stdint cimport INT32_MAX, int32_t
from libc.string cimport memcpy, memset


cdef void free_text(Text* text) noexcept nogil:
    PyMem_RawFree(text.ids)
    PyMem_RawFree(text.previous)
    PyMem_RawFree(text.matches)
    PyMem_RawFree(text.branches)
    PyMem_RawFree(text.nodes)


cdef void* resized(void* memory, size_t size) except NULL nogil:
    memory = PyMem_RawRealloc(memory, size)
    if not memory:
        with gil:
            raise MemoryError("no room for the tokens of a text")
    return memory


cdef int reserve(Text* text, Py_ssize_t more) except -1 nogil:
    """Make room, so that appending this many tokens cannot fail."""
    cdef Py_ssize_t needed = text.size + more, capacity = needed + needed // 2
    if needed > INT32_MAX:
        with gil:
            raise ValueError(f"a text must have under 2**31 tokens, but would have {needed}")
    if needed > text.capacity:
        text.ids = <int32_t*>resized(text.ids, 4 * capacity)
        text.previous = <int32_t*>resized(text.previous, 4 * capacity)
        text.matches = <int32_t*>resized(text.matches, 4 * capacity)
        text.capacity = capacity
    return 0


cdef inline Py_ssize_t block_count(Py_ssize_t vocabulary) noexcept nogil:
    return (vocabulary + SPAN - 1) // SPAN


cdef int start_text(Text* text, Ids prompt) except -1 nogil:
    """Replace the whole text, and keep its memory."""
    if text.node_count:
        memset(text.branches, 0, block_count(text.vocabulary) * sizeof(Branch))
    text.size = text.indexed = text.node_count = 0
    text.prompt_size = text.counted_from = prompt.size
    return append(text, prompt)


cdef int append(Text* text, Ids ids) except -1 nogil:
    if ids.size:
        reserve(text, ids.size)
        memcpy(text.ids + text.size, ids.data, 4 * ids.size)
        text.size += ids.size
    return 0


cdef inline Page* page_at(const Text* text, Py_ssize_t place) noexcept nogil:
    cdef size_t token = text.ids[place]
    return page_of(text, text.branches[token // SPAN], token % SPAN // PAGE)


cdef inline void count(Text* text, Py_ssize_t place, int change) noexcept nogil:
    page_at(text, place).counts[text.ids[place] % PAGE] += change


cdef inline void flip_if_first(Text* text, Py_ssize_t place) noexcept nogil:
    cdef size_t token = text.ids[place]
    if not text.previous[place]:
        seen_in(text, text.branches[token // SPAN])[token % SPAN // 64] ^= 1ULL << token % 64


cdef void truncate(Text* text, Py_ssize_t size) noexcept nogil:
    """Drop the end of the output."""
    cdef Py_ssize_t place
    for place in range(text.indexed - 1, size - 1, -1):
        page_at(text, place).latest[text.ids[place] % PAGE] = text.previous[place]
        flip_if_first(text, place)
        count(text, place, -(place >= text.counted_from))
    text.size, text.indexed = size, min(text.indexed, size)
    text.counted_from = min(text.counted_from, size)


cdef int widen_index(Text* text, Py_ssize_t vocabulary) except -1 nogil:
    cdef Py_ssize_t old = block_count(text.vocabulary), new = block_count(vocabulary)
    if vocabulary > text.vocabulary:
        text.branches = <Branch*>resized(text.branches, new * sizeof(Branch))
        memset(text.branches + old, 0, (new - old) * sizeof(Branch))
        text.vocabulary = vocabulary
    return 0


cdef int32_t new_node(Text* text) except -1 nogil:
    if text.node_count == text.node_capacity:
        text.nodes = <Node*>resized(text.nodes, (2 * text.node_count + 16) * sizeof(Node))
        text.node_capacity = 2 * text.node_count + 16
    memset(text.nodes + text.node_count, 0, sizeof(Node))
    text.node_count += 1
    return text.node_count - 1


cdef int add_page(Text* text, size_t token) except -1 nogil:
    cdef Branch* branch = text.branches + token // SPAN
    cdef int page = token % SPAN // PAGE
    cdef int32_t node
    if not branch.pages:
        branch.node = new_node(text)
        new_node(text)
    if not branch.pages >> page & 1:
        node = new_node(text)
        text.nodes[branch.node].children[page] = node
        branch.pages |= 1 << page
    return 0


cdef int update_index(Text* text, Py_ssize_t vocabulary, double window) except -1 nogil:
    """Index the new tokens, and move the window, which is the whole text if negative.

    Return False at an id past the largest vocabulary so far. `indexed` is then its place.
    """
    cdef Py_ssize_t place
    cdef int32_t* latest
    widen_index(text, vocabulary)
    for place in range(text.indexed, text.size):
        if text.ids[place] >= text.vocabulary:
            return False
        add_page(text, text.ids[place])
        latest = &page_at(text, place).latest[text.ids[place] % PAGE]
        text.previous[place], latest[0] = latest[0], place + 1
        flip_if_first(text, place)
        count(text, place, place >= text.counted_from)
        text.indexed += 1
    text.window_start = text.size - <Py_ssize_t>window if 0 <= window < text.size else 0
    cdef Py_ssize_t first = max(text.window_start, text.prompt_size)
    for place in range(text.counted_from, first):
        count(text, place, -1)
    for place in range(first, text.counted_from):
        count(text, place, 1)
    text.counted_from = first
    return True


cdef Py_ssize_t find_matches(Text* text, Py_ssize_t start) noexcept nogil:
    """Find how long a suffix of ids[start:] ends at each earlier place of its last token.

    Write those lengths to `matches`, and return the longest. This is the Z-algorithm, run backward
    and only at those places, so it takes linear time at worst.
    """
    cdef Py_ssize_t last = text.size - 1, longest = 0, length
    cdef Py_ssize_t low = last, high = last  # ids(low, high] is the match that reaches back most
    cdef Py_ssize_t place = text.previous[last] - 1
    while place >= start:
        length = 0
        if place > low:
            length = min(<Py_ssize_t>text.matches[last - high + place], place - low)
        while place - length >= start and text.ids[place - length] == text.ids[last - length]:
            length += 1
        if place - length < low:
            low, high = place - length, place
        text.matches[place], longest = length, max(longest, length)
        place = text.previous[place] - 1
    return longest
