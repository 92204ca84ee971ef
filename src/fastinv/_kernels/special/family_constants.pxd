# Written by tools/make_polynomials.py; change that script, not this file.

from ..vector.simd cimport vd


cdef inline vd pert_series(vd x) noexcept nogil:
    # 1 / B(3 + 2 s, 3 - 2 s), where s**2 = (1 + x) / 2.
    # On [-1, 1] the absolute error before rounding is 1.8e-17.
    cdef vd p1_0 = -11.538226232730409 * x + 13.017257662648582
    cdef vd p1_1 = -0.947521287719363 * x + 4.344672106241287
    cdef vd p1_2 = -0.01418452612653328 * x + 0.13695848092755955
    cdef vd p1_3 = -6.781774397479521e-05 * x + 0.0011084040514886676
    cdef vd p1_4 = -1.3554622864261967e-07 * x + 3.3415195463225883e-06
    cdef vd p1_5 = -1.3349199427044835e-10 * x + 4.608213413349732e-09
    cdef vd x2 = x * x
    cdef vd p2_0 = p1_1 * x2 + p1_0
    cdef vd p2_1 = p1_3 * x2 + p1_2
    cdef vd p2_2 = p1_5 * x2 + p1_4
    cdef vd x4 = x2 * x2
    cdef vd p4_0 = p2_1 * x4 + p2_0
    cdef vd p4_1 = 3.323169866909145e-12 * x4 + p2_2
    cdef vd x8 = x4 * x4
    return p4_1 * x8 + p4_0


cdef enum:
    LEGENDRE_NODES = 12


cdef inline void legendre_rule(double* nodes, double* weights) noexcept nogil:
    # For the integral of an even function from 0 to 1.
    nodes[0], weights[0] = 0.06405689286260563, 0.12793819534675216
    nodes[1], weights[1] = 0.1911188674736163, 0.1258374563468283
    nodes[2], weights[2] = 0.3150426796961634, 0.12167047292780339
    nodes[3], weights[3] = 0.4337935076260451, 0.1155056680537256
    nodes[4], weights[4] = 0.5454214713888396, 0.10744427011596563
    nodes[5], weights[5] = 0.6480936519369755, 0.09761865210411388
    nodes[6], weights[6] = 0.7401241915785544, 0.08619016153195327
    nodes[7], weights[7] = 0.820001985973903, 0.0733464814110803
    nodes[8], weights[8] = 0.8864155270044011, 0.05929858491543678
    nodes[9], weights[9] = 0.9382745520027328, 0.04427743881741981
    nodes[10], weights[10] = 0.9747285559713095, 0.028531388628933663
    nodes[11], weights[11] = 0.9951872199970213, 0.0123412297999872


cdef enum:
    LAGUERRE_NODES = 28


cdef inline void laguerre_rule(double* nodes, double* weights) noexcept nogil:
    # For the integral of f(x) exp(-x) from 0 to infinity.
    nodes[0], weights[0] = 0.050734624849873886, 0.12377884395428643
    nodes[1], weights[1] = 0.26748726864074107, 0.23227927690090117
    nodes[2], weights[2] = 0.6581366283547915, 0.24751189603647722
    nodes[3], weights[3] = 1.2239718083849078, 0.19230711313238283
    nodes[4], weights[4] = 1.9667676124737776, 0.11640536172113
    nodes[5], weights[5] = 2.8888833260303217, 0.056345905364477304
    nodes[6], weights[6] = 3.9933116592501143, 0.022066364326258806
    nodes[7], weights[7] = 5.283736062843443, 0.007025887635583867
    nodes[8], weights[8] = 6.7646034042435055, 0.0018206078926958549
    nodes[9], weights[9] = 8.441216328271324, 0.0003833443038571232
    nodes[10], weights[10] = 10.31985046299326, 6.535087080694399e-05
    nodes[11], weights[11] = 12.407903414460671, 8.971362053410768e-06
    nodes[12], weights[12] = 14.71408516413575, 9.847012256249288e-07
    nodes[13], weights[13] = 17.248663415608057, 8.564075852673043e-08
    nodes[14], weights[14] = 20.023783329951712, 5.836838763138344e-09
    nodes[15], weights[15] = 23.053890135030297, 3.0756388778423024e-10
    nodes[16], weights[16] = 26.35629737440132, 1.2325909527244227e-11
    nodes[17], weights[17] = 29.95196683359618, 3.682173674108312e-13
    nodes[18], weights[18] = 33.86660551658446, 7.99879057596891e-15
    nodes[19], weights[19] = 38.13225441019465, 1.2249225003240834e-16
    nodes[20], weights[20] = 42.78967237077258, 1.2711242950306738e-18
    nodes[21], weights[21] = 47.89207163362274, 8.488593367686544e-21
    nodes[22], weights[22] = 53.5112979596643, 3.402455379425512e-23
    nodes[23], weights[23] = 59.74879608464124, 7.420156588867485e-26
    nodes[24], weights[24] = 66.75697728390647, 7.600413205801738e-29
    nodes[25], weights[25] = 74.78677815233917, 2.8739103179403956e-32
    nodes[26], weights[26] = 84.31783710722705, 2.541822903889318e-36
    nodes[27], weights[27] = 96.58242062752731, 1.661375878029034e-41
