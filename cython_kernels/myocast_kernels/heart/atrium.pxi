# An atrium: a sphere of one patch, whose midwall volume is the unloaded one times lambda^3.

cdef inline float sphere_volume(float area) noexcept nogil:
    return area * sqrtf(area / PI) / 6


cdef void load_atrium(Side* s, Patch* p) noexcept nogil:
    """The pressure as a line in the volume, about the extrapolated stretch."""
    cdef int i
    cdef float stretch, length, stiffened, stress, extension, active_slope, slope, midwall, per_midwall
    for i in range(LANES):
        stretch = extrapolated(&p.stretch, i)
        length = p.trial_length[i]
        stiffened = stiffening(p.c4[i], stretch * stretch)
        stress = fibre_stress(p, i, stretch, length, stiffened)
        extension = elastic_extension(p, i, stretch, length)
        active_slope = p.ls_ref[i] * (isometric_stress(p, i, length) * (1 - p.trial_following[i]) * p.per_ls_eiso[i]
                                      + p.sf_act[i] * p.contractility.now[i] * p.trial_following[i] * extension)
        slope = 2 * stretch * passive_slope(p, i, stiffened) + pick(extension > 0, active_slope, 0)
        midwall = s.unloaded_atrium[i] * stretch * stretch * stretch
        per_midwall = 1 / (3 * midwall)
        p.give[i] = stretch * per_midwall
        s.atrium.volume[i] = midwall - 0.5 * s.atrial_wall[i]
        s.atrium.pressure[i] = s.atrial_wall[i] * stress * per_midwall
        s.atrium.elastance[i] = larger(s.atrial_wall[i] * per_midwall * per_midwall * (slope * stretch - 3 * stress), 0)


cdef void stretch_atrium(Side* s, Patch* p) noexcept nogil:
    cdef int i
    cdef float shift
    for i in range(LANES):
        shift = p.give[i] * (s.volume[ATRIUM].now[i] - s.atrium.volume[i])
        stretch_to(p, i, larger(extrapolated(&p.stretch, i) + clip(shift, -0.1, 0.1), 0.2))
