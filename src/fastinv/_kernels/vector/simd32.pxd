# Vectors of FLOATS float32 lanes, and work across the lanes of a vector. simd.pxd has the rules.

from .simd cimport vd, vmask


cdef extern from "simd32.h" nogil:
    enum: FLOATS

    ctypedef float vf

    vf load_float32(const void* p)
    vf load_float16(const void* p)
    vf load_bfloat16(const void* p)
    vd load_widened(const void* p)  # WIDTH float32 values
    vd load_int32(const void* p)  # WIDTH values
    void store_widened(double* p, vf v)

    vf splat_float(float x)
    vf where_floats(unsigned bits, vf a, vf b)  # a in lane i if bit i is set
    vf low_bits_to_exponent(vf v)  # shifts each lane's bits left by 23

    # These three leave the result for NaN to the CPU.
    vf larger_floats(vf a, vf b)
    float largest_float(vf v)
    double largest_lane(vd v)

    float sum_of_floats(vf v)
    unsigned floats_reaching(vf v, vf floor)  # bit i is set if v >= floor in lane i
    int count_bits "__builtin_popcountll"(unsigned long long bits)
    double sum_of_lanes(vd v)
    vmask mask_from_bits(unsigned bits)  # lane i is bit i; higher bits are ignored
    # Write the lanes whose bits are set, in order, and return their number. May write WIDTH values.
    size_t store_chosen(double* p, vd v, unsigned bits)
