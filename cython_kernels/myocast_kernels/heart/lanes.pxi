# Moving a heart into a lane and out of it.

cdef void load_parameters(Block* b, int i, Heart* heart) noexcept nogil:
    cdef Parameters* given = heart.given
    cdef Unloaded u = unloaded(given, b.first)
    cdef float duration = twitch_duration(given), strength = twitch_strength(given)
    cdef int k, side
    b.period[i] = 60000 / given.hr
    b.step[i] = b.period[i] / heart.search.steps
    b.c[i] = 0.66666667 * b.step[i]
    for k in range(b.first[WALLS]):
        load_patch(&b.patches[k], i, &materials(given)[k], b.period[i], b.c[i], duration, strength)

    load_vessels(&b.side[LEFT], i, given.cvp, given.rvp, given.cas, regulated_ras(heart))
    load_vessels(&b.side[RIGHT], i, given.cvs, given.rvs, given.cap, given.rap)
    load_valve(b, 2 * LEFT + INFLOW, i, given.rmv, given.rmvb, given.mva, given.eroa_mv)
    load_valve(b, 2 * LEFT + OUTFLOW, i, given.rcs, given.rcsb, given.ava, given.eroa_av)
    load_valve(b, 2 * RIGHT + INFLOW, i, given.rtv, given.rtvb, given.tva, given.eroa_tv)
    load_valve(b, 2 * RIGHT + OUTFLOW, i, given.rcp, given.rcpb, given.pva, given.eroa_pv)
    for side in range(2):
        b.side[side].unloaded_atrium[i] = sphere_volume(u.area[LA + side])
        b.side[side].atrial_wall[i] = u.wall[LA + side]
        b.side[side].half_walls[i] = 0.5 * (u.wall[LFW + side] + u.wall[SW])
        load_closure(b, &b.side[side].atrium, i, given.cavity_closure * b.side[side].unloaded_atrium[i])
        load_closure(b, &b.side[side].ventricle, i, given.cavity_closure * 2 * b.side[side].half_walls[i])
    load_pericardium(b, i, given, &u)


cdef inline void load_patch(Patch* p, int i, Material* m, float period, float c, float duration,
                            float strength) noexcept nogil:
    cdef float tad = m.tad * duration
    cdef float v_max = m.v_max / duration
    p.am_ref[i] = 0.01 * m.am_ref
    p.per_vw[i] = 1000 / m.vw
    p.ls_ref[i] = m.ls_ref
    p.per_ls_ref[i] = 1 / m.ls_ref
    p.per_ls_eiso[i] = 1 / m.ls_eiso
    p.lsc0[i] = m.lsc0
    p.per_lsc0[i] = 1 / m.lsc0
    p.sf_act[i] = MMHG_PER_MPA * m.sf_act * strength * (1 - m.ischemic)
    p.c1[i] = MMHG_PER_MPA * m.c1
    p.c3[i] = MMHG_PER_MPA * m.c3
    p.c4[i] = m.c4
    p.onset[i] = m.t_act - period * floorf(m.t_act / period)
    p.per_tau_r[i] = 1 / (m.tr * tad)
    p.per_tau_d[i] = 1 / (m.td * tad)
    p.per_td[i] = 1 / m.td
    p.shortening[i] = c * v_max
    p.following[i] = c * v_max / (m.ls_eiso + c * v_max)


cdef inline void load_vessels(Side* s, int i, float vein_c, float vein_r, float artery_c,
                              float artery_r) noexcept nogil:
    s.vein_elastance[i] = 1 / vein_c
    s.vein_conductance[i] = 0.001 / vein_r
    s.artery_elastance[i] = 1 / artery_c
    s.artery_conductance[i] = 0.001 / artery_r


cdef inline void load_valve(Block* b, int number, int i, float forward, float backward, float open_area,
                            float leak_area) noexcept nogil:
    cdef Valve* valve = valve_at(b, number)
    valve.resistance[i] = 1000 * forward
    valve.forward[i] = 1 / valve.resistance[i]
    valve.backward[i] = valve.leak_conductance[i] = 0.001 / backward
    valve.per_open_area[i] = 1 / open_area
    valve.leak_area[i] = leak_area
    b.has_orifices |= leak_area > 0 or not isinf(open_area)
    b.has_leak_orifice[number] |= leak_area > 0


cdef inline void load_closure(Block* b, Chamber* chamber, int i, float closing_volume) noexcept nogil:
    chamber.per_closing_volume[i] = 1 / closing_volume if closing_volume > 0 else 0
    b.resists_closing |= closing_volume > 0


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
