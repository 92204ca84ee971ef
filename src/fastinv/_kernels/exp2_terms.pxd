# Written by tools/make_token_weights.py; change that script, not this file.

cdef enum:
    EXP2_DEGREE = 9


cdef inline double exp2_term(int k) noexcept nogil:
    # The coefficient of r**k in 2**r. On [-0.5, 0.5] the relative error is 3.7e-14.
    cdef double[10] terms = [
        1.0,
        0.6931471805599453,
        0.2402265069581299,
        0.055504108664760424,
        0.009618129159402558,
        0.0013333558179043112,
        0.00015403455852453838,
        1.525268684626772e-05,
        1.3255224878668817e-06,
        1.0203121063391729e-07,
    ]
    return terms[k]
