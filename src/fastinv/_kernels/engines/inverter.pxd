# The one inverter: many searches at once for the least x at which a rising function reaches a
# target. The caller evaluates the function, so it may be a compiled CDF or a user's callback:
#
#     open_searches(&s, n, roots)       # then fill TARGET, SLACK, LOW, HIGH and GUESS
#     begin_searches(&s)
#     while s.n:
#         propose(&s)                   # writes TRIAL
#         ...                           # write RESIDUAL, which is >= 0 where the target is reached
#         record(&s)
#     close_searches(&s)
#
# A root lies in [LOW, HIGH]: it is HIGH if nothing below that reaches the target. Jumps, flats and
# infinite ends are allowed. No search affects another, and none takes more than 90 rounds.

# The rows of the state. Each is padded like a block.
cdef enum Row:
    LANE  # as int64: which of the roots this search is for
    TARGET  # for the caller alone
    SLACK  # a smaller residual ends the search; with 0 it goes on to adjacent doubles
    GUESS  # or NaN
    ROOT  # NaN until it is found
    LOW
    HIGH
    LOW_RESIDUAL
    HIGH_RESIDUAL
    X0  # the latest points, newest first, and their residuals
    X1
    X2
    R0
    R1
    R2
    MARGIN  # as int64: the least step, in doubles
    TRIAL
    RESIDUAL
    ROWS


cdef struct Searches:
    Py_ssize_t n  # in the rows, of which some may be over
    Py_ssize_t stride
    double* memory
    double* rows
    double* roots
    int rounds
    # Options, which open_searches resets.
    bint on_integers  # the roots, and so the points, are whole numbers
    bint has_jumps  # roots are likely to be round numbers at which the function jumps
    bint is_costly  # no search that is over may be evaluated again
    double near  # a residual below which the function is about straight
    double aim  # the residual to end on where the function is smooth, if not 0


cdef double* new_rows(int count, Py_ssize_t stride, double** rows) except NULL nogil
cdef int open_searches(Searches* s, Py_ssize_t n, double* roots) except -1 nogil
cdef void begin_searches(Searches* s) noexcept nogil
cdef void propose(Searches* s) noexcept nogil
cdef void record(Searches* s) noexcept nogil  # `narrow`, and then `retire`
cdef void narrow(Searches* s) noexcept nogil
cdef void retire(Searches* s) noexcept nogil
# For a caller who has filled in the residuals at the ends, and three latest points.
cdef void skip_ends(Searches* s) noexcept nogil
cdef void close_searches(Searches* s) noexcept nogil


cdef inline double* row_of(const Searches* s, Row row) noexcept nogil:
    return s.rows + row * s.stride
