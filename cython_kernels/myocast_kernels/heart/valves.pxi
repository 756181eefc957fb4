# Flow through an orifice, by the simplified Bernoulli equation: a jet of v m/s takes a drop of 4 v^2 mmHg.
# So q mL/ms through A cm^2 takes (BERNOULLI q / A)^2.

cdef extern from *:
    const float BERNOULLI "20.0f"
    const float LEAST_JET_DROP "1.0f"  # mmHg. Below it a leak is linear, so that its conductance stays finite


cdef inline float forward_drop(Track* drop, int i) noexcept nogil:
    """The drop expected in this step. An extrapolation through 0 would open a narrow valve wide for a step."""
    return larger(larger(extrapolated(drop, i), 0.25 * drop.now[i]), 0)


cdef void set_orifices(Valve* valve, bint has_leak_orifice) noexcept nogil:
    """The valve's conductances at the expected drop. The open orifice is in series with the linear resistance."""
    cdef int i
    cdef float r, k
    for i in range(LANES):
        r = valve.resistance[i]
        k = 2 * BERNOULLI * valve.per_open_area[i]
        valve.forward[i] = 2 / (r + sqrtf(r * r + k * k * forward_drop(&valve.jet_drop, i)))
    if has_leak_orifice:
        for i in range(LANES):
            valve.backward[i] = valve.leak_conductance[i] + valve.leak_area[i] / (
                BERNOULLI * sqrtf(larger(-extrapolated(&valve.jet_drop, i), LEAST_JET_DROP)))


cdef void keep_drop(Valve* valve) noexcept nogil:
    cdef int i
    for i in range(LANES):
        move(&valve.jet_drop, i, pick(valve.per_open_area[i] + valve.leak_area[i] > 0, valve.drop[i], 0))
