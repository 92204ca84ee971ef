"""Which vector targets this CPU can run."""

cdef extern from *:
    """
    #ifdef __x86_64__
    #define cpu_has(feature) __builtin_cpu_supports(feature)
    #else
    #define cpu_has(feature) 0
    #endif
    """
    bint has_avx2 '(cpu_has("avx2") && cpu_has("fma") && cpu_has("bmi2"))'
    bint has_avx512 '(cpu_has("avx512dq") && cpu_has("avx512bw") && cpu_has("avx512vl"))'


def supported_targets():
    """Return the targets that this CPU runs, fastest first."""
    runs = {"avx512": has_avx512, "avx2": has_avx2, "baseline": True, "scalar": True}
    return [target for target in runs if runs[target]]
