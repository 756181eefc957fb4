cdef enum:
    LANES = 16  # two vectors, so that one computes while the other waits

include "kernel.pxi"
