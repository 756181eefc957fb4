# Moving a heart into a lane and out of it.

cdef void load_parameters(Block* b, int i, Heart* heart) noexcept nogil:
    cdef Parameters* given = heart.given
    cdef Unloaded u = unloaded(given, b.first)
    cdef int k, side
    b.period[i] = 60000 / given.hr
    b.step[i] = b.period[i] / heart.search.steps
    b.c[i] = 0.66666667 * b.step[i]
    for k in range(b.first[WALLS]):
        load_patch(&b.patches[k], i, &materials(given)[k], b.period[i], b.c[i])

    load_vessels(&b.side[LEFT], i, given.cvp, given.rvp, given.cas, regulated_ras(heart))
    load_vessels(&b.side[RIGHT], i, given.cvs, given.rvs, given.cap, given.rap)
    load_valve(&b.side[LEFT].valve[INFLOW], i, given.rmv, given.rmvb)
    load_valve(&b.side[LEFT].valve[OUTFLOW], i, given.rcs, given.rcsb)
    load_valve(&b.side[RIGHT].valve[INFLOW], i, given.rtv, given.rtvb)
    load_valve(&b.side[RIGHT].valve[OUTFLOW], i, given.rcp, given.rcpb)
    for side in range(2):
        b.side[side].unloaded_atrium[i] = sphere_volume(u.area[LA + side])
        b.side[side].atrial_wall[i] = u.wall[LA + side]
        b.side[side].half_walls[i] = 0.5 * (u.wall[LFW + side] + u.wall[SW])
    load_pericardium(b, i, given, &u)


cdef inline void load_patch(Patch* p, int i, Material* m, float period, float c) noexcept nogil:
    p.am_ref[i] = 0.01 * m.am_ref
    p.per_vw[i] = 1000 / m.vw
    p.ls_ref[i] = m.ls_ref
    p.per_ls_ref[i] = 1 / m.ls_ref
    p.per_ls_eiso[i] = 1 / m.ls_eiso
    p.lsc0[i] = m.lsc0
    p.per_lsc0[i] = 1 / m.lsc0
    p.sf_act[i] = MMHG_PER_MPA * m.sf_act * (1 - m.ischemic)
    p.c1[i] = MMHG_PER_MPA * m.c1
    p.c3[i] = MMHG_PER_MPA * m.c3
    p.c4[i] = m.c4
    p.onset[i] = m.t_act - period * floorf(m.t_act / period)
    p.per_tau_r[i] = 1 / (m.tr * m.tad)
    p.per_tau_d[i] = 1 / (m.td * m.tad)
    p.per_td[i] = 1 / m.td
    p.shortening[i] = c * m.v_max
    p.following[i] = c * m.v_max / (m.ls_eiso + c * m.v_max)


cdef inline void load_vessels(Side* s, int i, float vein_c, float vein_r, float artery_c,
                              float artery_r) noexcept nogil:
    s.vein_elastance[i] = 1 / vein_c
    s.vein_conductance[i] = 0.001 / vein_r
    s.artery_elastance[i] = 1 / artery_c
    s.artery_conductance[i] = 0.001 / artery_r


cdef inline void load_valve(Valve* valve, int i, float forward, float backward) noexcept nogil:
    valve.forward[i] = 0.001 / forward
    valve.backward[i] = 0.001 / backward


cdef void load_pericardium(Block* b, int i, Parameters* given, Unloaded* u) noexcept nogil:
    cdef Pericardium* sac = &b.pericardium
    sac.scale[i] = sac.pressure[i] = 0
    if given.pericardium == 0:
        return
    b.enclosed = True
    sac.walls[i] = u.wall[LFW] + u.wall[RFW] + u.wall[SW] + u.wall[LA] + u.wall[RA]
    cdef float volume = sac.walls[i] + u.cavity[LEFT][0] + u.cavity[LEFT][1] + u.cavity[RIGHT][0] + u.cavity[RIGHT][1]
    sac.per_unloaded[i] = 1 / volume
    sac.scale[i] = 0.2 * given.pericardium / cbrtf(0.75 * volume / PI)
    sac.prestretch[i] = given.prestretch
    sac.c1[i] = MMHG_PER_MPA * given.c1_pericardium
    sac.c3[i] = MMHG_PER_MPA * given.c3_pericardium
    sac.c4[i] = given.c4_pericardium


cdef void load_state(Track** tracks, int count, int i, float step, float* state) noexcept nogil:
    cdef int k
    for k in range(count):
        tracks[k].now[i] = state[k]
        tracks[k].change[i] = state[count + k] * step


cdef void save_state(Track** tracks, int count, int i, float step, float* state) noexcept nogil:
    cdef int k
    cdef float per_step = 1 / step
    for k in range(count):
        state[k] = tracks[k].now[i]
        state[count + k] = tracks[k].change[i] * per_step


cdef void restore_blood(Heart* heart) noexcept nogil:
    """Make the volumes sum to sbv, after rounding or a change of sbv, by raising all vessels' pressures alike."""
    cdef Parameters* given = heart.given
    cdef int k
    cdef double missing = regulated_sbv(heart)
    for k in range(VOLUMES):
        missing -= heart.state[k]
    cdef float rise = missing / (given.cvp + given.cas + given.cvs + given.cap)
    heart.state[VEIN] += rise * given.cvp
    heart.state[ARTERY] += rise * given.cas
    heart.state[4 + VEIN] += rise * given.cvs
    heart.state[4 + ARTERY] += rise * given.cap
