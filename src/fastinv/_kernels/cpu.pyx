"""Which vector targets this CPU can run.

This reads CPUID itself, since GCC's own test knows only the CPUs of Intel and AMD.
"""

cdef extern from *:
    """
    #ifdef __x86_64__
    #include <cpuid.h>
    static unsigned saved_registers(void) {
        unsigned low, high;
        __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    #ifdef __APPLE__
        low |= 0xE0;  /* macOS starts to save those of AVX-512 at their first use */
    #endif
        return low;
    }
    #else
    #define __get_cpuid_count(leaf, subleaf, a, b, c, d) 0
    #define saved_registers() 0
    #endif
    """
    bint cpuid "__get_cpuid_count"(
        unsigned leaf, unsigned subleaf, unsigned* a, unsigned* b, unsigned* c, unsigned* d
    )
    unsigned saved_registers()

# The bit of each feature: in ECX of leaf 1, in EBX of leaf 7, and in XCR0.
BASIC = {
    "sse3": 0, "ssse3": 9, "fma": 12, "sse4.1": 19, "sse4.2": 20, "popcnt": 23, "xsave": 26,
    "osxsave": 27, "avx": 28, "f16c": 29,
}
EXTENDED = {
    "bmi": 3, "avx2": 5, "bmi2": 8, "avx512f": 16, "avx512dq": 17, "avx512bw": 30, "avx512vl": 31,
}
SAVED_BY_SYSTEM = {"xmm": 1, "ymm": 2, "opmask": 5, "zmm": 6, "zmm16": 7}

# All that a target's flags in setup.py enable, by name or by implication.
AVX2 = {*BASIC, "bmi", "avx2", "bmi2", "xmm", "ymm"}
NEEDS = {
    "avx512": {*BASIC, *EXTENDED, *SAVED_BY_SYSTEM},
    "avx2": AVX2,
    "baseline": set(),
    "scalar": set(),
}


cdef set named(dict bits, unsigned register):
    return {name for name, bit in bits.items() if register >> <int>bit & 1}


cdef set features():
    cdef unsigned a = 0, b = 0, c = 0, d = 0
    cdef set found = named(BASIC, c) if cpuid(1, 0, &a, &b, &c, &d) else set()
    if cpuid(7, 0, &a, &b, &c, &d):
        found |= named(EXTENDED, b)
    if "osxsave" in found:
        found |= named(SAVED_BY_SYSTEM, saved_registers())
    return found


def supported_targets():
    """Return the targets that this CPU runs, fastest first."""
    found = features()
    return [target for target, needs in NEEDS.items() if needs <= found]
