from libc.stdint cimport uint64_t, uint8_t

from .text cimport SPAN, Ids, Text


cdef enum:
    SPAN_WORDS = 2  # 64-bit words that hold a bit for each token of a block

# What is known of a block's peak.
cdef enum:
    PLAIN  # nothing has changed the block
    BOUND  # the block has changed, and no logit is above its peak
    EXACT  # the block has changed, and its peak is its largest logit

cdef enum Format:
    FLOAT64
    FLOAT32
    FLOAT16
    BFLOAT16
    BOOLEANS  # a mask with a byte for each token
    PACKED  # a mask with 32 tokens in each int32

# A one-dimensional view of the caller's memory.
cdef struct View:
    const char* data
    Py_ssize_t size, stride
    Format format

cdef struct Penalties:
    double repetition, frequency, presence

# A row of logits as the mask and the edits leave it. The caller's memory is only read.
cdef struct Row:
    const char* data  # contiguous
    Format format
    Py_ssize_t size, blocks
    char last_block[SPAN * 8]  # padded with -inf
    bint is_changed, is_masked
    bint is_raised  # a change may have made some logit larger
    bint is_edited[2]  # before the penalties, and after them
    const Text* penalised  # or NULL
    Penalties penalties
    # Room that the owner provides, for whole blocks:
    double* peaks
    uint8_t* states  # of the peaks
    uint64_t* allowed  # a bit for each token
    uint64_t* edited[2]  # likewise
    double* edits  # the logits of the edited tokens, by id
    char* packed  # a strided row, made contiguous


cdef inline const char* plain_floats(const Row* row, Py_ssize_t block) noexcept nogil:
    """Return a block's logits if they are float32 and nothing has changed them, or else NULL."""
    if row.format != FLOAT32 or row.states[block] != PLAIN or block == row.blocks - 1:
        return NULL
    return row.data + 4 * SPAN * block


cdef void open_row(Row* row, View logits) noexcept nogil
cdef void read_block(const Row* row, Py_ssize_t block, double* out) noexcept nogil
cdef double read_logit(const Row* row, Py_ssize_t token) noexcept nogil
cdef double read_token(const Row* row, Py_ssize_t token) noexcept nogil
cdef bint find_peaks(Row* row) noexcept nogil
cdef Py_ssize_t first_outside(const Row* row, double least) noexcept nogil
cdef Py_ssize_t list_logits(
    const Row* row, double floor, Py_ssize_t count, double* ids, double* logits
) noexcept nogil
cdef Py_ssize_t count_logits(
    const Row* row, double floor, Py_ssize_t first, Py_ssize_t stop
) noexcept nogil
cdef double estimate_masses(const Row* row, double scale, double floor, double* out) noexcept nogil
cdef void apply_mask(Row* row, View mask) noexcept nogil
cdef void allow_only(Row* row, Ids ids) noexcept nogil
cdef void shift_logit(Row* row, Py_ssize_t token, double change) noexcept nogil
cdef void penalise(Row* row, const Text* text, Penalties penalties) noexcept nogil
cdef void settle_peak(Row* row, Py_ssize_t block) noexcept nogil
cdef double find_top(Row* row) noexcept nogil
