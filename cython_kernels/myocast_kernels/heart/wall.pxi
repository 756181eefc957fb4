# A ventricular wall: patches in series under one tension, shaped as a spherical cap.

cdef void clear_wall(Wall* w) noexcept nogil:
    cdef int i
    for i in range(LANES):
        w.rest_area[i] = w.compliance[i] = w.yielding_rest_area[i] = w.yielding_compliance[i] = 0


cdef void add_patch(Wall* w, Patch* p) noexcept nogil:
    """Add the patch's line A = A0 + kappa T to the wall's.

    Lsc follows the area within a step, which softens the patch. The yielding line has that slope and meets the
    model's line at the extrapolated stretch.
    """
    cdef int i
    cdef float length, stretch2, stiffened, passive, active, held, bend, trial2, excess, yielding
    cdef float shared, per_held, per_yielding, scale
    for i in range(LANES):
        length = p.trial_length[i]
        stretch2 = (length * p.per_ls_ref[i]) * (length * p.per_ls_ref[i])  # lambda0^2
        stiffened = stiffening(p.c4[i], stretch2)
        passive = passive_stress(p.c1[i], p.c3[i], stretch2, stiffened)
        active = isometric_stress(p, i, length) * length * p.per_ls_eiso[i]
        held = 2 * (stretch2 * passive_slope(p, i, stiffened) - passive) + active  # sigma' lambda0 - 2 sigma_pas
        bend = (4 * p.c3[i] * stiffened * (p.c4[i] * stretch2) * (p.c4[i] * stretch2)  # d held / d ln lambda0
                + p.sf_act[i] * p.contractility.now[i] * length * (2 * length - p.lsc0[i]) * p.per_ls_eiso[i])
        trial2 = extrapolated(&p.stretch, i) * extrapolated(&p.stretch, i)
        excess = trial2 / stretch2 - 1
        yielding = larger(held + p.trial_following[i] * (excess * (0.5 * bend - 2 * held) - active), 0.05 * held)

        shared = stretch2 / (held * yielding)
        per_held = shared * yielding
        per_yielding = shared * held
        scale = 4 * stretch2 * p.am_ref[i] * p.per_vw[i]
        p.give[i] = scale * per_yielding
        p.rest[i] = trial2 - (2 * passive + held * excess) * per_yielding
        w.compliance[i] += p.am_ref[i] * scale * per_held
        w.rest_area[i] += p.am_ref[i] * (stretch2 - 2 * passive * per_held)
        w.yielding_compliance[i] += p.am_ref[i] * p.give[i]
        w.yielding_rest_area[i] += p.am_ref[i] * p.rest[i]


cdef inline float cap_area(float x, float y) noexcept nogil:
    return PI * (x * x + y * y)


cdef inline float cap_volume(float x, float y) noexcept nogil:
    return PI / 6 * x * (x * x + 3 * y * y)


cdef inline float wall_tension(Wall* w, int i, float area) noexcept nogil:
    return larger((area - w.yielding_rest_area[i]) * w.stiffness[i], w.least_tension[i])


cdef void load_wall(Block* b, Wall* w) noexcept nogil:
    """The elastic energy's derivatives at the extrapolated shape. A slack wall keeps its stiffness in them."""
    cdef int i
    cdef float x, y, per_square, sin, cos, area_by_v, area_by_y, k, tension
    for i in range(LANES):
        x = extrapolated(&w.height, i)
        y = extrapolated(&b.radius, i)
        per_square = 1 / (x * x + y * y)
        sin = 2 * x * y * per_square
        cos = (y * y - x * x) * per_square
        area_by_v = 4 * x * per_square
        area_by_y = 2 * PI * y * cos
        k = w.stiffness[i] = 1 / w.yielding_compliance[i]
        w.least_tension[i] = 0.001 * w.rest_area[i] / w.compliance[i]
        tension = wall_tension(w, i, cap_area(x, y))
        w.volume[i] = cap_volume(x, y)
        w.height_by_volume[i] = 2 / PI * per_square
        w.height_by_radius[i] = -sin
        w.by_v[i] = tension * area_by_v
        w.by_y[i] = tension * area_by_y
        w.by_vv[i] = k * area_by_v * area_by_v + tension * (8 / PI) * cos * per_square * per_square
        w.by_vy[i] = k * area_by_v * area_by_y - tension * 4 * sin * (1 + cos) * per_square
        w.by_yy[i] = k * area_by_y * area_by_y + tension * 2 * PI * (cos + sin * sin * (2 + cos))


cdef inline void reshape_wall(Wall* w, int i, float volume_shift, float radius_shift, float y) noexcept nogil:
    cdef float x = (extrapolated(&w.height, i)
                    + w.height_by_volume[i] * volume_shift + w.height_by_radius[i] * radius_shift)
    move(&w.height, i, x)
    w.area[i] = cap_area(x, y)
    w.tension[i] = wall_tension(w, i, w.area[i])


cdef void stretch_patch(Wall* w, Patch* p) noexcept nogil:
    cdef int i
    for i in range(LANES):
        stretch_to(p, i, sqrtf(larger(p.rest[i] + p.give[i] * w.tension[i], 0.1)))
