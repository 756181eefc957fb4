cdef enum:
    LANES = 32  # two vectors, so that one computes while the other waits

include "kernel.pxi"
