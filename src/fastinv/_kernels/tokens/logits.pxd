from libc.stdint cimport int64_t, uint64_t


cdef enum:
    SPAN = 128  # tokens in a block
    SPAN_WORDS = 2  # 64-bit words that hold a bit for each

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
    bint is_masked, is_edited
    # Room that the owner provides, for whole blocks:
    double* peaks  # the largest logit of each block
    uint64_t* allowed  # a bit for each token
    uint64_t* edited  # a bit for each token
    double* edits  # the logits of the edited tokens, by id
    char* packed  # a strided row, made contiguous


cdef void open_row(Row* row, View logits) noexcept nogil
cdef void read_block(const Row* row, Py_ssize_t block, double* out) noexcept nogil
cdef double read_logit(const Row* row, Py_ssize_t token) noexcept nogil
cdef bint find_peaks(Row* row) noexcept nogil
cdef Py_ssize_t first_outside(const Row* row, double least) noexcept nogil
cdef void apply_mask(Row* row, View mask) noexcept nogil
cdef void add_bias(Row* row, const int64_t* ids, const double* bias, Py_ssize_t n) noexcept nogil
cdef void penalise(
    Row* row, const int64_t* history, Py_ssize_t n, Penalties penalties, double* counts
) noexcept nogil
cdef double settle_peaks(Row* row) noexcept nogil
