# Vectors of WIDTH lanes. Cython takes them for scalars and passes `a * b + 0.5` through to C.
#
# Declare every vector variable, make a vector from a scalar with `splat` (a numerator too), and
# compare with the functions below, never with `<`. A module that cimports this file is built once
# per CPU target, so it must live in this package and keep vector types out of its own .pxd.

from libc.stdint cimport int16_t, uint32_t, uint64_t


cdef extern from "simd.h" nogil:
    enum: WIDTH
    const bint HAS_FMA

    ctypedef double vd
    ctypedef uint64_t vu
    ctypedef unsigned char vmask  # combines with &, | and ~

    vd splat(double x)
    vu splat_bits(uint64_t x)
    vd load(const double* p)
    vu load_bits(const void* p)
    void store(double* p, vd v)
    void store_bits(void* p, vu v)
    vu to_bits(vd v)
    vd from_bits(vu v)
    double lane(vd v, int i)
    vd gather(const double* p, vu index)
    vu gather_int16(const int16_t* p, const uint32_t* index)  # lane i is p[index[i]], as int64
    vu to_integer(vd v)  # truncates to int64
    vd from_integer(vu v)  # reads the lanes as int64

    vmask less(vd a, vd b)
    vmask at_most(vd a, vd b)
    vmask equal(vd a, vd b)
    vmask is_nan(vd a)
    vmask has_sign_bit(vd a)
    vmask below(vu a, vu b)  # unsigned a < b
    unsigned mask_bits(vmask m)  # bit i is lane i
    bint any_of(vmask m)
    bint all_of(vmask m)
    vd where(vmask m, vd a, vd b)

    vd mul_add(vd a, vd b, vd c)  # rounds once if HAS_FMA
    vd minimum(vd a, vd b)  # b if either is NaN
    vd maximum(vd a, vd b)  # b if either is NaN
    vd square_root(vd a)
    vd round_down(vd a)
    vd times_power_of_two(vd a, vd n)  # n is whole and |n| < 2044
    vu multiply_low_halves(vu a, vu b)  # 32 x 32 -> 64 bits

    # pair[k] holds p[2 i + k] in lane i.
    void load_pairs(const uint64_t* p, vu* pair)
    # column[k] holds, in lane i, double number first + k of the row at address rows[i]; k < 4.
    void load_columns(const uint64_t* rows, int first, vd* column)
