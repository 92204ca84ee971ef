from libc.stdint cimport int32_t, uint32_t, uint64_t


cdef enum:
    SPAN = 128  # tokens in a block
    PAGE = 8  # tokens in a page, which then fills one cache line
    PAGES = 16  # in a block

cdef struct Ids:
    const int32_t* data
    Py_ssize_t size

cdef struct Page:
    int32_t latest[PAGE]  # 1 + the place where each token last occurs, or 0
    int32_t counts[PAGE]  # of each token in the output, within the window

cdef union Node:
    Page page
    int32_t children[PAGES]  # the nodes of a block's pages
    uint64_t seen[2]  # a bit for each of a block's tokens that occurs, in the node after that

cdef struct Branch:
    int32_t node
    uint32_t pages  # a bit for each page that the block has

# A prompt and the output so far. All zeros is an empty text.
cdef struct Text:
    int32_t* ids
    Py_ssize_t size, prompt_size, capacity
    # The index, by token. Only the pages of tokens that occur exist.
    Py_ssize_t vocabulary, indexed, window_start, counted_from
    Branch* branches  # one for each block
    Node* nodes
    Py_ssize_t node_count, node_capacity
    int32_t* previous  # by place: 1 + the place where the same token occurs before, or 0
    int32_t* matches  # by place: see `find_matches`


cdef inline Page* page_of(const Text* text, Branch branch, int page) noexcept nogil:
    return &text.nodes[text.nodes[branch.node].children[page]].page


cdef inline uint64_t* seen_in(const Text* text, Branch branch) noexcept nogil:
    return text.nodes[branch.node + 1].seen


cdef void free_text(Text* text) noexcept nogil
cdef int reserve(Text* text, Py_ssize_t more) except -1 nogil
cdef int start_text(Text* text, Ids prompt) except -1 nogil
cdef int append(Text* text, Ids ids) except -1 nogil
cdef void truncate(Text* text, Py_ssize_t size) noexcept nogil
cdef int widen_index(Text* text, Py_ssize_t vocabulary) except -1 nogil
cdef int update_index(Text* text, Py_ssize_t vocabulary, double window) except -1 nogil
cdef Py_ssize_t find_matches(Text* text, Py_ssize_t start) noexcept nogil
