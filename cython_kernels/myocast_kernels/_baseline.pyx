cdef enum:
    LANES = 8  # two vectors, so that one computes while the other waits

include "kernel.pxi"
