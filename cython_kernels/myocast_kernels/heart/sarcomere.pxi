# The sarcomere: passive stress, the contractile element and its activation.

cdef inline float stiffening(float c4, float stretch2) noexcept nogil:
    return exponential(smaller(c4 * (stretch2 - 1), 40))


cdef inline float passive_stress(float c1, float c3, float stretch2, float stiffened) noexcept nogil:
    return 2 * c1 * (stretch2 - 1) + c3 * (stiffened - 1)


cdef inline float passive_slope(Patch* p, int i, float stiffened) noexcept nogil:
    """The derivative of the passive stress by lambda^2."""
    return 2 * p.c1[i] + p.c3[i] * p.c4[i] * stiffened


cdef inline float isometric_stress(Patch* p, int i, float length) noexcept nogil:
    return p.sf_act[i] * p.contractility.now[i] * (length - p.lsc0[i])


cdef inline float elastic_extension(Patch* p, int i, float stretch, float length) noexcept nogil:
    return larger((stretch * p.ls_ref[i] - length) * p.per_ls_eiso[i], 0)


cdef inline float fibre_stress(Patch* p, int i, float stretch, float length, float stiffened) noexcept nogil:
    return (passive_stress(p.c1[i], p.c3[i], stretch * stretch, stiffened)
            + isometric_stress(p, i, length) * elastic_extension(p, i, stretch, length))


cdef inline float unloaded_length(Patch* p, int i) noexcept nogil:
    return carried(&p.length, i) - p.shortening[i]


cdef inline float shortest_length(Patch* p, int i) noexcept nogil:
    return 1.0001 * p.lsc0[i]


cdef inline float contractile_length(Patch* p, int i, float stretch) noexcept nogil:
    """Lsc after an implicit step of dLsc/dt = v_max (e - 1), which is too stiff for an explicit one."""
    cdef float free = unloaded_length(p, i)
    return larger(free + p.following[i] * larger(stretch * p.ls_ref[i] - free, 0), shortest_length(p, i))


cdef inline float contractility(Block* b, Patch* p, int i, float length) noexcept nogil:
    """C after an implicit step."""
    cdef float half_step = 0.5 * b.step[i]
    cdef float tc = b.time[i] - p.onset[i]
    tc += pick(tc < half_step, b.period[i], 0)
    # The rates jump at the next activation. Counting only the share of a step before it keeps second order.
    cdef float c = smaller(b.c[i], (b.period[i] + half_step - tc) * 0.66666667)
    cdef float ell = length * p.per_lsc0[i] - 1
    cdef float x = smaller(tc * p.per_tau_r[i], 8)
    cdef float u = clip(tc * p.per_tau_d[i] - (0.65 + 1.057 * ell) * p.per_td[i], -PI / 2, PI / 2)
    cdef float rise = 0.02 * x * x * x * (8 - x) * (8 - x) * exponential(-x) * p.per_tau_r[i]
    cdef float decay = 0.5 * (1 + sine(u)) * p.per_tau_d[i]
    cdef float e = exponential(smaller(2 * 6.8403 * ell * ell, 20))  # tanh = (e - 1) / (e + 1)
    return (carried(&p.contractility, i) * (e + 1) + c * rise * (e - 1)) / ((e + 1) * (1 + c * decay))


cdef void activate(Block* b, Patch* p) noexcept nogil:
    """Advance C, and try Lsc at the extrapolated stretch."""
    cdef int i
    cdef float length
    for i in range(LANES):
        length = contractile_length(p, i, extrapolated(&p.stretch, i))
        p.trial_length[i] = length
        p.trial_following[i] = pick(length > larger(unloaded_length(p, i), shortest_length(p, i)), p.following[i], 0)
        move(&p.contractility, i, contractility(b, p, i, length))


cdef inline void stretch_to(Patch* p, int i, float stretch) noexcept nogil:
    move(&p.length, i, contractile_length(p, i, stretch))
    move(&p.stretch, i, stretch)


cdef void measure_stress(Patch* p) noexcept nogil:
    cdef int i
    cdef float stretch
    for i in range(LANES):
        stretch = p.stretch.now[i]
        p.stress[i] = fibre_stress(p, i, stretch, p.length.now[i], stiffening(p.c4[i], stretch * stretch))
