# A thread's floating-point mode and flags. Other libraries change the mode: PyTorch can make
# subnormals read as zero. And numpy takes a flag that a callback left for an error of its own.
# So an entry point does `enter_default_mode`, and `restore_mode` in a `finally`.

cdef extern from * nogil:
    """
    #if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || __FINITE_MATH_ONLY__
    #error "fastinv needs IEEE arithmetic: build it without -ffast-math or any of its parts"
    #endif

    #ifdef __x86_64__  /* fenv.h would also save the x87 state, which takes longer than a draw */
    typedef unsigned CallersMode;
    enum { MXCSR_FLAGS = 0x3F, MXCSR_DEFAULT = 0x1F80 };

    static inline unsigned read_mxcsr(void) {
        unsigned bits;
        __asm__ volatile("stmxcsr %0" : "=m"(bits) : : "memory");
        return bits;
    }
    static inline void write_mxcsr(unsigned bits) {
        __asm__ volatile("ldmxcsr %0" : : "m"(bits) : "memory");
    }
    static inline CallersMode enter_default_mode(void) {
        unsigned bits = read_mxcsr();
        if ((bits & ~MXCSR_FLAGS) != MXCSR_DEFAULT) write_mxcsr(MXCSR_DEFAULT);
        return bits;
    }
    #define restore_mode write_mxcsr  /* quicker than to read whether anything changed */
    #else
    #include <fenv.h>
    typedef fenv_t CallersMode;

    static inline CallersMode enter_default_mode(void) {
        fenv_t environment;
        fegetenv(&environment);
        fesetenv(FE_DFL_ENV);
        return environment;
    }
    static inline void restore_mode(CallersMode environment) { fesetenv(&environment); }
    #endif
    """
    ctypedef struct CallersMode:
        pass

    CallersMode enter_default_mode()
    void restore_mode(CallersMode mode)
