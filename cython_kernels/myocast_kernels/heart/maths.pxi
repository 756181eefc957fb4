# Branch-free float32 functions that the compiler can spread over SIMD lanes.

cdef extern from *:
    const float PI "3.14159265f"


cdef union Bits:
    float real
    unsigned int whole


cdef inline float pick(bint condition, float yes, float no) noexcept nogil:
    return yes if condition else no


cdef inline float larger(float a, float b) noexcept nogil:
    return a if a > b else b


cdef inline float smaller(float a, float b) noexcept nogil:
    return a if a < b else b


cdef inline float clip(float x, float low, float high) noexcept nogil:
    return smaller(larger(x, low), high)


cdef inline float exponential(float x) noexcept nogil:
    """exp(x) to 4e-6, for |x| < 87."""
    cdef Bits power
    cdef float octaves = x * 1.44269504
    power.real = octaves + 12583039.0  # 1.5 * 2^23 rounds to a whole number; 127 more is the exponent's bias
    cdef float f = octaves - (power.real - 12583039.0)
    power.whole <<= 23
    return power.real * (1 + f * (0.69312420 + f * (0.24022349 + f * (0.05590643 + f * 0.00966637))))


cdef inline float sine(float u) noexcept nogil:
    """sin(u) to 2e-6, for |u| <= pi / 2."""
    cdef float square = u * u
    return u * (0.99999662 + square * (-0.16664828 + square * (0.00830632 - square * 0.00018363)))
