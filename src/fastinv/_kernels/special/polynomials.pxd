# Written by tools/make_polynomials.py; change that script, not this file.

from ..vector.simd cimport splat, vd


cdef inline vd log_series(vd x) noexcept nogil:
    # P(z), where log((1 + s) / (1 - s)) = 2 s + s z P(z) and z = s**2.
    # On [0, 0.02944] the absolute error before rounding is 3.1e-16.
    cdef vd p1_0 = 0.3999999999989945 * x + 0.666666666666667
    cdef vd p1_1 = 0.22222211130560726 * x + 0.28571428626001427
    cdef vd p1_2 = 0.15331711346672997 * x + 0.18182889433757515
    cdef vd x2 = x * x
    cdef vd p2_0 = p1_1 * x2 + p1_0
    cdef vd p2_1 = 0.14616576421644387 * x2 + p1_2
    cdef vd x4 = x2 * x2
    return p2_1 * x4 + p2_0


cdef inline vd exp_series(vd x) noexcept nogil:
    # P(r), where exp(r) = 1 + r + r**2 P(r).
    # On [-0.3466, 0.3466] the absolute error before rounding is 1.4e-18.
    cdef vd p1_0 = 0.1666666666666667 * x + 0.5
    cdef vd p1_1 = 0.008333333333326136 * x + 0.04166666666666667
    cdef vd p1_2 = 0.00019841269874815834 * x + 0.001388888888888375
    cdef vd p1_3 = 2.7557255406285044e-06 * x + 2.480158732554432e-05
    cdef vd p1_4 = 2.5105214474751413e-08 * x + 2.7557273647451087e-07
    cdef vd x2 = x * x
    cdef vd p2_0 = p1_1 * x2 + p1_0
    cdef vd p2_1 = p1_3 * x2 + p1_2
    cdef vd p2_2 = 2.0914685161418067e-09 * x2 + p1_4
    cdef vd x4 = x2 * x2
    cdef vd p4_0 = p2_1 * x4 + p2_0
    cdef vd x8 = x4 * x4
    return p2_2 * x8 + p4_0


cdef inline vd tan_series(vd x) noexcept nogil:
    # P(z), where tan(pi y) = y P(z) / (1/4 - z) and z = y**2.
    # On [0, 0.0625] the absolute error before rounding is 5.0e-20.
    cdef vd p1_0 = -0.5577362635648081 * x + 0.7853981633974483
    cdef vd p1_1 = -0.05263664421492614 * x - 0.13476940059061157
    cdef vd p1_2 = -0.009879826358434924 * x - 0.022512939494259025
    cdef vd p1_3 = -0.0019261604179947828 * x - 0.00437280442993283
    cdef vd x2 = x * x
    cdef vd p2_0 = p1_1 * x2 + p1_0
    cdef vd p2_1 = p1_3 * x2 + p1_2
    cdef vd x4 = x2 * x2
    cdef vd p4_0 = p2_1 * x4 + p2_0
    cdef vd x8 = x4 * x4
    return -0.0009778026309146183 * x8 + p4_0


cdef inline vd arctan_series(vd x) noexcept nogil:
    # P(z), where arctan(y) = pi y P(z) and z = y**2.
    # On [0, 1] the absolute error before rounding is 1.7e-18.
    cdef vd p1_0 = -0.10610329539459538 * x + 0.3183098861837907
    cdef vd p1_1 = -0.04547284087027923 * x + 0.06366197723653515
    cdef vd p1_2 = -0.028937254469541183 * x + 0.03536776472083619
    cdef vd p1_3 = -0.02121971854022404 * x + 0.024485273564718593
    cdef vd p1_4 = -0.01671994474306037 * x + 0.01871770993506199
    cdef vd p1_5 = -0.013409034400344572 * x + 0.015023348068146394
    cdef vd p1_6 = -0.009454032082197611 * x + 0.011621752898323932
    cdef vd p1_7 = -0.004352613720551738 * x + 0.006920124990079893
    cdef vd p1_8 = -0.0008927846040018012 * x + 0.0022404706717616576
    cdef vd p1_9 = -4.652763669701911e-05 * x + 0.00025571756326990053
    cdef vd x2 = x * x
    cdef vd p2_0 = p1_1 * x2 + p1_0
    cdef vd p2_1 = p1_3 * x2 + p1_2
    cdef vd p2_2 = p1_5 * x2 + p1_4
    cdef vd p2_3 = p1_7 * x2 + p1_6
    cdef vd p2_4 = p1_9 * x2 + p1_8
    cdef vd x4 = x2 * x2
    cdef vd p4_0 = p2_1 * x4 + p2_0
    cdef vd p4_1 = p2_3 * x4 + p2_2
    cdef vd p4_2 = 4.020628968572421e-06 * x4 + p2_4
    cdef vd x8 = x4 * x4
    cdef vd p8_0 = p4_1 * x8 + p4_0
    cdef vd x16 = x8 * x8
    return p4_2 * x16 + p8_0


