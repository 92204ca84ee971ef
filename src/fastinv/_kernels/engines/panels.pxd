cdef enum:
    NODES = 13

# An item of dtype PANEL, which explains the fields.
cdef struct Panel:
    double low, high, mass, error, misfit, missed, is_noisy, least, most
    double share[NODES + 1]
