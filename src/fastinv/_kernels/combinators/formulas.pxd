from ..vector.kernel cimport Block


cdef enum:
    MOST_PIECES = 64

cdef enum Aspect:
    VALUE  # g(x)
    INVERSE  # of y: the last x of a piece before g passes y, give or take rounding; inf if none
    LOG_SLOPE  # log |g'(x)|, or inf where g is flat, which leaves no density there
    DIRECTION  # 1 where a piece rises and -1 where it falls, whatever x is


# What a map needs to know about g, which is monotone on each of a few pieces of the line. The
# block's parameters are the constants in g.
cdef class Function:
    cdef int count
    cdef double[MOST_PIECES] lows, highs  # of the pieces, in order
    cdef readonly bint has_slope  # anywhere
    cdef readonly bint has_flats, has_jumps
    cdef bint is_users  # a function in Python, whose INVERSE is right to the last double
    cdef bint calls_numpy  # for `find_as_numpy`
    cdef bint is_stepped
    cdef double noise  # the typical rounding error of g, if that is worth knowing

    cdef int find(self, Aspect aspect, int piece, const Block* block) except -1 nogil
    # The values as numpy rounds them, which is where users will look for atoms and ends.
    cdef int find_as_numpy(self, const Block* block) except -1 nogil
    # Write 1 where g stays at some value from x to `high` on a whole interval, and else 0.
    cdef int find_flats(self, const Block* block, const double* high) except -1 nogil