cdef inline vd mills_series(vd x) noexcept nogil:
    # P(y), where Phi(-z) / phi(z) = P(y) / (z + 5) and y = (z - 5) / (z + 5).
    # On [-1, 0.999999999999] the absolute error before rounding is 4.5e-17.
    cdef vd p1_0 = -1.66786659518896 * x + 1.9280810471531575
    cdef vd p1_1 = -0.7859110755465564 * x + 1.2415470615738775
    cdef vd p1_2 = -0.17325473408686237 * x + 0.4136447157321585
    cdef vd p1_3 = -0.007503282824110726 * x + 0.05212550242204108
    cdef vd p1_4 = 0.0013658591836822514 * x - 0.001999962068763271
    cdef vd p1_5 = -0.00012473575030704645 * x - 0.00014883252059344195
    cdef vd p1_6 = 9.975019887056757e-06 * x + 4.181267401102617e-05
    cdef vd p1_7 = -8.364769829556147e-07 * x - 6.940506858753617e-06
    cdef vd p1_8 = 9.714014063737079e-08 * x + 1.0865133209531655e-06
    cdef vd p1_9 = -1.7716963082707203e-08 * x - 1.68950785887896e-07
    cdef vd p1_10 = 3.3140206685054976e-09 * x + 2.3233082810138598e-08
    cdef vd p1_11 = -3.5573872690231865e-10 * x - 1.9658975117286336e-09
    cdef vd x2 = x * x
    cdef vd p2_0 = p1_1 * x2 + p1_0
    cdef vd p2_1 = p1_3 * x2 + p1_2
    cdef vd p2_2 = p1_5 * x2 + p1_4
    cdef vd p2_3 = p1_7 * x2 + p1_6
    cdef vd p2_4 = p1_9 * x2 + p1_8
    cdef vd p2_5 = p1_11 * x2 + p1_10
    cdef vd x4 = x2 * x2
    cdef vd p4_0 = p2_1 * x4 + p2_0
    cdef vd p4_1 = p2_3 * x4 + p2_2
    cdef vd p4_2 = p2_5 * x4 + p2_4
    cdef vd x8 = x4 * x4
    cdef vd p8_0 = p4_1 * x8 + p4_0
    cdef vd x16 = x8 * x8
    return p4_2 * x16 + p8_0


cdef inline vd normal_centre_series(vd x) noexcept nogil:
    # P(z), where the normal quantile of 1/2 + d is d P(z) and z = d**2.
    # On [0, 0.0625] the absolute error before rounding is 1.1e-17.
    cdef vd p1_0 = 2.6249349909537885 * x + 2.5066282746310007
    cdef vd p1_1 = 15.667608985213157 * x + 5.7725335385579015
    cdef vd p1_2 = 149.83038498881936 * x + 47.03578283283503
    cdef vd p1_3 = 1692.509965043831 * x + 496.22559458002127
    cdef vd p1_4 = 23425.031726858444 * x + 5773.200518288449
    cdef vd p1_5 = 871360.5879241334 * x + 25049.35683993618
    cdef vd p1_6 = 21475706.505049013 * x - 3609931.01268876
    cdef vd x2 = x * x
    cdef vd p2_0 = p1_1 * x2 + p1_0
    cdef vd p2_1 = p1_3 * x2 + p1_2
    cdef vd p2_2 = p1_5 * x2 + p1_4
    cdef vd x4 = x2 * x2
    cdef vd p4_0 = p2_1 * x4 + p2_0
    cdef vd p4_1 = p1_6 * x4 + p2_2
    cdef vd x8 = x4 * x4
    return p4_1 * x8 + p4_0


cdef inline void exp2_series(const vd* r, vd* p, int count) noexcept nogil:
    # p[i] = 2**r[i].
    # On [-0.5, 0.5] the absolute error before rounding is 2.8e-14.
    cdef int i
    for i in range(count):
        p[i] = splat(1.0203121063391729e-07)
    for i in range(count):
        p[i] = p[i] * r[i] + 1.3255224878668817e-06
    for i in range(count):
        p[i] = p[i] * r[i] + 1.525268684626772e-05
    for i in range(count):
        p[i] = p[i] * r[i] + 0.00015403455852453838
    for i in range(count):
        p[i] = p[i] * r[i] + 0.0013333558179043112
    for i in range(count):
        p[i] = p[i] * r[i] + 0.009618129159402558
    for i in range(count):
        p[i] = p[i] * r[i] + 0.055504108664760424
    for i in range(count):
        p[i] = p[i] * r[i] + 0.2402265069581299
    for i in range(count):
        p[i] = p[i] * r[i] + 0.6931471805599453
    for i in range(count):
        p[i] = p[i] * r[i] + 1.0
