"""Which of the kernel's builds this processor can run."""

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GNUC__)
    #define cpu_has(feature) __builtin_cpu_supports(feature)
    #else
    #define cpu_has(feature) 0
    #endif
    #define HAS_AVX2 (cpu_has("avx2") && cpu_has("fma"))
    #define HAS_AVX512 (HAS_AVX2 && cpu_has("avx512f") && cpu_has("avx512dq") && cpu_has("avx512vl"))
    """
    bint HAS_AVX2, HAS_AVX512


def supported():
    """The instruction sets, fastest first."""
    return [name for name, runs in [("avx512", HAS_AVX512), ("avx2", HAS_AVX2), ("baseline", True)] if runs]
