# The pericardium: a thin sphere around the four chambers and their walls.

cdef void enclose(Block* b) noexcept nogil:
    """The pericardial pressure, at the extrapolated volumes."""
    cdef Pericardium* sac = &b.pericardium
    cdef int i
    cdef float volume, root, stretch2, stress
    for i in range(LANES):
        volume = sac.walls[i] + chamber_volumes(&b.side[LEFT], i) + chamber_volumes(&b.side[RIGHT], i)
        root = cube_root(larger(volume * sac.per_unloaded[i], 0.01))
        stretch2 = root * root * sac.prestretch[i] * sac.prestretch[i]
        stress = passive_stress(sac.c1[i], sac.c3[i], stretch2, stiffening(sac.c4[i], stretch2))
        sac.pressure[i] = pick(sac.scale[i] > 0, sac.scale[i] * larger(stress, 0) / root, 0)


cdef inline float chamber_volumes(Side* s, int i) noexcept nogil:
    return extrapolated(&s.volume[ATRIUM], i) + extrapolated(&s.volume[VENTRICLE], i)


cdef inline float cube_root(float x) noexcept nogil:
    """Two Halley steps from the fourth root: within 1e-4 from 0.01 to 100, and exact near 1."""
    return halley_step(halley_step(sqrtf(sqrtf(x)), x), x)


cdef inline float halley_step(float root, float x) noexcept nogil:
    cdef float cube = root * root * root
    return root * (cube + 2 * x) / (2 * cube + x)
