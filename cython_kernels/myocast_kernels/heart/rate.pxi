# How a twitch follows the heart rate: faster beats are briefer, and stronger.

cdef inline float twitch_duration(Parameters* given) noexcept nogil:
    """The factor on tad, and the divisor of v_max."""
    return powf(given.hr_rest / given.hr, given.rate_shortening) if given.rate_shortening != 0 else 1


cdef inline float twitch_strength(Parameters* given) noexcept nogil:
    """The factor on sf_act. A slow pulse at rest does not weaken the ventricles."""
    return powf(given.hr / given.hr_rest, given.force_frequency) if given.hr > given.hr_rest else 1
