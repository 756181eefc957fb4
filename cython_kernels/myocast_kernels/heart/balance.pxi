# The TriSeg balance: the septal cap volume Vs and the junction radius y that minimise the walls' elastic energy.

cdef void balance(Block* b) noexcept nogil:
    """One Newton step in (Vs, y), and the ventricles' pressures as lines in their volumes."""
    cdef Wall* lfw = &b.wall[LFW]
    cdef Wall* rfw = &b.wall[RFW]
    cdef Wall* sw = &b.wall[SW]
    cdef Side* left = &b.side[LEFT]
    cdef Side* right = &b.side[RIGHT]
    cdef int i
    cdef float vv, vy, yy, per_det, by_v, by_y, y, step_limit, dv, dy
    for i in range(LANES):
        vv = lfw.by_vv[i] + rfw.by_vv[i] + sw.by_vv[i]
        vy = lfw.by_vy[i] + rfw.by_vy[i] + sw.by_vy[i]
        yy = lfw.by_yy[i] + rfw.by_yy[i] + sw.by_yy[i]
        per_det = 1 / (vv * yy - vy * vy)
        vv, vy, yy = yy * per_det, -vy * per_det, vv * per_det  # now the inverse

        # With a slack wall there may be no root nearby, so the step is limited.
        by_v = lfw.by_v[i] + rfw.by_v[i] + sw.by_v[i]
        by_y = lfw.by_y[i] + rfw.by_y[i] + sw.by_y[i]
        y = extrapolated(&b.radius, i)
        step_limit = 0.2 * y * y * y
        dv = b.septum_shift[i] = clip(-(vv * by_v + vy * by_y), -step_limit, step_limit)
        dy = b.radius_shift[i] = clip(-(vy * by_v + yy * by_y), -0.07 * y, 0.07 * y)

        left.septum_by_volume[i] = vv * lfw.by_vv[i] + vy * lfw.by_vy[i]
        left.radius_by_volume[i] = vy * lfw.by_vv[i] + yy * lfw.by_vy[i]
        right.septum_by_volume[i] = -(vv * rfw.by_vv[i] + vy * rfw.by_vy[i])
        right.radius_by_volume[i] = -(vy * rfw.by_vv[i] + yy * rfw.by_vy[i])

        left.ventricle.volume[i] = sw.volume[i] - lfw.volume[i] - left.half_walls[i]
        right.ventricle.volume[i] = rfw.volume[i] - sw.volume[i] - right.half_walls[i]
        left.ventricle.pressure[i] = -(lfw.by_v[i] + pressure_shift(lfw, i, dv, dy))
        right.ventricle.pressure[i] = rfw.by_v[i] + pressure_shift(rfw, i, dv, dy)
        left.ventricle.elastance[i] = -pressure_shift(lfw, i, left.septum_by_volume[i] - 1, left.radius_by_volume[i])
        right.ventricle.elastance[i] = pressure_shift(rfw, i, right.septum_by_volume[i] + 1, right.radius_by_volume[i])
        b.cross_elastance[i] = pressure_shift(rfw, i, left.septum_by_volume[i], left.radius_by_volume[i])


cdef inline float pressure_shift(Wall* w, int i, float volume_shift, float radius_shift) noexcept nogil:
    return w.by_vv[i] * volume_shift + w.by_vy[i] * radius_shift


cdef void rebalance(Block* b) noexcept nogil:
    """Move the walls from the extrapolated shape to the one that holds the new volumes."""
    cdef Side* left = &b.side[LEFT]
    cdef Side* right = &b.side[RIGHT]
    cdef int i
    cdef float more_left, more_right, dv, dy, y
    for i in range(LANES):
        more_left = left.volume[VENTRICLE].now[i] - left.ventricle.volume[i]
        more_right = right.volume[VENTRICLE].now[i] - right.ventricle.volume[i]
        dv = b.septum_shift[i] + left.septum_by_volume[i] * more_left + right.septum_by_volume[i] * more_right
        dy = b.radius_shift[i] + left.radius_by_volume[i] * more_left + right.radius_by_volume[i] * more_right
        y = extrapolated(&b.radius, i) + dy
        move(&b.radius, i, y)
        reshape_wall(&b.wall[LFW], i, dv - more_left, dy, y)
        reshape_wall(&b.wall[RFW], i, dv + more_right, dy, y)
        reshape_wall(&b.wall[SW], i, dv, dy, y)
